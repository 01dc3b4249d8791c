"""Which platform each observed engagement happens on."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from personaworlds.schemas.platforms import ADD_ENTRY, CALENDAR, COMMENT, FEEDS, PLATFORMS
from personaworlds.schemas.vocabulary import PlatformOrigin
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.random_choice import weighted_column
from personaworlds.transforms.world.platforms.actions import choose_actions

# Here a platform is its position in `PLATFORMS`.
NUMBERS = {name: number for number, name in enumerate(PLATFORMS)}
FEED_NUMBERS = np.array([NUMBERS[feed] for feed in FEEDS])
OFF_FEED_SHARES = {NUMBERS[name]: platform.share for name, platform in PLATFORMS.items() if name not in FEEDS}
# The shares apply to at most this many positives a day, so that a binge does not book dozens of evenings.
POSITIVES_A_DAY = 250
# A user with this many positives appears on every platform, as the check `all_six_platforms` requires.
POSITIVES_FOR_ALL_PLATFORMS = 50


def route(
    observed: pl.DataFrame,
    people: pl.DataFrame,
    lean: float,
    apps: Mapping[str, str],
    earlier: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """Turns the log's `platform` into `app`, and adds `platform`, `platform_origin`, `action` and `is_new`.

    `observed` also has `ref`, `topic_id` and `quotable`; `people` has `user_seed`, `n_positive` and `life_days`.
    The rows that an `earlier` version had, by `obs`, keep what it gave them.
    """
    user_seed = people["user_seed"].to_numpy()
    known = {name: name for name in PLATFORMS} | {app: to if to in PLATFORMS else None for app, to in apps.items()}
    observed = observed.with_columns(app="platform", platform=pl.col("platform").replace_strict(known))
    given, before = _numbers(observed["platform"]), np.full(len(observed), -1)
    if earlier is not None:
        before[earlier["obs"].to_numpy()] = _numbers(earlier["platform"])
    platform = FEED_NUMBERS[_choose_feeds(observed, user_seed, lean)]
    _move_off_feeds(platform, observed, people)
    platform = np.select([before >= 0, given >= 0], [before, given], platform)
    _cover_all_platforms(platform, observed.with_columns(before=before), people)

    is_comment = pl.col("platform").is_in(FEEDS) & pl.col("user_text").is_not_null()
    adds_entry = (pl.col("platform") == CALENDAR) & (pl.col("platform_origin") == PlatformOrigin.ASSIGNED)
    action = pl.when(is_comment).then(pl.lit(COMMENT)).when(adds_entry).then(pl.lit(ADD_ENTRY))
    routed = observed.with_columns(
        is_new=platform != before,
        platform=pl.Series(list(PLATFORMS), dtype=pl.String)[platform],
        platform_origin=pl.Series([PlatformOrigin.ASSIGNED, PlatformOrigin.GIVEN], dtype=pl.String)[(given >= 0) * 1],
    ).with_columns(action=action.otherwise(choose_actions(observed, platform, user_seed)))
    if earlier is None:
        return routed
    unmoved = earlier.filter(~routed["is_new"].gather(earlier["obs"]))
    return routed.update(unmoved.select("obs", "platform_origin", "action"), on="obs")


def _numbers(platforms: pl.Series) -> IntArray:
    return platforms.cast(pl.Enum(list(PLATFORMS))).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def feed_of(user_seed: keyed_random.Bits, rows: pl.DataFrame, key: str) -> pl.Series:
    """The feed on which each row's user follows its `topic_id`, or without one, the feed that its key picks."""
    user, topic = rows["user"].to_numpy(), rows["topic_id"].fill_null(-1).to_numpy()
    any_feed = _usual_feed(user_seed, user, "feed", rows[key].to_numpy())
    return pl.Series(FEEDS, dtype=pl.String)[np.where(topic >= 0, _topic_feed(user_seed, user, topic), any_feed)]


