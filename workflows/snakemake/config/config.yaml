# Runs the demo from the folder above. README.md lists the other keys.
input: ../../test-data/demo/samples.csv
