"""Writes tasks as LongMemEval's JSON. It repeats the history for each question, so one is in memory at a time."""

from collections.abc import Iterator

import polars as pl

from personaworlds.pipeline.release.export import LONGMEMEVAL, json_pieces, read_tables, start_export
from personaworlds.reader.release import Release, files_of
from personaworlds.storage.location import Location
from personaworlds.transforms.exports.jsonl import jsonl_lines
from personaworlds.transforms.exports.longmemeval import Row, instances


def export_longmemeval(release: Release, tasks: pl.DataFrame, out: Location) -> Location:
    """Returns the file. `tasks` has each question with its answer key."""
    start_export(release, tasks["user_id"].unique().sort(), "longmemeval", out)
    with (out / LONGMEMEVAL).writing() as file:
        for piece in json_pieces(_instances(release, tasks)):
            file.write(piece.encode())
    return out / LONGMEMEVAL


def _instances(release: Release, tasks: pl.DataFrame) -> Iterator[Row]:
    for batch in files_of(release).batches(tasks["user_id"].unique()):
        lines = jsonl_lines(read_tables(release, batch, ("world",))).partition_by("user_id", as_dict=True)
        for user_id in batch:
            own = tasks.filter(user_id=user_id).sort("asked_at", "task_id")
            yield from instances(lines[user_id,]["line"], own)
