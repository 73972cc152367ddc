# Runs the demo from the folder above. README.md lists the other keys.
input: ../../test-data/demo/samples.csv
gtf: ../../test-data/demo/genes.gtf
genome: ../../test-data/demo/genome.fa.gz
motifs: ../../test-data/demo/motifs.jaspar
gene_sets: ../../test-data/demo/gene-sets.gmt
bim: ../../test-data/demo/snps.bim
