"""Compares synthetic people with the real ones, in figures that each rest on many users."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from personaworlds.schemas.synthesis import MEASURES, Comparison
from personaworlds.schemas.vocabulary import Kind
from personaworlds.transforms.engagements.shard import Shard

ROWS_FROM, SESSION_FROM, CLAIMS_FROM = (1, 3, 10, 30, 100, 300, 1000), (1, 2, 4, 10, 30, 100), (0, 1, 2, 3, 5, 8)
# The commonest topics are compared one by one, and fewer of them in pairs.
TOPICS, PAIRED_TOPICS = 40, 15
# Below this many rows, a user's mix of topics is mostly chance.
MIXED_ROWS = 10
DIGITS = 3


@dataclass(frozen=True)
class Profile:
    """What is compared of some users. Each counts once."""

    shares: pl.DataFrame
    """`measure`, `order`, `label`, the mean `share` over the users, and how many `users` have any."""
    topics: pl.DataFrame
    """`user`, `topic_id`, and its `share` of the rows, for the users with `MIXED_ROWS`."""

    @classmethod
    def of(cls, shard: Shard, claims: pl.DataFrame) -> Self:
        """`claims` has `user`, `kind`, `polarity` and `dynamics`."""
        rows, interests = shard.observed, claims.filter(kind=Kind.INTEREST)
        sizes, sessions = rows.group_by("user").len(), rows.group_by("user", "session").agg(pl.len(), pl.min("ts"))
        held = sizes.select("user").join(interests.group_by("user").len(), on="user", how="left").fill_null(0)
        hours = sessions.select("user", order=pl.col("ts").dt.hour() // 3 * 3)
        measures = {
            "rows_per_user": _binned(sizes, ROWS_FROM),
            "signals": rows.select("user", order=0, label=pl.col("signal").cast(pl.String)),
            "rows_per_session": _binned(sessions, SESSION_FROM),
            "session_hours": hours.with_columns(label=pl.format("{} to {}", "order", pl.col("order") + 3)),
            "interests_per_user": _binned(held, CLAIMS_FROM),
            "polarities": interests.select("user", order=0, label="polarity"),
            "dynamics": interests.select("user", order=0, label="dynamics"),
        }
        shares = pl.concat(_mean_shares(name, units) for name, units in measures.items())
        on_topic = rows.join(shard.item_topics, on="item").group_by("user", "topic_id").agg(n=pl.len())
        mixes = on_topic.join(sizes.filter(pl.col("len") >= MIXED_ROWS), on="user")
        return cls(shares, mixes.select("user", "topic_id", share=pl.col("n") / pl.col("len")).sort("user", "topic_id"))


def _binned(rows: pl.DataFrame, starts: tuple[int, ...]) -> pl.DataFrame:
    ends = [*(f" to {end - 1}" * (end - start > 1) for start, end in pairwise(starts)), " or more"]
    order = np.searchsorted(starts, rows["len"], side="right") - 1
    labels = pl.Series([f"{start}{end}" for start, end in zip(starts, ends, strict=True)])
    return rows.select("user", order=order, label=labels.gather(order))


def _mean_shares(measure: str, units: pl.DataFrame) -> pl.DataFrame:
    own = units.group_by("user", pl.col("order").cast(pl.Int64), "label").len()
    # In millionths, so that the sum is the same in any order.
    own = own.with_columns(share=pl.col("len").cast(pl.Int64) * 10**6 // pl.sum("len").over("user"))
    means = own.group_by("order", "label").agg(pl.sum("share") / 10**6 / own["user"].n_unique(), users=pl.len())
    return means.with_columns(measure=pl.lit(measure))


def compare(real: Profile, synthetic: Profile, labels: pl.Series, crowd: int) -> dict[str, Comparison]:
    """A real share that rests on fewer than `crowd` users is given as 0. `labels` are the topics'."""
    both = real.shares.filter(pl.col("users") >= crowd).join(
        synthetic.shares, on=["measure", "order", "label"], how="full", coalesce=True
    )
    found = {}
    for measure in MEASURES:
        if len(rows := both.fill_null(0).filter(measure=measure).sort("order", "label")):
            distance = round(float((rows["share"] - rows["share_right"]).abs().sum() / 2), DIGITS)
            found[measure] = _comparison(rows["label"], rows["share"], rows["share_right"], distance=distance)

    users = real.topics.group_by("topic_id").len().filter(pl.col("len") >= crowd)
    common = users.sort("len", "topic_id", descending=True)["topic_id"].head(TOPICS).to_numpy()
    if len(common) < 3 or synthetic.topics.is_empty():
        return found
    mixes = [_mixes(profile.topics, common) for profile in (real, synthetic)]
    first, second = np.triu_indices(min(len(common), PAIRED_TOPICS), 1)
    names = labels.gather(common)
    found["topic_shares"] = _correlated(names, *(mix.mean(axis=0) for mix in mixes))
    pairs = (_correlations(np.sqrt(mix))[first, second] for mix in mixes)
    found["topic_pairs"] = _correlated(names.gather(first) + " + " + names.gather(second), *pairs)
    return found


def _mixes(topics: pl.DataFrame, common: np.ndarray) -> np.ndarray:
    rows = topics.with_columns(pl.col("user").rank("dense") - 1).filter(pl.col("topic_id").is_in(common.tolist()))
    mixes = np.zeros((topics["user"].n_unique(), common.max() + 1))
    mixes[rows["user"], rows["topic_id"]] = rows["share"]
    return mixes[:, common]


def _correlations(columns: np.ndarray) -> np.ndarray:
    """As `np.corrcoef`, with 0 for a constant column."""
    scores = (columns - columns.mean(axis=0)) / columns.std(axis=0).clip(1e-12)
    return scores.T @ scores / len(columns)


def _correlated(labels: pl.Series, real: np.ndarray, synthetic: np.ndarray) -> Comparison:
    correlation = round(float(_correlations(np.c_[real, synthetic])[0, 1]), DIGITS)
    return _comparison(labels, pl.Series(real), pl.Series(synthetic), correlation=correlation)


def _comparison(labels: pl.Series, real: pl.Series, synthetic: pl.Series, **agreement: float) -> Comparison:
    return Comparison(
        labels=labels.to_list(),
        real=real.round(DIGITS).to_list(),
        synthetic=synthetic.round(DIGITS).to_list(),
        **agreement,
    )
