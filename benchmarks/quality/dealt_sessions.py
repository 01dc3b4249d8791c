"""Likes that rest on binges alone: `python -m benchmarks.quality.dealt_sessions DATA_FOLDER`."""

import sys
from pathlib import Path

import polars as pl

from benchmarks.quality import foresight, real_logs
from benchmarks.quality.logs import read_if_present
from personaworlds.models.embedder import prepare_embedder
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.engagements.shard import SESSION_GAP


def dealt_by_session(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each whole session goes to the user of another in its period, so that binges remain and tastes do not."""
    starts = (pl.col("user_id") != pl.col("user_id").shift()) | (pl.col("ts").diff() > SESSION_GAP)
    rows = rows.with_columns(session=starts.fill_null(True).cum_sum())
    sessions = rows.unique("session", keep="first", maintain_order=True)
    owners = sessions.select("session", pl.col("user_id").shuffle(seed).over("period"))
    return rows.drop("user_id").join(owners, on="session", maintain_order="left").drop("session")


if __name__ == "__main__":
    embedder = prepare_embedder(TopicsSettings(), print)
    for name, file in real_logs.LOGS.items():
        for rows in map(foresight.split_histories, read_if_present(Path(sys.argv[1]) / name, file)):
            print(f"{name}: {real_logs.measure(dealt_by_session(rows, 0), embedder).likes:.2f} likes per user")
