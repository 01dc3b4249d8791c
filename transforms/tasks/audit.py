"""The shortcut audit: how well heuristics that read no history answer the tasks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.tables.tasks import Shape, Variant
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray, IntArray, expand_ranges, group_sums
from personaworlds.transforms.tasks.ndcg import DISCOUNTS
from personaworlds.transforms.tasks.registry import task_types
from personaworlds.transforms.text.tokenizer import tokenize_expr

# Enough for a 95% confidence interval of about 0.03 either way.
AUDITED_PER_TYPE = 1000
FOLDS = 5
# A feature's weight is its mean gain above its task's mean, shrunk towards 0 by this pseudo-count.
SHRINKAGE = 5
Z_95 = 1.96
DECIMALS = 4


def report(counts: Mapping[str, int], tasks: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """By type: its number of `tasks`, and the audit of a sample, or else the `reason` why there are none."""
    audits = audit(sample(tasks))
    return {
        task_type.name: {"tasks": counts[task_type.name], **audits.get(task_type.name, {})}
        if task_type.name in counts
        else {"tasks": 0, "reason": f"No user in the cohort has {task_type.needs}."}
        for task_type in task_types()
    }


def sample(tasks: pl.DataFrame) -> pl.DataFrame:
    """Of each type with options, the first tasks by id, with pairs kept whole. Samples of shards can be merged.

    `tasks` are those of whole users, or a merged sample.
    """
    if "recurrences" not in tasks.columns:
        tasks = _with_other_questions(tasks)
    ordered = tasks.filter(pl.col("shape") != Shape.RESPOND).sort(pl.coalesce("pair_id", "task_id"), "task_id")
    return ordered.filter(pl.int_range(pl.len()).over("type") < AUDITED_PER_TYPE)


def _with_other_questions(tasks: pl.DataFrame) -> pl.DataFrame:
    """Adds in how many of the user's tasks each of `topic_ids` is, and whether a task comes before its partner."""
    asked = tasks.select("user_id", "task_id", "topic_ids").explode("topic_ids").drop_nulls()
    asked = asked.with_columns(recurrences=pl.n_unique("task_id").over("user_id", "topic_ids"))
    tasks = tasks.join(asked.group_by("task_id").agg("recurrences"), on="task_id", how="left", maintain_order="left")
    when = pl.col("asked_at").rank().over("user_id", "pair_id") - 1.5
    return tasks.with_columns(lateness=pl.when(pl.col("pair_id").is_not_null()).then(when).otherwise(0.0))


