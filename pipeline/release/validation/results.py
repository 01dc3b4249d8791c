"""The results of the checks on a whole release, from those of its shards."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from personaworlds.console import warn
from personaworlds.pipeline.release.parquet import checksum
from personaworlds.pipeline.release.validation.distributions import check_distributions
from personaworlds.pipeline.release.validation.lookup import looked_up
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.pipeline.release.validation.shard import EXAMPLES, FILE_CHECKS, ShardResult, check_shard
from personaworlds.schemas.checks import sql_checks
from personaworlds.schemas.errors import CheckFailure
from personaworlds.schemas.manifest import CheckResult, Manifest
from personaworlds.schemas.synthesis import Audit
from personaworlds.storage.location import Location

AUDIT_CHECKS = {
    "membership_auc_ceiling": "A synthetic release does not tell who was in the log.",
    "extra_revealed_ceiling": "A synthetic release reveals no more of a member's history than of a stranger's.",
    "near_copies_ceiling": "Synthetic people are near copies of the log's users no more often than strangers are.",
}
RELEASE_CHECKS = {
    "row_accounting": "Rows in = kept + dropped, each kept row is one observed event, and the counts match the files.",
    "checksums": "The Parquet files are exactly those in the manifest, with its SHA-256 sums.",
}
# Each shard being checked takes a few hundred megabytes.
SHARDS_AT_ONCE = 2


def validate(release: Location, manifest: Manifest) -> list[CheckResult]:
    """Reruns the checks that the manifest lists on every shard's files, and returns a result for each check."""
    scope = Scope.of(manifest)
    return merge_results(release, manifest, scope, check_shards(release, scope))


def check_shards(release: Location, scope: Scope) -> list[ShardResult]:
    with looked_up(release, scope) as others, ThreadPoolExecutor(SHARDS_AT_ONCE) as pool:
        return list(pool.map(lambda part: check_shard(release, part, scope, others(part))[0], range(scope.shards)))


def merge_results(
    release: Location, manifest: Manifest, scope: Scope, shards: Sequence[ShardResult]
) -> list[CheckResult]:
    """A result per check: joins the shards' findings, and checks checksums, counts, uniqueness and distributions."""
    descriptions = FILE_CHECKS | {check.name: check.description for check in sql_checks()} | RELEASE_CHECKS
    offenders = {name: [key for shard in shards for key in shard.offenders.get(name, ())] for name in descriptions}
    offenders["checksums"] = list(_changed_files(release, manifest, shards))
    if not offenders["schemas"]:
        offenders["row_accounting"] = list(_count_mismatches(manifest, shards))
    if (ceiling := manifest.settings["privacy"]["max_unique_share"]) is not None and manifest.privacy:
        share = manifest.privacy["uniqueness"]["given_2_pairs"]["share"]
        descriptions["uniqueness_ceiling"] = "Few enough users are unique given two known (item, day) pairs."
        excess = f"{share:.1%} are; privacy.max_unique_share is {ceiling:g}"
        offenders["uniqueness_ceiling"] = [excess] if share > ceiling else []
    if manifest.synthetic:
        descriptions |= AUDIT_CHECKS
        offenders |= _above_ceilings(manifest.synthetic.audit, manifest.settings["privacy"])
    details = {name: "\n".join(keys[:EXAMPLES]) for name, keys in offenders.items()}
    results = [
        CheckResult(name=name, description=text, passed=not offenders[name], detail=details[name])
        for name, text in descriptions.items()
        if scope.applies(name)
    ]
    binding = bool(manifest.settings.get("checks", {}).get("binding"))
    return results + check_distributions(shards, manifest.counts.users, binding)


def _above_ceilings(audit: Audit, privacy: dict[str, float]) -> dict[str, list[str]]:
    """An attack fails a build when its whole interval is too high, so that a small log does not fail by chance."""
    estimates = {name: getattr(audit, name) for name in ("membership_auc", "extra_revealed", "near_copies")}
    return {
        f"{name}_ceiling": [f"{found} is above privacy.max_{name}, {ceiling:g}. Raise privacy.crowd, or use more users"]
        if found.low > (ceiling := privacy[f"max_{name}"])
        else []
        for name, found in estimates.items()
    }


def table_rows(shards: Sequence[ShardResult]) -> Counter[str]:
    return sum((Counter(shard.rows) for shard in shards), Counter())


def describe(result: CheckResult) -> str:
    return "\n    ".join([f"{result.name}: {result.description}", *result.detail.splitlines()])


def require_passed(results: Sequence[CheckResult], consequence: str, *, warnings: bool = True) -> None:
    """Warns of the failed checks that are not binding, and fails on those that are."""
    for result in results:
        if warnings and not (result.passed or result.binding):
            warn(describe(result))
    if failed := [describe(result) for result in results if result.binding and not result.passed]:
        raise CheckFailure("\n  ".join([f"{len(failed)} of {len(results)} checks failed. {consequence}", *failed]))


def _changed_files(release: Location, manifest: Manifest, shards: Sequence[ShardResult]) -> Iterator[str]:
    read = {path: digest for shard in shards for path, digest in shard.checksums.items()}
    present = {file.path.removeprefix(f"{release.path}/") for file in release.files() if file.name.endswith(".parquet")}
    for path in sorted(present | set(manifest.checksums)):
        if path not in present:
            yield f"{path} is missing"
        elif path not in manifest.checksums:
            yield f"{path} is not in the manifest"
        elif manifest.checksums[path] != (read.get(path) or checksum((release / path).read_bytes())):
            yield f"{path} has changed"


def _count_mismatches(manifest: Manifest, shards: Sequence[ShardResult]) -> Iterator[str]:
    counts, rows = manifest.counts, table_rows(shards)
    dropped, observed = sum(counts.dropped.values()), sum(shard.observed for shard in shards)
    if counts.rows_in != counts.rows_kept + dropped:
        yield f"{counts.rows_in} rows in, but {counts.rows_kept} kept and {dropped} dropped"
    if (expected := manifest.observed_events) != observed:
        yield f"{expected} rows {'drawn' if manifest.synthetic else 'kept'}, but {observed} observed events"
    if counts.users != rows["users"]:
        yield f"{counts.users} users counted, but {rows['users']} written"
    for name in shards[0].rows:
        if manifest.tables[name].rows != rows[name]:
            yield f"{manifest.tables[name].rows} rows of {name} counted, but {rows[name]} written"
