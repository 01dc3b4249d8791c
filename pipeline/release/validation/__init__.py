"""Checks on the written files: each shard by itself, on a worker, and then the sums of what they found."""
