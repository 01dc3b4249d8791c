"""Run your own system on a release's tasks: give `evaluate` a class with `observe` and `answer`. Or train one."""

from personaworlds.harness.agents.base import Agent
from personaworlds.harness.evaluation import evaluate
from personaworlds.harness.scoring.score import score
from personaworlds.harness.training.credit import advantages
from personaworlds.harness.training.environment import Environment
from personaworlds.harness.training.episode_file import memory_prompts, memory_reward

__all__ = ["Agent", "Environment", "advantages", "evaluate", "memory_prompts", "memory_reward", "score"]
