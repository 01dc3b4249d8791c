"""Runs the learning study: trains each method with each seed, and scores the policies on the test users once."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from personaworlds.console import counted, say
from personaworlds.harness.labelled_tasks import memory_tasks
from personaworlds.harness.memories.learned.features import FEATURES
from personaworlds.harness.memories.learned.policy import LARGEST_BUDGET, Policy
from personaworlds.harness.memories.learned.slots import Operation
from personaworlds.harness.memories.learned.vectors import TextVectors, text_vectors
from personaworlds.harness.scoring.bootstrap import group_means
from personaworlds.harness.training.environment import DEFAULT_BUDGET, user_steps
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.vocabulary import Split
from personaworlds.studies.interface import Panel, StudyResult, StudySettings
from personaworlds.studies.learning.episodes import MAX_PIECES, PreparedEpisode, prepare
from personaworlds.studies.learning.rollouts import Group, roll_out
from personaworlds.studies.learning.rubrics import CHECKS, applicable
from personaworlds.studies.learning.training import Method, Round, initial_weights, train, training_windows
from personaworlds.transforms.topics.embedder import Vectors

UNTRAINED, RECENT, GRPO, RUBRIC = "untrained", "recent", "grpo", "rubric"
METHODS = {
    GRPO: Method(rubrics=False),
    RUBRIC: Method(),
    "rubric, failures too": Method(gates={"successes_only": False}),
    "rubric, no weight": Method(gates={"weight": False}),
    "rubric, no novelty gate": Method(gates={"novelty": False}),
    "rubric, no direction gate": Method(gates={"direction": False}),
    "rubric, shared only": Method(personal=False),
}
SEEDS = (0, 1, 2)
# A split's users are taken until either limit is reached, so that time and memory do not grow with the release.
MAX_USERS = 1000
MAX_SPLIT_PIECES = {Split.TRAIN: 200_000, Split.VALIDATION: 50_000, Split.TEST: 200_000}
EPISODES_AT_ONCE = 64
# The untrained policy picks at random, so it is scored on several trajectories.
UNTRAINED_TRAJECTORIES = 4
SCORE = "score, corrected for chance"
SCORES = {"user_id": pl.String, "score": pl.Float64, "tastes": pl.Float64, "recall": pl.Float64}

Runs = dict[str, list[list[Round]]]
"""By method, the rounds of each seed."""


def run_study(release: Release, settings: StudySettings) -> StudyResult:
    budget, embed = settings.budget or DEFAULT_BUDGET, text_vectors(settings.harness.embedder)
    if budget > LARGEST_BUDGET:
        raise InputError(f"--budget {budget} is too large. Give at most {LARGEST_BUDGET} entries.")
    with threadpool_limits(1, "blas"):  # A product's last bits depend on the threads.
        test, validation = (
            list(load(release, split, settings.users, embed)) for split in (Split.TEST, Split.VALIDATION)
        )
        windows = list(training_windows(load(release, Split.TRAIN, settings.users, embed), budget))
        if not windows:
            raise InputError("No train user has any text before their tasks. Build from a log with item text.")
        trained_on = counted(len({window.user_id for window in windows}), "user")
        say(f"Training on {trained_on}, with {len(validation):,} to validate and {len(test):,} to test.")
        runs: Runs = {}
        for number, (name, method) in enumerate(METHODS.items(), 1):
            runs[name] = [train(windows, budget, method, seed) for seed in SEEDS]
            guided = np.mean([own.guided for rounds in runs[name] for own in rounds])
            say(f"[{number}/{len(METHODS)}] {name}" + (f": rubrics guided {guided:.0%} of the steps" * method.rubrics))
        progress, final = _progress(runs, validation, budget), _final_scores(runs, test, budget)
        tables = {
            "policies": compare(final),
            "seeds": group_means(final, ["policy", "seed"], "score"),
            "curves": group_means(progress, ["policy", "round"], "score"),
            "references": _references(test, budget),
            "rubrics": _rubrics(runs[RUBRIC], validation, budget),
        }
    last = progress.filter(pl.col("round") == pl.max("round")).group_by("policy", "seed").agg(pl.mean("score"))
    best = {name: last.filter(policy=name).sort("score", "seed")["seed"][-1] for name in (GRPO, RUBRIC)}
    saved = {
        name: Policy.of(runs[name][SEEDS.index(seed)][-1].weights, budget, embed.embedder)
        for name, seed in best.items()
    }
    return StudyResult(tables, _panels(tables), {f"{name}.json": policy.to_bytes() for name, policy in saved.items()})


def load(release: Release, split: Split, users: int | None, embed: TextVectors) -> Iterator[PreparedEpisode]:
    if memory_tasks(release).tasks.join(release.polars("users").filter(split=split.value), on="user_id").is_empty():
        raise InputError(
            f"No user of the {split} split has tasks on tastes or on chats, and the study needs all three splits. "
            "Build with more users and a higher tasks.users, and use the release itself, not a blind copy."
        )
    pieces = 0
    for user_id, steps in user_steps(memory_tasks(release, split, min(users or MAX_USERS, MAX_USERS))):
        yield (episode := prepare(user_id, steps, embed))
        if (pieces := pieces + len(episode)) >= MAX_SPLIT_PIECES[split]:
            return


def always_adding(feature: str | None) -> Vectors:
    """The weights of a policy that adds every piece with this feature, and ignores the rest."""
    weights = np.zeros((len(FEATURES), len(Operation)), np.float32)
    weights[FEATURES.index("bias"), Operation.NOTHING] = 1
    if feature:
        weights[FEATURES.index(feature), Operation.ADD] = 2
    return weights


def user_scores(
    weights: Vectors, episodes: Sequence[PreparedEpisode], budget: int, draw: int | None = None
) -> pl.DataFrame:
    """Each user's reward, and their mean on each kind of task that they have."""
    rows = []
    for group in _groups(weights, episodes, budget, draw):
        scores, is_recall = group.scores.mean(axis=0), group.episode.is_recall
        kinds = (scores, scores[~is_recall], scores[is_recall])
        rows.append((group.episode.user_id, *(float(own.mean()) if len(own) else None for own in kinds)))
    return pl.DataFrame(rows, SCORES, orient="row")


