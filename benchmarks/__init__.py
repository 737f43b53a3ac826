"""Time Clements against its peers. `python -m benchmarks` rewrites docs/speed.md."""
