"""Retention: how much of the time a fact that is still needed can be had from the memory."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory
from personaworlds.studies.storage.memories import matches_fact

# As in PerMem-Bench: the memory's sizes in entries, the results per search, and the most checks of one fact. Its sizes
# start at 50, which a life of a month does not fill.
BUDGETS = (5, 10, 25, 50, 100, 200, 300)
RETRIEVED = 10
MAX_CHECKPOINTS = 20


def lifetime(fact: Row, chats: Sequence[Row]) -> range:
    """The positions of the chats after which a fact is needed: the chat that tells it, and later ones until it ends."""
    first = bisect_left(chats, fact["seq"], key=lambda chat: chat["seq"])
    stop = bisect_left(chats, fact["valid_to"], key=lambda chat: chat["ts"]) if fact["valid_to"] else len(chats)
    return range(first, stop)


def checkpoints(positions: range) -> list[int]:
    """Picks up to `MAX_CHECKPOINTS` evenly spaced positions, including the first and the last."""
    return [positions[round(at)] for at in np.linspace(0, len(positions) - 1, min(len(positions), MAX_CHECKPOINTS))]


def retentions(
    new_memory: Callable[[], Memory], chats: Sequence[Row], facts: Sequence[Row], budgets: Sequence[int] = BUDGETS
) -> dict[int, float | None]:
    """One user's retention at each budget. It is None if no fact of theirs is worth keeping."""
    due: defaultdict[int, list[tuple[Row, float]]] = defaultdict(list)
    for fact in facts:
        if fact["worth_keeping"]:
            needed = lifetime(fact, chats)
            positions = checkpoints(needed)
            for position in positions:
                due[position].append((fact, len(needed) / len(positions)))
    total = sum(weight for position in sorted(due) for _, weight in due[position])
    shares, kept, evicted = {}, 0.0, True
    for budget in sorted(budgets):
        if evicted:  # Once a budget evicts nothing, a larger one changes nothing.
            kept, evicted = _run_budget(new_memory(), budget, chats, due)
        shares[budget] = kept / total if total else None
    return shares


def _run_budget(
    memory: Memory, budget: int, chats: Sequence[Row], due: dict[int, list[tuple[Row, float]]]
) -> tuple[float, bool]:
    """Replays the chats. Returns the summed weight of checkpoints whose fact was found, and if it was ever full."""
    kept, evicted = 0.0, False
    memory.evict(budget)  # A learned memory keeps to its budget by itself, once it is told.
    entries = memory.snapshot()
    retrieved: dict[str, bool] = {}
    for position, chat in enumerate(chats):
        memory.add(chat)
        before_eviction = memory.snapshot()
        memory.evict(budget)
        earlier, entries = entries, memory.snapshot()
        evicted |= entries != before_eviction or len(entries) >= budget
        if entries != earlier:  # The same entries give the same results.
            retrieved.clear()
        cited = {seq for entry in entries for seq in entry.seqs}
        for fact, weight in due.get(position, ()):
            if fact["fact_id"] not in retrieved:
                found = memory.search(fact["text"], RETRIEVED) if fact["seq"] in cited else []
                retrieved[fact["fact_id"]] = any(matches_fact(entry, fact) for entry in found[:RETRIEVED])
            kept += weight * retrieved[fact["fact_id"]]
    return kept, evicted
