suites:
  library:
    kernels: kernels.c
    sources: [library.c, row.c]
  reference:
    kernels: kernels.c
    sources: [reference.c, row.c]
  numpy:
    run: python3 amax.py
    pattern: '(?<kernel>\S+): (?<value>[\d.]+) (?<unit>s)'
matrix:
  flags: -O3
