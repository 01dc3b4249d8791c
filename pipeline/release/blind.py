"""A copy of a release that can be published without the answers to its test split."""

import polars as pl

from personaworlds.pipeline.config import WITHHELD
from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.release.documents import documents
from personaworlds.pipeline.release.export import EXPORT
from personaworlds.pipeline.release.forgetting.rewrite import RemainingTasks, known_tables
from personaworlds.pipeline.release.layout import DOCUMENTS, RELEASE
from personaworlds.pipeline.release.validation.results import RELEASE_CHECKS, require_passed, validate
from personaworlds.pipeline.release.validation.shard import FILE_CHECKS
from personaworlds.pipeline.release.versions import StoredRelease, require_outside_releases
from personaworlds.reader.files import ReleaseError
from personaworlds.reader.release import MANIFEST, open_release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.manifest import Blind, Manifest
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable
from personaworlds.transforms.privacy import erasure
from personaworlds.transforms.tasks import audit

# A task that offers items is scored by what the user later did with them, which `world/` shows.
ANSWERED_BY_LATER_EVENTS = (pl.col("shape") == Shape.RANK.value) | (pl.col("option_item_ids").list.len() > 0)


def write_blind_copy(full: StoredRelease, out: Location) -> Manifest:
    """Writes the copy as a version folder. Its manifest comes last, so a copy that was cut short does not open."""
    tables = known_tables(full.manifest)
    test_users = full.open().polars("users").filter(split="test")["user_id"]
    blind = _test_set(full, test_users)
    full.files.require_sound()  # Or damage would enter the copy under a fresh checksum.
    _clear(out, [*full.files.checksums, *DOCUMENTS, MANIFEST])

    manifest, tasks = full.manifest.model_copy(deep=True), RemainingTasks()
    manifest.checksums = {}
    for part in range(manifest.shards):
        present = {name: table for name, table in tables.items() if part < table.parts(manifest.shards)}
        frames = {name: parquet.read_part(full.folder, t, part) for name, t in present.items() if t.folder != "world"}
        changed = _withhold(frames, tables, test_users, blind.types)
        tasks.add(frames | changed)
        for name, table in present.items():
            path = table.file(part)
            if name in changed:
                parquet.write_part(out, table, part, changed[name])
                manifest.tables[name].rows -= len(frames[name]) - len(changed[name])
            else:
                (out / path).write_bytes((full.folder / path).read_bytes())
            manifest.checksums[path] = parquet.checksum((out / path).read_bytes())

    _withhold_from_manifest(manifest, blind, tasks)
    manifest.checks = validate(out, manifest)
    require_passed(manifest.checks, f"The copy in {out} has no manifest, and must not be published.")
    for name, text in documents(manifest).items():
        (out / name).write_bytes(text.encode())
    (out / MANIFEST).write_bytes(manifest.to_bytes())
    return manifest


def _test_set(full: StoredRelease, test_users: pl.Series) -> Blind:
    version = full.manifest.version
    if full.manifest.blind:
        raise InputError(f"{full.folder} is a blind copy already. Name the full release.")
    if "questions" not in full.manifest.tables:
        raise InputError(f"Version {version} has no tasks. Build it again, with tasks.users above 0.")
    questions = full.open().polars("questions")
    asked = questions.with_columns(left_out=ANSWERED_BY_LATER_EVENTS.any().over("type"))
    asked = asked.filter(pl.col("user_id").is_in(test_users.implode()))
    kept, left_out = asked.filter(left_out=False), asked.filter(left_out=True)
    if kept.is_empty():
        raise InputError(f"Version {version} has no test task to withhold. Build it with a higher tasks.users.")
    return Blind(tasks=len(kept), types=sorted(set(kept["type"])), left_out=sorted(set(left_out["type"])))


def _clear(out: Location, paths: list[str]) -> None:
    """Deletes an earlier copy, or an earlier export, which may hold the answers. A full release is never replaced."""
    require_outside_releases(out.parent)
    if not _is_blind_copy(out):
        require_outside_releases(out)
        if (out / MANIFEST).exists():
            raise InputError(
                f"{out / MANIFEST} is not that of a blind copy, so it is not replaced. Name another --out."
            )
    RELEASE.at(out).require_room(paths)
    require_writable(out)
    EXPORT.at(out).delete()
    RELEASE.at(out).delete()


def _is_blind_copy(folder: Location) -> bool:
    try:
        return (folder / MANIFEST).exists() and "blind" in open_release(folder).manifest
    except ReleaseError:
        return False


def _withhold(frames: erasure.Frames, tables: dict[str, Table], users: pl.Series, types: list[str]) -> erasure.Frames:
    """The changed tables of a shard. Any row of `truth/` that names a test user goes, even another user's twin."""
    truth = {name: rows for name, rows in frames.items() if tables[name].folder == "truth"}
    is_kept = ~pl.col("user_id").is_in(users.implode()) | pl.col("type").is_in(types)
    return erasure.erase(truth, tables, users) | {"questions": frames["questions"].filter(is_kept)}


def _withhold_from_manifest(manifest: Manifest, blind: Blind, tasks: RemainingTasks) -> None:
    """Takes out each figure that the test users' answers went into, and the seed, from which they were drawn."""
    manifest.blind, manifest.coverage = blind, None
    manifest.checksums = dict(sorted(manifest.checksums.items()))
    manifest.settings["seed"] = WITHHELD
    manifest.tasks = {"users": manifest.tasks["users"], "types": audit.report(tasks.counts, pl.concat(tasks.samples))}
    # The other checks compare `world/` with `truth/`, or report shares of it.
    manifest.checks = [check for check in manifest.checks if check.name in FILE_CHECKS | RELEASE_CHECKS]
