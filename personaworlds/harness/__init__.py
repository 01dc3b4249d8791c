"""Run your own system on a release's tasks: give `evaluate` a class with `observe` and `answer`."""

from personaworlds.harness.agents.base import Agent
from personaworlds.harness.evaluation import evaluate
from personaworlds.harness.scoring.score import score

__all__ = ["Agent", "evaluate", "score"]
