"""Which of a release's tasks are asked, and in what form."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from personaworlds.harness.history import Row
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.tasks import ANSWERS, QUESTIONS, Shape
from personaworlds.transforms.sampling import stable_sample

CLOSED, FREE = "closed", "free"


@dataclass(frozen=True)
class TaskSet:
    release: Release
    tasks: pl.DataFrame
    """Each question with its answer key, and in `type_tasks` how many its type has before any sampling."""
    form: str = CLOSED
    has_keys: bool = True
    """False for the test split of a blind copy, whose `tasks` are the questions alone."""

    @property
    def questions(self) -> pl.DataFrame:
        """The columns that an agent may read. In the free form, the options are withheld."""
        questions = self.tasks.select(column.name for column in QUESTIONS.columns)
        if self.form == CLOSED:
            return questions
        return questions.with_columns(pl.col("options").list.head(0), shape=pl.lit(Shape.RESPOND.value))

    def answer_keys(self) -> dict[str, Row]:
        """The answer key of each task, by its id."""
        return {key["task_id"]: key for key in self.tasks.iter_rows(named=True)}

    @property
    def identity(self) -> dict[str, str]:
        """The release's hash and the form. Runs resume or compare only if these match, as task ids are per version."""
        checksums = json.dumps(self.release.manifest["checksums"], sort_keys=True).encode()
        return {"release": hashlib.sha256(checksums).hexdigest()[:16], "form": self.form}


def select_tasks(
    release: Release,
    types: Sequence[str] | None = None,
    split: str | None = None,
    users: int | None = None,
    limit: int | None = None,
    form: str = CLOSED,
    needs_keys: bool = True,
) -> TaskSet:
    if "questions" not in release.tables or not release.manifest["tables"]["questions"]["rows"]:
        raise InputError(f"Version {release.version} has no tasks. Build it with tasks.users above 0, from more rows.")
    if has_keys := not (split == "test" and "blind" in release.manifest):
        answers = ANSWERS.with_defaults(release.polars("answers"))
        tasks = release.polars("questions").join(answers.drop("user_id"), on="task_id")
    elif needs_keys:
        raise InputError("This is a blind copy, with no answers for the test split. Name another split.")
    else:
        tasks = release.polars("questions").with_columns(pair_id=pl.lit(None, pl.String))
    if types:
        known = tasks["type"].unique().sort().to_list()
        if unknown := [name for name in types if name not in known]:
            raise InputError(f"This release has no tasks of the type {unknown[0]!r}. It has: {', '.join(known)}.")
        tasks = tasks.filter(pl.col("type").is_in(list(types)))
    if split:
        tasks = tasks.join(release.polars("users").filter(split=split), on="user_id", how="semi")
    if form == FREE:
        tasks = tasks.filter(pl.col("shape") != Shape.RANK.value)
    tasks = tasks.with_columns(type_tasks=pl.len().over("type").cast(pl.Int64))
    if users:
        tasks = tasks.filter(pl.col("user_id").is_in(stable_sample(tasks["user_id"], users).implode()))
    if tasks.is_empty():
        raise InputError("No task is left. Widen the split or the types; a ranking has no free-response form.")
    tasks = stratified_sample(tasks, limit) if limit else tasks
    return TaskSet(release, tasks.sort("user_id", "asked_at", "task_id"), form, has_keys)


def stratified_sample(tasks: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Takes two tasks of each type in turn, keeping pairs together. A larger sample contains every smaller one."""
    order = pl.coalesce("pair_id", "task_id"), pl.col("task_id")
    turn = pl.int_range(pl.len()).over("type") // 2
    return tasks.sort(*order).sort(turn, "type", *order).head(limit)