def _usual_feed(user_seed: keyed_random.Bits, user: NDArray[np.integer], purpose: str, key: ArrayLike) -> IntArray:
    """A position in `FEEDS` per row, weighted by how much time its user spends on each feed."""
    time_spent = 0.35 + keyed_random.uniform("fondness", user_seed[:, None], np.arange(len(FEEDS)))
    return weighted_column(time_spent, user, keyed_random.uniform(purpose, user_seed[user], key))


def _topic_feed(user_seed: keyed_random.Bits, user: NDArray[np.integer], topic: ArrayLike) -> IntArray:
    """The feed on which each row's user follows its topic."""
    return _usual_feed(user_seed, user, "topic's feed", topic)


def _choose_feeds(observed: pl.DataFrame, user_seed: keyed_random.Bits, lean: float) -> IntArray:
    """A position in `FEEDS` per row, by its topic or session. The signal plays no part, so a feed reveals no like."""
    user, topic = observed["user"].to_numpy(), observed["topic_id"].fill_null(-1).to_numpy()
    by_topic = (topic >= 0) & (keyed_random.uniform("lean", observed["ref"].to_numpy()) < lean)
    session_feed = _usual_feed(user_seed, user, "session's feed", observed["session"].to_numpy())
    return np.where(by_topic, _topic_feed(user_seed, user, topic), session_feed)


def _move_off_feeds(platform: IntArray, observed: pl.DataFrame, people: pl.DataFrame) -> None:
    """Moves a few positives to chats and the calendar. What the user typed stays a comment."""
    eligible = observed.select(pl.col("positive") & pl.col("quotable") & pl.col("user_text").is_null()).to_series()
    days, n_positive = people["life_days"].to_numpy(), people["n_positive"].to_numpy()
    rate_cap = np.minimum(1.0, POSITIVES_A_DAY * days / np.maximum(n_positive, 1))
    draw = keyed_random.uniform("off feed", observed["ref"].to_numpy()) / rate_cap[observed["user"].to_numpy()]
    bounds = np.cumsum(list(OFF_FEED_SHARES.values()))
    leaving = np.flatnonzero(eligible.to_numpy() & (draw < bounds[-1]))
    platform[leaving] = np.array(list(OFF_FEED_SHARES))[np.searchsorted(bounds, draw[leaving], side="right")]


def _cover_all_platforms(platform: IntArray, observed: pl.DataFrame, people: pl.DataFrame) -> None:
    """Moves one positive to each platform that an active user lacks, never emptying another.

    A row that was on a feed `before` moves only if no new one can, and one that had a chat or an entry never does.
    """
    user = observed["user"].to_numpy().astype(np.int64)
    user_platform = user * len(PLATFORMS) + platform
    counts = np.bincount(user_platform, minlength=people.height * len(PLATFORMS))
    is_active = people["n_positive"].to_numpy() >= POSITIVES_FOR_ALL_PLATFORMS
    lacking = (counts.reshape(-1, len(PLATFORMS)) == 0) & is_active[:, None]
    movable = (
        observed.select("obs", "user", "ref", "quotable", "positive", "platform", "user_text", "before")
        .with_columns(user_platform=user_platform, typed=pl.col("user_text").is_not_null())
        .filter(pl.Series(lacking.any(axis=1)[user]), pl.col("positive"), pl.col("platform").is_null())
        .filter(~pl.col("user_platform").is_first_distinct())
        .filter(~pl.col("before").is_in(list(OFF_FEED_SHARES)))
        .sort("user", pl.col("before") >= 0, "typed", ~pl.col("quotable"), "ref")
    )
    lacking_user, missing = np.nonzero(lacking)
    owners = movable["user"].to_numpy()
    nth_missing = np.arange(len(lacking_user)) - np.searchsorted(lacking_user, lacking_user)
    taken = np.searchsorted(owners, lacking_user) + nth_missing
    enough = taken < np.searchsorted(owners, lacking_user, side="right")
    platform[movable["obs"].to_numpy()[taken[enough]]] = missing[enough]
