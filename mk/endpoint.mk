BENCHMARKS += endpoint
