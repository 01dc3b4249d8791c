"""A memory of a few entries, kept by a small trained policy."""