def audit(tasks: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """By type, each shortcut's mean score less chance, with its 95% interval over users."""
    return {name: _audit_type(rows) for (name,), rows in tasks.partition_by("type", as_dict=True).items()}


def _audit_type(tasks: pl.DataFrame) -> dict[str, Any]:
    user, chance = tasks["user_id"].rank("dense").to_numpy(), tasks["chance"].to_numpy()
    return {
        "audited": len(tasks),
        "chance": round(float(chance.mean()), DECIMALS),
        "shortcuts": {name: _interval(score - chance, user) for name, score in _shortcut_scores(tasks).items()},
    }


def _shortcut_scores(tasks: pl.DataFrame) -> dict[str, FloatArray]:
    """Each task's score when its options are taken in the order that a shortcut prefers."""
    options = (
        tasks.with_row_index("task")
        .select(
            "task",
            "options",
            "gains",
            "recurrences",
            "lateness",
            "variant",
            position=pl.int_ranges(pl.col("gains").list.len()),
        )
        .explode("options", "gains", "position")
    )
    recurrence = (
        options.select(pl.col("recurrences").list.get("position", null_on_oob=True).fill_null(0).cast(pl.Int64))
        .to_series()
        .to_numpy()
    )
    acts = ((pl.col("gains") > 0) == (pl.col("variant") == Variant.ACT)).fill_null(False)
    acts_late = options.select(pl.col("lateness") * acts * (pl.len().over("task") == 2)).to_series().to_numpy()
    task, position, gain = (options[name].to_numpy() for name in ("task", "position", "gains"))
    task, length = task.astype(np.int64), options["options"].str.len_chars().to_numpy().astype(np.int64)
    words = _BagOfWords(tasks["prompt"], options["options"], task)
    preferences: Mapping[str, NDArray[Any]] = {
        "first": -position,
        "last": position,
        "longest": length,
        "shortest": -length,
        "overlap": words.overlap(),
        "classifier": _classifier(tasks, words, gain),
        "recurring": recurrence,
        "rare": -recurrence,
        "earlier": -acts_late,
        "later": acts_late,
    }
    depth = np.where((tasks["shape"] == Shape.RANK).to_numpy(), len(DISCOUNTS), 1)[task]
    weights = np.where(position < depth, np.take(DISCOUNTS, position, mode="clip"), 0.0)

    def dcg(preference: NDArray[Any]) -> FloatArray:
        return group_sums(task, gain[np.lexsort((-preference, task))] * weights, len(tasks))

    ideal = dcg(gain)
    return {name: dcg(preference) / ideal for name, preference in preferences.items()}


class _BagOfWords:
    """The distinct words of each prompt and option, as pairs of a row and a word's number."""

    def __init__(self, prompts: pl.Series, options: pl.Series, task: IntArray) -> None:
        texts = tokenize_expr(pl.concat([prompts, options]).str.to_lowercase())
        found = texts.to_frame("word").with_row_index("row").explode("word").drop_nulls()
        vocabulary = found["word"].unique().sort().to_frame().with_row_index("number")
        found = found.join(vocabulary, on="word", maintain_order="left").cast({pl.UInt32: pl.Int64})
        self.size, self.task = len(vocabulary) + 1, task
        row, word = np.divmod(np.unique((found["row"] * self.size + found["number"]).to_numpy()), self.size)
        in_prompt = row < len(prompts)
        self.prompt, self.prompt_word = row[in_prompt], word[in_prompt]
        self.option, self.option_word = row[~in_prompt] - len(prompts), word[~in_prompt]
        first_words = found.filter(pl.col("row") >= len(prompts)).unique("row", keep="first")
        self.first_word = np.zeros(len(options), dtype=np.int64)
        self.first_word[first_words["row"].to_numpy() - len(prompts)] = first_words["number"].to_numpy()

    def overlap(self) -> FloatArray:
        """How many words each option shares with its prompt."""
        asked = self.prompt * self.size + self.prompt_word
        shared = np.isin(self.task[self.option] * self.size + self.option_word, asked)
        return group_sums(self.option, shared, len(self.task))

    def features(self) -> tuple[IntArray, IntArray]:
        """(Option, feature) pairs: an option's words and, if first words differ, its first with each prompt word."""
        varied = np.bincount(self.task, self.first_word != self.first_word[np.searchsorted(self.task, self.task)]) > 0
        options = np.flatnonzero(varied[self.task])
        task = self.task[options]
        owner, rows = expand_ranges(np.searchsorted(self.prompt, task), np.searchsorted(self.prompt, task, "right"))
        option, word = options[owner], self.prompt_word[rows]
        crossed = (self.first_word[option] + 1) * self.size + word
        return np.concatenate([self.option, option]), np.concatenate([self.option_word, crossed])


def _classifier(tasks: pl.DataFrame, words: _BagOfWords, gain: FloatArray) -> FloatArray:
    """Each option's score by a linear model on words, cross-validated in folds of users."""
    task = words.task
    advantage = gain - (np.bincount(task, gain) / np.bincount(task))[task]
    option, feature = words.features()
    _, feature = np.unique(feature, return_inverse=True)
    fold = keyed_random.below(FOLDS, "fold", keyed_random.hash_pseudonym(tasks["user_id"]))
    cell = feature * FOLDS + fold[task[option]]

    def out_of_fold(values: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(feature, values)[feature] - np.bincount(cell, values)[cell], dtype=np.float64)

    weight = out_of_fold(advantage[option]) / (out_of_fold(np.ones(len(option))) + SHRINKAGE)
    return group_sums(option, weight, len(task)).round(9)


def _interval(excess: FloatArray, user: NDArray[Any]) -> dict[str, float | None]:
    """The mean and its 95% interval, clustered by user as a user's tasks are correlated. It needs two users."""
    mean, n_users = float(excess.mean()), len(np.unique(user))
    if n_users < 2:
        return {"excess": round(mean, DECIMALS), "low": None, "high": None}
    error = float(np.sqrt(np.sum(np.bincount(user, excess - mean) ** 2) * n_users / (n_users - 1))) / len(excess)
    bounds = {"excess": mean, "low": mean - Z_95 * error, "high": mean + Z_95 * error}
    return {name: round(value, DECIMALS) + 0.0 for name, value in bounds.items()}
