"""The forms that all of the layout's files share."""

from collections import defaultdict
from datetime import datetime
from typing import Any

import polars as pl

from personaworlds.schemas.vocabulary import Platform

Record = dict[str, Any]

APPS = {
    Platform.INSTAGRAM: "Instagram",
    Platform.FACEBOOK: "Facebook",
    Platform.THREADS: "Threads",
    Platform.CHATBOT: "Chatbot",
    Platform.COMPANION: "AI_Studio",
}


def known(**fields: Any) -> Record:
    return {name: value for name, value in fields.items() if value is not None}


def seconds(time: datetime | None) -> int | None:
    return None if time is None else int(time.timestamp())


def formatted(time: datetime) -> str:
    return f"{time:%H:%M, %m/%d/%Y}"


def hashtags(tags: list[str] | None) -> list[str]:
    return [f"#{tag}" for tag in tags or ()]


def grouped(rows: pl.DataFrame, column: str) -> dict[Any, list[Record]]:
    """The rows with each value of a column, in order, and none for any other value."""
    groups = defaultdict(list)
    for row in rows.iter_rows(named=True):
        groups[row[column]].append(row)
    return groups
