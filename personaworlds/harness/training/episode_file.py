"""Episodes as JSON lines, and the prompts and the reward with which TRL's `GRPOTrainer` trains on them."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from personaworlds.harness.history import Row, event_line
from personaworlds.harness.memories.learned.vectors import text_vectors
from personaworlds.harness.model_calls import fit_context
from personaworlds.harness.prompts import prompt
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN, EvalSettings
from personaworlds.harness.task_set import TaskSet
from personaworlds.harness.training.environment import (
    DEFAULT_BUDGET,
    require_split_and_counts,
    task_score,
    user_steps,
    within_budget,
)
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.topics import DEFAULT_EMBEDDER
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, json_keys
from personaworlds.transforms.writing.llm.protocol import quoting

EPISODES_FILE = "episodes.jsonl"
EPISODES = Layout({re.escape(EPISODES_FILE): json_keys("episode_format", "user_id", "split", "version")})
BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


def write_episodes(task_set: TaskSet, out: Location) -> Location:
    """Writes a line per user, and returns the file. Each line has the source's terms, so a part of it has them too."""
    release = task_set.release
    splits = dict(release.polars("users").select("user_id", "split").rows())
    terms = {"version": release.version, "source": release.manifest["source"]}
    if "synthetic" in release.manifest:
        terms["notice"] = release.manifest["synthetic"]["notice"]
    with (out / EPISODES_FILE).writing() as file:
        for user_id, steps in user_steps(task_set):
            chunks = [{"events": list(map(event_line, step.events)), "tasks": step.tasks} for step in steps]
            episode = {"episode_format": 1, "user_id": user_id, "split": splits[user_id], **terms, "chunks": chunks}
            file.write(json.dumps(episode).encode() + b"\n")
    return out / EPISODES_FILE


def memory_prompts(
    file: str | os.PathLike[str],
    split: str = "train",
    *,
    budget: int = DEFAULT_BUDGET,
    context_tokens: int = EvalSettings().context_tokens,
) -> Iterator[Row]:
    """A row of a data set for each time at which tasks are asked: `prompt`, `tasks`, `budget` and `user_id`.

    The prompt asks for a memory of the latest events before that time that fit `context_tokens`.
    """
    require_split_and_counts(split, budget=budget, context_tokens=context_tokens)
    found = False
    for user_id, chunks in _episodes(file, split):
        found, history = True, []
        for events, tasks in chunks:
            history += events
            if tasks:
                latest = fit_context(reversed(history), context_tokens * CHARACTERS_PER_TOKEN)[::-1]
                messages = quoting(prompt("memory"), {"events": latest, "most_entries": budget})
                yield {"prompt": messages, "tasks": json.dumps(tasks), "budget": budget, "user_id": user_id}
    if not found:
        raise InputError(f"{file} has no episode of the {split} split. Export more users, or name another split.")


def memory_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]],
    tasks: Sequence[str],
    budget: Sequence[int],
    embedder: str = DEFAULT_EMBEDDER,
    **_: Any,
) -> list[float]:
    """The reader's mean score from each completion, whose lines are a memory's entries."""
    rewards = []
    for completion, asked, entries in zip(completions, tasks, budget, strict=True):
        text = completion if isinstance(completion, str) else completion[-1].get("content") or ""
        memory = within_budget([BULLET.sub("", line) for line in text.splitlines()], entries)
        rewards.append(fmean(task_score(task, memory, text_vectors(embedder)) for task in json.loads(asked)))
    return rewards


def _episodes(file: str | os.PathLike[str], split: str) -> Iterator[tuple[str, list[tuple[list[str], list[Row]]]]]:
    with open(file, "rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip() and (episode := json.loads(line))["split"] == split:
                    yield episode["user_id"], [(chunk["events"], chunk["tasks"]) for chunk in episode["chunks"]]
            except (ValueError, KeyError, TypeError):
                raise InputError(
                    f"{file}, line {number}: this is no episode. Write the file with `export --format episodes`."
                ) from None
