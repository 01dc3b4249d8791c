"""Runs of `eval`, as the pages show them. An answer is whatever an agent wrote, so only what fits is kept."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from personaworlds.harness.finished_run import FinishedRun, run_names
from personaworlds.harness.history import Row
from personaworlds.harness.run_folder import read_journal
from personaworlds.harness.scoring.means import mean_scores, with_whole_pairs
from personaworlds.harness.scoring.metrics import SCORE, metric_rows
from personaworlds.harness.task_set import TaskSet
from personaworlds.reader.release import Release

# An agent may write or cite without end. A page says where it has cut an answer.
MAX_CHARACTERS, MAX_LISTED = 2_000, 20
OUTCOME = ("task_id", "status", "error", "score", "recall", "leaked")


@dataclass(frozen=True)
class Run:
    name: str
    identity: Row
    results: pl.DataFrame
    journal: dict[str, Row]

    def summary(self) -> dict[str, Any]:
        """Its means, as `eval` gives them. A run that only retrieves has none."""
        means = mean_scores(with_whole_pairs(metric_rows(self.results, SCORE)), "value")
        return self._heading() | {"tasks": len(self.results), "overall": means["overall"], "by_type": means["by_type"]}

    def of_user(self, user_id: str) -> dict[str, Any]:
        results = self.results.filter(user_id=user_id).select(OUTCOME).iter_rows(named=True)
        answers = [result | _answer(self.journal.get(result["task_id"])) for result in results]
        return self._heading() | {"answers": answers}

    def _heading(self) -> dict[str, str]:
        return {"name": self.name, "agent": str(self.identity["agent"]), "form": self.identity["form"]}


def read_runs(release: Release, folders: Sequence[Path]) -> list[Run]:
    finished = [FinishedRun.read(folder) for folder in dict.fromkeys(folders)]
    for run in finished:
        run.require_same_tasks(TaskSet(release, pl.DataFrame(), run.identity["form"]).identity, "the one to report on")
    names = run_names(finished) if finished else []
    return [
        Run(name, run.identity, run.results, read_journal(run.folder))
        for name, run in zip(names, finished, strict=True)
    ]


def _answer(record: Row | None) -> Row:
    given = record or {}
    choice, text, cites = given.get("choice"), given.get("text"), _integers(given.get("cites"))
    return {
        "kept": record is not None,
        "choice": choice if type(choice) is int else None,
        "ranking": _integers(given.get("ranking"))[:MAX_LISTED],
        "text": _cut(text) if isinstance(text, str) else None,
        "calls": _cut(json.dumps(given["calls"], ensure_ascii=False)) if given.get("calls") else None,
        "cites": cites[:MAX_LISTED],
        "n_cites": len(cites),
    }


def _integers(values: object) -> list[int]:
    return list(dict.fromkeys(value for value in values if type(value) is int)) if isinstance(values, list) else []


def _cut(text: str) -> str:
    extra = len(text) - MAX_CHARACTERS
    return f"{text[:MAX_CHARACTERS]}… ({extra:,} more characters)" if extra > 0 else text
