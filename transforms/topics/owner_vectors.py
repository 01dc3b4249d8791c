"""Uses the owner's embeddings of the items: clusters them at several scales, and names each cluster by its terms."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import linkage

from personaworlds.transforms.topics.drafts import Draft, members
from personaworlds.transforms.topics.embedder import GRID, Vectors, on_grid, products, unit
from personaworlds.transforms.topics.labels import list_label
from personaworlds.transforms.topics.vocabulary import Vocabulary

# Clustering compares all pairs of this many items, and offers at most this many clusters.
MOST_ITEMS, MOST_CLUSTERS = 4000, 200
# A cluster stands apart if it joins its neighbour at this many times the distance at which its own halves joined.
LEAST_GAP = 1.3
# A topic helps to name a cluster if this share of its items are there. The name must cover this share of the cluster.
LEAST_PRECISION, LEAST_COVERAGE = 0.7, 0.3


def item_vectors(items: pl.DataFrame) -> Vectors:
    """The `embedding` column at unit length, with zeros for an item that has none."""
    known = items["embedding"].is_not_null().to_numpy()
    values = items["embedding"].drop_nulls()
    vectors = np.zeros((len(items), len(values[0]) if len(values) else 1), np.float32)
    if known.any():
        vectors[known] = values.list.to_array(vectors.shape[1]).to_numpy()
    return unit(vectors)


def mean_vectors(items: pl.DataFrame, sets: sparse.csc_array) -> Vectors:
    return unit(sets.T @ item_vectors(items))


def within_reach(vectors: Vectors, centres: Vectors, reach: NDArray[np.float64]) -> sparse.csc_array:
    """Items by centres: 1 where the cosine is at least that centre's `reach`."""
    return sparse.csc_array((products(vectors, centres) >= reach) & np.any(vectors, axis=1, keepdims=True)).astype(
        np.float32
    )


def with_vector_clusters(
    drafts: list[Draft], items: pl.DataFrame, vocabulary: Vocabulary, min_items: int
) -> list[Draft]:
    """A cluster that one topic names gives that topic its items. One that nothing names is a topic without claims."""
    added: list[Draft] = []
    vectors, on_topic = item_vectors(items), members(drafts, vocabulary)
    rows = np.flatnonzero(vectors.any(axis=1))[:MOST_ITEMS]
    on_topic, vectors = on_topic[rows], vectors[rows]
    sizes = on_topic.sum(axis=0)
    is_placed = np.zeros(len(rows), dtype=bool)
    for cluster in _clusters(vectors, min_items):
        centre = on_grid(unit(vectors[cluster].sum(axis=0, keepdims=True))) / np.float32(GRID)
        # Halfway between the last of as many items as the cluster has and the next.
        cosines = -np.sort(-products(vectors, centre)[:, 0])
        reach = float(cosines[len(cluster) - 1 : len(cluster) + 1].mean().round(4))
        inside = on_topic[cluster].sum(axis=0)
        parts = _naming_topics(on_topic[cluster], inside >= LEAST_PRECISION * np.maximum(sizes, 1), drafts)
        if len(parts) == 1 and parts[0].centre is None:
            parts[0].centre, parts[0].reach = centre[0], reach
        elif len(parts) > 1 or (not parts and is_placed[cluster].mean() < 0.5):
            label = list_label([part.label for part in parts]) if parts else f"unnamed group {len(added) + 1}"
            same = next((draft for draft in drafts + added if draft.label.lower() == label.lower()), None)
            if same is None:
                added.append(
                    Draft(
                        label,
                        {},
                        [part.phrases[0] for part in parts],
                        centre=centre[0],
                        reach=reach,
                        claimable=bool(parts),
                    )
                )
        is_placed[cluster] = True
    return drafts + added


def _clusters(vectors: Vectors, min_items: int) -> list[list[int]]:
    """The branches of Ward's tree that stand apart, the clearest first."""
    if len(vectors) < 2 * min_items:
        return []
    branches, heights, found = [[item] for item in range(len(vectors))], [0.0] * len(vectors), []
    for first, second, height, _ in linkage(vectors, "ward"):
        for half in (int(first), int(second)):
            if len(branches[half]) >= min_items and height > LEAST_GAP * heights[half]:
                found.append((heights[half] - height, half))
        branches.append(branches[int(first)] + branches[int(second)])
        heights.append(height)
    return [branches[half] for _, half in sorted(found)[:MOST_CLUSTERS]]


def _naming_topics(on_topic: sparse.csc_array, is_precise: NDArray[np.bool_], drafts: list[Draft]) -> list[Draft]:
    """The fewest topics, up to three, that cover enough of a cluster's items; or none."""
    parts: list[Draft] = []
    left = np.ones(on_topic.shape[0])
    usable = is_precise & np.array([draft.source is not None for draft in drafts], dtype=bool)
    while len(parts) < 3 and (gains := (left @ on_topic) * usable).max(initial=0) >= LEAST_COVERAGE / 3 * len(left):
        parts.append(drafts[gains.argmax()])
        left[on_topic[:, [gains.argmax()]].tocoo().row] = 0
    return parts if left.mean() <= 1 - LEAST_COVERAGE else []
