"""Each user's manner on each feed, and their own mix of the actions that fit a platform and a signal."""

from itertools import product

import numpy as np
import polars as pl

from personaworlds.schemas.platforms import FEEDS, PLATFORMS, manner_column
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray, IntArray
from personaworlds.transforms.random_choice import weighted_column
from personaworlds.transforms.world import word_lists

MANNERS = word_lists.listing("manners")
MANNER_COLUMNS = [manner_column(feed) for feed in FEEDS]

# Enough to show in a few dozen events, while a like stays the commonest approval.
MANNER_BOOST = 3.0


def feed_manners(user_seed: keyed_random.Bits) -> pl.DataFrame:
    """The `MANNER_COLUMNS` of each user."""
    return pl.DataFrame({manner_column(feed): pl.Series(list(MANNERS))[_manner(user_seed, feed)] for feed in FEEDS})


def feed_register() -> pl.Expr:
    """The register in which a row's user writes on its `platform`, from their `MANNER_COLUMNS`."""
    manner = pl.coalesce(pl.when(pl.col("platform") == feed).then(manner_column(feed)) for feed in FEEDS)
    registers = {name: fields["register"] for name, fields in MANNERS.items()}
    return manner.replace_strict(registers, default=None, return_dtype=pl.String)


def choose_actions(observed: pl.DataFrame, platform: IntArray, user_seed: keyed_random.Bits) -> pl.Series:
    """An action for each row (`user`, `ref`, `signal`), given its platform's position in `PLATFORMS`."""
    groups = list(product(PLATFORMS.values(), Signal))
    group = platform * len(Signal) + observed["signal"].cast(pl.Enum(Signal)).to_physical().to_numpy()
    user, draw = observed["user"].to_numpy(), keyed_random.uniform("action", observed["ref"].to_numpy())
    names: list[str] = []
    chosen = np.zeros(observed.height, dtype=np.int64)
    for number in np.flatnonzero(np.bincount(group)):
        record, signal = groups[number]
        rows = np.flatnonzero(group == number)
        weights = _user_weights(user_seed, record.name, record.actions[signal])
        chosen[rows] = len(names) + weighted_column(weights, user[rows], draw[rows])
        names += record.actions[signal]
    return pl.Series("action", names, dtype=pl.String)[chosen]


def _manner(user_seed: keyed_random.Bits, platform: str) -> IntArray:
    return keyed_random.below(len(MANNERS), f"manner on {platform}", user_seed)


def _user_weights(user_seed: keyed_random.Bits, platform: str, weights: dict[str, int]) -> FloatArray:
    """By user and action: the platform's weight, times a factor of the user's own, boosted if their manner says so."""
    favoured = np.array([[action in manner["favours"] for action in weights] for manner in MANNERS.values()])
    factor = 0.4 + keyed_random.uniform(f"mix on {platform}", user_seed[:, None], np.arange(len(weights)))
    boost = np.where(favoured[_manner(user_seed, platform)], MANNER_BOOST, 1.0)
    return np.array(list(weights.values())) * factor * boost
