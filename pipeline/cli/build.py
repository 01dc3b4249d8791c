"""`personaworlds build`"""

import json
from argparse import ArgumentParser, Namespace

from personaworlds.console import say, warnings_shown
from personaworlds.pipeline.building.conclusion import as_record
from personaworlds.pipeline.building.function import typed_errors
from personaworlds.pipeline.building.launcher import Execution, Launcher
from personaworlds.pipeline.building.request import Request
from personaworlds.pipeline.cli.flags import add_log_flags, add_work, positive
from personaworlds.pipeline.cli.release_summary import announce
from personaworlds.pipeline.config import load_settings
from personaworlds.pipeline.release.versions import Version
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.schemas.errors import Failure


def add_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    command.epilog = "Whatever follows -- goes to Beam."
    add_log_flags(command)
    flag("--out", required=True, metavar="DIR", help="the folder of versions; all of it may be published")
    add_work(command)
    flag("--version", metavar="X.Y.Z", help="name the version (default: it follows the data)")
    flag("--continue", dest="continue_", action="store_true", help="carry on the latest version's people and topics")
    flag("--allow-shrink", action="store_true", help="accept a log that lacks many of the last version's users or rows")
    flag("--stage", action="store_true", help="stop before publishing, in the work folder")
    flag("--fresh", action="store_true", help="read the input again, even if it looks unchanged; resume nothing")
    flag("--dry-run", action="store_true", help="say what would be done, and write nothing")
    flag("--json", action="store_true", help="print the result for a program, with whether anything was published")
    flag("--workers", type=positive, metavar="N", help="default: one per core, with 2 GB for each")
    flag(
        "--runner", default="local", metavar="NAME", help="local (default), flink, dataflow, or Beam's name for another"
    )
    flag("--allow-new-key", action="store_true", help="accept a key other than the last version's")
    flag("--allow-new-embedder", action="store_true", help="accept an embedder other than the last version's")


def run(arguments: Namespace) -> None:
    if arguments.json:
        _run_for_a_program(arguments)
    elif arguments.dry_run:
        print(_launcher(arguments).dry_run())
    else:
        launcher = _launcher(arguments)
        announce(launcher.run(), launcher.request.folders, arguments.work)


def _run_for_a_program(arguments: Namespace) -> None:
    """Prints one JSON object, also if the build fails."""
    record: dict[str, object] = {"published": False, "staged": False}
    try:
        with typed_errors():
            launcher = _launcher(arguments)
            if arguments.dry_run:
                say(launcher.dry_run())
            else:
                record = as_record(launcher.run(), launcher.request.folders)
    except Failure as failure:
        record["error"] = str(failure)
        raise
    finally:
        print(json.dumps(record | {"warnings": warnings_shown()}, indent=2))


def _launcher(given: Namespace) -> Launcher:
    settings = load_settings(given.config, given.set)
    folders, version = Folders.of(given.out, given.work), Version.parse_optional(given.version)
    flags = (given.stage, given.allow_new_key, given.allow_new_embedder, given.continue_, given.allow_shrink)
    request = Request(folders, version, *flags)
    execution = Execution(given.runner, given.workers, tuple(given.beam_args), given.fresh, owns_process=True)
    return Launcher.of(given.inputs, given.items, settings, request, execution)
