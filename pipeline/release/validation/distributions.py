"""Great Expectations checks a release's distributions, from a few rows of sums."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from personaworlds.pipeline.release.validation import gx_process
from personaworlds.pipeline.release.validation.shard import EXAMPLES, ShardResult
from personaworlds.schemas.errors import Failure
from personaworlds.schemas.expectations import Expectation, expectations
from personaworlds.schemas.manifest import CheckResult

Json = dict[str, Any]


def check_distributions(shard_results: Sequence[ShardResult], users: int, binding: bool) -> list[CheckResult]:
    """Runs one suite on one batch, which has a column of shares for each expectation that applies."""
    shares = {e: found for e in expectations() if users >= e.min_users and (found := _shares(e, shard_results))}
    if not shares:
        return []
    suite = {"name": "release", "expectations": [bound for e in shares for bound in _bounds(e, binding)]}
    columns = {e.name: list(found.values()) for e, found in shares.items()}
    by_column = defaultdict(list)
    for result in gx_process.call("validate", suite=suite, columns=columns)["results"]:
        arguments = result["expectation_config"]["kwargs"]
        if "observed_value" not in result["result"]:
            raise Failure(f"Great Expectations could not check {arguments['column']}. Install the tested version.")
        del arguments["batch_id"]
        by_column[arguments["column"]].append(result)
    return [
        CheckResult(
            name=e.name,
            description=e.description,
            passed=all(result["success"] for result in by_column[e.name]),
            binding=binding,
            detail=_misses(e, found),
            gx_results=by_column[e.name],
        )
        for e, found in shares.items()
    ]


def _shares(expectation: Expectation, shard_results: Sequence[ShardResult]) -> dict[str, float]:
    parts, wholes = defaultdict(list), defaultdict(list)
    for shard in shard_results:
        for label, part, whole in shard.shares.get(expectation.name, ()):
            parts[label].append(part)
            wholes[label].append(whole)
    return {label: math.fsum(parts[label]) / math.fsum(wholes[label]) for label in sorted(parts) if any(wholes[label])}


def _bounds(expectation: Expectation, binding: bool) -> Iterator[Json]:
    """Expectations of the extremes, since those report an observed value and quote no row."""
    low, high = expectation.low, expectation.high
    bounds = [("min", low, f"The lowest value is at least {low:g}.")] if low else []
    for extreme, bound, words in [*bounds, ("max", high, f"The highest value is at most {high:g}.")]:
        yield {
            "type": f"expect_column_{extreme}_to_be_between",
            "kwargs": {"column": expectation.name, f"{extreme}_value": bound},
            "description": f"{expectation.description} {words}",
            "severity": "critical" if binding else "warning",
        }


def _misses(expectation: Expectation, shares: dict[str, float]) -> str:
    low, high = expectation.low, expectation.high
    missed = [(label, share) for label, share in shares.items() if not low <= share <= high]
    return "\n".join(f"{label}: {share:.3g}, expected {low:g} to {high:g}" for label, share in missed[:EXAMPLES])
