"""PersonaMem-v3's files for each user. A field that a release does not know is left out, never filled in."""

from collections.abc import Iterator

import polars as pl

from personaworlds.transforms.exports.personamem.events import app_events
from personaworlds.transforms.exports.personamem.fields import APPS, Record
from personaworlds.transforms.exports.personamem.person import calendar, profile, tests
from personaworlds.transforms.exports.personamem.preferences import Preferences, described_claims
from personaworlds.transforms.exports.scenes import Tables, scenes

__all__ = ["Record", "user_files"]

Files = dict[str, Record | Iterator[Record]]


def user_files(tables: Tables) -> Iterator[tuple[str, Files]]:
    """Each user's id and files, by name. An array is an iterator, as one user can have millions of events."""
    frames = {name: frame for name, frame in tables.items() if "user_id" in frame.columns}
    frames |= {"events": scenes(tables), "claims": described_claims(tables)}
    frames["evidence"] = tables["evidence"].join(
        frames["events"].select("user_id", "seq", "ts", "platform", "tags"), on=["user_id", "seq"]
    )
    by_user = {name: frame.partition_by("user_id", as_dict=True) for name, frame in frames.items()}
    for user_id in tables["users"]["user_id"]:
        own = {name: parts.get((user_id,), frames[name].clear()) for name, parts in by_user.items()}
        yield user_id, _files(own)


def _files(own: dict[str, pl.DataFrame]) -> Files:
    preferences = Preferences(own)
    files: Files = {f"{app.lower()}.json": app_events(own, platform, preferences) for platform, app in APPS.items()}
    return files | {"calendar.json": calendar(own), "profile.json": profile(own), "test.json": tests(own)}
