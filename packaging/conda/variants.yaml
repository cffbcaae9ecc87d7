# The major versions of CUDA that gpubench is packaged for.
cuda:
  - "12"
  - "13"
