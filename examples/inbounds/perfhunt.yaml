suites:
  cpu:
    kernels: kernels.c
    sources: add.c
matrix:
  flags: -O3
