# Snakemake applies this by itself.
cores: all
show-failed-logs: true
# Outputs appear whole or not at all, so redoing an interrupted job is always safe.
rerun-incomplete: true
