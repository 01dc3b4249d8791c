"""A topic while it is learned: a name, and the votes by which terms put an item on it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from personaworlds.transforms.topics.embedder import Vectors
from personaworlds.transforms.topics.vocabulary import Vocabulary

# An item is on a topic when its terms' votes add up to this.
QUORUM = 1.0


@dataclass(eq=False)
class Draft:
    label: str
    votes: dict[str, float]
    phrases: list[str]
    """Its terms as they are written, the most telling first."""
    term: dict[str, object] = field(default_factory=dict)
    """The row of `Vocabulary.terms`, for a topic that is named after one term."""
    meaning: Vectors | None = None
    """The sentence model's vector of its name and some of its texts."""
    centre: Vectors | None = None
    """With `reach`, its place among the owner's embeddings."""
    reach: float | None = None
    claimable: bool = True


def votes_of_any(drafts: Iterable[Draft]) -> dict[str, float]:
    """The votes of a topic that holds the items of all these."""
    votes: Counter[str] = Counter()
    for draft in drafts:
        votes.update(draft.votes)  # type: ignore[arg-type]
    return {term: vote for term, vote in votes.items() if vote}


def members(drafts: Sequence[Draft], vocabulary: Vocabulary) -> sparse.csc_array:
    """Sampled items by topics, with a 1 where the item's terms put it on the topic."""
    places = [
        (vocabulary.column[term], topic, vote)
        for topic, draft in enumerate(drafts)
        for term, vote in draft.votes.items()
    ]
    term, topic, vote = np.array(places).reshape(-1, 3).T
    votes = sparse.csc_array((vote, (term.astype(int), topic.astype(int))), shape=(len(vocabulary.terms), len(drafts)))
    return sparse.csc_array(vocabulary.matrix @ votes >= QUORUM).astype(np.float32)
