"""All that an agent may see of a user, as plain dicts: the as-of views of the `world/` tables, and nothing else.

A new `world/` table with an `AsOfView` needs no code here. If it has a `seq`, its rows appear in their event under the
table's name. Otherwise they appear in each question under that name, as they stood at the question's time.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from personaworlds.reader.as_of import AsOfViews
from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables import TABLES
from personaworlds.transforms.event_text import EVENT_KEY, MINUTE, event_content, timeline

Row = dict[str, Any]

# One read of a shard serves this many users, whose rows are held in memory together.
USERS_PER_READ = 50
# The tables that `event_text.timeline` joins itself. It also reads `contacts`, but only for their names.
TIMELINE_TABLES = ("events", "items", "messages", "calendar")


@dataclass(frozen=True)
class VisibleHistory:
    user_id: str
    timeline: pl.DataFrame
    """A row per event, with the rows of other tables that belong to it."""
    situations: Mapping[str, Mapping[datetime, list[Row]]]
    """By table and then by time, the rows that belong to no event."""

    def situation(self, time: datetime) -> Row:
        """Copies the rows that belong to no event, such as stays, as of a time for which the history was loaded."""
        return {table: [dict(row) for row in rows[time]] for table, rows in self.situations.items()}


def load_histories(release: Release, times: Mapping[str, Sequence[datetime]]) -> Iterator[VisibleHistory]:
    """Each user's history, a shard at a time, with the events before the latest of `times` and a situation at each."""
    files, end = files_of(release), max(time for own in times.values() for time in own)
    for user_ids in files.batches(times, USERS_PER_READ):
        views = AsOfViews(files, user_ids, end)
        visible = [TABLES[name] for name in views.macros if TABLES[name].folder == "world"]
        others = [table for table in visible if table.name not in TIMELINE_TABLES]
        events = _timeline(views, [table for table in others if _has_seq(table)])
        points = pl.DataFrame([{"user_id": user_id, "as_of": time} for user_id in user_ids for time in times[user_id]])
        situations = {table.name: views.view_at(table, points) for table in others if not _has_seq(table)}
        for user_id in user_ids:
            own = {name: _by_time(_of_user(rows, user_id), times[user_id]) for name, rows in situations.items()}
            yield VisibleHistory(user_id, _of_user(events, user_id), own)


def _timeline(views: AsOfViews, attached: list[Table]) -> pl.DataFrame:
    # The calendar's view has only current entries, but an agent sees every change, even one that is later undone.
    calendar = pl.DataFrame(views.files.rows_of("calendar", views.user_ids))
    tables = {name: views.view(name) for name in ("events", "items", "contacts", "messages")}
    events = timeline(tables | {"calendar": calendar})
    events = events.with_columns(pl.col("text").fill_null(""), pl.col("tags").fill_null([]))
    # A row is read as it stood just after its event: a later view could tell what happened to it since.
    just_after = events.select(*EVENT_KEY, as_of=pl.col("ts").dt.offset_by("1us"))
    for table in attached:
        rows = views.view_at(table, just_after).drop("as_of")
        grouped = rows.group_by(EVENT_KEY).agg(pl.struct(pl.exclude(EVENT_KEY)).alias(table.name))
        column = pl.col(table.name).list.first() if table.order == EVENT_KEY else pl.col(table.name).fill_null([])
        events = events.join(grouped, on=EVENT_KEY, how="left", maintain_order="left").with_columns(column)
    return events


def _has_seq(table: Table) -> bool:
    return any(column.name == "seq" for column in table.columns)


def _of_user(rows: pl.DataFrame, user_id: str) -> pl.DataFrame:
    return rows.filter(user_id=user_id).drop("user_id")


def _by_time(rows: pl.DataFrame, times: Sequence[datetime]) -> dict[datetime, list[Row]]:
    by_time: dict[datetime, list[Row]] = {time: [] for time in times}
    for row in rows.iter_rows(named=True):
        by_time[row.pop("as_of")].append(row)
    return by_time


def event_line(event: Row) -> str:
    """An event on one line, for a model or a search index."""
    content = event_content(event)
    head = f"#{event['seq']} {event['ts']:{MINUTE}} {event['platform']} {event['action']}"
    head += "".join(f" ({event[field]})" for field in ("signal", "contact") if event[field])
    turns = (f"{turn.speaker}: {turn.text}" for turn in content.turns)
    return " ".join(" | ".join(filter(None, [head, content.item_text, content.calendar_change, *turns])).split())
