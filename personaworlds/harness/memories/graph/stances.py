"""One subject's part of the graph: events make episodes, episodes make states, and a state that lasts makes a trait."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby, pairwise

from personaworlds.harness.memories.graph.nodes import SILENCE, Kind, Link, Node, join, weigh
from personaworlds.harness.memories.graph.subjects import Subject

# So many episodes in a row against a state end it. Fewer happen by luck: a quarter of a liked subject is skipped.
TURN = 3
# One episode is an incident, and two are a state.
PASSING = 2
# A state becomes a trait with this many supports, on this many days, and twice as many as its contradictions.
LASTING, LASTING_DAYS, LASTING_ODDS = 5, 3, 2
EPISODE_TAGS = 3

TRAIT = {1: "Likes", -1: "Dislikes"}
STATE = {1: "Was into", -1: "Was off"}
WISH = {1: "Asked for more of", -1: "Asked to drop"}


@dataclass(frozen=True)
class Source:
    """An event that says something about a subject."""

    seq: int
    day: date
    session: int
    clock: int
    """How many signals the user had given before it."""
    line: str
    weight: int
    """Above 0 for the subject, below 0 against."""
    is_wish: bool = False


@dataclass(frozen=True)
class Episode:
    node: Node
    day: date
    clock: int


@dataclass
class Spell:
    """Episodes in a row that mostly agree with the first."""

    episodes: list[Episode] = field(default_factory=list)

    @property
    def stance(self) -> int:
        return self.episodes[0].node.stance

    @property
    def supports(self) -> list[Episode]:
        return [episode for episode in self.episodes if episode.node.stance == self.stance]

    def lasts(self) -> bool:
        """Whether it ever met the bar. What came later may challenge a trait, and does not unmake it."""
        days, supports = set(), 0
        for seen, episode in enumerate(self.episodes, 1):
            if episode.node.stance == self.stance:
                days.add(episode.day)
                supports += 1
                if supports >= max(LASTING, LASTING_ODDS * (seen - supports)) and len(days) >= LASTING_DAYS:
                    return True
        return False


def subject_nodes(subject: Subject, sources: Sequence[Source]) -> list[Node]:
    events = {source.seq: Node(Kind.EVENT, source.line, (source.seq,)) for source in sources}
    signals = [source for source in sources if not source.is_wish]
    episodes = [_episode(subject, list(group), events) for _, group in groupby(signals, lambda s: s.session)]
    decided = [episode for episode in episodes if episode.node.stance]
    spells = [spell for spell in _spells(decided) if len(spell.supports) >= PASSING]
    states = [_state(subject, spell) for spell in spells]
    asked = [_wish(subject, source, events[source.seq]) for source in sources if source.is_wish]
    traits = list(_traits(subject, spells, [episode.node for episode in decided] + states + asked))
    for chain in (states, asked, traits):
        _shift(chain)
    return [*events.values(), *(episode.node for episode in episodes), *states, *asked, *traits]


def _episode(subject: Subject, sources: list[Source], events: dict[int, Node]) -> Episode:
    balance, taken, last = sum(s.weight for s in sources), sum(s.weight > 0 for s in sources), sources[-1]
    text = f"Took up {taken} of {len(sources)} on {_tags(subject[:EPISODE_TAGS])}, {last.day}"
    node = Node(Kind.EPISODE, text, tuple(source.seq for source in sources), (balance > 0) - (balance < 0))
    for source in sources:
        join(events[source.seq], Link.SOURCE, node)
    return Episode(node, last.day, last.clock)


def _spells(episodes: list[Episode]) -> Iterator[Spell]:
    """A spell ends in silence, or when the episodes against it in a row make a turn or outnumber its supports."""
    spell, against, supports = Spell(), 0, 0
    for episode in episodes:
        if spell.episodes and episode.clock - spell.episodes[-1].clock > SILENCE:
            yield spell
            spell, against, supports = Spell(), 0, 0
        spell.episodes.append(episode)
        against, supports = (0, supports + 1) if episode.node.stance == spell.stance else (against + 1, supports)
        if against >= min(TURN, supports + 1):
            yield Spell(spell.episodes[:-against])
            spell, against, supports = Spell(spell.episodes[-against:]), 0, against
    if spell.episodes:
        yield spell


def _state(subject: Subject, spell: Spell) -> Node:
    supports = spell.supports
    text = f"{STATE[spell.stance]} {_tags(subject)}, {supports[0].day} to {supports[-1].day}"
    seqs = tuple(seq for episode in supports for seq in episode.node.seqs)
    state = Node(Kind.STATE, text, seqs, spell.stance, until=spell.episodes[-1].clock + SILENCE)
    for episode in spell.episodes:
        weigh(episode.node, state)
    return state


def _wish(subject: Subject, source: Source, event: Node) -> Node:
    """A state that only another wish ends."""
    state = Node(Kind.STATE, f"{WISH[source.weight]} {_tags(subject)}, {source.day}", event.seqs, source.weight)
    join(event, Link.SOURCE, state)
    return state


def _traits(subject: Subject, spells: list[Spell], evidence: list[Node]) -> Iterator[Node]:
    """A trait answers to everything from its first episode on, also after it is replaced."""
    for stance, alike in groupby(filter(Spell.lasts, spells), lambda spell: spell.stance):
        first = next(alike).episodes[0]
        since = [node for node in evidence if node.seqs[-1] >= first.node.seqs[0]]
        seqs = tuple(sorted({seq for node in since if node.stance == stance for seq in node.seqs}))
        trait = Node(Kind.TRAIT, f"{TRAIT[stance]} {_tags(subject)}, since {first.day}", seqs, stance)
        for node in since:
            weigh(node, trait)
        yield trait


def _shift(chain: list[Node]) -> None:
    """Each node gives way to the next of the opposite stance."""
    for earlier, later in pairwise(list(alike) for _, alike in groupby(chain, lambda node: node.stance)):
        for old in earlier:
            join(old, Link.SHIFT, later[0])


def _tags(tags: Sequence[str]) -> str:
    return " ".join(f"#{tag}" for tag in tags)
