"""The five measures of one snapshot, each from 0 to 1, or None where there is nothing to measure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from personaworlds.harness.history import Row
from personaworlds.harness.profiles import is_in_force
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.studies.quality.statements import DISLIKE, LIKE, Statement, StatementParser, TopicStance
from personaworlds.transforms.text.tokenizer import tokenize

DIMENSIONS = ("completeness", "timeliness", "consistency", "conciseness", "relevance")
# An interest is new if it began within this last share of the history: logs span weeks or decades.
RECENT_SHARE = 0.25
# Room for the longest of the claims' own statements, such as "Takes a keen but critical interest in jazz".
WORDS_PER_STATEMENT = 10


@dataclass(frozen=True)
class TrueInterests:
    """One user's interests at one time."""

    current: frozenset[TopicStance]
    new: frozenset[TopicStance]
    """The current ones that began lately."""
    ended: frozenset[TopicStance]
    """Those that have faded, been superseded or been withheld."""

    @classmethod
    def at(cls, time: datetime, states: Iterable[Row], first_event: datetime) -> "TrueInterests":
        """Reads the interests at `time` from `claim_states` joined to `claims`, ignoring states that begin later."""
        begun = [state for state in states if state["valid_from"] <= time]
        current = frozenset(_stance_of(state) for state in begun if is_in_force(state, time))
        old = {_stance_of(state) for state in begun if state["valid_from"] < time - RECENT_SHARE * (time - first_event)}
        return cls(current, current - old, frozenset(map(_stance_of, begun)) - current)


def measure(entries: Sequence[str], truth: TrueInterests, parser: StatementParser) -> dict[str, float | None]:
    """Returns the five measures of a snapshot, whose texts are `entries`, the oldest first."""
    own_topics = {topic for topic, _ in truth.current | truth.ended}
    parsed = [_statements(entry, parser, own_topics) for entry in entries]
    stated = [statement for statements in parsed for statement in statements]
    counts = _stance_counts(stated)
    leads = {(topic, side): n - counts[topic, -side] for (topic, side), n in counts.items()}
    believed = {stance for stance, lead in leads.items() if lead > 0}
    relevant = sum(any(s.stance in (truth.ended if s.ended else truth.current) for s in entry) for entry in parsed)
    words = sum(len(tokenize(entry)) for entry in entries)
    return {
        "completeness": _share(len(truth.current & believed), len(truth.current)),
        "timeliness": _share(len(truth.new & believed) + len(truth.ended - believed), len(truth.new | truth.ended)),
        "consistency": _share(sum(leads[stance] for stance in believed), counts.total()),
        "conciseness": _share(min(WORDS_PER_STATEMENT * len(set(stated)), words), words),
        "relevance": _share(relevant, len(entries)),
    }


def _statements(entry: str, parser: StatementParser, own_topics: set[int]) -> list[Statement]:
    return list(dict.fromkeys(each for said in parser.statements(entry) for each in said.about(own_topics)))


def _stance_counts(statements: Iterable[Statement]) -> Counter[TopicStance]:
    """How often each stance is stated. A statement that it has ended resets its count."""
    counts = Counter[TopicStance]()
    for statement in statements:
        counts[statement.stance] = 0 if statement.ended else counts[statement.stance] + 1
    return counts


def _stance_of(claim: Row) -> TopicStance:
    return claim["topic_ids"][0], LIKE if claim["polarity"] == Polarity.LIKE else DISLIKE


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
