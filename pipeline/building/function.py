"""`personaworlds.build`"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal, TypedDict, Unpack, overload

from personaworlds.console import say
from personaworlds.pipeline.building.launcher import Execution, Launcher
from personaworlds.pipeline.building.request import Request
from personaworlds.pipeline.config import settings_from_python
from personaworlds.pipeline.inputs import Input
from personaworlds.pipeline.inputs.tables import is_table, table_as_file
from personaworlds.pipeline.release.versions import Version
from personaworlds.pipeline.runtime.failures import as_failure
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.reader.release import Release, open_release
from personaworlds.schemas.errors import Failure, InputError

Path = str | os.PathLike[str]


class _Flags(TypedDict, total=False):
    """Only so that a type checker knows that a build returns a release, unless it is a dry run."""

    items: Any
    settings: Mapping[str, Any] | None
    config: Path | None
    work: Path | None
    version: str | None
    stage: bool
    fresh: bool
    workers: int | None
    runner: str
    beam_args: Sequence[str]
    continue_: bool
    allow_shrink: bool
    allow_new_key: bool
    allow_new_embedder: bool


@overload
def build(inputs: Any, out: Path, *, dry_run: Literal[False] = False, **flags: Unpack[_Flags]) -> Release: ...
@overload
def build(inputs: Any, out: Path, *, dry_run: bool, **flags: Unpack[_Flags]) -> Release | None: ...
def build(
    inputs: Any,
    out: Path,
    *,
    items: Any = None,
    settings: Mapping[str, Any] | None = None,
    config: Path | None = None,
    work: Path | None = None,
    version: str | None = None,
    stage: bool = False,
    fresh: bool = False,
    workers: int | None = None,
    runner: str = "local",
    beam_args: Sequence[str] = (),
    continue_: bool = False,
    allow_shrink: bool = False,
    allow_new_key: bool = False,
    allow_new_embedder: bool = False,
    dry_run: bool = False,
) -> Release | None:
    """Builds, checks and publishes a release, as `personaworlds build` does, and returns it.

    `inputs` is a path, a glob or a URI, an Arrow, polars, pandas or DuckDB table, or a list of these; `items` is one
    of them. `settings` has dotted or nested names, as in `{"privacy.preset": "strict"}`, and wins over the file
    `config`. The other keywords are the command's flags. A dry run returns None.

    Raises `InputError`, `CheckFailure`, or their base `Failure`. Messages go to the logger `personaworlds`.
    """
    with typed_errors(), ExitStack() as files:
        if workers is not None and (not isinstance(workers, int) or workers < 1):
            raise InputError(f"workers should be a whole number from 1 up, not {workers!r}.")
        if isinstance(beam_args, str):
            raise InputError("beam_args should be a list, as in ['--flink_master=jobmanager:8081'].")
        chosen = settings_from_python(config, settings)
        folders, named = Folders.of(out, work), Version.parse_optional(version)
        request = Request(folders, named, stage, allow_new_key, allow_new_embedder, continue_, allow_shrink)
        listed = list(inputs) if isinstance(inputs, list | tuple | Iterator) and not is_table(inputs) else [inputs]
        labels = [f"inputs[{at}]" for at in range(len(listed))] if len(listed) > 1 else ["The table"] * len(listed)
        logs = [_as_input(log, label, files) for log, label in zip(listed, labels, strict=True)]
        catalogue = None if items is None else _as_input(items, "The table of items", files)
        launcher = Launcher.of(logs, catalogue, chosen, request, Execution(runner, workers, tuple(beam_args), fresh))
        if dry_run:
            say(launcher.dry_run())
            return None
        outcome = launcher.run()
        folder, name = outcome.release.folder, outcome.release.manifest.version
        news = "Staged" if folder == request.folders.staged else "Published" if outcome.is_new else "Kept"
        say(f"{news} version {name}: {folder}")
        return open_release(folder)


@contextmanager
def typed_errors() -> Iterator[None]:
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        raise as_failure(error, "`build`") from error


def _as_input(value: Any, label: str, files: ExitStack) -> Input:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if is_table(value):
        return files.enter_context(table_as_file(value, label))
    raise InputError(
        f"An input should be a path, or an Arrow, polars, pandas or DuckDB table, not {type(value).__name__}. "
        "For rows in a list, use polars.DataFrame(rows); for DuckDB, connection.sql(query)."
    )
