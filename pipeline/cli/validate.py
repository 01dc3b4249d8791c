"""`personaworlds validate`"""

import json
from argparse import ArgumentParser, Namespace

from personaworlds.console import warn
from personaworlds.pipeline.cli.flags import add_release
from personaworlds.pipeline.release.validation.results import require_passed, validate
from personaworlds.pipeline.release.versions import StoredRelease


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    command.add_argument("--json", action="store_true", help="print the results for a program")


def run(arguments: Namespace) -> None:
    release = StoredRelease.read(arguments.release)
    results = validate(release.folder, release.manifest)
    if arguments.json:
        print(json.dumps([result.model_dump() for result in results], indent=2))
    require_passed(results, f"{release.folder} is not valid.")
    if unknown := {check.name for check in release.manifest.checks} - {result.name for result in results}:
        warn(f"Not run, as this program does not know them: {', '.join(sorted(unknown))}.")
    if not arguments.json:
        print(f"{release.folder} is valid: {sum(result.passed for result in results)} checks passed.")
