"""The list of commands, and the entry point. Only the chosen command's module is imported, so `--help` is instant."""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

from personaworlds.console import on_terminal, say
from personaworlds.schemas.errors import Failure

COMMANDS = {
    "inspect": "show how a log will be read, in seconds, and what settings it lacks",
    "build": "build, check and publish a release from a log",
    "publish": "release what `build --stage` left for review",
    "validate": "run a release's checks again",
    "show": "print a release's summary, or one user's claims, evidence and timeline",
    "topics": "list a release's topics, or draft a file that renames, merges, blocks or flags them",
    "report": "write a static site: an overview, the topics, and a page for each of some users",
    "sql": "query a release with DuckDB; every table is a view",
    "simulate": "write a synthetic hashtag feed, with its planted truth beside it",
    "diff": "tell what changed between two versions",
    "forget": "publish a version without some users, and keep them out of later builds",
    "export": "write users' histories in another layout, or a copy without the test split's answers",
    "benchmark": "rebuild the reference benchmark from the simulator, and print its checksums and citation",
    "eval": "run an agent on a release's tasks, or score a file of answers",
    "compare": "put finished runs of eval side by side, as a table and a plot",
    "failures": "show tasks that a run failed, with the answer, the key and the evidence",
    "serve": "serve one user's past to an MCP client, on standard input and output",
    "study": "run a study of memory on a release, and write its tables and plot",
}
INTERRUPTED = 130
POLARS_THREADS = "POLARS_MAX_THREADS"
# Python's default is 700. The libraries and word lists that load later make no garbage either.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


@on_terminal()
def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    name = argv[0] if argv else ""
    try:
        arguments = _parse(name, argv)
        arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("Interrupted." + (" Run the same command again to resume." if name == "build" else ""))
        return INTERRUPTED
    except BrokenPipeError:  # As in `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if os.environ.get("PERSONAWORLDS_DEBUG"):
            raise
        failure = _as_failure(error, name)
        say(f"error: {failure}")
        return failure.exit_status
    return 0


def _parse(chosen: str, argv: list[str]) -> argparse.Namespace:
    beam_args: list[str] = []
    if chosen == "build" and "--" in argv:
        argv, beam_args = argv[: argv.index("--")], argv[argv.index("--") + 1 :]
    top = argparse.ArgumentParser(
        prog="personaworlds",
        description="Turns engagement logs into pseudonymized, versioned Parquet worlds with evidence-backed claims.",
        epilog="Exit status: 0 done, 1 a check failed, 2 bad input or usage, 3 the run failed, 130 interrupted.",
    )
    top.add_argument("--version", action="version", version=f"personaworlds {version('personaworlds')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            # The review sheet of `--stage` reads a whole release, here. All other large work of a build is in workers.
            module = _import_command(name, one_thread=name == "build" and "--stage" not in argv)
            module.add_flags(command)
            command.set_defaults(run=module.run)
    return top.parse_args(argv, argparse.Namespace(beam_args=beam_args))


def _import_command(name: str, one_thread: bool) -> ModuleType:
    """Imports make many objects and no garbage. Visiting them, now or at exit, would take a second of a small build."""
    if (module := f"{__package__}.{name}") not in sys.modules:
        gc.disable()
        try:
            if one_thread:
                _import_polars_with_one_thread()
            importlib.import_module(module)
            gc.freeze()
            gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        finally:
            gc.enable()
    return sys.modules[module]


def _import_polars_with_one_thread() -> None:
    """A small build makes ten thousand tiny queries, for which waking more threads costs more than it saves."""
    if POLARS_THREADS not in os.environ:
        os.environ[POLARS_THREADS] = "1"
        try:
            importlib.import_module("polars")
        finally:
            del os.environ[POLARS_THREADS]  # Workers have their own limits.


def _as_failure(error: Exception, command: str) -> Failure:
    from personaworlds.pipeline.runtime.failures import as_failure

    return as_failure(error, f"`{command}`")
