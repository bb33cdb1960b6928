"""Films with a known, synthetic change, on which the tests and benchmarks judge the methods."""
