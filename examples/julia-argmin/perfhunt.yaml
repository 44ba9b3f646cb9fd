suites:
  julia:
    run: julia --startup-file=no -C "$PERFHUNT_TARGET" bench.jl
    pattern: '(?<kernel>\w+): (?<value>\d+) (?<unit>ns)'
matrix:
  target: [x86-64, native]
