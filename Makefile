PREFIX ?= $(HOME)/.local
BIN := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build libtorch demo test install python

build: libtorch
	cargo build --release --locked

libtorch:
	@scripts/get-libtorch

demo: build
	"$(BIN)/sliceweave" run --input test-data/demo/samples.csv --outdir results/demo

test: libtorch
	cargo test --release --locked

install: build
	scripts/install "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

# The linters and the independent references that CI and the benchmarks use. Users need none of it.
python: .venv/.complete
.venv/.complete: requirements-dev.txt
	python3 -m venv .venv
	.venv/bin/pip install --quiet --requirement $<
	touch $@
