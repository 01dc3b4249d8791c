"""The closed word sets of format 1 that several stages share."""

from collections.abc import Iterable
from enum import StrEnum


def sql_list(words: Iterable[str]) -> str:
    """Words as the inside of an SQL list: `'like', 'dislike'`."""
    return ", ".join("'" + word.replace("'", "''") + "'" for word in words)


class Signal(StrEnum):
    EXPLICIT_POSITIVE = "explicit_positive"
    IMPLICIT_POSITIVE = "implicit_positive"
    IMPLICIT_NEGATIVE = "implicit_negative"
    EXPLICIT_NEGATIVE = "explicit_negative"


POSITIVE = (Signal.EXPLICIT_POSITIVE, Signal.IMPLICIT_POSITIVE)
EXPLICIT = (Signal.EXPLICIT_POSITIVE, Signal.EXPLICIT_NEGATIVE)


class Origin(StrEnum):
    OBSERVED = "observed"
    GENERATED = "generated"


class PlatformOrigin(StrEnum):
    GIVEN = "given"
    ASSIGNED = "assigned"


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class CalendarOp(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    REMOVED = "removed"


class Kind(StrEnum):
    INTEREST = "interest"
    HABIT = "habit"
    MOTIVE = "motive"


class Polarity(StrEnum):
    LIKE = "like"
    DISLIKE = "dislike"


class Dynamics(StrEnum):
    REINFORCED = "reinforced"
    EMERGING = "emerging"
    DIMINISHING = "diminishing"
    BURSTING = "bursting"
    VARIED = "varied"
    REVERSED = "reversed"
    UNKNOWN = "unknown"


class Horizon(StrEnum):
    LONG_TERM = "long_term"
    SHORT_TERM = "short_term"
    UNKNOWN = "unknown"


class Relation(StrEnum):
    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    EXPRESSES = "expresses"
    RETRACTS = "retracts"


class Link(StrEnum):
    SHIFTS_TO = "shifts_to"
    REFINES = "refines"
    PART_OF = "part_of"


class State(StrEnum):
    ACTIVE = "active"
    CHALLENGED = "challenged"
    FADED = "faded"
    SUPERSEDED = "superseded"
