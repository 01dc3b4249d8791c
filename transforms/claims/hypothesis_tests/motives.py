"""Tests motives: hypotheses about why a user has some of their likes, from how they engage with them."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.vocabulary import Kind, Link
from personaworlds.transforms.arrays import group_cumsum, group_start, is_group_start
from personaworlds.transforms.claims.findings import Findings
from personaworlds.transforms.claims.history import HistoryIndex
from personaworlds.transforms.claims.hypothesis_tests.significance import MOTIVES_SHARE
from personaworlds.transforms.claims.hypothesis_tests.trait_test import EXPECTED, RATE, running_test, trait_findings
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.frames import sort_rows

BUDGET = MOTIVES_SHARE / 5  # Each test's share of a user's error budget.

# A like shows a motive when its positives have the motive's feature at this rate, against the user's other positives.
CUED = (RATE >= 0.25) & (RATE >= 2.5 * EXPECTED)
OFTEN_EXPLICIT = (RATE >= 0.15) & (RATE >= 2 * EXPECTED)
SELDOM_EXPLICIT = 1 - RATE <= (1 - EXPECTED) / 4
# A history with no skips is still a feed rather than ratings if at most this much of it is explicit.
MAX_FEED_EXPLICIT = 0.2
# The p-value at which a like joins a motive. The motive's own test is corrected for this selection among the likes.
JOINING_P = 0.02
# Curiosity is about knowing things in general, so one subject does not show it.
MIN_CURIOSITY_LIKES = 2
# A cue is a phrase in item text that shows a motive. One of several words and more characters than
# this may also start inside a hashtag, where a shorter one would match by accident.
LONG_CUE_CHARACTERS = 7
RULES = {Trait(name): rule for name, rule in read_toml(__package__, "motives.toml").items()}


def find_motives(counts: UserTopicCounts, likes: pl.DataFrame, fdr: float) -> list[Findings]:
    """Tests each motive on the users' `likes`, which has `claim`, `user`, `topic_id` and `onset`."""
    history = counts.history
    has_likes = pl.col("user").is_in(likes["user"].implode())
    positives = history.encounters.filter("positive", "citable", "first_time", has_likes)
    positives = positives.select("obs", "user", "stretch", "item", "explicit").with_row_index("nth")
    topics = likes.select("user", "topic_id", like="claim")
    liked = history.on_topics(positives, topics).select("like", "nth", "obs", "user", "stretch")
    liked = sort_rows(liked, "like")
    item, explicit = positives["item"].to_numpy(), positives["explicit"].to_numpy()
    features = {trait: (cued[item], CUED) for trait, cued in _cued_items(history, positives).items()}
    has_feed = pl.col("user").is_in(_feed_users(history).implode())
    features[Trait.IDENTITY_ANCHOR] = explicit, OFTEN_EXPLICIT & has_feed
    features[Trait.PRIVATE_HOBBY] = ~explicit, SELDOM_EXPLICIT & has_feed
    return [
        _motive(history, trait, _trials(positives, liked, feature), large_enough, likes, fdr)
        for trait, (feature, large_enough) in features.items()
    ]


def _feed_users(history: HistoryIndex) -> pl.Series:
    """The users whose log is a feed, so that an explicit signal is a public act and not merely a higher rating."""
    skips = (~pl.col("positive") & ~pl.col("explicit")).any()
    users = history.encounters.group_by("user").agg(has_feed=skips | (pl.col("explicit").mean() <= MAX_FEED_EXPLICIT))
    return users.filter("has_feed")["user"]


def _trials(positives: pl.DataFrame, liked: pl.DataFrame, feature: np.ndarray) -> pl.DataFrame:
    """Each like's positives, with the share of the user's other positives so far that had the feature."""
    nth, user_start = liked["nth"].to_numpy(), group_start(is_group_start(positives["user"].to_numpy()))
    like_start = group_start(is_group_start(liked["like"].to_numpy()))
    others = (nth - user_start[nth]) - (np.arange(len(liked)) - like_start)
    n_with_feature = group_cumsum(feature, user_start)[nth] - group_cumsum(feature[nth], like_start)
    # One pseudo-count keeps a short history from being significant.
    return liked.with_columns(supports=feature[nth], chance=(n_with_feature + 1) / (others + 1))


def _motive(
    history: HistoryIndex, trait: Trait, trials: pl.DataFrame, large_enough: pl.Expr, likes: pl.DataFrame, fdr: float
) -> Findings:
    """Selects each user's likes that show the motive, and tests them together, correcting for that selection."""
    rate, expected_rate = pl.col("supports").mean(), pl.col("chance").mean().round(6)
    rates = trials.group_by("like", "user").agg(rate=rate, expected_rate=expected_rate)
    trials = trials.join(rates.filter(large_enough), on="like", how="semi")
    selected = running_test(trials, "like").filter("last", large_enough, pl.col("p") <= JOINING_P)
    parts = (
        likes.with_columns(n_likes=pl.len().over("user"))
        .filter(pl.col("claim").is_in(selected["like"].implode()))
        .filter(pl.len().over("user") >= (MIN_CURIOSITY_LIKES if trait == Trait.INTELLECTUAL_CURIOSITY else 1))
        .sort("user", "topic_id")
    )
    trials = trials.filter(pl.col("like").is_in(parts["claim"].implode())).filter(pl.col("obs").is_first_distinct())
    motive = trait_findings(history, Kind.MOTIVE, trait, trials, large_enough, BUDGET, fdr)
    n_subsets = pl.col("n_likes").first() ** pl.len().cast(pl.Float64)
    by_user = parts.group_by("user").agg(topics="topic_id", n_subsets=n_subsets, first_like=pl.col("onset").min())
    weighted_p, onset = pl.col("weighted_p") * pl.col("n_subsets"), pl.max_horizontal("onset", "first_like")
    claims = motive.claims.join(by_user, on="user").with_columns(weighted_p, topic_ids="topics", onset=onset)
    links = parts.join(claims.select("user", other="claim"), on="user")
    links = links.select("claim", "other", relation=pl.lit(Link.PART_OF.value))
    return replace(motive, claims=claims.select(motive.claims.columns), links=links)


def _cued_items(history: HistoryIndex, positives: pl.DataFrame) -> dict[Trait, np.ndarray]:
    """For each motive that shows in text, whether each of the shard's items has one of its cues."""
    shard = history.shard
    patterns = {trait: "|".join(map(_cue_pattern, rule["cues"])) for trait, rule in RULES.items()}
    items = shard.items.select("item", "text")[positives["item"].unique()]
    items = items.with_columns(pl.col("text").str.to_lowercase())
    items = items.filter(pl.col("text").str.contains("|".join(patterns.values())))
    cued = {trait: np.zeros(len(shard.items), dtype=bool) for trait in RULES}
    for trait, pattern in patterns.items():
        cued[trait][items.filter(pl.col("text").str.contains(pattern))["item"].to_numpy()] = True
    return cued


def _cue_pattern(cue: str) -> str:
    opening = "" if " " in cue and len(cue) > LONG_CUE_CHARACTERS else r"(?-u:\b)"
    return opening + " ?".join(map(re.escape, cue.split())) + r"(?-u:\b)"
