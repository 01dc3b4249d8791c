"""What every type of task starts from: the histories, and each query time's claims."""

from functools import cached_property

import polars as pl

from personaworlds.schemas.vocabulary import Kind, Polarity, Relation, State
from personaworlds.transforms.engagements.related_topics import with_related
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import hex_id_key
from personaworlds.transforms.tasks.histories import CohortHistories

is_active = pl.col("state") == State.ACTIVE
is_like = pl.col("polarity") == Polarity.LIKE
is_withheld = (pl.col("withheld_from") < pl.col("asked_at")).fill_null(False)


class TaskContext(CohortHistories):
    @cached_property
    def claim_topics(self) -> pl.DataFrame:
        """A row for each topic of each claim. A request to forget covers every claim on its topic."""
        rows = self["claims"].explode("topic_ids").drop_nulls("topic_ids").rename({"topic_ids": "topic_id"})
        return rows.select(
            *("user", "claim_id", "kind", "trait", "polarity", "horizon", "sensitive", "topic_id"),
            claim=hex_id_key("claim_id"),
            withheld_from=pl.col("withheld_from").min().over("user", "topic_id"),
        )

    @cached_property
    def claim_intervals(self) -> pl.DataFrame:
        """A row per state of each interest and motive that a task may name, with its `topic`."""
        return (
            self.claim_topics.filter(~pl.col("sensitive"), pl.col("kind") != Kind.HABIT)
            .join(self.topics.select("topic_id", "topic"), on="topic_id")
            .join(self["claim_states"].select("claim_id", "state", "valid_from", "valid_to"), on="claim_id")
        )

    def claims_at(self, rows: pl.DataFrame, *on: str) -> pl.DataFrame:
        """Joins each row to the user's claims, in the state that they have at its `asked_at`."""
        started = pl.col("valid_from") <= pl.col("asked_at")
        ended = (pl.col("valid_to") <= pl.col("asked_at")).fill_null(False)
        return rows.join(self.claim_intervals, on=["user", *on]).filter(started, ~ended)

    @cached_property
    def current_claims(self) -> pl.DataFrame:
        return self.claims_at(self.query_times)

    @cached_property
    def usable_claims(self) -> pl.DataFrame:
        """By query time, the claims that are active and that the user has not asked to forget."""
        return self.current_claims.filter(is_active, ~is_withheld)

    @cached_property
    def likes(self) -> pl.DataFrame:
        return self.usable_claims.filter(is_like)

    @cached_property
    def support_index(self) -> AsOfIndex:
        cited = self["evidence"].filter(pl.col("relation") == Relation.SUPPORTS)
        return AsOfIndex(cited.select("seq", claim=hex_id_key("claim_id")), "claim")

    def with_related(self, rows: pl.DataFrame) -> pl.DataFrame:
        return with_related(rows, self.population.related_topics)

    def unrelated(self, rows: pl.DataFrame, others: pl.DataFrame, by: str = "case") -> pl.DataFrame:
        """The rows whose topic is neither one of, nor related to one of, those in `others` with the same `by`."""
        return rows.join(self.with_related(others.select(by, "topic_id")), on=[by, "topic_id"], how="anti")

    def is_indifferent(self, rows: pl.DataFrame) -> pl.Series:
        """Whether the user never has a claim on a related topic, and so far likes it no more than the base rate."""
        topics = rows.select("user", "topic_id").join(self.topics, on="topic_id", how="left", maintain_order="left")
        share = pl.col("n_positive") / max(self.population.n_positive, 1)
        n_liked = self.topic_index.count(rows.with_columns(positive=True))
        within_base_rate = (share * self.positive_index.count(rows)).ceil() >= n_liked
        claimed = self.with_related(self.claim_topics.select("user", "topic_id", claimed=True)).unique()
        topics = topics.join(claimed, on=["user", "topic_id"], how="left", maintain_order="left")
        return topics.select(pl.col("claimed").is_null() & within_base_rate).to_series().fill_null(False)
