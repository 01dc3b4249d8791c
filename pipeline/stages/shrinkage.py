"""Notices a log that lacks many of the last version's users or rows, as part of the tidy stage.

Totals would not show it: the newest month alone may be as large as all the months before it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from personaworlds.console import warn
from personaworlds.pipeline.release.previous import START_ANEW, PreviousVersion
from personaworlds.pipeline.release.shards import shard_of
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.schemas.errors import CheckFailure, InputError
from personaworlds.schemas.tables.life import PROFILES

# A source deletes some accounts and corrects some rows every month. A larger loss is likelier a missing file.
MOST_LOST = 0.05
TIME_SETTINGS = ("max_shift_minutes", "time_step")


class Loss(NamedTuple):
    """The last version's users who have no row in the log, and its rows that the log lacks."""

    users: int = 0
    rows: int = 0
    rows_of_users: int = 0
    """Of those rows, the ones of those users."""


def count_loss(job: Job, part: int, n_parts: int, rows: pl.DataFrame) -> Loss:
    """`rows` are all of those whose packed `user_id` falls in this part, at their shifted times."""
    previous = job.previous
    if previous is None or not _is_comparable(job, previous):
        return Loss()
    columns = ["user_id", "n_observed", "last_ts"]
    try:
        before = pl.concat(previous.read(PROFILES, each, columns=columns) for each in previous.parts(part, n_parts))
    except CheckFailure:
        if previous.is_continued:
            raise
        return Loss()  # The build may be the one that mends it.
    before = before.filter(shard_of("user_id", n_parts) == part).with_columns(pl.col("user_id").str.decode("hex"))
    known = rows.select("user_id", "ts").join(before.select("user_id", "last_ts"), on="user_id")
    found = known.group_by("user_id").agg(n=(pl.col("ts") <= pl.col("last_ts")).sum())
    users = before.join(found, on="user_id", how="left")
    absent, lost = users.filter(pl.col("n").is_null()), (users["n_observed"] - users["n"].fill_null(0)).clip(0)
    return Loss(len(absent), int(lost.sum()), int(absent["n_observed"].sum()))


def judge_loss(job: Job, parts: Sequence[Loss], users: int, rows: int, dates_only: bool) -> None:
    """Refuses to continue with a log that has lost too much. `users` and `rows` are those of the whole log."""
    previous = job.previous
    if previous is None:
        job.put(Loss())
        return
    before = previous.release.manifest
    if previous.is_continued and before.dates_only and not dates_only and job.settings.privacy.max_shift_minutes:
        raise InputError(
            f"Version {before.version} was built from dates alone, and this log has times of day, so every time "
            f"would be shifted. Give the new rows as dates, or {START_ANEW}."
        )
    loss = Loss(*map(sum, zip(*parts, strict=True)))
    if not _is_comparable(job, previous):
        loss = Loss(before.counts.users - users, before.counts.rows_kept - rows)
    # A `forget` that was cut short has left tombstones, and no version without those users.
    if pending := len(job.tombstones.marks) - before.counts.tombstones:
        theirs = min(loss.rows_of_users, job.get(data.IngestStats).dropped.get("forgotten", 0))
        loss = Loss(loss.users - pending, loss.rows - theirs)
    if previous.is_continued and (lost := _describe(loss, previous)):
        raise InputError(
            f"{lost} Nothing was published. --continue takes the whole log so far, with the old rows and the new. "
            "If they were meant to go, add --allow-shrink."
        )
    job.put(loss)


def warn_of_loss(job: Job) -> None:
    if job.previous and (lost := _describe(job.get(Loss), job.previous)):
        warn(f"{lost} The new version lacks them too. If that is a slip, build again from the whole log.")


def _is_comparable(job: Job, previous: PreviousVersion) -> bool:
    """Whether its users and times are the log's. If not, only the totals can be compared."""
    before, privacy = previous.release.manifest, job.settings.privacy
    same_times = all(before.settings["privacy"][name] == getattr(privacy, name) for name in TIME_SETTINGS)
    return same_times and job.key.fingerprint == before.fingerprints.key


def _describe(loss: Loss, previous: PreviousVersion) -> str | None:
    """The loss in words, if it is large and was not allowed."""
    before = previous.release.manifest
    users, rows = before.counts.users, before.counts.rows_kept
    if previous.allow_shrink or (loss.users <= MOST_LOST * users and loss.rows <= MOST_LOST * rows):
        return None
    return (
        f"The log lacks {max(loss.users, 0):,} of the {users:,} users and {max(loss.rows, 0):,} of the {rows:,} rows "
        f"of version {before.version}."
    )
