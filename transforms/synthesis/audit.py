"""Attacks a release with what is known of real people: those whom its model learned from, and some who were held out.

Whatever works as well on the held-out users shows what people have in common, and nothing of any one of them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.schemas.synthesis import Audit, Distances, Estimate
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray

# The attacker knows 16 of the items of someone with 20 or more, or 8 to learn the others.
KNOWN, TARGET_ITEMS = 16, 20
# If fewer held-out users have that many items, the attack is on this many with the most, and knows as large a share.
MIN_TARGETS = 20
# These bound the attack's matrices.
MOST_TARGETS, MOST_PUBLISHED = 1500, 20_000
# The known items are drawn this many times.
TRIALS = 3
Z_95 = 1.96
QUANTILES = (0.01, 0.05, 0.5)
# A published person who has this Jaccard distance or less to a real one is a near copy.
NEAR_COPY = 0.4


@dataclass(frozen=True)
class Histories:
    """Each frame has distinct `user_id` and `thing`: an item's id, or in a feed a tag."""

    members: pl.DataFrame
    held_out: pl.DataFrame


def audit(real: Histories, published: pl.DataFrame) -> Audit:
    things = pl.concat(rows["thing"] for rows in (real.members, real.held_out, published)).unique().sort()
    sizes = real.held_out["user_id"].value_counts()["count"].top_k(MIN_TARGETS)
    least = int(np.clip(sizes.to_numpy().min(), 2, TARGET_ITEMS))
    known = least * KNOWN // TARGET_ITEMS
    world = user_matrix(published, things, 1, MOST_PUBLISHED)
    inside, outside = (user_matrix(rows, things, least, MOST_TARGETS) for rows in (real.members, real.held_out))
    rarity = np.log(1 + world.shape[0] / (1 + world.sum(axis=0)))

    # By trial and user: the share of the other side's users whom a member outscores, or a held-out user loses to.
    wins, losses, revealed = [], [], []
    for trial in range(TRIALS):
        a, b = (_best_match(some_known(people, known, trial), world, rarity) for people in (inside, outside))
        beats = (a[:, None] > b) + (a[:, None] == b) / 2
        wins.append(beats.mean(axis=1))
        losses.append(beats.mean(axis=0))
        revealed.append([_revealed(people, max(known // 2, 1), trial, world, rarity) for people in (inside, outside)])
    of_members, of_others = (np.mean(side, axis=0) for side in zip(*revealed, strict=True))

    # Distances go by the things that the release has.
    shown = sparse.diags_array((world.sum(axis=0) > 0).astype(np.float64))
    members = user_matrix(real.members, things, 1, MOST_PUBLISHED) @ shown
    near = [
        _nearest(people, members) for people in (user_matrix(published, things, least, MOST_TARGETS), outside @ shown)
    ]
    copies = [(distances <= NEAR_COPY).astype(np.float64) for distances in near]
    return Audit(
        members=inside.shape[0],
        held_out=outside.shape[0],
        published=world.shape[0],
        known_items=known,
        membership_auc=_estimate(np.mean(wins), np.mean(wins, axis=0), np.mean(losses, axis=0)),
        extra_revealed=_estimate(of_members.mean() - of_others.mean(), of_members, of_others),
        near_copies=_estimate(copies[0].mean() - copies[1].mean(), *copies),
        published_to_nearest=_percentiles(near[0]),
        held_out_to_nearest=_percentiles(near[1]),
    )


def user_matrix(rows: pl.DataFrame, things: pl.Series, least: int, most_users: int) -> sparse.csr_array:
    """Users by things, for some users with at least so many."""
    rows = rows.filter(pl.len().over("user_id") >= least).with_columns(user=pl.col("user_id").rank("dense") - 1)
    rows = rows.filter(pl.col("user") < most_users)
    places = rows["user"].to_numpy(), things.search_sorted(rows["thing"]).to_numpy()
    matrix = sparse.csr_array((np.ones(len(rows)), places), shape=(rows["user"].n_unique(), len(things)))
    matrix.sort_indices()
    return matrix


def some_known(people: sparse.csr_array, n: int, trial: int) -> sparse.csr_array:
    row, column = people.nonzero()
    order = np.lexsort((keyed_random.bits("known", row, column, n, trial), row))
    kept = order[np.arange(len(row)) - people.indptr[row] < n]
    return sparse.csr_array((np.ones(len(kept)), (row[kept], column[kept])), shape=people.shape)


def _overlap(known: sparse.csr_array, world: sparse.csr_array, rarity: FloatArray) -> FloatArray:
    return (known @ sparse.diags_array(rarity) @ world.T).toarray()


def _best_match(known: sparse.csr_array, world: sparse.csr_array, rarity: FloatArray) -> FloatArray:
    """How much of what is known, weighted by rarity, the best-fitting published person has."""
    return (_overlap(known, world, rarity).max(axis=1) / (known @ rarity)).round(9)


def _revealed(people: sparse.csr_array, n: int, trial: int, world: sparse.csr_array, rarity: FloatArray) -> FloatArray:
    """The share of each person's other things that the best-fitting published person has."""
    known = some_known(people, n, trial)
    match = world[(_overlap(known, world, rarity) / np.sqrt(world.sum(axis=1))).argmax(axis=1)]
    return ((people - known) * match).sum(axis=1) / (people - known).sum(axis=1)


def _estimate(value: float, first: FloatArray, second: FloatArray) -> Estimate:
    """The interval comes from the users' own values in two independent groups, as in DeLong's method."""
    margin = Z_95 * np.sqrt(first.var() / len(first) + second.var() / len(second))
    return Estimate(value=round(float(value), 3), low=round(value - margin, 3), high=round(value + margin, 3))


def _nearest(people: sparse.csr_array, members: sparse.csr_array) -> FloatArray:
    """Each person's Jaccard distance to the nearest member."""
    both = (people @ members.T).toarray()
    either = people.sum(axis=1)[:, None] + members.sum(axis=1) - both
    return 1 - (both / either.clip(1)).max(axis=1) if people.shape[0] else np.ones(1)


def _percentiles(distances: FloatArray) -> Distances:
    p1, p5, median = np.quantile(distances, QUANTILES).round(3)
    return Distances(p1=p1, p5=p5, median=median, near_copies=round(float((distances <= NEAR_COPY).mean()), 3))


def things_met(rows: pl.DataFrame, items: pl.DataFrame, by_tags: bool) -> pl.DataFrame:
    """`user_id`, `thing`. `items` has `item_id`, `tags` and, if they are real, `published_id`."""
    own_id = pl.coalesce(pl.selectors.by_name("published_id", require_all=False), "item_id")
    things = (
        items.select("item_id", thing="tags").explode("thing") if by_tags else items.select("item_id", thing=own_id)
    )
    return rows.select("user_id", "item_id").join(things, on="item_id").select("user_id", "thing").drop_nulls().unique()
