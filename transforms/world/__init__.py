"""Each user's life on every platform: the observed events, with generated events around them. See `life.py`."""
