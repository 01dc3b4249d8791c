"""What one user's items are about: groups of tags that keep each other company. No topic of the release is read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from personaworlds.harness._terms import REMEMBERED_TAGS, terms, terms_of_all

Subject = tuple[str, ...]
"""Its tags, the commonest first."""

# Two groups of items are one subject if their mean cosine reaches this. A shared `#sports` alone gives about half.
ALIKE = 0.2
# A tag belongs to the subject that has more than this share of its uses, so `#fyp` belongs to none.
OWNED = 0.6
MOST_TAGS = 8
# Grouping costs the square of the items, so it reads only the latest.
MOST_ITEMS = 2000


class Subjects:
    def __init__(self, items: Sequence[Sequence[str]] = ()) -> None:
        self._of_tag = {tag: subject for subject in _grouped(items[-MOST_ITEMS:]) for tag in subject}
        self._by_term: defaultdict[str, list[str]] = defaultdict(list)
        for tag, found in zip(self._of_tag, terms_of_all([f"#{tag}" for tag in self._of_tag]), strict=True):
            if found:
                self._by_term[found[0]].append(tag)

    def of(self, tags: Sequence[str]) -> Subject | None:
        """The subject that has most of an item's tags. One among several may be a stray."""
        votes = Counter(self._of_tag[tag] for tag in tags if tag in self._of_tag)
        return next((subject for subject, n in votes.most_common(1) if n >= min(2, len(tags))), None)

    def named(self, words: Collection[str]) -> dict[Subject, set[str]]:
        """The subjects with a tag that these terms spell out, and the terms that do."""
        found: dict[Subject, set[str]] = {}
        for tag in (tag for word in sorted(words) for tag in self._by_term.get(word, ())):
            if tag_terms(tag).issubset(words):
                found.setdefault(self._of_tag[tag], set()).update(tag_terms(tag))
        return found


@lru_cache(maxsize=REMEMBERED_TAGS)
def tag_terms(tag: str) -> frozenset[str]:
    return frozenset(terms(f"#{tag}"))


def _grouped(items: Sequence[Sequence[str]]) -> list[Subject]:
    uses = Counter(tag for tags in items for tag in tags)
    items = [kept for tags in items if (kept := [tag for tag in tags if uses[tag] > 1])]
    if not items:
        return []
    groups: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for group, tags in zip(fcluster(linkage(_distances(items), "average"), 1 - ALIKE, "distance"), items, strict=True):
        groups[group].update(tags)
    owned = ([tag for tag, n in tags.most_common() if n > OWNED * uses[tag]] for tags in groups.values())
    return [tuple(tags[:MOST_TAGS]) for tags in owned if tags]


def _distances(items: Sequence[Sequence[str]]) -> np.ndarray:
    """One less the cosine of each two items, in which a rare tag weighs more."""
    rows = np.repeat(np.arange(len(items)), [len(tags) for tags in items])
    _, columns, uses = np.unique([tag for tags in items for tag in tags], return_inverse=True, return_counts=True)
    weights = np.log(1 + len(items) / uses)[columns]
    vectors = csr_array((weights / np.sqrt(np.bincount(rows, weights**2))[rows], (rows, columns)))
    return np.asarray(squareform(1 - (vectors @ vectors.T).toarray(), checks=False).clip(0))
