"""A release's Great Expectations suite and its results, in that library's JSON, from the checks in the manifest."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from personaworlds.schemas.manifest import CheckResult

Json = dict[str, Any]

SUITE, RESULTS = "expectations/suite.json", "expectations/results.json"
NAME = "personaworlds"
NOTES = (
    "Each column holds one measure of the whole release, with a row for each group, such as a feed. "
    "An expectation is left out until the release has enough users for it."
)


def suite_files(checks: Sequence[CheckResult]) -> dict[str, str]:
    suite, results = suite_and_results(checks)
    return {SUITE: json.dumps(suite, indent=2) + "\n", RESULTS: json.dumps(results, indent=2) + "\n"}


def suite_and_results(checks: Sequence[CheckResult]) -> tuple[Json, Json]:
    """As the library writes them, less the batch's id and time."""
    found = [result for check in checks for result in check.gx_results]
    passed = sum(result["success"] for result in found)
    meta = {"great_expectations_version": version("great-expectations")}
    expectations = [result["expectation_config"] for result in found]
    statistics = {
        "evaluated_expectations": len(found),
        "successful_expectations": passed,
        "unsuccessful_expectations": len(found) - passed,
        "success_percent": passed / len(found) * 100 if found else None,
    }
    suite = {"name": NAME, "id": None, "notes": NOTES, "meta": meta, "expectations": expectations}
    summary = {"suite_name": NAME, "id": None, "success": passed == len(found), "statistics": statistics}
    return suite, summary | {"suite_parameters": {}, "meta": meta, "results": found}
