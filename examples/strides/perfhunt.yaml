suites:
  strides:
    kernels: kernels.c
    sources: [tensor.c, vector.c]
