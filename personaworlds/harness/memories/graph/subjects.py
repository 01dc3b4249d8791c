"""What one user's items are about: groups of tags that keep each other company. No topic of the release is read."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from functools import lru_cache

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from personaworlds.harness.terms import REMEMBERED_TAGS, terms_of_all

Subject = tuple[str, ...]
"""Its tags, the commonest first."""

# Two groups of items are one subject if their mean cosine reaches this. A shared `#sports` alone gives about half.
ALIKE = 0.2
# A tag belongs to the subject that has more than this share of its uses, so `#fyp` belongs to none.
OWNED = 0.6
# And it must be on this share of the subject's items, which a tag that happened by twice is not.
TYPICAL = 0.15
MOST_TAGS = 8
# Grouping costs the square of the items, so it reads only the latest.
MOST_ITEMS = 2000


class Subjects:
    def __init__(self, items: Sequence[Sequence[str]] = ()) -> None:
        self._of_tag = {tag: subject for subject in _grouped(items[-MOST_ITEMS:]) for tag in subject}
        self._by_term: defaultdict[str, list[str]] = defaultdict(list)
        terms_of_all([f"#{tag}" for tag in self._of_tag])  # Splits the new tags in bulk.
        for tag in self._of_tag:
            for spelling in spellings(tag):
                self._by_term[min(spelling)].append(tag)

    def of(self, tags: Sequence[str]) -> Subject | None:
        """The subject that has most of an item's tags. One among several may be a stray."""
        votes = Counter(self._of_tag[tag] for tag in tags if tag in self._of_tag)
        return next((subject for subject, n in votes.most_common(1) if n >= min(2, len(tags))), None)

    def named(self, words: Set[str]) -> Counter[Subject]:
        """How many of each subject's tags these terms spell."""
        tags = dict.fromkeys(tag for word in sorted(words) for tag in self._by_term.get(word, ()))
        return Counter(self._of_tag[tag] for tag in tags if spells(words, tag))


def spells(words: Set[str], tag: str) -> bool:
    return any(spelling <= words for spelling in spellings(tag))


@lru_cache(maxsize=REMEMBERED_TAGS)
def spellings(tag: str) -> frozenset[frozenset[str]]:
    """A tag's terms, as its words and as one word."""
    return frozenset(frozenset(found) for found in terms_of_all([f"#{tag}", tag]) if found)


def _grouped(items: Sequence[Sequence[str]]) -> list[Subject]:
    uses = Counter(tag for tags in items for tag in tags)
    items = [kept for tags in items if (kept := [tag for tag in tags if uses[tag] > 1])]
    if not items:
        return []
    groups: defaultdict[int, list[Sequence[str]]] = defaultdict(list)
    for group, tags in zip(fcluster(linkage(_distances(items), "average"), 1 - ALIKE, "distance"), items, strict=True):
        groups[group].append(tags)
    return [subject for group in groups.values() if (subject := _own_tags(group, uses))]


def _own_tags(items: Sequence[Sequence[str]], uses: Counter[str]) -> Subject:
    counts = Counter(tag for tags in items for tag in tags).most_common()
    return tuple(tag for tag, n in counts if n > OWNED * uses[tag] and n >= TYPICAL * len(items))[:MOST_TAGS]


def _distances(items: Sequence[Sequence[str]]) -> np.ndarray:
    """One less the cosine of each two items, in which a rare tag weighs more."""
    rows = np.repeat(np.arange(len(items)), [len(tags) for tags in items])
    _, columns, uses = np.unique([tag for tags in items for tag in tags], return_inverse=True, return_counts=True)
    weights = np.log(1 + len(items) / uses)[columns]
    vectors = csr_array((weights / np.sqrt(np.bincount(rows, weights**2))[rows], (rows, columns)))
    return np.asarray(squareform(1 - (vectors @ vectors.T).toarray(), checks=False).clip(0))
