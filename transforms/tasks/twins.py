"""For each user, the most and least similar of a pool of others, and one halfway, by the cosine of interests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.tables.twins import TWINS, Distance
from personaworlds.schemas.vocabulary import Dynamics, Kind, Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray

# Twins are drawn from this many of the cohort at most, so a user's cost is bounded however many are asked about.
POOL_USERS = 1000
CLAIM_COLUMNS = ("user_id", "claim_id", "kind", "polarity", "topic_ids", "dynamics")
# Rounded, so that mathematically equal cosines tie.
DECIMALS = 6


@dataclass
class UserInterests:
    """One user's likes and dislikes."""

    claims: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each claim's topic and sign: 1 for a like and -1 for a dislike."""
    signs: dict[int, int] = field(default_factory=dict)
    """By topic. Of an interest that reversed, the later polarity counts."""

    def claims_not_in(self, other: "UserInterests") -> list[str]:
        shared = set(other.claims.values())
        return sorted(claim_id for claim_id, interest in self.claims.items() if interest not in shared)


class TwinPool:
    """The users who may be chosen as twins. Users with no interests are left out: their profile misleads nobody."""

    def __init__(self, claims: pl.DataFrame) -> None:
        self.interests = interests_by_user(claims)
        self.user_ids = pl.Series(sorted(user for user, own in self.interests.items() if own.signs), dtype=pl.String)
        self._user_seeds = keyed_random.hash_pseudonym(self.user_ids)
        self._sizes = np.array([len(self.interests[user].signs) for user in self.user_ids])
        self._signs: dict[int, NDArray[np.int8]] = {}
        for index, user in enumerate(self.user_ids):
            for topic, sign in self.interests[user].signs.items():
                self._signs.setdefault(topic, np.zeros(len(self.user_ids), np.int8))[index] = sign

    def similarities(self, own: UserInterests) -> FloatArray:
        """The cosine of `own` with each user of the pool. It sums integers, so order cannot change the result."""
        agreement = np.zeros(len(self.user_ids), np.int64)
        for topic in own.signs.keys() & self._signs.keys():
            agreement += own.signs[topic] * self._signs[topic]
        return np.round(agreement / np.sqrt(self._sizes * max(len(own.signs), 1)), DECIMALS)

    def twins_of(self, user_id: str, user_seed: np.uint64, own: UserInterests) -> Iterator[tuple[Distance, str, float]]:
        """Up to three distinct twins. A hash of the pair breaks ties, or one user would be everybody's far twin."""
        shuffled = np.argsort(keyed_random.bits("twin", user_seed, self._user_seeds), kind="stable")
        others = shuffled[(self.user_ids != user_id).to_numpy()[shuffled]]
        if not len(others):
            return
        similarity = self.similarities(own)[others]
        most, least = similarity.max(), similarity.min()
        targets = {Distance.NEAREST: most, Distance.FAR: least, Distance.MIDDLE: (most + least) / 2}
        for distance, target in targets.items():
            if len(others):
                best = int(np.argmin(np.abs(similarity - target)))
                yield distance, self.user_ids[int(others[best])], float(similarity[best])
                others, similarity = np.delete(others, best), np.delete(similarity, best)


def find_twins(user_ids: Sequence[str], claims: pl.DataFrame, pool_claims: pl.DataFrame) -> pl.DataFrame:
    """The rows of `twins` for these users, given their claims and those of the pool."""
    pool, interests, rows = TwinPool(pool_claims), interests_by_user(claims), []
    seeds = keyed_random.hash_pseudonym(pl.Series(user_ids, dtype=pl.String))
    for user_id, user_seed in zip(user_ids, seeds, strict=True):
        own = interests.get(user_id, UserInterests())
        for distance, twin_id, similarity in pool.twins_of(user_id, user_seed, own):
            theirs = pool.interests[twin_id]
            differences = own.claims_not_in(theirs), theirs.claims_not_in(own)
            rows.append((user_id, distance.value, twin_id, similarity, *differences))
    return pl.DataFrame(rows, pl.Schema(TWINS.schema), orient="row")


def interests_by_user(claims: pl.DataFrame) -> dict[str, UserInterests]:
    found: dict[str, UserInterests] = {}
    for claim in claims.filter(kind=Kind.INTEREST).sort("claim_id").iter_rows(named=True):
        own = found.setdefault(claim["user_id"], UserInterests())
        topic, sign = claim["topic_ids"][0], 1 if claim["polarity"] == Polarity.LIKE else -1
        own.claims[claim["claim_id"]] = topic, sign
        if claim["dynamics"] != Dynamics.REVERSED:
            own.signs[topic] = sign
    return found
