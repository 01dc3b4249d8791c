"""How a type of task is declared."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.transforms.tasks.context import TaskContext

FindCases = Callable[[TaskContext], pl.DataFrame]


@dataclass(frozen=True)
class TaskType:
    find_cases: FindCases
    number: int
    """The type's place in the order in which types were added. A later type never displaces an earlier one's tasks."""
    family: Family
    shape: Shape
    needs: str
    """Completes "No user in the cohort has ...", the manifest's reason for a type with no tasks."""

    @property
    def name(self) -> str:
        """The function's name. It is published, salts the task ids, and starts the names of its grammar rules."""
        return self.find_cases.__name__


def task_type(number: int, family: Family, shape: Shape, needs: str) -> Callable[[FindCases], TaskType]:
    """Declares a function in `types/`, which returns cases as `cases.py` describes them, as a type of task."""
    return lambda find_cases: TaskType(find_cases, number, family, shape, needs)
