"""Benchmark tasks with checkable answers. `build` makes them from `types`, and `audit` looks for shortcuts."""
