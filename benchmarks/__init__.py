"""Speed and memory. `python -m benchmarks [NAME...]` prints the table in docs/performance.md."""
