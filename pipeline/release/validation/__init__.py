"""Checks on the written files: each shard on a worker, and then the release as a whole."""
