# The conda package: the release binary, with the parts of CUDA that its commands use.
# `make dist` builds it, by packaging/conda/build.sh, which sets the two variables.
package:
  name: gpubench
  version: ${{ env.get("GPUBENCH_VERSION") }}

# An unpacked release archive, with the shell completions added.
source:
  path: ${{ env.get("GPUBENCH_FILES") }}
  use_gitignore: false

build:
  # Where both builds can be installed, the solver takes the higher number.
  number: ${{ cuda }}
  string: cuda${{ cuda }}
  script:
    - install -D -m 755 gpubench "$PREFIX/bin/gpubench"
    - install -D -m 644 completions/bash "$PREFIX/share/bash-completion/completions/gpubench"
    - install -D -m 644 completions/zsh "$PREFIX/share/zsh/site-functions/_gpubench"
    - install -D -m 644 completions/fish "$PREFIX/share/fish/vendor_completions.d/gpubench.fish"
    - install -d "$PREFIX/share/doc/gpubench"
    - cp -R LICENSE THIRD-PARTY.txt README.md CHANGELOG.md CONTRIBUTING.md docs scripts "$PREFIX/share/doc/gpubench/"
  # The binary finds its environment from its own path, so it stays as it was built.
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - cuda-version ${{ cuda }}.*
    # __cuda is the CUDA version that the machine's driver supports. A login node has none, and so
    # gets the CUDA 12 build, which runs on every driver that gpubench supports.
    - if: cuda != "12"
      then: __cuda >=${{ cuda }}
    # run
    - cuda-cudart
    # trace
    - cuda-cupti
    # inspect
    - cuda-cuobjdump
    - cuda-nvdisasm
    # tune. These need only to be on PATH, whereas cuda-nvcc works only in an activated
    # environment, and there changes CC, CXX and CFLAGS. nvcc limits gxx to a version that it supports.
    - cuda-nvcc-impl
    - cuda-driver-dev
    - gxx

about:
  summary: Measure what CUDA's __constant__ and __device__ symbols cost, and find their misuse in your program
  license: Apache-2.0
  license_file:
    - LICENSE
    - THIRD-PARTY.txt
