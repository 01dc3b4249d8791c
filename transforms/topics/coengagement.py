"""Groups works by who saw them, for a catalogue that gives no genres, and names each group by two of its titles."""

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.linalg import eigh

from personaworlds.transforms.topics.audience import Audience
from personaworlds.transforms.topics.drafts import Draft
from personaworlds.transforms.topics.embedder import Vectors, unit
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.topics.vocabulary import Vocabulary

# The most seen titles are grouped, if this many sampled users saw each.
MOST_TITLES, LEAST_USERS = 1500, 8
# A direction of taste must stand this far above the largest that a table of noise has (the Marchenko-Pastur edge).
NOISE_MARGIN, MOST_DIRECTIONS = 1.15, 24
SCALES = (4, 8, 16, 32)
# A group has this many titles, which lie this close to its centre.
LEAST_TITLES, LEAST_CLOSENESS = 6, 0.5


def audience_groups(vocabulary: Vocabulary, audience: Audience, kind: ItemKind) -> list[Draft]:
    """Topics such as "games like Portal and Half-Life". A log whose users do not differ has none."""
    terms = vocabulary.terms.with_row_index("column").filter(source=Source.TITLE)
    seen = audience.active @ vocabulary.matrix[:, terms["column"].to_numpy()] > 0
    popular = np.argsort(-seen.sum(axis=0), kind="stable")[: min(MOST_TITLES, (seen.sum(axis=0) >= LEAST_USERS).sum())]
    if len(popular) < LEAST_TITLES * SCALES[0]:
        return []
    table = seen[:, popular].toarray().astype(np.float64)
    vectors, titles = _taste_vectors(table[table.any(axis=1)]), terms[popular]
    scales = [scale for scale in SCALES if scale <= 3 * vectors.shape[1] + 1 and scale * LEAST_TITLES <= len(titles)]
    drafts = []
    for groups in cut_tree(linkage(vectors, "ward"), scales).T if vectors.size else ():
        for group in np.unique(groups):
            closeness = vectors @ unit(vectors[groups == group].sum(axis=0, keepdims=True))[0]
            inside = (groups == group) & (closeness >= LEAST_CLOSENESS)
            if inside.sum() < LEAST_TITLES:
                continue
            # Titles are in order of popularity, so these are the best known of the more typical half.
            known = titles.filter(inside & (closeness >= np.median(closeness[inside])), pl.col("label").is_not_null())
            known = known.unique("label", keep="first", maintain_order=True)
            if len(known) >= 2:
                label = f"{kind.noun or kind.name} like {known['label'][0]} and {known['label'][1]}"
                votes = dict.fromkeys(titles.filter(inside)["term"], 1.0)
                drafts.append(Draft(label, votes, known["label"].head(LEAST_TITLES).to_list()))
    return drafts


def _taste_vectors(table: np.ndarray) -> Vectors:
    """A unit vector per title, by correspondence analysis of users by titles."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    residuals = (table - expected) / np.sqrt(expected)
    n_titles = table.shape[1]
    squares, directions = eigh(
        residuals.T @ residuals, subset_by_index=(n_titles - min(MOST_DIRECTIONS, n_titles), n_titles - 1)
    )
    noise = residuals.std() * np.sqrt(table.shape).sum()
    strength = np.sqrt(np.maximum(squares, 0))
    return unit((directions * strength)[:, strength > NOISE_MARGIN * noise].round(6).astype(np.float32))
