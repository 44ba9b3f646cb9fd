suites:
  types:
    kernels: bench/kernels.c
    sources: src/*.c
