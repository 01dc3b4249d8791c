"""Which platform each observed engagement happens on."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from personaworlds.schemas.vocabulary import Platform, PlatformOrigin
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.platforms.actions import FEEDS, PLATFORMS, choose_actions, weighted

# Most of a life is scrolling. Each of these also costs a conversation or a calendar entry.
OFF_FEED_SHARES = {Platform.CHATBOT: 0.012, Platform.COMPANION: 0.004, Platform.CALENDAR: 0.002}
# The shares apply to at most this many positives a day, so that a binge does not book dozens of evenings.
POSITIVES_A_DAY = 250
# From here on a user appears on all six platforms.
POSITIVES_FOR_ALL_SIX = 50


def route(observed: pl.DataFrame, people: pl.DataFrame, lean: float) -> pl.DataFrame:
    """Settles `platform` and adds `platform_origin` and `action`.

    `observed` also has `ref`, `topic_id` and `quotable`; `people` has `user_seed`, `n_positive` and `days`.
    """
    user_seed = people["user_seed"].to_numpy()
    given = observed["platform"].cast(pl.Enum(Platform)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    platform = _feeds(observed, user_seed, lean)
    _leave_feeds(platform, observed, people)
    platform = np.where(given >= 0, given, platform)
    _reach_all_six(platform, observed, people)

    on, assigned = pl.col("platform"), pl.col("platform_origin") == PlatformOrigin.ASSIGNED
    return observed.with_columns(
        platform=pl.Series(PLATFORMS, dtype=pl.String)[platform],
        platform_origin=pl.Series([PlatformOrigin.ASSIGNED, PlatformOrigin.GIVEN], dtype=pl.String)[(given >= 0) * 1],
        action=choose_actions(observed, platform, user_seed),
    ).with_columns(
        action=pl.when(on.is_in(FEEDS), pl.col("user_text").is_not_null())
        .then(pl.lit("comment"))
        .when(on == Platform.CALENDAR, assigned)
        .then(pl.lit("add_entry"))
        .otherwise("action")
    )


def usual_feed(
    user_seed: keyed_random.Bits, user: NDArray[np.integer], purpose: str, key: ArrayLike
) -> NDArray[np.int64]:
    """A feed's number per row, by how much time its user spends on each."""
    fondness = 0.35 + keyed_random.uniform("fondness", user_seed[:, None], np.arange(len(FEEDS)))
    return weighted(fondness, user, keyed_random.uniform(purpose, user_seed[user], key))


def topic_feed(user_seed: keyed_random.Bits, user: NDArray[np.integer], topic: ArrayLike) -> NDArray[np.int64]:
    """The feed on which each row's user follows its topic."""
    return usual_feed(user_seed, user, "topic's feed", topic)


def _feeds(observed: pl.DataFrame, user_seed: keyed_random.Bits, lean: float) -> NDArray[np.int64]:
    """The signal plays no part, so a feed says nothing of whether an item was liked."""
    user, topic = observed["user"].to_numpy(), observed["topic_id"].fill_null(-1).to_numpy()
    leaning = (topic >= 0) & (keyed_random.uniform("lean", observed["ref"].to_numpy()) < lean)
    of_session = usual_feed(user_seed, user, "session's feed", observed["session"].to_numpy())
    return np.where(leaning, topic_feed(user_seed, user, topic), of_session)


def _leave_feeds(platform: NDArray[np.int64], observed: pl.DataFrame, people: pl.DataFrame) -> None:
    """Turns a few positives into chats and plans. What the user typed stays a comment."""
    free = observed.select(pl.col("positive") & pl.col("quotable") & pl.col("user_text").is_null()).to_series()
    pace = np.minimum(1.0, POSITIVES_A_DAY * people["days"].to_numpy() / np.maximum(people["n_positive"].to_numpy(), 1))
    roll = keyed_random.uniform("off feed", observed["ref"].to_numpy()) / pace[observed["user"].to_numpy()]
    bounds = np.cumsum(list(OFF_FEED_SHARES.values()))
    leaving = np.flatnonzero(free.to_numpy() & (roll < bounds[-1]))
    numbers = np.array([PLATFORMS.index(name) for name in OFF_FEED_SHARES])
    platform[leaving] = numbers[np.searchsorted(bounds, roll[leaving], side="right")]


def _reach_all_six(platform: NDArray[np.int64], observed: pl.DataFrame, people: pl.DataFrame) -> None:
    """Moves one positive to each platform that an active user lacks, never emptying another."""
    user = observed["user"].to_numpy().astype(np.int64)
    place = user * len(PLATFORMS) + platform
    counts = np.bincount(place, minlength=people.height * len(PLATFORMS))
    lacking = (counts.reshape(-1, len(PLATFORMS)) == 0) & (people["n_positive"].to_numpy() >= POSITIVES_FOR_ALL_SIX)[
        :, None
    ]
    movable = (
        observed.select(
            "obs", "user", "ref", "quotable", "positive", "platform", typed=pl.col("user_text").is_not_null()
        )
        .with_columns(place=place)
        .filter(pl.Series(lacking.any(axis=1)[user]), pl.col("positive"), pl.col("platform").is_null())
        .filter(~pl.col("place").is_first_distinct())
        .sort("user", "typed", ~pl.col("quotable"), "ref")
    )
    needy, missing = np.nonzero(lacking)
    owners = movable["user"].to_numpy()
    taken = np.searchsorted(owners, needy) + np.arange(len(needy)) - np.searchsorted(needy, needy)
    enough = taken < np.searchsorted(owners, needy, side="right")
    platform[movable["obs"].to_numpy()[taken[enough]]] = missing[enough]