def compare(scores: pl.DataFrame) -> pl.DataFrame:
    """Each policy's means over users and seeds, and its paired leads."""
    others = (UNTRAINED, RECENT, GRPO)
    of = {name: pl.col("score").filter(pl.col("policy") == name).mean().over("user_id") for name in others}
    scores = scores.with_columns(**{f"over_{name}": pl.col("score") - own for name, own in of.items()})
    table = group_means(scores, ["policy"], "score")
    for column in (*(f"over_{name}" for name in others), "tastes", "recall"):
        table = table.join(group_means(scores, ["policy"], column), on="policy", how="left", maintain_order="left")
    return table


def _groups(weights: Vectors, episodes: Sequence[PreparedEpisode], budget: int, draw: int | None) -> Iterator[Group]:
    size = 1 if draw is None else UNTRAINED_TRAJECTORIES
    for start in range(0, len(episodes), EPISODES_AT_ONCE):
        yield from roll_out(weights, episodes[start : start + EPISODES_AT_ONCE], budget, size, draw)


def _labelled(scores: pl.DataFrame, **labels: str | int) -> pl.DataFrame:
    return scores.with_columns(**{name: pl.Series([value] * len(scores)) for name, value in labels.items()})


def _progress(runs: Runs, validation: list[PreparedEpisode], budget: int) -> pl.DataFrame:
    untrained = {seed: user_scores(initial_weights(seed), validation, budget, seed) for seed in SEEDS}
    return pl.concat(
        _labelled(scores, policy=name, seed=seed, round=number)
        for name, by_seed in runs.items()
        for seed, rounds in zip(SEEDS, by_seed, strict=True)
        for number, scores in enumerate(
            [untrained[seed], *(user_scores(r.weights, validation, budget) for r in rounds)]
        )
    )


def _final_scores(runs: Runs, test: list[PreparedEpisode], budget: int) -> pl.DataFrame:
    scores = {
        UNTRAINED: [user_scores(initial_weights(seed), test, budget, seed) for seed in SEEDS],
        RECENT: [user_scores(always_adding("bias"), test, budget)] * len(SEEDS),
        **{name: [user_scores(rounds[-1].weights, test, budget) for rounds in own] for name, own in runs.items()},
    }
    return pl.concat(
        _labelled(own, policy=name, seed=seed) for name in scores for seed, own in zip(SEEDS, scores[name], strict=True)
    )


def _references(test: list[PreparedEpisode], budget: int) -> pl.DataFrame:
    """What the reader makes of memories that learn nothing, which shows how much there is to gain."""
    memories = [
        ("empty", None, 0),
        *(("recent", "bias", entries) for entries in (max(budget // 2, 1), budget, 5 * budget)),
        ("recent messages", "message", budget),
        ("everything", "bias", MAX_PIECES),
    ]
    rows = pl.concat(
        _labelled(user_scores(always_adding(feature), test, entries), memory=name, budget=entries)
        for name, feature, entries in memories
    )
    return group_means(rows, ["memory", "budget"], "score")


def _rubrics(by_seed: list[list[Round]], validation: list[PreparedEpisode], budget: int) -> pl.DataFrame:
    """For each check: the share of seeds that ended with it in the shared layer, and of users for whom it was found.

    `evidence` checks it against the truth: the share of the pieces that it applies to which an answer key cites.
    """
    last, rows = [rounds[-1] for rounds in by_seed], []
    for group in (group for own in last for group in _groups(own.weights, validation, budget, None)):
        for check, applies in zip(CHECKS, applicable(group.features[0]), strict=True):
            if applies.any():
                rows.append(
                    (check.text, group.episode.user_id, group.episode.is_evidence[applies].mean(), applies.sum())
                )
    schema = {"check": pl.String, "user_id": pl.String, "evidence": pl.Float64, "pieces": pl.Int64}
    evidence = group_means(pl.DataFrame(rows, schema, orient="row"), ["check"], "evidence", "pieces")
    found = [mask for own in last for mask in own.found.values()] or [np.zeros(len(CHECKS), bool)]
    table = {
        "dimension": [check.dimension for check in CHECKS],
        "check": [check.text for check in CHECKS],
        "shared": np.mean([own.shared for own in last], axis=0),
        "users": np.mean(found, axis=0),
    }
    return pl.DataFrame(table).join(evidence, on="check", how="left", maintain_order="left")


def _panels(tables: dict[str, pl.DataFrame]) -> list[Panel]:
    curves = tables["curves"].select("policy", "round", "score")  # Seven sets of error bars would hide the lines.
    policies = tables["policies"].with_columns(users=pl.lit("test"))
    return [
        Panel("Learning curves, on validation users", curves, "round", "score", "policy", "round", SCORE),
        Panel("Test users", policies, "policy", "score", "users", "", SCORE),
    ]
