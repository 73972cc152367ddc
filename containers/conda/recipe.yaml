# Compiles with the machine's own cargo and C++ compiler; docs/installing.md has the commands.
context:
  # The one that our version of tch is made for.
  libtorch_version: "2.13.0"

package:
  name: sliceweave
  version: "0.2.0"

source:
  path: ../..

build:
  number: 0
  script:
    env:
      CARGO_HOME: ${{ env.get("CARGO_HOME", default=env.get("HOME") ~ "/.cargo") }}
      RUSTUP_HOME: ${{ env.get("RUSTUP_HOME", default=env.get("HOME") ~ "/.rustup") }}
      # An absolute path here keeps the compiled dependencies between builds.
      CARGO_TARGET_DIR: ${{ env.get("CARGO_TARGET_DIR", default="target") }}
    content:
      - cargo install --locked --no-track --path . --root "$PREFIX"
      - LIBTORCH="$PREFIX" cargo install --locked --no-track --path networks --root "$PREFIX"

requirements:
  host:
    - libtorch ==${{ libtorch_version }} cpu*
  run:
    # Conda picks the CPU or the CUDA build.
    - libtorch ==${{ libtorch_version }}

tests:
  - script:
      - sliceweave --version
      - train-network --version

about:
  summary: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
  license: MIT
  license_file: LICENSE
