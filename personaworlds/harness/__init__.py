"""Run your own system on a release's tasks: give `evaluate` a class with `observe` and `answer`."""

from personaworlds.harness.asking import Agent
from personaworlds.harness.evaluation import evaluate

__all__ = ["Agent", "evaluate"]
