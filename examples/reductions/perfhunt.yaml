suites:
  library:
    kernels: kernels.c
    sources: [library.c, row.c]
  reference:
    kernels: kernels.c
    sources: [reference.c, row.c]
matrix:
  flags: -O3
