"""The subjects of one user's items, by agglomerative clustering of their tags. No topic of the release is read."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from functools import lru_cache

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from personaworlds.harness.terms import TAG_CACHE_SIZE, terms_of_each

Subject = tuple[str, ...]
"""A subject is identified by its tags, the commonest first."""

# Two groups of items are one subject if their mean cosine reaches this. A shared `#sports` alone gives about half.
MIN_SIMILARITY = 0.2
# A tag belongs to the subject that has more than this share of its uses, so `#fyp` belongs to none.
MIN_TAG_PURITY = 0.6
# A tag must also be on this share of the subject's items, which excludes one that appeared twice by chance.
MIN_TAG_COVERAGE = 0.15
MAX_TAGS = 8
# Clustering is quadratic in the items, so only the latest are used.
MAX_ITEMS = 2000


class SubjectIndex:
    def __init__(self, items: Sequence[Sequence[str]] = ()) -> None:
        self._of_tag = {tag: subject for subject in _cluster(items[-MAX_ITEMS:]) for tag in subject}
        self._by_term: defaultdict[str, list[str]] = defaultdict(list)
        terms_of_each([f"#{tag}" for tag in self._of_tag])  # Splits the new tags in bulk.
        for tag in self._of_tag:
            for spelling in spellings(tag):
                self._by_term[min(spelling)].append(tag)

    def of(self, tags: Sequence[str]) -> Subject | None:
        """The subject with most of an item's tags. It needs two unless the item has only one: one may be noise."""
        votes = Counter(self._of_tag[tag] for tag in tags if tag in self._of_tag)
        return next((subject for subject, n in votes.most_common(1) if n >= min(2, len(tags))), None)

    def matching(self, words: Set[str]) -> Counter[Subject]:
        """How many of each subject's tags these terms mention."""
        tags = dict.fromkeys(tag for word in sorted(words) for tag in self._by_term.get(word, ()))
        return Counter(self._of_tag[tag] for tag in tags if mentions_tag(words, tag))


def mentions_tag(words: Set[str], tag: str) -> bool:
    return any(spelling <= words for spelling in spellings(tag))


@lru_cache(maxsize=TAG_CACHE_SIZE)
def spellings(tag: str) -> frozenset[frozenset[str]]:
    """The sets of terms by which a text can mention a tag: its separate words, or the tag as one word."""
    return frozenset(frozenset(found) for found in terms_of_each([f"#{tag}", tag]) if found)


def _cluster(items: Sequence[Sequence[str]]) -> list[Subject]:
    uses = Counter(tag for tags in items for tag in tags)
    items = [kept for tags in items if (kept := [tag for tag in tags if uses[tag] > 1])]
    if not items:
        return []
    groups: defaultdict[int, list[Sequence[str]]] = defaultdict(list)
    labels = fcluster(linkage(_cosine_distances(items), "average"), 1 - MIN_SIMILARITY, "distance")
    for group, tags in zip(labels, items, strict=True):
        groups[group].append(tags)
    return [subject for group in groups.values() if (subject := _characteristic_tags(group, uses))]


def _characteristic_tags(items: Sequence[Sequence[str]], uses: Counter[str]) -> Subject:
    counts = Counter(tag for tags in items for tag in tags).most_common()
    tags = [tag for tag, n in counts if n > MIN_TAG_PURITY * uses[tag] and n >= MIN_TAG_COVERAGE * len(items)]
    return tuple(tags[:MAX_TAGS])


def _cosine_distances(items: Sequence[Sequence[str]]) -> np.ndarray:
    """The condensed matrix of cosine distances between the items' IDF-weighted tag vectors."""
    rows = np.repeat(np.arange(len(items)), [len(tags) for tags in items])
    _, columns, uses = np.unique([tag for tags in items for tag in tags], return_inverse=True, return_counts=True)
    weights = np.log(1 + len(items) / uses)[columns]
    vectors = csr_array((weights / np.sqrt(np.bincount(rows, weights**2))[rows], (rows, columns)))
    return np.asarray(squareform(1 - (vectors @ vectors.T).toarray(), checks=False).clip(0))
