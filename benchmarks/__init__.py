"""Measurements of error, time and memory. Run them with `python -m benchmarks`."""
