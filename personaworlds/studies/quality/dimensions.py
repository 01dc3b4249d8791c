"""The five measures of one snapshot, each from 0 to 1, or None where there is nothing to measure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from personaworlds.harness.history import Row
from personaworlds.harness.profiles import holds
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.studies.quality.statements import DISLIKE, LIKE, WORD, Lexicon, Statement, Taste

DIMENSIONS = ("completeness", "timeliness", "consistency", "conciseness", "relevance")
# An interest is news if it began within this last share of the history: logs span weeks or decades.
NEWS = 0.25
# Room for the longest of the claims' own statements, such as "Is less keen on jazz than on most things".
WORDS_PER_TASTE = 10


@dataclass(frozen=True)
class Truth:
    """One user's interests at one time."""

    current: frozenset[Taste]
    new: frozenset[Taste]
    """The current ones that began lately."""
    ended: frozenset[Taste]
    """Those that have faded, been superseded or been withheld."""

    @classmethod
    def at(cls, time: datetime, states: Iterable[Row], first_event: datetime) -> "Truth":
        """From `claim_states` joined to `claims`. No state that begins after `time` is read."""
        begun = [state for state in states if state["valid_from"] <= time]
        current = frozenset(_taste(state) for state in begun if holds(state, time))
        old = {_taste(state) for state in begun if state["valid_from"] < time - NEWS * (time - first_event)}
        return cls(current, current - old, frozenset(map(_taste, begun)) - current)


def measure(entries: Sequence[str], truth: Truth, lexicon: Lexicon) -> dict[str, float | None]:
    """`entries` are the texts of a snapshot, the oldest first."""
    read = [lexicon.statements(entry) for entry in entries]
    said = [statement for statements in read for statement in statements]
    standing = _standing(said)
    leads = {(topic, side): n - standing[topic, -side] for (topic, side), n in standing.items()}
    believed = {taste for taste, lead in leads.items() if lead > 0}
    on_point = sum(any(s.taste in (truth.ended if s.ended else truth.current) for s in entry) for entry in read)
    words = sum(len(WORD.findall(entry)) for entry in entries)
    return {
        "completeness": _share(len(truth.current & believed), len(truth.current)),
        "timeliness": _share(len(truth.new & believed) + len(truth.ended - believed), len(truth.new | truth.ended)),
        "consistency": _share(sum(leads[taste] for taste in believed), standing.total()),
        "conciseness": _share(min(WORDS_PER_TASTE * len(set(said)), words), words),
        "relevance": _share(on_point, len(entries)),
    }


def _standing(statements: Iterable[Statement]) -> Counter[Taste]:
    """How often each taste is stated. To say that one has ended takes back what was said of it before."""
    standing = Counter[Taste]()
    for statement in statements:
        standing[statement.taste] = 0 if statement.ended else standing[statement.taste] + 1
    return standing


def _taste(claim: Row) -> Taste:
    return claim["topic_ids"][0], LIKE if claim["polarity"] == Polarity.LIKE else DISLIKE


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
