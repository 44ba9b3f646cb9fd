x-shared: &shared {include: [., include/], libs: libx.a -lm}
suites:
  codec:
    <<: *shared
    kernels: [bench/*.c, /opt/k.c]
    sources:
      - ../src/**/[a-z]*.c
    exclude: src/main.c
    overlay: a/../b
    data: données
    flags: [-DNDEBUG '-DA=b c', -Wl,-z,now]
    cflags: -std=c11
    cxxflags: "-std=c++17"
    compat: [-DA -DB, '']
    env: {A: 1, B: }
    prepare: |
      ./configure --quiet
    cpus: all
  other: {kernels: k.cc, env: [A=0,2, B=1], cpus: 2}
matrix:
  cc: gcc, clang
  flags: [-O2, -O3 -g]
  target: [native, znver4,-avx512f]
anchor: v1.0
thresholds:
  'sort*': 5%
