"""Answers as JSON lines: a file that a user brings, and the journal from which a run resumes."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from personaworlds.harness.history import Row
from personaworlds.schemas.errors import InputError

EXAMPLE = '{"task_id": "...", "choice": 2}'
JOURNAL, RUN, RESULTS, SUMMARY = "answers.jsonl", "run.json", "results.parquet", "summary.json"


def parse_answers(text: str, file: str, task_ids: Collection[str]) -> dict[str, Row]:
    """The lines by task. A line that names no task stops the run; a wrong kind of answer is that task's error."""
    lines: dict[str, Row] = {}
    numbers: dict[str, int] = {}
    for number, written in enumerate(text.split("\n"), 1):
        if not written.strip():
            continue
        place = f"{file}, line {number}"
        try:
            line = json.loads(written)
        except (ValueError, RecursionError):
            raise InputError(f"{place}: this is not JSON. Write one answer a line, such as {EXAMPLE}.") from None
        if not isinstance(line, dict) or not isinstance(task_id := line.get("task_id"), str):
            raise InputError(f"{place}: expected an object with a task_id in quotes, such as {EXAMPLE}.")
        if task_id not in task_ids:
            raise InputError(f"{place}: this release has no such task_id. Name the version that was answered.")
        if task_id in lines:
            raise InputError(f"{place}: line {numbers[task_id]} already answers this task. Keep one of them.")
        lines[task_id], numbers[task_id] = line, number
    if not lines:
        raise InputError(f"{file} holds no answers. Write one a line, such as {EXAMPLE}.")
    return lines


class RunFolder:
    """The `--out` folder of one agent on one release."""

    def __init__(self, path: Path, identity: Row, restart: bool = False) -> None:
        self.path = path
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Name a folder for the results.")
        earlier = identity_of(path)
        if earlier is None and (path / JOURNAL).exists():
            raise InputError(f"{path} holds an {JOURNAL} that no run of eval wrote. Name another folder.")
        if earlier is not None and earlier != identity and not restart:
            changed = ", ".join(sorted(key for key in earlier | identity if earlier.get(key) != identity.get(key)))
            raise InputError(
                f"{path} holds a run that differs in: {changed}. Name another folder, or discard it with --restart."
            )
        path.mkdir(parents=True, exist_ok=True)
        for name in (RESULTS, SUMMARY, *([JOURNAL] if restart else [])):
            (path / name).unlink(missing_ok=True)
        self.write(RUN, json.dumps(identity, indent=1))

    def answered(self) -> dict[str, Row]:
        """The journal so far. Errors are dropped from it, to be asked again, as is a line cut short by a kill."""
        lines = {}
        with suppress(FileNotFoundError):
            for written in (self.path / JOURNAL).read_bytes().splitlines():
                with suppress(ValueError, KeyError, TypeError):
                    if "error" not in (line := json.loads(written)):
                        lines[line["task_id"]] = line
        self.write(JOURNAL, "".join(json.dumps(line) + "\n" for line in lines.values()))
        return lines

    def recording(self, lines: Iterable[Row]) -> Iterable[Row]:
        with (self.path / JOURNAL).open("a", buffering=1) as journal:
            for line in lines:
                journal.write(json.dumps(line) + "\n")
                yield line

    def write(self, name: str, text: str) -> None:
        partial = self.path / f".{name}.partial"
        partial.write_text(text, "utf-8")
        partial.replace(self.path / name)


def identity_of(folder: Path) -> Row | None:
    try:
        return dict(json.loads((folder / RUN).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
