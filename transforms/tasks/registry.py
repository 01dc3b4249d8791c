"""Collects the types that the modules of `types/` declare."""

from personaworlds.transforms.tasks.task_type import TaskType
from personaworlds.transforms.tasks.types import agentic, proactive, recall, recommendation, restraint, tastes

MODULES = (agentic, proactive, recall, recommendation, restraint, tastes)


def task_types() -> list[TaskType]:
    """Every declared type of task, in order of `number`."""
    found = {value for module in MODULES for value in vars(module).values() if isinstance(value, TaskType)}
    if not len(found) == len({each.number for each in found}) == len({each.name for each in found}):
        raise ValueError("Each type of task needs a name and a number of its own. Give a new one the next number.")
    return sorted(found, key=lambda each: each.number)
