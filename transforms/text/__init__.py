"""Tokenizing, hashtags, word segmentation and placeholders, for every other package.

A function whose name ends in `_expr` is the polars form of a plain one. The public patterns are strings that both
polars and `re` accept. Only polars counts combining marks (such as Hindi vowel signs) as word characters, and only
`re` counts numeric signs such as ² and ½.
"""
