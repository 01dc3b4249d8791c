"""Drops duplicate rows, and a user's rows beyond `input.max_rows_per_user`."""

from collections import Counter

import polars as pl


def deduplicate(engagements: pl.DataFrame, max_rows_per_user: int) -> tuple[pl.DataFrame, Counter[str]]:
    """The rows kept, and the numbers dropped by reason. Duplicates are equal in every column.

    The frame holds whole histories. Its first columns are `user_id` and `ts`, so the sort keeps a user's earliest rows.
    """
    # Hashes are compared much faster than rows, and few rows share theirs.
    may_repeat = engagements.hash_rows().is_duplicated()
    distinct = kept = pl.concat(
        [engagements.filter(~may_repeat), engagements.filter(may_repeat).unique()], rechunk=True
    )
    if len(distinct) > max_rows_per_user:
        kept = distinct.sort(pl.all()).filter(pl.int_range(pl.len()).over("user_id") < max_rows_per_user)
    return kept, +Counter(duplicate=len(engagements) - len(distinct), too_many_rows=len(distinct) - len(kept))
