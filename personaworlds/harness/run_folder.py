"""The `--out` folder of a run: what was run, the journal of answers from which it resumes, and its results."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from personaworlds.harness.history import Row
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, json_keys, parquet_columns, require_writable

JOURNAL, RUN, RESULTS, SUMMARY = "answers.jsonl", "run.json", "results.parquet", "summary.json"


def _is_journal(file: Location) -> bool:
    """A user's own file of answers has the same form, but for each answer's time, and no run beside it."""
    if not RUN_FILES.at(file.parent).owns(RUN):
        return False
    with open(file.path, "rb") as lines:
        first = lines.readline()
    try:
        return not first or not {"seconds", "error"}.isdisjoint(json.loads(first))
    except (ValueError, TypeError):  # A kill may have cut the line short.
        return first.startswith(b'{"task_id": "') and not first.endswith(b"\n")


RUN_FILES = Layout(
    {
        RESULTS: lambda file: {"task_id", "status", "corrected"} <= set(parquet_columns(file)),
        SUMMARY: json_keys("agent", "version", "form"),
        JOURNAL: _is_journal,
        RUN: json_keys("release", "form", "agent"),
    }
)


class RunFolder:
    def __init__(self, path: Path, identity: Row, restart: bool = False) -> None:
        self.path = path.resolve()
        own = RUN_FILES.at(Location.of(self.path))
        own.require_room([JOURNAL, RUN, RESULTS, SUMMARY])
        require_writable(own.folder)
        earlier = read_identity(path)
        if earlier is not None and earlier != identity and not restart:
            changed = ", ".join(sorted(key for key in earlier | identity if earlier.get(key) != identity.get(key)))
            raise InputError(
                f"{path} holds a run that differs in: {changed}. Name another folder, or discard it with --restart."
            )
        own.delete(lambda name: name in (RESULTS, SUMMARY) or (restart and name == JOURNAL))
        self.write(RUN, json.dumps(identity, indent=1))

    def answered(self) -> dict[str, Row]:
        """Returns the journal's answers by task id. It deletes errors and half-written lines, to be asked again."""
        records = {task_id: record for task_id, record in read_journal(self.path).items() if "error" not in record}
        self.replace_journal(records.values())
        return records

    def replace_journal(self, records: Iterable[Row]) -> None:
        self.write(JOURNAL, "".join(json.dumps(record) + "\n" for record in records))

    @contextmanager
    def appending(self) -> Iterator[Callable[[Row], object]]:
        """Gives a function that adds a record to the journal at once."""
        with (self.path / JOURNAL).open("a", buffering=1) as journal:
            yield lambda record: journal.write(json.dumps(record) + "\n")

    def write(self, name: str, text: str) -> None:
        with self.writing(name) as stream:
            stream.write(text.encode())

    def writing(self, name: str) -> AbstractContextManager[pa.NativeFile]:
        folder = Location.of(self.path)
        RUN_FILES.at(folder).require_room([name])  # Again, as a run can take hours.
        return (folder / name).writing()


def read_journal(folder: Path) -> dict[str, Row]:
    """The records by task id, without half-written lines."""
    records = {}
    with suppress(FileNotFoundError):
        for line in (folder / JOURNAL).read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                records[record["task_id"]] = record
    return records


def read_identity(folder: Path) -> Row | None:
    try:
        return dict(json.loads((folder / RUN).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
