"""The as-of join: for each row, the latest row of the same user at or before its time."""

from datetime import timedelta

import polars as pl

from personaworlds.transforms.frames import sort_rows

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
    joined = sort_rows(rows.with_row_index(_POSITION), at).join_asof(
        sort_rows(history, since),
        left_on=at,
        right_on=since,
        by=by,
        allow_exact_matches=not strictly_before,
        tolerance=tolerance,
        check_sortedness=False,
    )
    return sort_rows(joined, _POSITION).drop(_POSITION)
