"""Infers one subject's nodes: episodes from events, states from episodes, and traits from states that last."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, pairwise

import numpy as np

from personaworlds.harness.memories.graph.nodes import STATE_TIMEOUT, EdgeKind, Node, NodeKind, add_edge, add_evidence
from personaworlds.harness.memories.graph.subjects import Subject

# This many opposing episodes in a row end a state. Fewer happen by chance: a quarter of a liked subject is skipped.
REVERSAL_EPISODES = 3
# A single episode makes no state.
STATE_SUPPORTS = 2
# A state becomes a trait with this many supports, on this many days, and this many for each contradiction.
TRAIT_SUPPORTS, TRAIT_DAYS, TRAIT_ODDS = 5, 3, 2
MAX_EPISODE_TAGS = 3

TRAIT_PREFIX = {1: "Likes", -1: "Dislikes"}
STATE_PREFIX = {1: "Was into", -1: "Was off"}
DIRECTIVE_PREFIX = {1: "Asked for more of", -1: "Asked to drop"}


@dataclass(frozen=True)
class Observation:
    """An event that says something about a subject."""

    seq: int
    day: date
    session: int
    clock: int
    """The graph's clock, `GraphStore.now`, just before this event."""
    line: str
    weight: int
    """Above 0 for the subject, below 0 against."""
    is_directive: bool = False


@dataclass(eq=False, kw_only=True)
class Episode(Node):
    day: date
    clock: int


Streak = list[Episode]
"""Consecutive episodes that mostly agree with the first, whose stance is the streak's."""


def subject_nodes(subject: Subject, observations: Sequence[Observation]) -> list[Node]:
    events = {obs.seq: Node(NodeKind.EVENT, obs.line, (obs.seq,)) for obs in observations}
    signals = [obs for obs in observations if not obs.is_directive]
    episodes = [_episode(subject, list(group), events) for _, group in groupby(signals, lambda obs: obs.session)]
    decided = [episode for episode in episodes if episode.stance]
    streaks = [streak for streak in _streaks(decided) if len(_supports(streak)) >= STATE_SUPPORTS]
    states = [_state(subject, streak) for streak in streaks]
    directives = [_directive(subject, obs, events[obs.seq]) for obs in observations if obs.is_directive]
    traits = list(_traits(subject, streaks, [*decided, *states, *directives]))
    for chain in (states, directives, traits):
        _add_shifts(chain)
    return [*events.values(), *episodes, *states, *directives, *traits]


def _episode(subject: Subject, observations: list[Observation], events: dict[int, Node]) -> Episode:
    weights, last = [obs.weight for obs in observations], observations[-1]
    taken = sum(weight > 0 for weight in weights)
    text = f"Took up {taken} of {len(observations)} on {_tags(subject[:MAX_EPISODE_TAGS])}, {last.day}"
    seqs, stance = tuple(obs.seq for obs in observations), int(np.sign(sum(weights)))
    episode = Episode(NodeKind.EPISODE, text, seqs, stance, day=last.day, clock=last.clock)
    for seq in seqs:
        add_edge(events[seq], EdgeKind.SOURCE, episode)
    return episode


def _streaks(episodes: list[Episode]) -> Iterator[Streak]:
    """Splits episodes into streaks. One ends at a timeout, a reversal, or an opposing run longer than its supports."""
    streak, against, supports = Streak(), 0, 0
    for episode in episodes:
        if streak and episode.clock - streak[-1].clock > STATE_TIMEOUT:
            yield streak
            streak, against, supports = Streak(), 0, 0
        streak.append(episode)
        against, supports = (0, supports + 1) if episode.stance == streak[0].stance else (against + 1, supports)
        if against >= min(REVERSAL_EPISODES, supports + 1):
            yield streak[:-against]
            streak, against, supports = streak[-against:], 0, against
    if streak:
        yield streak


def _supports(streak: Streak) -> list[Episode]:
    return [episode for episode in streak if episode.stance == streak[0].stance]


def _makes_trait(streak: Streak) -> bool:
    """Whether a streak ever met a trait's thresholds. Later episodes can challenge a trait, but do not remove it."""
    days, supports = set(), 0
    for seen, episode in enumerate(streak, 1):
        if episode.stance == streak[0].stance:
            days.add(episode.day)
            supports += 1
            if supports >= max(TRAIT_SUPPORTS, TRAIT_ODDS * (seen - supports)) and len(days) >= TRAIT_DAYS:
                return True
    return False


def _state(subject: Subject, streak: Streak) -> Node:
    supports = _supports(streak)
    text = f"{STATE_PREFIX[streak[0].stance]} {_tags(subject)}, {supports[0].day} to {supports[-1].day}"
    seqs = tuple(seq for episode in supports for seq in episode.seqs)
    state = Node(NodeKind.STATE, text, seqs, streak[0].stance, until=streak[-1].clock + STATE_TIMEOUT)
    for episode in streak:
        add_evidence(episode, state)
    return state


def _directive(subject: Subject, obs: Observation, event: Node) -> Node:
    """Makes a directive's node: a state that never expires, and that only another directive ends."""
    state = Node(NodeKind.STATE, f"{DIRECTIVE_PREFIX[obs.weight]} {_tags(subject)}, {obs.day}", event.seqs, obs.weight)
    add_edge(event, EdgeKind.SOURCE, state)
    return state


def _traits(subject: Subject, streaks: list[Streak], evidence: list[Node]) -> Iterator[Node]:
    """Yields the traits. Each node from a trait's first episode on is evidence on it, even once it is replaced."""
    for stance, same_stance in groupby(filter(_makes_trait, streaks), lambda streak: streak[0].stance):
        first = next(same_stance)[0]
        since = [node for node in evidence if node.seqs[-1] >= first.seqs[0]]
        seqs = tuple(sorted({seq for node in since if node.stance == stance for seq in node.seqs}))
        trait = Node(NodeKind.TRAIT, f"{TRAIT_PREFIX[stance]} {_tags(subject)}, since {first.day}", seqs, stance)
        for node in since:
            add_evidence(node, trait)
        yield trait


def _add_shifts(chain: list[Node]) -> None:
    """Adds a shift edge from each node to the next one of the opposite stance."""
    for earlier, later in pairwise(list(same_stance) for _, same_stance in groupby(chain, lambda node: node.stance)):
        for old in earlier:
            add_edge(old, EdgeKind.SHIFT, later[0])


def _tags(tags: Sequence[str]) -> str:
    return " ".join(f"#{tag}" for tag in tags)
