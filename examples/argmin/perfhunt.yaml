suites:
  stats:
    kernels: bench/kernels.c
    sources: src/*.c
matrix:
  cc: [gcc, clang]
  flags: -O3
  target: [x86-64, native]
