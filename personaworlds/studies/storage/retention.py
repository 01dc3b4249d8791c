"""Retention: how much of the time a fact that is still needed can be had from the memory."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from personaworlds.harness.history import Row
from personaworlds.harness.memories import Memory
from personaworlds.studies.storage.facts import holds

# All three are PerMem-Bench's.
BUDGETS = (50, 100, 200, 300)
RETRIEVED = 10
MOST_CHECKPOINTS = 20


def lifetime(fact: Row, chats: Sequence[Row]) -> range:
    """The places of the chats after which the fact is still needed: its own, and the later ones before it ends."""
    first = bisect_left(chats, fact["seq"], key=lambda chat: chat["seq"])
    stop = bisect_left(chats, fact["valid_to"], key=lambda chat: chat["ts"]) if fact["valid_to"] else len(chats)
    return range(first, stop)


def checkpoints(places: range) -> list[int]:
    """Evenly spread, with both ends."""
    return [places[round(at)] for at in np.linspace(0, len(places) - 1, min(len(places), MOST_CHECKPOINTS))]


def retentions(
    new_memory: Callable[[], Memory], chats: Sequence[Row], facts: Sequence[Row], budgets: Sequence[int] = BUDGETS
) -> dict[int, float | None]:
    """One user's retention at each budget. It is None if no fact of theirs is worth keeping."""
    due: defaultdict[int, list[tuple[Row, float]]] = defaultdict(list)
    for fact in facts:
        if fact["worth_keeping"]:
            needed = lifetime(fact, chats)
            places = checkpoints(needed)
            for place in places:
                due[place].append((fact, len(needed) / len(places)))
    whole = sum(weight for place in sorted(due) for _, weight in due[place])
    shares, kept, binds = {}, 0.0, True
    for budget in sorted(budgets):
        if binds:  # Once a budget evicts nothing, a larger one changes nothing.
            kept, binds = _live(new_memory(), budget, chats, due)
        shares[budget] = kept / whole if whole else None
    return shares


def _live(
    memory: Memory, budget: int, chats: Sequence[Row], due: dict[int, list[tuple[Row, float]]]
) -> tuple[float, bool]:
    """The weight of the checkpoints that are passed, and whether anything was evicted."""
    kept, binds = 0.0, False
    entries = memory.snapshot()
    retrieved: dict[str, bool] = {}
    for place, chat in enumerate(chats):
        memory.add(chat)
        before_eviction = memory.snapshot()
        memory.evict(budget)
        earlier, entries = entries, memory.snapshot()
        binds |= entries != before_eviction
        if entries != earlier:  # The same entries give the same results.
            retrieved.clear()
        cited = {seq for entry in entries for seq in entry.seqs}
        for fact, weight in due.get(place, ()):
            if fact["fact_id"] not in retrieved:
                found = memory.search(fact["text"], RETRIEVED) if fact["seq"] in cited else []
                retrieved[fact["fact_id"]] = any(holds(entry, fact) for entry in found[:RETRIEVED])
            kept += weight * retrieved[fact["fact_id"]]
    return kept, binds
