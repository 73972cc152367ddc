# Needs snakemake-executor-plugin-slurm. Copy this folder to add your account and partition.
executor: slurm
jobs: 50
# Memory and time grow with each attempt.
retries: 2
latency-wait: 60
# Unlike sacct, squeue works on clusters that keep no accounts.
slurm-status-command: squeue
# This profile takes the default one's place. A job that outlives Snakemake leaves outputs marked as incomplete.
rerun-incomplete: true
