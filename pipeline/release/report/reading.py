"""Reads a release of any age: a table that it lacks is empty, and a column that it lacks has its default."""

from collections.abc import Sequence

import polars as pl
import pyarrow.compute as pc

from personaworlds.reader.files import ReleaseFiles
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import State, sql_list

# A claim in one of these states is held. One that has faded or been superseded is history.
HELD = (State.ACTIVE.value, State.CHALLENGED.value)
FINAL_CLAIMS = f"""
    SELECT claims.*, state, state IN ({sql_list(HELD)}) AS held
    FROM claims JOIN claim_states USING (claim_id) WHERE valid_to IS NULL"""
"""SQL for each claim with its state at the end of its user's history."""


def read_columns(
    files: ReleaseFiles,
    name: str,
    columns: Sequence[str],
    parts: Sequence[int] | None = None,
    where: pc.Expression | None = None,
) -> pl.DataFrame:
    table = TABLES[name]
    if name not in files.manifest["tables"]:
        return pl.DataFrame(table.schema.empty_table()).select(columns)
    stored = [column for column in columns if column in files.entry(name)["columns"]]
    return table.with_defaults(pl.DataFrame(files.read(name, parts, stored, where))).select(columns)
