"""Fallbacks for logs with too few users to compare with, and the `basis` that records which was used."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import chdtrc

from personaworlds.schemas.settings.claims import ClaimsSettings
from personaworlds.schemas.tables.claims import Basis
from personaworlds.transforms.arrays import FloatArray, IntArray
from personaworlds.transforms.claims.history import HistoryIndex
from personaworlds.transforms.claims.hypothesis_tests.significance import TINY
from personaworlds.transforms.claims.hypothesis_tests.stances import LEAST_LIFT
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# A log with fewer rows cannot even show that its users differ.
TINY_LOG = 100
# With more rows than this, a user's tested likes are taken to be all that they have.
SHORT_HISTORY = 300
# Untested likes bring a user's likes up to this many.
LIKES_WANTED = 3


def basis_of(history: HistoryIndex, user: IntArray) -> NDArray[np.str_]:
    basis = Basis.SMALL_COHORT if history.small_population else Basis.COHORT
    return np.where(history.is_lone_user(user), Basis.OWN_HISTORY.value, basis.value)


def untested_likes(counts: UserTopicCounts, tested: pl.DataFrame, rule: ClaimsSettings) -> pl.DataFrame:
    """Where the log is too small to test single topics: those that are most a user's own, and taken no worse."""
    history, users = counts.history, np.arange(len(counts.history.user_keys))
    n_likes = np.bincount(tested.filter("like")["user"].to_numpy(), minlength=len(users))
    wanting = (n_likes == 0) | (history.n_rows(history.first[:-1], history.first[1:]) <= SHORT_HISTORY)
    eligible = history.is_lone_user(users) | (history.shard.population.n_events < TINY_LOG)
    if history.small_population:
        eligible |= _difference_p(counts) <= rule.fdr / 2
    pair = np.setdiff1d(np.flatnonzero((wanting & eligible)[counts.user]), tested["pair"].to_numpy())
    user = counts.user[pair]
    window = Window(counts, pair, history.first[user], history.first[user + 1])
    support = window.n_positive * window.n_items / np.maximum(window.n_encounters, 1)
    their_own = history.is_lone_user(user) | (window.lift >= LEAST_LIFT)
    return (
        pl.DataFrame({"user": user, "pair": pair, "start": window.start, "stop": window.stop, "support": support})
        .filter(pl.Series((support >= rule.min_support) & window.no_worse & their_own))
        .sort("user", "support", "pair", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("user") < LIKES_WANTED - pl.lit(pl.Series(n_likes)).gather("user"))
        .select("user", "pair", "start", "stop", like=True)
    )


def _difference_p(counts: UserTopicCounts) -> FloatArray:
    """Pearson's test of each user's whole mix of topics against the others', which a shuffled log fails.

    Each item counts once, under its main topic.
    """
    history, totals = counts.history, counts.history.shard.population.topics["n_main"].to_numpy()
    topics, n_users = history.shard.population.topics, len(history.user_keys)
    counted = totals[(totals > 0) & (~topics["sensitive"].to_numpy() | history.keeps_sensitive)]
    rows = history.rows.join(history.main_topics, on="item").group_by("user", "topic_id").len().sort("user", "topic_id")
    user, topic, own = (column.to_numpy() for column in rows)
    share = np.bincount(user, own, n_users) / max(counted.sum(), 1)
    squares = np.bincount(user, own**2 / np.maximum(totals[topic], 1), n_users)
    statistic = (squares - share**2 * counted.sum()) / np.maximum(share * (1 - share), TINY)
    return chdtrc(max(len(counted) - 1, 1), np.maximum(statistic, 0))
