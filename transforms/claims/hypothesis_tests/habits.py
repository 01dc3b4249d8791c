"""Tests three habits: a daily rhythm, exploring niche topics, and loyalty to a few interests."""

from dataclasses import replace

import numpy as np
import polars as pl

from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.vocabulary import Kind
from personaworlds.transforms.arrays import is_group_start
from personaworlds.transforms.claims.findings import Findings
from personaworlds.transforms.claims.history import DAY, HistoryIndex
from personaworlds.transforms.claims.hypothesis_tests.significance import HABITS_SHARE
from personaworlds.transforms.claims.hypothesis_tests.trait_test import EXPECTED, RATE, trait_findings
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts

HOUR = DAY // 24
BUDGET = HABITS_SHARE / 3  # Each test's share of a user's error budget.

# Being awake by day is no habit: a rhythm must beat sessions spread evenly over a waking day, and hold most of them.
RHYTHM_HOURS, WAKING_HOURS, RHYTHM_RATE = 6, 16, 0.55
# The niche is the least popular topics that together make up this share of the population's rows.
NICHE_SHARE = 0.2
EXPLORER_LIFT, EXPLORER_TOPICS = 1.75, 10
# A loyalist gives most of their positives to this few interests, which have few of the population's rows.
LOYALIST_TOPICS, LOYALIST_RATE, LOYALIST_MAX_POPULATION_SHARE = 6, 0.5, 0.25


def find_habits(counts: UserTopicCounts, likes: pl.DataFrame, fdr: float) -> list[Findings]:
    """Tests each habit that the log can show. `likes` has `user` and `topic_id`."""
    history, population = counts.history, counts.history.shard.population
    habits = [] if population.dates_only else [daily_rhythm(history, fdr)]
    if not history.small_population:
        habits.append(explorer(counts, likes, fdr))
    return [*habits, loyalist(counts, likes, fdr)]


def daily_rhythm(history: HistoryIndex, fdr: float) -> Findings:
    """Tests whether sessions fall in the user's busiest hours. Each hour of a session is a trial, at its first row."""
    rows = history.rows.filter("citable")
    session = np.cumsum(history.starts_session)[rows["stretch"].to_numpy()]
    starts = rows.filter(is_group_start(session, rows["ts"].to_numpy() // HOUR))
    user, hour = starts["user"].to_numpy(), starts["ts"].to_numpy() // HOUR % 24
    counts = np.bincount(user * 24 + hour, minlength=24 * len(history.user_keys)).reshape(-1, 24)
    # The weights are nearly equal, and only break ties: in favour of the window with the sessions in its middle.
    weights = [1000 + min(offset, RHYTHM_HOURS - 1 - offset) for offset in range(RHYTHM_HOURS)]
    begins = np.argmax(sum(weight * np.roll(counts, -offset, axis=1) for offset, weight in enumerate(weights)), axis=1)
    trials = starts.with_columns(supports=(hour - begins[user]) % 24 < RHYTHM_HOURS, chance=RHYTHM_HOURS / WAKING_HOURS)
    # A multiple-testing correction: the window was the best of 24, of which about half are plausible in a waking day.
    rhythm = trait_findings(history, Kind.HABIT, Trait.DAILY_RHYTHM, trials, RATE >= RHYTHM_RATE, BUDGET / 12, fdr)
    return replace(rhythm, claims=rhythm.claims.with_columns(hour=begins[rhythm.claims["user"].to_numpy()]))


def explorer(counts: UserTopicCounts, likes: pl.DataFrame, fdr: float) -> Findings:
    """Tests whether a user favours niche topics. Each positive that starts a run outside their likes is a trial."""
    history = counts.history
    topics = history.shard.population.topics.select(pl.col("topic_id").cast(pl.Int64), "sensitive", n_events="n_main")
    topics = topics.filter(~pl.col("sensitive") | history.keeps_sensitive).sort("n_events", "topic_id")
    topics = topics.with_columns(supports=pl.col("n_events").cum_sum() <= NICHE_SHARE * pl.col("n_events").sum())
    topics = topics.with_columns(niche=pl.col("n_events") * pl.col("supports"))
    liked = likes.join(topics, on="topic_id").group_by("user").agg(pl.col("n_events", "niche").sum())
    niche, everything = (topics[name].sum() - pl.col(name).fill_null(0) for name in ("niche", "n_events"))
    main = np.full(len(history.shard.items), -1)
    main[history.main_topics["item"].to_numpy()] = history.main_topics["topic_id"].to_numpy()
    seen = history.encounters.with_columns(topic_id=main[history.encounters["item"].to_numpy()])
    seen = seen.select("obs", "user", "stretch", "topic_id", "positive", "first_time").filter(pl.col("topic_id") >= 0)
    is_liked = np.zeros(len(history.rows), dtype=bool)
    is_liked[counts.encounters_on(likes)["obs"].to_numpy()] = True
    starts_run = is_group_start(seen["stretch"].to_numpy(), seen["topic_id"].to_numpy())
    trials = (
        seen.filter("positive", "first_time", starts_run & ~is_liked[seen["obs"].to_numpy()])
        .select("obs", "user", "stretch", "topic_id")
        .join(topics.select("topic_id", "supports"), on="topic_id")
        .filter(pl.col("topic_id").filter("supports").n_unique().over("user") >= EXPLORER_TOPICS)
        .join(liked, on="user", how="left")
        .with_columns(chance=niche / everything)
    )
    return trait_findings(history, Kind.HABIT, Trait.EXPLORER, trials, RATE >= EXPLORER_LIFT * EXPECTED, BUDGET, fdr)


def loyalist(counts: UserTopicCounts, likes: pl.DataFrame, fdr: float) -> Findings:
    """Tests whether most of a user's positives are on their few commonest likes. Each positive is a trial."""
    history, population = counts.history, counts.history.shard.population
    positives = counts.encounters_on(likes).filter("positive").select("obs", "user", "topic_id")
    favourites = (
        positives.group_by("user", "topic_id")
        .len()
        .sort("user", "len", "topic_id", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("user") < LOYALIST_TOPICS)
    )
    popular = population.topics["n_events"].gather(favourites["topic_id"])
    loyal = (
        favourites.with_columns(popular=popular)
        .group_by("user")
        .agg(pl.col("popular").sum(), pl.col("len").sum(), topic_ids="topic_id")
        .filter((pl.col("popular") <= LOYALIST_MAX_POPULATION_SHARE * population.n_events) | history.small_population)
        .join(history.encounters.filter("positive", "citable").group_by("user").len("all"), on="user")
        .filter(pl.col("len") > LOYALIST_RATE * pl.col("all"))
    )
    on_favourite = positives.join(favourites, on=["user", "topic_id"])["obs"].implode()
    trials = history.encounters.filter("positive", "citable", pl.col("user").is_in(loyal["user"].implode()))
    trials = trials.with_columns(supports=pl.col("obs").is_in(on_favourite), chance=LOYALIST_RATE)
    habit = trait_findings(history, Kind.HABIT, Trait.LOYALIST, trials, RATE > LOYALIST_RATE, BUDGET, fdr)
    return replace(habit, claims=habit.claims.update(loyal.select("user", "topic_ids"), on="user"))
