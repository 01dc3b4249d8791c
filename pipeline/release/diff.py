"""What changed from one version to another, read a shard at a time."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms import version_diff

Json = dict[str, Any]

# How a version was made, as opposed to what it holds.
PROVENANCE = ("settings", "source", "embedder", "detected", "software", "shards")
CLAIM_CHANGES = ("gained", "lost", "reversed", "kept")


@dataclass(frozen=True)
class HashPartition:
    """The users and items whose hash leaves one remainder: the same ones in two versions, however each is sharded."""

    release: StoredRelease
    remainder: int
    modulus: int

    def read(self, table: str, columns: list[str] | None = None) -> pl.DataFrame:
        parts = list(range(self.remainder, self.release.manifest.shards, self.modulus))
        return pl.DataFrame(self.release.files.dataset(table, parts).to_table(columns))


def differences(old: StoredRelease, new: StoredRelease, examples: int) -> Json:
    before, after = old.manifest, new.manifest
    topics = [release.open().polars("topics") for release in (old, new)]
    shared_items = pl.concat(_shared_items(*pair) for pair in _partitions(old, new))
    matches = version_diff.match_topics(topics[0], topics[1], shared_items)
    return {
        "old": before.version,
        "new": after.version,
        "same_data": before.checksums == after.checksums,
        "same_key": before.fingerprints.key == after.fingerprints.key,
        "settings": _changed(_provenance(before), _provenance(after)),
        "counts": _changed(_flat(before.counts.model_dump()), _flat(after.counts.model_dump()), missing=0),
        "tables": _tables(before, after),
        "topics": _topics(topics[0], topics[1], matches),
        **_user_changes(old, new, matches, examples),
    }


def _partitions(old: StoredRelease, new: StoredRelease) -> Iterator[tuple[HashPartition, HashPartition]]:
    modulus = math.gcd(old.manifest.shards, new.manifest.shards)
    for remainder in range(modulus):
        yield HashPartition(old, remainder, modulus), HashPartition(new, remainder, modulus)


def _shared_items(old: HashPartition, new: HashPartition) -> pl.DataFrame:
    """Counts the items that old and new topics share. Only items in both versions count, so growth is no change."""
    was, now = (
        one.read("item_topics").join(other.read("items", ["item_id"]), on="item_id", how="semi")
        for one, other in ((old, new), (new, old))
    )
    return version_diff.shared_members(was, now, "item_id")


def _user_changes(old: StoredRelease, new: StoredRelease, matches: dict[int, int], examples: int) -> Json:
    users, events, claims, shown = Counter[str](), Counter[str](), Counter[str](), []
    for was, now in _partitions(old, new):
        users.update(version_diff.row_changes(was.read("users", ["user_id"]), now.read("users", ["user_id"])))
        events.update(version_diff.row_changes(_observed(was), _observed(now)))
        changes = version_diff.claim_changes(
            version_diff.stances(was.read("claims"), was.read("claim_states"), matches),
            version_diff.stances(now.read("claims"), now.read("claim_states")),
        )
        claims.update(dict(changes["change"].value_counts().iter_rows()))
        shown.append(_first_of_each_change(changes.filter(pl.col("change") != "kept"), examples))
    return {
        "users": {**users, "kept": new.manifest.counts.users - users["added"]},
        "observed_events": {**events, "kept": new.manifest.observed_events - events["added"]},
        "claims": {change: claims[change] for change in CLAIM_CHANGES},
        "claim_examples": _first_of_each_change(pl.concat(shown), examples).to_dicts(),
    }


def _observed(rows: HashPartition) -> pl.DataFrame:
    events = rows.read("events", ["user_id", "item_id", "ts", "signal", "origin"])
    return events.filter(origin=Origin.OBSERVED).drop("origin")


def _first_of_each_change(changes: pl.DataFrame, examples: int) -> pl.DataFrame:
    return changes.sort(pl.all()).filter(pl.int_range(pl.len()).over("change") < examples)


def _topics(old: pl.DataFrame, new: pl.DataFrame, matches: dict[int, int]) -> Json:
    was, now = (dict(topics.select("topic_id", "label").iter_rows()) for topics in (old, new))
    return {
        "added": [now[topic] for topic in sorted(now.keys() - matches.values())],
        "removed": [was[topic] for topic in sorted(was.keys() - matches.keys())],
        "renamed": [{"old": was[a], "new": now[b]} for a, b in sorted(matches.items()) if was[a] != now[b]],
        "kept": len(matches),
    }


def _tables(before: Manifest, after: Manifest) -> Json:
    """The tables whose files differ. A table that a version lacks has null rows there."""
    tables = {}
    for name in before.tables | after.tables:
        was, now = (manifest.tables.get(name) for manifest in (before, after))
        if _checksums(before, name) != _checksums(after, name):
            old_columns, new_columns = (list(was.columns), list(now.columns)) if was and now else ([], [])
            tables[name] = {
                "old": was and was.rows,
                "new": now and now.rows,
                "columns_added": [column for column in new_columns if column not in old_columns],
                "columns_removed": [column for column in old_columns if column not in new_columns],
            }
    return tables


def _checksums(manifest: Manifest, table: str) -> Json:
    return {path: digest for path, digest in manifest.checksums.items() if path.split("/")[1] == table}


def _provenance(manifest: Manifest) -> Json:
    """How a version was made, by dotted name. Its `source` is that setting, as completed for a known data set."""
    provenance = manifest.model_dump(include=set(PROVENANCE))
    files = manifest.fingerprints.model_dump(include={"embedder", "taxonomy", "topics_from"})
    continued = manifest.continues and manifest.continues.version
    return _flat(provenance.pop("settings") | provenance | {"continues": continued, "fingerprints": files})


def _flat(values: Json, prefix: str = "") -> Json:
    flat: Json = {}
    for name, value in values.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _changed(old: Json, new: Json, missing: int | None = None) -> Json:
    pairs = {name: {"old": old.get(name, missing), "new": new.get(name, missing)} for name in old | new}
    return {name: pair for name, pair in pairs.items() if pair["old"] != pair["new"]}
