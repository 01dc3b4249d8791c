"""A home city whose time zone fits the user's active hours, and trips from it."""

import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.random_choice import weighted_column
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock, gazetteer
from personaworlds.transforms.world.context.clock import DAY, HOUR

# The penalty for being active in each local hour, from midnight on.
HOUR_PENALTY = np.array([4, 7, 9, 10, 10, 8, 4, 1, *[0] * 15, 1])
# A zone fits if the mean penalty of the user's events there is within this of the best zone's.
TOLERANCE = 0.15
# Room to book a trip, take it and be home again.
DAYS_PER_TRIP = 9
NIGHTS = (2, 2, 2, 3, 3, 4, 5)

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


def plan_trips(people: pl.DataFrame) -> pl.DataFrame:
    """Trips, spread evenly over each timeline: `user`, `ref`, `booked_at`, `from_ts`, `to_ts`, `place`, `home`."""
    trip_rate = pl.col("mobility").replace_strict(word_lists.listing("traits")["mobility"], return_dtype=pl.Float64)
    wanted = (trip_rate * pl.col("event_budget") / 10 + keyed_random.uniform_expr("trips", "user_seed")).cast(pl.Int64)
    first_day = (pl.col("from_ts").dt.epoch("s") + pl.col("utc_offset")) // DAY + 1
    whole_days = pl.col("days") - 1
    n = pl.min_horizontal(wanted, whole_days // DAYS_PER_TRIP)
    parts = clock.repeat_rows(people.with_columns(first_day=first_day, n=n))
    parts = parts.with_columns(ref=keyed_random.bits_expr("trip", "user_seed", "nth"), length=whole_days // pl.col("n"))

    ref, length = parts["ref"].to_numpy(), parts["length"].to_numpy()
    nights = np.array(NIGHTS)[keyed_random.below(len(NIGHTS), "nights", ref)]
    leaves = 2 + keyed_random.below(length - nights - 2, "departure", ref)
    notice = 2 + keyed_random.below(np.minimum(leaves - 1, 40), "notice", ref)
    day = (parts["first_day"] + parts["nth"] * parts["length"]).to_numpy() + leaves
    destination = keyed_random.below(gazetteer.DESTINATIONS, "where", ref)

    def home_time(days: np.ndarray, earliest: int, latest: int, step: int, purpose: str) -> pl.Series:
        second = earliest * HOUR + keyed_random.below((latest - earliest) * HOUR // step, purpose, ref) * step
        return pl.Series((days * DAY + second - parts["utc_offset"].to_numpy()) * 1_000_000).cast(TIME)

    # Travel is over by mid-afternoon, so every evening lies within one stay.
    return parts.select("user", "user_seed", "nth", "ref", "home").with_columns(
        booked_at=home_time(day - notice, 9, 21, 1, "booking"),
        from_ts=home_time(day, 9, 13, HOUR // 2, "leaving"),
        to_ts=home_time(day + nights, 12, 15, HOUR // 2, "returning"),
        place=gazetteer.destinations()[parts["home"].to_numpy(), destination],
    )


def list_stays(people: pl.DataFrame, trips: pl.DataFrame) -> pl.DataFrame:
    """The `stays` table, with `away` and a trip's `booked_at`."""
    homes = people.select("user", "from_ts", place="home", away=False)
    departures = trips.select("user", "from_ts", "place", away=True, booked_at="booked_at")
    returns = trips.select("user", from_ts="to_ts", place="home", away=False)
    moves = pl.concat([homes, departures, returns], how="diagonal").sort("user", "from_ts")
    places = gazetteer.cities().select(PLACE)[moves["place"]]
    return moves.drop("place").with_columns(*places, to_ts=pl.col("from_ts").shift(-1).over("user"))
