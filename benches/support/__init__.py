"""What the benchmarks and the Python tests share."""
