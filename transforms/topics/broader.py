"""Makes topics out of topics: attributes that cross, places that hold others, and short lists with one audience."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from personaworlds.transforms.arrays import BoolArray
from personaworlds.transforms.topics.atlas import countries_by_term, holders_by_term
from personaworlds.transforms.topics.audience import Audience
from personaworlds.transforms.topics.drafts import Draft, members, union
from personaworlds.transforms.topics.embedder import Vectors, unit
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.labels import combined_label, list_label
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.topics.vocabulary import Vocabulary

# Besides its decade, a work is from before these years.
ERAS = (1960, 1980, 2000)
# This many of the commonest attributes are crossed. A mix needs this many items, and at most this share of either's.
MOST_ATTRIBUTES, LEAST_MIX_ITEMS, MOST_MIX_SHARE = 40, 10, 0.6
# A log is about places if this many of its topics are countries.
LEAST_COUNTRIES = 5
# The affinity of two topics is the cosine of their meanings, plus this many times the correlation of their audiences.
AUDIENCE_WEIGHT, LEAST_AFFINITY = 3.0, 0.25
# Whatever their audience, the parts of a list must have this cosine, or its name reads as a jumble.
LEAST_LIKENESS = 0.25
# A longer list does not read as a name. Each of its parts must add this share of its events.
LONGEST_LIST, LEAST_PART = 3, 0.15
# A part with less than this share of its events outside the others says them again: "meat and beef".
NEW_IN_PART = 0.75


def crossed(drafts: list[Draft], vocabulary: Vocabulary, kind: ItemKind) -> list[Draft]:
    """Eras, and the works that have two attributes at once: "pre-1980 films", "1990s comedies"."""
    decades = [draft for draft in drafts if draft.source == Source.DECADE]
    earlier = {f"pre-{era}": [draft for draft in decades if int(draft.phrases[0][:4]) < era] for era in ERAS}
    eras = [
        replace(union(combined_label([era], kind), parts), phrases=[era])
        for era, parts in earlier.items()
        if len(parts) > 1
    ]
    tags = [draft for draft in drafts if draft.source == Source.TAG and len(draft.votes) == 1 and not draft.is_name]
    attributes = [*eras, *decades, *tags][:MOST_ATTRIBUTES]
    items = members(attributes, vocabulary)
    together = (items.T @ items).toarray()
    mixes = []
    for first, second in combinations(range(len(attributes)), 2):
        smaller = min(together[first, first], together[second, second])
        if LEAST_MIX_ITEMS <= together[first, second] <= MOST_MIX_SHARE * smaller:
            both = attributes[first], attributes[second]
            phrases = [draft.phrases[0] for draft in both]
            mixes.append(
                Draft(combined_label(phrases, kind), {term: 0.5 for draft in both for term in draft.votes}, phrases)
            )
    return eras + mixes


def with_places_inside(drafts: list[Draft], vocabulary: Vocabulary) -> list[Draft]:
    """A country or a continent also holds the items that name its cities or countries, or call it by another name."""
    names = vocabulary.terms.filter("is_name")["term"].to_list()
    if sum(draft.is_name and next(iter(draft.votes)) in countries_by_term() for draft in drafts) < LEAST_COUNTRIES:
        return drafts
    inside = defaultdict(list)
    for term in names:
        for holder in holders_by_term().get(term, ()):
            inside[holder].append(term)
    kept, seen = [], set()
    for draft in drafts:
        place = countries_by_term().get(next(iter(draft.votes))) if draft.is_name else None
        if place is None:
            kept.append(draft)
        elif place not in seen:
            seen.add(place)
            kept.append(replace(draft, votes=draft.votes | dict.fromkeys(inside[place], 1.0)))
    return kept


def lists(drafts: list[Draft], meanings: Vectors, vocabulary: Vocabulary, audience: Audience) -> list[Draft]:
    """Clusters topics by meaning and audience, and names each cluster at each scale by listing its largest parts.

    The topic holds only what its name lists, so that the name is true of every item.
    """
    if len(drafts) < 2:
        return []
    items, centred = members(drafts, vocabulary), unit(meanings - meanings.mean(axis=0))
    alike = (centred @ centred.T).round(3)
    affinity = (alike + AUDIENCE_WEIGHT * audience.correlation(items)).round(4)
    goes_with = (alike >= LEAST_LIKENESS) & _read_well_together(drafts)
    clusters, found = [[topic] for topic in range(len(drafts))], {}
    for first, second, distance, _ in linkage(squareform(affinity.max() - affinity, checks=False), "average"):
        if affinity.max() - distance < LEAST_AFFINITY:
            break
        clusters.append(clusters[int(first)] + clusters[int(second)])
        topics = clusters[-1]
        parts = [
            drafts[topics[part]]
            for part in _largest_parts(items[:, topics], goes_with[np.ix_(topics, topics)], audience)
        ]
        if len(parts) > 1:
            found[frozenset(parts)] = union(list_label([part.label for part in parts]), parts)
    return list(found.values())


def _read_well_together(drafts: list[Draft]) -> BoolArray:
    """For each pair: both are things, or names, or decades, or other themes, and neither says the other again."""
    sorts = np.array(
        [
            (each.source == Source.DECADE, each.is_thing, each.is_name and each.label.endswith(each.phrases[0]))
            for each in drafts
        ]
    )
    words = np.array([f" {draft.phrases[0].lower().removesuffix('s')}" for draft in drafts])
    says_again = np.char.find(words[:, None], words) >= 0
    return (sorts[:, None] == sorts).all(axis=2) & ~says_again & ~says_again.T


def _largest_parts(items: sparse.csc_array, goes_with: BoolArray, audience: Audience) -> list[int]:
    """Greedily, the columns that cover the most events, go together, and do not repeat one another."""
    parts: list[int] = []
    left, covered = audience.n_users.copy(), 0.0
    whole = left @ items
    while len(parts) < LONGEST_LIST:
        gains = left @ items
        gains[(gains < NEW_IN_PART * whole) | ~goes_with[parts].all(axis=0)] = 0
        if gains.max() <= LEAST_PART * (covered + gains.max()):
            break
        parts.append(int(gains.argmax()))
        covered += gains.max()
        left[items.indices[items.indptr[parts[-1]] : items.indptr[parts[-1] + 1]]] = 0
    return parts
