suites:
  cuda:
    build: nvcc -O3 -o add add.cu
    run: ./add
    pattern: '(?<kernel>\w+): (?<value>[\d.]+) (?<unit>ms)'
