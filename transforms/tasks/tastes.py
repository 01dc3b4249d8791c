"""What each user cares for at each moment, and what they do not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.vocabulary import Kind, Polarity, Relation, State
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import id_key
from personaworlds.transforms.tasks.histories import Histories

# Enough draws that three or more survive, even where a user has met most topics.
RIVAL_DRAWS = 16
# In likes. This much smoothing makes all topics as good as equally likely.
MOST_SMOOTHING = 1000

is_active = pl.col("state") == State.ACTIVE
is_like = pl.col("polarity") == Polarity.LIKE
is_withheld = (pl.col("withheld_from") < pl.col("asked_at")).fill_null(False)


@dataclass(frozen=True)
class Tastes:
    histories: Histories

    @cached_property
    def claimed(self) -> pl.DataFrame:
        """A row for each topic of each claim. A request to forget covers every claim on its topic."""
        return (
            self.histories["claims"]
            .explode("topic_ids")
            .drop_nulls("topic_ids")
            .select(
                *("user", "claim_id", "kind", "trait", "polarity", "horizon", "sensitive"),
                claim=id_key("claim_id"),
                topic_id="topic_ids",
                withheld_from=pl.col("withheld_from").min().over("user", "topic_ids"),
            )
        )

    @cached_property
    def spells(self) -> pl.DataFrame:
        """Each state of each interest and motive that may be spoken of, with its `topic`."""
        return (
            self.claimed.filter(~pl.col("sensitive"), pl.col("kind") != Kind.HABIT)
            .join(self.histories.topics.select("topic_id", "topic"), on="topic_id")
            .join(self.histories["claim_states"].select("claim_id", "state", "valid_from", "valid_to"), on="claim_id")
        )

    def held_at(self, rows: pl.DataFrame, *same: str) -> pl.DataFrame:
        """Each row with each claim that has a state at `asked_at`."""
        ended = (pl.col("valid_to") <= pl.col("asked_at")).fill_null(False)
        return rows.join(self.spells, on=["user", *same]).filter(pl.col("valid_from") <= pl.col("asked_at"), ~ended)

    @cached_property
    def standing(self) -> pl.DataFrame:
        return self.held_at(self.histories.moments)

    @cached_property
    def usable(self) -> pl.DataFrame:
        """By moment, the claims that are active and that the user has not asked to forget."""
        return self.standing.filter(is_active, ~is_withheld)

    @cached_property
    def likes(self) -> pl.DataFrame:
        return self.usable.filter(is_like)

    @cached_property
    def supports(self) -> AsOfIndex:
        cited = self.histories["evidence"].filter(pl.col("relation") == Relation.SUPPORTS)
        return AsOfIndex(cited.select("seq", claim=id_key("claim_id")), "claim")

    @cached_property
    def rivals(self) -> pl.DataFrame:
        """By moment, in order of `nth`, topics that leave the user cold: first those that they have met.

        They are drawn as often as those who meet them like them, so that a name says little of whether it is right.
        """
        topics = self.histories.topics.select("topic_id", "topic", "n_likes", "n_met").sort("topic_id")
        ends = np.cumsum(_appeal(topics["n_likes"].to_numpy()) / (topics["n_met"].to_numpy() + 1))
        draws = self.histories.moments.join(pl.select(nth=pl.int_range(RIVAL_DRAWS * bool(len(ends)))), how="cross")
        lots = ends.max(initial=0) * keyed_random.uniform("rival", draws["case"].to_numpy(), draws["nth"].to_numpy())
        drawn = draws.hstack(topics.select("topic_id", "topic")[np.searchsorted(ends, lots, side="right")])
        cold = drawn.filter(self.is_cold(drawn))
        times_met = sum(self.histories.topic_trail.count(cold.with_columns(positive=sign)) for sign in (True, False))
        cold = cold.with_columns(nth=pl.col("nth") + pl.lit(times_met).eq(0) * RIVAL_DRAWS).sort("case", "nth")
        return cold.filter(pl.struct("case", "topic_id").is_first_distinct())

    @cached_property
    def rival_names(self) -> pl.DataFrame:
        """By moment, `rivals`: the names of three of them."""
        names = self.rivals.group_by("case").agg(rivals=pl.col("topic").head(3))
        return names.filter(pl.col("rivals").list.len() == 3)

    def is_cold(self, rows: pl.DataFrame) -> pl.Series:
        """Whether the user never has a claim on the topic, and so far has liked it no more often than anyone would."""
        histories = self.histories
        share = pl.col("n_positive") / max(histories.population.n_positive, 1)
        claimed = self.claimed.select("user", "topic_id", claimed=True).unique()
        return (
            rows.select("user", "topic_id")
            .with_columns(
                liked=histories.topic_trail.count(rows.with_columns(positive=True)),
                in_all=histories.positives.count(rows),
            )
            .join(histories.topics.select("topic_id", "n_positive"), on="topic_id", how="left", maintain_order="left")
            .join(claimed, on=["user", "topic_id"], how="left", maintain_order="left")
            .select(pl.col("claimed").is_null() & (pl.col("liked") <= (share * pl.col("in_all")).ceil()))
            .to_series()
            .fill_null(False)
        )


def _appeal(likes: NDArray[np.int64]) -> NDArray[np.floating]:
    """In proportion to each topic's chance of being one more user's like: its likes, smoothed by a fitted gamma prior.

    Raw counts overstate the differences between topics, and a classifier would learn to bet against them.
    """
    mean, spread = (likes.mean(), likes.var()) if likes.any() else (0.0, 0.0)
    return likes + float(min(mean**2 / (spread - mean), MOST_SMOOTHING) if spread > mean else MOST_SMOOTHING)
