"""The as-of join: for each row, the latest row of the same user at or before its time."""

from datetime import timedelta

import polars as pl

_POSITION = "_position"


def join_latest(
    rows: pl.DataFrame,
    history: pl.DataFrame,
    *,
    at: str = "ts",
    since: str = "ts",
    by: str | None = "user",
    strictly_before: bool = False,
    tolerance: timedelta | str | None = None,
) -> pl.DataFrame:
    """`rows`, in their order, with the columns of the last row of `history` whose `since` is not after their `at`.

    Neither frame need be sorted. Of history rows with the same time, the last one wins. The columns are null where
    there is no such row, or it is older than `tolerance`.
    """
    return (
        rows.with_row_index(_POSITION)
        .sort(at)
        .join_asof(
            history.sort(since, maintain_order=True),
            left_on=at,
            right_on=since,
            by=by,
            allow_exact_matches=not strictly_before,
            tolerance=tolerance,
            check_sortedness=False,
        )
        .sort(_POSITION)
        .drop(_POSITION)
    )
