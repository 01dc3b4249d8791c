"""A baseline of regular expressions, counters and word lists, all model-written from the docs and a train split.

The points in lists/points.txt were fitted to that split's answers by logistic regression.
"""
