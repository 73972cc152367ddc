PREFIX ?= $(HOME)/.local
BIN := $(or $(CARGO_TARGET_DIR),target)/release
# `no` leaves out INSTINCT and spatiAlign, which alone need libtorch and a C++ compiler.
NETWORKS ?= yes

.PHONY: build stages networks libtorch demo test workflows test-workflows test-slow bench-speed bench-stages bench-scale bench-width bench-spatialign bench-weave bench-accuracy bench-conditions fuzz reference install python workflow-tools

build: stages $(if $(filter no,$(NETWORKS)),,networks)

stages:
	cargo build --release --locked

networks: stages libtorch
	cargo build --release --locked --package sliceweave-networks

libtorch:
	@scripts/get-libtorch

# Three slices that are kept in the repository, and then a study with two conditions that is simulated here.
demo: STUDY := results/demo-conditions-input
demo: stages
	"$(BIN)/sliceweave" run --input test-data/demo/samples.csv --outdir results/demo \
	  --gtf test-data/demo/genes.gtf --genome test-data/demo/genome.fa.gz --motifs test-data/demo/motifs.jaspar \
	  --gene-sets test-data/demo/gene-sets.gmt --bim test-data/demo/snps.bim
	"$(BIN)/simulate-slices" --config test-data/demo/conditions.yaml --outdir $(STUDY)
	"$(BIN)/sliceweave" run --input $(STUDY)/samples.csv --outdir results/demo-conditions \
	  --gtf $(STUDY)/genes.gtf --genome $(STUDY)/genome.fa.gz --motifs $(STUDY)/motifs.jaspar --gene-sets $(STUDY)/gene-sets.gmt

# The binaries have no tests of their own, so none are built for them.
test: build
	cargo test --release --locked --lib --test integration
ifneq ($(NETWORKS),no)
	cargo test --release --locked --package sliceweave-networks
endif

workflows: stages
	"$(BIN)/sliceweave" write-workflows workflows

reference: stages
	scripts/write-reference "$(BIN)" > docs/reference.md

# Ten minutes for each parser.
fuzz:
	SLICEWEAVE_FUZZ_SECONDS=600 cargo test --release --locked --test integration fuzz -- --nocapture

test-workflows: build workflow-tools
	PATH="$(CURDIR)/.tools/workflows/bin:$$PATH" pytest --quiet tests/workflows

# Slurm, images, packages and the workflows' rare cases. It changes the machine: read .ci/slow first.
test-slow: build workflow-tools
	.ci/slow

# These need the public data; see docs/performance.md. ARGS goes to the script.
bench-speed: build python .tools/bin/fragtk .tools/snapatac2/.complete
	.venv/bin/pip install --quiet torch
	PATH="$(CURDIR)/.tools/bin:$$PATH" SNAPATAC2_PYTHON="$(CURDIR)/.tools/snapatac2/bin/python" \
	  .venv/bin/python benches/speed.py $(ARGS)

bench-stages: build python
	.venv/bin/python benches/stages.py $(ARGS)

bench-scale: build python
	.venv/bin/python benches/scale.py $(ARGS)

bench-width: build python workflow-tools .tools/bin/fragtk
	PATH="$(CURDIR)/.tools/bin:$(CURDIR)/.tools/workflows/bin:$$PATH" .venv/bin/python benches/width.py $(ARGS)

bench-spatialign: build python
	.venv/bin/python benches/spatialign.py $(ARGS)

bench-weave: build python
	.venv/bin/python benches/weave.py $(ARGS)

bench-accuracy: build python .tools/peers/.complete
	.venv/bin/python benches/accuracy.py $(ARGS)

# It needs edgeR: apt-get install r-bioc-edger
bench-conditions: stages python
	.venv/bin/python benches/conditions.py $(ARGS)

.tools/bin/fragtk:
	cargo install --quiet --root .tools fragtk

.tools/snapatac2/.complete:
	python3 -m venv .tools/snapatac2
	.tools/snapatac2/bin/pip install --quiet snapatac2 harmonypy
	touch $@

# BANKSY and CellCharter. It needs micromamba, for a PyTorch without the gigabytes of CUDA.
.tools/peers/.complete: benches/external/requirements.txt
	micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/peers" --channel conda-forge python=3.12 pytorch-cpu pip
	.tools/peers/bin/pip install --quiet --requirement $<
	touch $@

install: build
	scripts/install "$(patsubst ~/%,$(HOME)/%,$(PREFIX))" "$(NETWORKS)"

# The linters and the independent references that CI and the benchmarks use. Users need none of it.
python: .venv/.complete
.venv/.complete: tests/python/requirements.txt
	python3 -m venv .venv
	.venv/bin/pip install --quiet --requirement $<
	touch $@

# Snakemake and Nextflow, for the tests. They have their own environment, so they limit no other version.
workflow-tools: .tools/workflows/.complete
.tools/workflows/.complete: tests/workflows/requirements.txt .ci/get-nextflow .ci/nextflow-pom.xml
	python3 -m venv .tools/workflows
	.tools/workflows/bin/pip install --quiet --requirement $<
	.ci/get-nextflow .tools/workflows
	touch $@
