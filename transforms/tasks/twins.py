"""For each user, the most alike of a pool of others, the least alike, and one halfway between."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.tables.twins import TWINS, Distance
from personaworlds.schemas.vocabulary import Dynamics, Kind, Polarity
from personaworlds.transforms import keyed_random

# Twins are drawn from this many of the cohort at most, so a user's cost is bounded however many are asked about.
POOL_USERS = 1000
CLAIM_COLUMNS = ("user_id", "claim_id", "kind", "polarity", "topic_ids", "dynamics")
# Cosines that are equal on paper must tie.
DECIMALS = 6


@dataclass
class Interests:
    """One user's."""

    claims: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each claim's topic and sign: 1 for a like and -1 for a dislike."""
    signs: dict[int, int] = field(default_factory=dict)
    """By topic. Of a taste that was reversed, the later side counts."""

    def lacking_in(self, other: "Interests") -> list[str]:
        shared = set(other.claims.values())
        return sorted(claim_id for claim_id, taste in self.claims.items() if taste not in shared)


class Pool:
    """The users who may be chosen. One with no interests is left out, as their profile would mislead nobody."""

    def __init__(self, claims: pl.DataFrame) -> None:
        self.interests = interests_by_user(claims)
        self.user_ids = pl.Series(sorted(user for user, own in self.interests.items() if own.signs), dtype=pl.String)
        self._user_seed = keyed_random.hash_pseudonym(self.user_ids)
        self._sizes = np.array([len(self.interests[user].signs) for user in self.user_ids])
        self._signs: dict[int, NDArray[np.int8]] = {}
        for place, user in enumerate(self.user_ids):
            for topic, sign in self.interests[user].signs.items():
                self._signs.setdefault(topic, np.zeros(len(self.user_ids), np.int8))[place] = sign

    def similarities(self, own: Interests) -> NDArray[np.float64]:
        """The sums are of integers, so no batch or order changes a bit of the result."""
        agreement = np.zeros(len(self.user_ids), np.int64)
        for topic in own.signs.keys() & self._signs.keys():
            agreement += own.signs[topic] * self._signs[topic]
        return np.round(agreement / np.sqrt(self._sizes * max(len(own.signs), 1)), DECIMALS)

    def twins_of(self, user_id: str, user_seed: np.uint64, own: Interests) -> Iterator[tuple[Distance, str, float]]:
        """Three different users. Ties fall by a hash of the pair, or one stranger would be everybody's far twin."""
        shuffled = np.argsort(keyed_random.bits("twin", user_seed, self._user_seed), kind="stable")
        others = shuffled[(self.user_ids != user_id).to_numpy()[shuffled]]
        if not len(others):
            return
        alike = self.similarities(own)[others]
        most, least = alike.max(), alike.min()
        for distance, aim in ((Distance.NEAREST, most), (Distance.FAR, least), (Distance.MIDDLE, (most + least) / 2)):
            if len(others):
                best = int(np.argmin(np.abs(alike - aim)))
                yield distance, self.user_ids[int(others[best])], float(alike[best])
                others, alike = np.delete(others, best), np.delete(alike, best)


def find_twins(user_ids: Sequence[str], claims: pl.DataFrame, pool_claims: pl.DataFrame) -> pl.DataFrame:
    """The rows of `twins` for these users, given their claims and those of the pool."""
    pool, interests, rows = Pool(pool_claims), interests_by_user(claims), []
    for user_id, user_seed in zip(
        user_ids, keyed_random.hash_pseudonym(pl.Series(user_ids, dtype=pl.String)), strict=True
    ):
        own = interests.get(user_id, Interests())
        for distance, twin_id, similarity in pool.twins_of(user_id, user_seed, own):
            theirs = pool.interests[twin_id]
            rows.append((user_id, distance.value, twin_id, similarity, own.lacking_in(theirs), theirs.lacking_in(own)))
    return pl.DataFrame(rows, pl.Schema(TWINS.schema), orient="row")


def interests_by_user(claims: pl.DataFrame) -> dict[str, Interests]:
    found: dict[str, Interests] = {}
    for claim in claims.filter(kind=Kind.INTEREST).sort("claim_id").iter_rows(named=True):
        own = found.setdefault(claim["user_id"], Interests())
        topic, sign = claim["topic_ids"][0], 1 if claim["polarity"] == Polarity.LIKE else -1
        own.claims[claim["claim_id"]] = topic, sign
        if claim["dynamics"] != Dynamics.REVERSED:
            own.signs[topic] = sign
    return found
