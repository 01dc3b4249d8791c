"""PersonaMem-v3's files for each user. A field that the release lacks is left out, never made up."""

from collections.abc import Iterator

import polars as pl

from personaworlds.transforms.exports.enriched_events import ExportTables, Record, enriched_events
from personaworlds.transforms.exports.personamem.events import app_events
from personaworlds.transforms.exports.personamem.fields import APPS
from personaworlds.transforms.exports.personamem.person import calendar, profile, queries
from personaworlds.transforms.exports.personamem.preferences import UserPreferences, claims_with_category

Files = dict[str, Record | Iterator[Record]]


def user_files(tables: ExportTables) -> Iterator[tuple[str, Files]]:
    """Each user's id and files, by name. An array is an iterator, as one user can have millions of events."""
    frames = {name: frame for name, frame in tables.items() if "user_id" in frame.columns}
    frames |= {"events": enriched_events(tables), "claims": claims_with_category(tables)}
    frames["evidence"] = tables["evidence"].join(
        frames["events"].select("user_id", "seq", "ts", "platform", "tags"), on=["user_id", "seq"]
    )
    by_user = {name: frame.partition_by("user_id", as_dict=True) for name, frame in frames.items()}
    for user_id in tables["users"]["user_id"]:
        user_tables = {name: parts.get((user_id,), frames[name].clear()) for name, parts in by_user.items()}
        yield user_id, _files(user_tables)


def _files(tables: dict[str, pl.DataFrame]) -> Files:
    preferences = UserPreferences(tables)
    files: Files = {f"{app.lower()}.json": app_events(tables, platform, preferences) for platform, app in APPS.items()}
    return files | {"calendar.json": calendar(tables), "profile.json": profile(tables), "test.json": queries(tables)}
