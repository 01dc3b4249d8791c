"""Deletes users from finished tables, with the items that only they saw and every reference to either."""

from collections.abc import Iterator, Mapping

import polars as pl

from personaworlds.schemas.table import Column, Table
from personaworlds.schemas.vocabulary import Origin

Frames = dict[str, pl.DataFrame]

_observed = pl.col("origin") == Origin.OBSERVED


def items_of(frames: Frames, tables: Mapping[str, Table], users: pl.Series) -> pl.DataFrame:
    """The `item_id`s that these users' rows in one shard refer to. `observed` marks those that they really saw."""
    theirs = pl.col("user_id").is_in(users.implode())
    columns = (
        frames[table.name].filter(theirs)[column.name]
        for table in tables.values()
        for column in table.columns
        if table.per_user and column.references == "items.item_id"
    )
    pointed_at = pl.concat(column.explode() if column.dtype == pl.List else column for column in columns)
    observed = frames["events"].filter(theirs, _observed)["item_id"]
    ids = pointed_at.drop_nulls().unique().sort()
    return pl.DataFrame({"item_id": ids, "observed": ids.is_in(observed.implode())})


def not_seen_by_others(items: pl.DataFrame, events: pl.DataFrame, users: pl.Series) -> pl.DataFrame:
    """The rows of `items` (from `items_of`) that can be deleted, because no other user's event needs them.

    Another user's generated event cannot keep an item that these users really saw: with no observed event left, the
    item could be traced to them.
    """
    others = events.filter(~pl.col("user_id").is_in(users.implode())).join(items, on="item_id")
    return items.join(others.filter(_observed | ~pl.col("observed")), on="item_id", how="anti")


def erase(frames: Frames, tables: Mapping[str, Table], ids: pl.Series) -> Frames:
    """Deletes these user and item pseudonyms from one shard. Returns only the changed tables, with rows in order.

    A pseudonym is too long to occur by accident, so every text column is searched, not only declared references.
    """
    left = dict(frames)
    for name, frame in frames.items():
        for column in tables[name].columns:
            if frame.schema[column.name] in (pl.String, pl.List(pl.String)):
                left[name] = _remove(left[name], column, _rows_with(left[name], column, ids.to_frame("id")))
    while _remove_dangling_references(frames, left, tables):
        pass
    return {name: frame for name, frame in left.items() if frame is not frames[name]}


def _remove_dangling_references(before: Frames, left: Frames, tables: Mapping[str, Table]) -> bool:
    """Removes the references to rows that are no longer in `left`. Returns whether there were any."""
    found = False
    for table, column, target, target_column in _references(tables):
        if table.name in left and target.name in left and len(left[target.name]) < len(before[target.name]):
            same_user = table.per_user and target.per_user and target_column != "user_id"
            key = [pl.col(target_column).alias("id"), *([pl.col("user_id")] if same_user else [])]
            was, now = (rows[target.name].select(key) for rows in (before, left))
            dangling = _rows_with(left[table.name], column, was.join(now, on=was.columns, how="anti"))
            left[table.name] = _remove(left[table.name], column, dangling)
            found |= dangling.any()
    return found


def _references(tables: Mapping[str, Table]) -> Iterator[tuple[Table, Column, Table, str]]:
    for table in tables.values():
        for column in table.columns:
            target, _, target_column = (column.references or "").partition(".")
            if target in tables:
                yield table, column, tables[target], target_column


def _rows_with(frame: pl.DataFrame, column: Column, gone: pl.DataFrame) -> pl.Series:
    """Whether each row's column holds an `id` in `gone`, for the same `user_id` if `gone` has that too."""
    rows = frame.select(*gone.drop("id").columns, id=column.name).with_row_index("row")
    rows = rows.explode("id") if rows.schema["id"] == pl.List else rows
    hits = rows.join(gone, on=gone.columns, how="semi")["row"]
    return pl.repeat(False, len(frame), eager=True).scatter(hits.unique().sort(), True)


def _remove(frame: pl.DataFrame, column: Column, hit: pl.Series) -> pl.DataFrame:
    """Nulls the `hit` values of a nullable scalar column. Otherwise drops their rows, which may quote the values."""
    if not hit.any():
        return frame
    if column.nullable and frame.schema[column.name] != pl.List:
        return frame.with_columns(pl.when(~hit).then(column.name).alias(column.name))
    return frame.filter(~hit)
