"""The `--out` folder of a run: what was run, the journal of answers from which it resumes, and its results."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from personaworlds.harness.history import Row
from personaworlds.schemas.errors import InputError

JOURNAL, RUN, RESULTS, SUMMARY = "answers.jsonl", "run.json", "results.parquet", "summary.json"


class RunFolder:
    def __init__(self, path: Path, identity: Row, restart: bool = False) -> None:
        self.path = path
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Name a folder for the results.")
        earlier = read_identity(path)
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
        """Returns the journal's answers by task id. It deletes errors and half-written lines, to be asked again."""
        records = {}
        with suppress(FileNotFoundError):
            for line in (self.path / JOURNAL).read_bytes().splitlines():
                with suppress(ValueError, KeyError, TypeError):
                    if "error" not in (record := json.loads(line)):
                        records[record["task_id"]] = record
        self.write(JOURNAL, "".join(json.dumps(record) + "\n" for record in records.values()))
        return records

    def append(self, records: Iterable[Row]) -> Iterable[Row]:
        with (self.path / JOURNAL).open("a", buffering=1) as journal:
            for record in records:
                journal.write(json.dumps(record) + "\n")
                yield record

    def write(self, name: str, text: str) -> None:
        partial = self.path / f".{name}.partial"
        partial.write_text(text, "utf-8")
        partial.replace(self.path / name)


def read_identity(folder: Path) -> Row | None:
    try:
        return dict(json.loads((folder / RUN).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
