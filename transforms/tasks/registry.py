"""Collects the types that the modules of `types/` declare."""

from personaworlds.transforms.tasks.task_type import TaskType
from personaworlds.transforms.tasks.types import agentic, personalization, proactive, recall, recommendation, restraint

MODULES = (agentic, personalization, proactive, recall, recommendation, restraint)


def task_types() -> list[TaskType]:
    """In order of `number`."""
    found = {value for module in MODULES for value in vars(module).values() if isinstance(value, TaskType)}
    if not len(found) == len({kind.number for kind in found}) == len({kind.name for kind in found}):
        raise ValueError("Each type of task needs a name and a number of its own. Give a new one the next number.")
    return sorted(found, key=lambda kind: kind.number)
