"""The as-of views of a few users, read from their shard alone."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from personaworlds.reader.files import ReleaseFiles
from personaworlds.reader.sql import connect, macros
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables import TABLES

END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


def in_utc(time: datetime | str) -> datetime:
    moment = datetime.fromisoformat(time.strip()) if isinstance(time, str) else time
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


class AsOfViews:
    """The as-of views of some users who share a shard. A table is read when a view first needs it."""

    def __init__(self, files: ReleaseFiles, user_ids: Sequence[str], time: datetime | None) -> None:
        self.files, self.user_ids, self.time = files, user_ids, time or END_OF_TIME
        self.macros = macros(files.manifest["tables"])
        self._database = connect()
        self._loaded: set[str] = set()

    def view(self, name: str) -> pl.DataFrame:
        """The rows of `<name>_as_of`, by user and in the view's order."""
        table = TABLES[name]
        assert table.as_of
        self._load(f"{name}_as_of")
        rows = self._database.sql(f"FROM {name}_as_of('{self.time.isoformat()}')").pl()
        return rows.sort(dict.fromkeys(("user_id", *(table.as_of.order or table.key))).keys())

    def view_at(self, table: Table, points: pl.DataFrame) -> pl.DataFrame:
        """For each row of `points`, the view's rows at its `as_of` time that match its other columns."""
        assert table.as_of
        self._load(f"{table.name}_as_of")
        self._database.register("points", points.unique().to_arrow())
        matches = " AND ".join(f"visible.{name} = points.{name}" for name in points.columns if name != "as_of")
        view = f"FROM {table.name}_as_of(points.as_of) AS visible WHERE {matches}"
        rows = self._database.sql(f"SELECT points.as_of, found.* FROM points, LATERAL ({view}) AS found").pl()
        return rows.sort(table.as_of.order or table.key)

    def _load(self, name: str) -> None:
        """Loads a table or a macro into the database, once. What a macro reads is loaded before it."""
        if name in self._loaded:
            return
        self._loaded.add(name)
        if name.endswith("_as_of"):
            macro = self.macros[name.removesuffix("_as_of")]
            for source in re.findall(r"(?:FROM|JOIN) (\w+)", macro):
                self._load(source)
            self._database.execute(macro)
        elif name == "items":
            self._database.register(name, self.files.items_of(self.user_ids[0], self.view("events")["item_id"]))
        else:
            self._database.register(name, self.files.rows_of(name, self.user_ids))
