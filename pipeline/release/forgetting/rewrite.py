"""A release without some users. Only the files that mention them, or their own items, are rewritten."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import polars as pl

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.release.previous import read_verified
from personaworlds.pipeline.release.publishing.publish import link_or_copy
from personaworlds.pipeline.release.validation.results import require_passed, validate
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables.tasks import ANSWERS
from personaworlds.schemas.vocabulary import Origin
from personaworlds.storage.location import Location
from personaworlds.transforms.coverage import count_coverage
from personaworlds.transforms.privacy import erasure
from personaworlds.transforms.tasks import audit
from personaworlds.transforms.tasks.cohort import select_cohort

Tables = dict[str, Table]


@dataclass
class RemainingTasks:
    counts: Counter[str] = field(default_factory=Counter)
    samples: list[pl.DataFrame] = field(default_factory=list)

    def add(self, shard: erasure.Frames) -> None:
        if "questions" not in shard:
            return
        tasks = shard["questions"].join(ANSWERS.with_defaults(shard["answers"]).drop("user_id"), on="task_id")
        self.counts.update(dict(tasks["type"].value_counts().iter_rows()))
        self.samples.append(audit.sample(tasks))


def _update_cohort(manifest: Manifest, old: StoredRelease, users: pl.Series, remaining: RemainingTasks) -> None:
    """Take the users out of the setting that names the cohort, and count and audit the tasks anew."""
    if not manifest.tasks:
        return
    named = manifest.settings["tasks"]["users"]
    if isinstance(named, list):
        gone = set(users)
        manifest.settings["tasks"]["users"] = [user for user in named if user not in gone]
    # Nobody takes a forgotten user's place, so a cohort chosen by hash is the first so many of those who are left.
    wanted = TasksSettings(users=tuple(named) if isinstance(named, list) else manifest.tasks["users"])
    cohort = select_cohort(old.files.user_ids().to_frame("user_id"), wanted)
    size = len(cohort.filter(~pl.col("user_id").is_in(users.implode())))
    types = audit.report(remaining.counts, pl.concat(remaining.samples)) if size else {}
    manifest.tasks = {"users": size, "types": types}


def without_users(old: StoredRelease, users: pl.Series, tombstones: int, folder: Location) -> StoredRelease:
    """Writes `old` without `users`, who are pseudonyms in it, to the empty `folder`, and checks the result."""
    tables, manifest = known_tables(old.manifest), old.manifest.model_copy(deep=True)
    manifest.created_at = datetime.now(UTC).isoformat(timespec="seconds")
    manifest.counts.tombstones = tombstones
    manifest.counts.users -= len(users)
    if not manifest.counts.users:
        manifest.privacy, manifest.coverage, manifest.languages = {}, None, {}
    if manifest.coverage and len(users):
        manifest.coverage = manifest.coverage.without(_coverage_of(old, tables, users))
    new, gone = StoredRelease(folder, manifest), pl.concat([users, _exclusive_items(old, tables, users)])
    tasks = RemainingTasks()
    for part in range(manifest.shards):
        frames = _read_shard(old, tables, part)
        if manifest.counts.users:
            changed = erasure.erase(frames, tables, gone)
        else:  # With nobody left, the topics too would describe only those who are gone.
            changed = {name: frame.clear() for name, frame in frames.items()}
        tasks.add(frames | changed)
        for name, before in frames.items():
            if name in changed:
                _write(new, tables[name], part, before, changed[name])
            else:
                link_or_copy(old.folder / tables[name].file(part), folder / tables[name].file(part))
    _update_cohort(manifest, old, users, tasks)
    manifest.checks = validate(folder, manifest)
    require_passed(manifest.checks, "Nothing was published. The tombstones are written, so `build` leaves them out.")
    return new


def known_tables(manifest: Manifest) -> Tables:
    tables = Scope.of(manifest).tables
    for name, entry in manifest.tables.items():
        if name not in tables or len(tables[name].columns) != len(entry.columns):
            raise InputError(
                f"This program does not know all of the table {name} in version {manifest.version}, so it cannot "
                "take users out of it. Upgrade personaworlds."
            )
    return tables


def topics_with_items(release: StoredRelease) -> set[int]:
    batches = release.files.dataset("item_topics").to_batches(columns=["topic_id"])
    return {topic for batch in batches for topic in batch["topic_id"].unique().to_pylist()}


def _exclusive_items(old: StoredRelease, tables: Tables, users: pl.Series) -> pl.Series:
    """The items that nobody but these users saw."""
    if users.is_empty():
        return users
    shards = sorted(set(map(old.files.shard_of, users)))
    seen = pl.concat(erasure.items_of(_read_shard(old, tables, part), tables, users) for part in shards)
    items = seen.group_by("item_id").agg(pl.col("observed").any())
    for part in range(old.manifest.shards):
        events = _read(old, tables["events"], part, columns=["user_id", "item_id", "origin"])
        items = erasure.not_seen_by_others(items, events, users)
    return items["item_id"]


def _coverage_of(old: StoredRelease, tables: Tables, users: pl.Series) -> dict[str, int]:
    """What these users add to the manifest's `coverage`."""

    def rows(name: str, parts: Iterable[int], ids: pl.Series, *columns: str) -> pl.DataFrame:
        frames = (_read(old, tables[name], part, list(columns)) for part in parts)
        return pl.concat(frame.filter(pl.col(columns[0]).is_in(ids.implode())) for frame in frames)

    theirs, every = set(map(old.files.shard_of, users)), range(old.manifest.shards)
    observed = rows("events", theirs, users, "user_id", "item_id", "origin").filter(origin=Origin.OBSERVED)
    items = rows("items", every, observed["item_id"], "item_id", "text")
    with_topic = rows("item_topics", every, observed["item_id"], "item_id")["item_id"]
    return count_coverage(observed, items, with_topic, rows("claims", theirs, users, "user_id", "kind"))


def _read_shard(release: StoredRelease, tables: Tables, part: int) -> erasure.Frames:
    shards = release.manifest.shards
    return {name: _read(release, table, part) for name, table in tables.items() if part < table.parts(shards)}


def _read(release: StoredRelease, table: Table, part: int, columns: list[str] | None = None) -> pl.DataFrame:
    return read_verified(release, table, part, "or run `build`, which leaves the users out", columns=columns)


def _write(new: StoredRelease, table: Table, part: int, before: pl.DataFrame, after: pl.DataFrame) -> None:
    """Writes one part, and updates the manifest's checksum and counts."""
    parquet.write_part(new.folder, table, part, after)
    manifest, counts, path = new.manifest, new.manifest.counts, table.file(part)
    manifest.checksums[path] = parquet.checksum((new.folder / path).read_bytes())
    manifest.tables[table.name].rows -= len(before) - len(after)
    if table.name == "events":
        forgotten = len(before.filter(origin=Origin.OBSERVED)) - len(after.filter(origin=Origin.OBSERVED))
        counts.rows_kept -= forgotten
        counts.dropped = dict(sorted((Counter(counts.dropped) + Counter(forgotten=forgotten)).items()))
