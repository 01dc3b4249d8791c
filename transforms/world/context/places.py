"""A home city whose time zone fits the user's active hours, and the stays at it and away."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import weighted_column
from personaworlds.transforms.world.context import gazetteer
from personaworlds.transforms.world.context.clock import HOUR

# The penalty for being active in each local hour, from midnight on.
HOUR_PENALTY = np.array([4, 7, 9, 10, 10, 8, 4, 1, *[0] * 15, 1])
# A zone fits if the mean penalty of the user's events there is within this of the best zone's.
TOLERANCE = 0.15

PLACE = ("city", "region", "country", "latitude", "longitude", "timezone")


def find_homes(observed: pl.DataFrame, user_seed: keyed_random.Bits) -> pl.DataFrame:
    """For each user: `home` (a row of the gazetteer), `home_city`, `utc_offset` and the `locale` of names there."""
    cities = gazetteer.cities()
    zones, first = np.unique(cities["utc_offset"].to_numpy() // HOUR, return_index=True)
    hour = observed["user"].to_numpy().astype(np.int64) * 24 + observed["ts"].dt.hour().to_numpy()
    activity = np.bincount(hour, minlength=len(user_seed) * 24).reshape(-1, 24)
    penalty = activity @ HOUR_PENALTY[(np.arange(24)[:, None] + zones) % 24] / activity.sum(axis=1, keepdims=True)
    fits = penalty <= penalty.min(axis=1, keepdims=True) + TOLERANCE

    weights = cities["weight"].to_numpy()
    zone_weights, cumulative = np.add.reduceat(weights, first), weights.cumsum()
    uniform = keyed_random.uniform("home zone", user_seed)
    zone = weighted_column(fits * zone_weights.astype(float), np.arange(len(user_seed)), uniform)
    draw = (cumulative - weights)[first][zone] + keyed_random.below(zone_weights[zone], "home city", user_seed)
    home = np.searchsorted(cumulative, draw, side="right")
    return cities.select("utc_offset", "locale", home_city="city")[home].with_columns(home=home)


def homes_named(names: pl.Series) -> pl.DataFrame:
    """The `home`, `utc_offset` and `locale` of each of these cities; null if the gazetteer lacks it."""
    cities = gazetteer.cities().select("city", "utc_offset", "locale", home=pl.int_range(pl.len()))
    return names.to_frame("city").join(cities, on="city", how="left", maintain_order="left").drop("city")


def list_stays(people: pl.DataFrame, trips: pl.DataFrame, earlier: pl.DataFrame | None = None) -> pl.DataFrame:
    """The `stays` table, with `away` and a trip's `booked_at`. `earlier` has such rows for trips and returns."""
    homes = people.select("user", "from_ts", place="home", away=False)
    departures = trips.select("user", "from_ts", "place", away=True, booked_at="booked_at")
    returns = trips.select("user", from_ts="to_ts", place=people["home"].gather(trips["user"]), away=False)
    moves = pl.concat([homes, departures, returns], how="diagonal").sort("user", "from_ts")
    places = gazetteer.cities().select(PLACE)[moves["place"]]
    stays = moves.drop("place").with_columns(*places)
    if earlier is not None:
        stays = pl.concat([stays, earlier.select(stays.columns)]).unique(["user", "from_ts"], keep="first")
    return stays.sort("user", "from_ts").with_columns(to_ts=pl.col("from_ts").shift(-1).over("user"))
