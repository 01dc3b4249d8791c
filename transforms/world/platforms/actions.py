"""Each user's own mix of the actions that fit a platform and a signal."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.vocabulary import Platform, Signal
from personaworlds.transforms import keyed_random

PLATFORMS = tuple(Platform)
FEEDS = PLATFORMS[:3]

# Enough to show in a few dozen events, while a like stays the commonest approval.
MANNER_BOOST = 3.0


@cache
def _repertoire() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("actions.toml").read_text(encoding="utf-8"))


def manners(user_seed: keyed_random.Bits) -> pl.DataFrame:
    """`<feed>_manner` for each user."""
    names = pl.Series(list(_repertoire()["manners"]))
    return pl.DataFrame({f"{feed}_manner": names[_manner(user_seed, feed)] for feed in FEEDS})


def writing_manner() -> pl.Expr:
    """How freely a row's user writes on its `platform`, from their `<feed>_manner` columns."""
    manner = pl.coalesce(pl.when(pl.col("platform") == feed).then(f"{feed}_manner") for feed in FEEDS)
    writes = {name: manner["writes"] for name, manner in _repertoire()["manners"].items()}
    return manner.replace_strict(writes, default=None, return_dtype=pl.String)


def choose_actions(observed: pl.DataFrame, platform: NDArray[np.int64], user_seed: keyed_random.Bits) -> pl.Series:
    """An action for each row (`user`, `ref`, `signal`), given its platform's number."""
    signal = observed["signal"].cast(pl.Enum(Signal)).to_physical().to_numpy()
    situation = platform * len(Signal) + signal
    user, ref = observed["user"].to_numpy(), observed["ref"].to_numpy()
    names: list[str] = []
    chosen = np.zeros(observed.height, dtype=np.int64)
    for number in np.flatnonzero(np.bincount(situation)):
        where, response = PLATFORMS[number // len(Signal)], list(Signal)[number % len(Signal)]
        usual = _repertoire()["actions"][where][response]
        rows = np.flatnonzero(situation == number)
        chosen[rows] = len(names) + weighted(
            _mixes(user_seed, where, usual), user[rows], keyed_random.uniform("action", ref[rows])
        )
        names += usual
    return pl.Series("action", names, dtype=pl.String)[chosen]


def weighted(weights: NDArray[np.float64], row: NDArray[np.integer], roll: NDArray[np.float64]) -> NDArray[np.int64]:
    """For each roll, a column of its row of `weights`, in proportion to the weights."""
    running = weights.cumsum(axis=1)
    chosen = np.zeros(len(row), dtype=np.int64)
    for bound in (running[:, :-1] / running[:, -1:]).T:
        chosen += roll >= bound[row]
    return chosen


def _manner(user_seed: keyed_random.Bits, platform: str) -> NDArray[np.int64]:
    return keyed_random.below(len(_repertoire()["manners"]), f"manner on {platform}", user_seed)


def _mixes(user_seed: keyed_random.Bits, platform: str, usual: dict[str, int]) -> NDArray[np.float64]:
    favoured = np.array(
        [[action in manner["favours"] for action in usual] for manner in _repertoire()["manners"].values()]
    )
    quirk = 0.4 + keyed_random.uniform(f"mix on {platform}", user_seed[:, None], np.arange(len(usual)))
    return np.array(list(usual.values())) * quirk * np.where(favoured[_manner(user_seed, platform)], MANNER_BOOST, 1.0)
