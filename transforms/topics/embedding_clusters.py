"""Clusters items by their embeddings, for those whose terms are too rare for co-occurrence."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.transforms.topics.embedder import GRID, Vectors, lengths, on_grid, products, unit
from personaworlds.transforms.topics.groups import NONE, Grouping, at_least, membership, renamed, sizes

# Two groups merge when their items are this alike across the groups, relative to within them.
LEAST_AFFINITY = 0.72
# How alike the items of one topic are taken to be until a group has shown its own figure, and in how many items.
USUAL_COHESION = 0.45
USUAL_COHESION_ITEMS = 5
# What the whole corpus is about makes two of its items less alike than they seem, so this much of it is taken off.
DISCOUNT = 0.3
# Looser groups are judged as if they were this tight, or they would swallow one another.
LEAST_COHESION = 0.3
# An item joins a topic when it is this close to the centre, and nearly as close as the topic's median item.
LEAST_CLOSENESS = 0.45
NEARLY = 0.8
# Merging compares all pairs, so more items than this are first gathered into fewer groups by k-means.
MOST_SINGLES = 2000
MOST_SEEDS = 1000
MOST_ITEMS = 20_000
K_MEANS_ROUNDS = 4
BATCH_SIZE = 4096


@dataclass(frozen=True)
class Centres:
    vectors: Vectors
    reach: NDArray[np.float64]
    """The least cosine at which an item joins."""

    @classmethod
    def of(cls, vectors: Vectors, groups: Grouping) -> Self:
        centres = on_grid(unit(membership(groups) @ vectors)) / np.float32(GRID)
        members = groups != NONE
        closeness = np.einsum("ij,ij->i", vectors[members], centres[groups[members]])
        medians = pl.DataFrame({"group": groups[members], "closeness": closeness}).group_by("group").median()
        typical = medians.sort("group")["closeness"].to_numpy().astype(np.float64)
        # A topic with a close neighbour reaches no more than halfway to it.
        neighbour = np.max(products(centres, centres), axis=1, initial=0, where=~np.eye(len(centres), dtype=bool))
        return cls(centres, np.maximum(LEAST_CLOSENESS, typical * np.maximum(NEARLY, (1 + neighbour) / 2)).round(3))

    def within_reach(self, vectors: Vectors) -> tuple[Grouping, Vectors]:
        """Each item's nearest group if it is near enough, and how near it is."""
        groups, closeness = _nearest(vectors, self.vectors)
        return np.where(closeness >= np.append(self.reach, np.inf)[groups], groups, NONE), closeness


def group_by_meaning(vectors: Vectors, groups: Grouping, min_items: int) -> Grouping:
    """Give the items without a group to the groups nearby, and make new groups of the rest."""
    groups = _adopt(vectors, groups)
    loose = np.flatnonzero((groups == NONE) & vectors.any(axis=1))[:MOST_ITEMS]
    distinctive = unit(vectors[loose] - DISCOUNT * vectors.sum(axis=0) / max(len(vectors), 1))
    found = _merge_while_alike(distinctive, _seed_groups(distinctive))
    groups[loose] = np.where(found == NONE, NONE, found + groups.max(initial=NONE) + 1)
    return _adopt(vectors, at_least(min_items, groups))


def _adopt(vectors: Vectors, groups: Grouping) -> Grouping:
    adopted = groups.copy()
    adopted[groups == NONE] = Centres.of(vectors, groups).within_reach(vectors[groups == NONE])[0]
    return adopted


def _nearest(vectors: Vectors, centres: Vectors) -> tuple[Grouping, Vectors]:
    groups, closeness = np.full(len(vectors), NONE), np.zeros(len(vectors), np.float32)
    for start in range(0, len(vectors) if len(centres) else 0, BATCH_SIZE):
        batch = slice(start, start + BATCH_SIZE)
        cosines = products(vectors[batch], centres)
        groups[batch], closeness[batch] = cosines.argmax(axis=1), cosines.max(axis=1)
    return groups, closeness


def _seed_groups(vectors: Vectors) -> Grouping:
    if len(vectors) <= MOST_SINGLES:
        return np.arange(len(vectors))
    # Items come in the order of their pseudonyms, so the first are a fair draw.
    centres = vectors[:MOST_SEEDS]
    for _ in range(K_MEANS_ROUNDS):
        groups, closeness = _nearest(vectors, centres)
        centres = unit(membership(at_least(1, groups)) @ vectors)
    return at_least(1, np.where(closeness >= LEAST_CLOSENESS, groups, NONE))


def _merge_while_alike(vectors: Vectors, groups: Grouping) -> Grouping:
    """Average linkage: in each round, the groups that are each other's closest merge."""
    while len(sizes(groups)) > 1:
        affinities = _affinities(vectors, groups)
        own, closest = np.arange(len(affinities)), affinities.argmax(axis=1)
        merging = (closest[closest] == own) & (affinities[own, closest] >= LEAST_AFFINITY)
        if not merging.any():
            break
        groups = at_least(1, renamed(groups, np.where(merging, np.minimum(own, closest), own)))
    return groups


def _affinities(vectors: Vectors, groups: Grouping) -> Vectors:
    size = sizes(groups).astype(np.float32)
    means = membership(groups) @ vectors / size[:, None]
    # The mean cosine between a group's items follows from the length of their mean.
    cohesion = (size * lengths(means) ** 2 - 1 + USUAL_COHESION * USUAL_COHESION_ITEMS) / (
        size - 1 + USUAL_COHESION_ITEMS
    )
    scaled = means / np.sqrt(np.maximum(cohesion, LEAST_COHESION))[:, None]
    affinities = products(scaled, scaled)
    np.fill_diagonal(affinities, -1)
    return affinities
