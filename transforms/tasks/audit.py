"""How well the tasks can be answered with no history at all."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.tables.tasks import Shape
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.ndcg import DISCOUNTS
from personaworlds.transforms.tasks.types import TYPES

Numbers = NDArray[np.int64]
Reals = NDArray[np.float64]

# Enough for an interval of about 0.03 either way.
AUDITED_PER_TYPE = 1000
FOLDS = 5
# A feature's weight is its mean gain above its task's mean, shrunk as if it had been seen this often to no effect.
SHRINKAGE = 5
Z_95 = 1.96
DECIMALS = 4


def report(counts: Mapping[str, int], tasks: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """By type: its number of `tasks`, and the audit of a sample, or else the `reason` why there are none."""
    audits = audit(sample(tasks))
    return {
        kind.name: {"tasks": counts[kind.name], **audits.get(kind.name, {})}
        if kind.name in counts
        else {"tasks": 0, "reason": f"No user in the cohort has {kind.needs}."}
        for kind in TYPES
    }


def sample(tasks: pl.DataFrame) -> pl.DataFrame:
    """Of each type with options, the first tasks by id, with pairs kept whole. A sample can be sampled again."""
    ordered = tasks.filter(pl.col("shape") != Shape.RESPOND).sort(pl.coalesce("pair_id", "task_id"), "task_id")
    return ordered.filter(pl.int_range(pl.len()).over("type") < AUDITED_PER_TYPE)


def audit(tasks: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """By type, each shortcut's mean score less chance, with its 95% interval over users."""
    if tasks.is_empty():
        return {}
    scores = shortcut_scores(tasks)
    kinds, kind = np.unique(tasks["type"].to_numpy().astype(str), return_inverse=True)
    user, odds = tasks["user_id"].rank("dense").to_numpy(), tasks["chance"].to_numpy()
    return {
        str(name): {
            "audited": int(np.sum(kind == number)),
            "chance": round(float(odds[kind == number].mean()), DECIMALS),
            "shortcuts": {
                shortcut: _interval((score - odds)[kind == number], user[kind == number])
                for shortcut, score in scores.items()
            },
        }
        for number, name in enumerate(kinds)
    }


def shortcut_scores(tasks: pl.DataFrame) -> dict[str, Reals]:
    """Each task's score when its options are taken in the order that a shortcut prefers."""
    options = (
        tasks.with_row_index("task")
        .select("task", "options", "gains", place=pl.int_ranges(pl.col("gains").list.len()))
        .explode("options", "gains", "place")
    )
    task, place, gain = (options[name].to_numpy() for name in ("task", "place", "gains"))
    task, length = task.astype(np.int64), options["options"].str.len_chars().to_numpy().astype(np.int64)
    words = _Words(tasks["prompt"], options["options"], task)
    overlap = words.overlap()
    preferences: Mapping[str, NDArray[Any]] = {
        "first": -place,
        "last": place,
        "longest": length,
        "shortest": -length,
        "overlap": overlap,
        "classifier": _classifier(tasks, words, gain),
    }
    depth = np.where((tasks["shape"] == Shape.RANK).to_numpy(), len(DISCOUNTS), 1)[task]
    weights = np.where(place < depth, np.take(DISCOUNTS, place, mode="clip"), 0.0)

    def dcg(preference: NDArray[Any]) -> Reals:
        return np.bincount(task, gain[np.lexsort((-preference, task))] * weights).astype(np.float64)

    ideal = dcg(gain)
    return {name: dcg(preference) / ideal for name, preference in preferences.items()}


class _Words:
    """The distinct words of each prompt and option, as pairs of a row and a word's number."""

    def __init__(self, prompts: pl.Series, options: pl.Series, task: Numbers) -> None:
        texts = pl.concat([prompts, options]).str.to_lowercase().str.extract_all(r"\w+")
        found = texts.to_frame("word").with_row_index("row").explode("word").drop_nulls()
        vocabulary = found["word"].unique().sort().to_frame().with_row_index("number")
        found = found.join(vocabulary, on="word", maintain_order="left").cast({pl.UInt32: pl.Int64})
        self.size, self.task = len(vocabulary) + 1, task
        row, word = np.divmod(np.unique((found["row"] * self.size + found["number"]).to_numpy()), self.size)
        in_prompt = row < len(prompts)
        self.prompt, self.prompt_word = row[in_prompt], word[in_prompt]
        self.option, self.option_word = row[~in_prompt] - len(prompts), word[~in_prompt]
        leads = found.filter(pl.col("row") >= len(prompts)).unique("row", keep="first")
        self.lead = np.zeros(len(options), dtype=np.int64)
        self.lead[leads["row"].to_numpy() - len(prompts)] = leads["number"].to_numpy()

    def overlap(self) -> Reals:
        asked = self.prompt * self.size + self.prompt_word
        shared = np.isin(self.task[self.option] * self.size + self.option_word, asked)
        return np.bincount(self.option, shared, len(self.task)).astype(np.float64)

    def features(self) -> tuple[Numbers, Numbers]:
        """Each option's words; and if a task's options open differently, its first with each of the prompt's."""
        n_tasks = self.task[-1] + 1
        varied = np.bincount(self.task, self.lead != self.lead[np.searchsorted(self.task, self.task)]) > 0
        options = np.flatnonzero(varied[self.task])
        starts = np.searchsorted(self.prompt, np.arange(n_tasks + 1))
        n = np.diff(starts)[self.task[options]]
        option = np.repeat(options, n)
        word = self.prompt_word[np.arange(n.sum()) + np.repeat(starts[self.task[options]] - np.cumsum(n) + n, n)]
        crossed = (self.lead[option] + 1) * self.size + word
        return np.concatenate([self.option, option]), np.concatenate([self.option_word, crossed])


def _classifier(tasks: pl.DataFrame, words: _Words, gain: Reals) -> Reals:
    """A linear model per type. Users are dealt into folds, and each fold is judged by what the others taught."""
    task = words.task
    advantage = gain - (np.bincount(task, gain) / np.bincount(task))[task]
    option, feature = words.features()
    kind = tasks["type"].rank("dense").to_numpy().astype(np.int64)[task[option]]
    _, feature = np.unique(feature * (kind.max(initial=0) + 1) + kind, return_inverse=True)
    cell = (
        feature * FOLDS + keyed_random.below(FOLDS, "fold", keyed_random.hash_pseudonym(tasks["user_id"]))[task[option]]
    )

    def elsewhere(values: Reals) -> Reals:
        return np.asarray(np.bincount(feature, values)[feature] - np.bincount(cell, values)[cell], dtype=np.float64)

    weight = elsewhere(advantage[option]) / (elsewhere(np.ones(len(option))) + SHRINKAGE)
    return np.bincount(option, weight, len(task)).astype(np.float64).round(9)


def _interval(excess: Reals, user: NDArray[Any]) -> dict[str, float | None]:
    """One user's tasks are alike, so the error is taken over users. A single user gives no interval."""
    mean, n_users = float(excess.mean()), len(np.unique(user))
    if n_users < 2:
        return {"excess": round(mean, DECIMALS), "low": None, "high": None}
    error = float(np.sqrt(np.sum(np.bincount(user, excess - mean) ** 2) * n_users / (n_users - 1))) / len(excess)
    bounds = {"excess": mean, "low": mean - Z_95 * error, "high": mean + Z_95 * error}
    return {name: round(value, DECIMALS) + 0.0 for name, value in bounds.items()}
