# What perfhunt times. Paths are relative to this file. Quote a pattern that starts with *.
suites:
  main:
    # Copied from the work tree over each revision.
    kernels: @KERNELS@
    # Matched anew in each revision. Only those that the kernels need are compiled.
    sources: @SOURCES@
    exclude: @EXCLUDE@
    include: @INCLUDE@
    libs: -lm
    # flags: -DNDEBUG        # added to every build
    # prepare: ./configure   # run in each revision before compiling, for generated headers

# Unset: the installed gcc and clang at -O2, and `perfhunt matrix` adds the native target.
# matrix:
#   cc: [gcc, clang]
#   flags: [-O2, -O3]
#   target: [native]
