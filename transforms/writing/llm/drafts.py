"""The bespoke writer's input: a user's built-in wording, with the constraints on any rewording of each line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class DraftLine:
    target: dict[str, Any]
    """Where its new text goes: `seq` and `turn`, or `claim_id`, or neither for the bio."""
    text: str
    speaker: str = "user"
    keep: Sequence[str] = ()
    """With `one_of` and `avoid`, as in `vetting.Slot`."""
    one_of: Sequence[str] = ()
    avoid: Sequence[str] = ()
    sensitive: bool = False
    evidence: Sequence[str] = ()
    """For a claim's statement: the texts of some supporting items."""


@dataclass(frozen=True)
class Passage:
    where: str
    drafts: Sequence[DraftLine]


@dataclass(frozen=True)
class UserPlan:
    user_id: str
    person: dict[str, Any]
    statements: Sequence[DraftLine]
    passages: Sequence[Passage]
