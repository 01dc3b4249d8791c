"""Taking users out of finished tables, with the items only they met and whatever points at either."""

from collections.abc import Iterator, Mapping

import polars as pl

from personaworlds.schemas.table import Column, Table
from personaworlds.schemas.vocabulary import Origin

Frames = dict[str, pl.DataFrame]

_observed = pl.col("origin") == Origin.OBSERVED


def items_of(frames: Frames, tables: Mapping[str, Table], users: pl.Series) -> pl.DataFrame:
    """Each `item_id` that these users' rows in one shard point at, and whether one of them `really_met` it."""
    theirs = pl.col("user_id").is_in(users.implode())
    pointed_at = pl.concat(
        _values(frames[table.name].filter(theirs)[column.name])
        for table in tables.values()
        for column in table.columns
        if table.per_user and column.references == "items.item_id"
    )
    met = frames["events"].filter(theirs, _observed)["item_id"]
    ids = pointed_at.drop_nulls().unique().sort()
    return pl.DataFrame({"item_id": ids, "really_met": ids.is_in(met.implode())})


def not_met_by_others(items: pl.DataFrame, events: pl.DataFrame, users: pl.Series) -> pl.DataFrame:
    """Those of `items_of` that nobody else in these events keeps in the release.

    A generated event cannot keep an item that the users really met: with no observed event left, it would be known
    for theirs.
    """
    others = events.filter(~pl.col("user_id").is_in(users.implode())).join(items, on="item_id")
    return items.join(others.filter(_observed | ~pl.col("really_met")), on="item_id", how="anti")


def erase(frames: Frames, tables: Mapping[str, Table], ids: pl.Series) -> Frames:
    """The tables of one shard that change when these user and item pseudonyms go, with their rows in the same order.

    A pseudonym is too long to occur by chance, so every column of text is searched, whatever it declares.
    """
    left = dict(frames)
    for name, frame in frames.items():
        for column in tables[name].columns:
            if frame.schema[column.name] in (pl.String, pl.List(pl.String)):
                left[name] = _cut(left[name], column, _rows_with(left[name], column, ids.to_frame("id")))
    while _cut_loose_ends(frames, left, tables):
        pass
    return {name: frame for name, frame in left.items() if frame is not frames[name]}


def _cut_loose_ends(before: Frames, left: Frames, tables: Mapping[str, Table]) -> bool:
    """Cut the references to rows that are no longer in `left`. Whether there were any."""
    found = False
    for table, column, target, target_column in _references(tables):
        if table.name in left and target.name in left and len(left[target.name]) < len(before[target.name]):
            same_user = table.per_user and target.per_user and target_column != "user_id"
            key = [pl.col(target_column).alias("id"), *([pl.col("user_id")] if same_user else [])]
            was, now = (rows[target.name].select(key) for rows in (before, left))
            loose = _rows_with(left[table.name], column, was.join(now, on=was.columns, how="anti"))
            left[table.name] = _cut(left[table.name], column, loose)
            found |= loose.any()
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


def _cut(frame: pl.DataFrame, column: Column, hit: pl.Series) -> pl.DataFrame:
    """A single nullable value becomes null. Otherwise the row goes: its other columns may quote what is gone."""
    if not hit.any():
        return frame
    if column.nullable and frame.schema[column.name] != pl.List:
        return frame.with_columns(pl.when(~hit).then(column.name).alias(column.name))
    return frame.filter(~hit)


def _values(column: pl.Series) -> pl.Series:
    return column.explode() if column.dtype == pl.List else column
