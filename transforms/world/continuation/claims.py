"""Joins the interests of an earlier version to those that the whole log now shows.

A claim's id is a hash of its user, topic and polarity, so one that is found again has its id already. Here it also
keeps the states that it had, on which the past's messages rest.
"""

from dataclasses import replace
from datetime import timedelta

import polars as pl

from personaworlds.schemas.settings.claims import ClaimsSettings
from personaworlds.schemas.tables.claims import Basis
from personaworlds.schemas.vocabulary import Dynamics, Horizon, Kind, Link, Relation, State
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.claims.states import with_counts
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world.context.past import Past

# A state starts this long after the event that brings it about.
INSTANT = timedelta(microseconds=1)

_is_counted = pl.col("relation").is_in([Relation.SUPPORTS, Relation.CONTRADICTS])
_topic = pl.col("topic_ids").list.first().alias("topic_id")


def continue_claims(found: Claims, past: Past, shard: Shard, rule: ClaimsSettings) -> Claims:
    """`found`, with the past's states up to each life's end, and with the lapsed claims that the past speaks of."""
    lapsed = _lapsed(found, past, shard)
    evidence = pl.concat([found.evidence, _earlier_evidence(lapsed, past, shard).select(found.evidence.columns)])
    states = _spliced(found, lapsed, past)
    states = states.join(_sound(states, evidence, found, shard, rule), on="claim_id", how="semi")
    lapsed = lapsed.join(states, on="claim_id", how="semi")
    claims = pl.concat([found.claims, lapsed.select(found.claims.columns)], how="vertical_relaxed")
    evidence = evidence.join(claims, on="claim_id", how="semi").sort("user", "claim_id", "obs")

    cited = evidence.join(states, on="claim_id", how="semi")
    counted = with_counts(
        shard.observed["ts"].to_physical(),
        states.select("user", pl.col("valid_from").to_physical(), "state", claim="claim_id"),
        cited.select("obs", claim="claim_id", supports=pl.col("relation") == Relation.SUPPORTS),
    )
    counted = counted.rename({"claim": "claim_id"}).select(found.states.columns).cast(found.states.schema)
    states = pl.concat([found.states.join(states, on="claim_id", how="anti"), counted])
    return replace(
        found,
        claims=claims.sort("user", "claim_id"),
        evidence=evidence,
        states=states.sort("user", "claim_id", "valid_from"),
    )


def _lapsed(found: Claims, past: Past, shard: Shard) -> pl.DataFrame:
    """The interests that no longer pass their test, but that a message or an entry rests on, and that may stay."""
    spoken_of = (past["evidence"].filter(~_is_counted), past["storylines"], past["calendar_entries"])
    topics = shard.population.topics.filter("claimable", ~pl.col("sensitive")).select("topic_id")
    claimed = found.claims.filter(kind=Kind.INTEREST).select("user", _topic)
    return (
        past["claims"]
        .filter(kind=Kind.INTEREST)
        .join(pl.concat(rows.select("claim_id") for rows in spoken_of), on="claim_id", how="semi")
        .join(past["claim_states"].filter(state=State.SUPERSEDED), on="claim_id", how="anti")
        .with_columns(_topic)
        .join(topics, on="topic_id", how="semi")
        .join(claimed, on=["user", "topic_id"], how="anti")
        .with_columns(dynamics=pl.lit(Dynamics.UNKNOWN.value), horizon=pl.lit(Horizon.UNKNOWN.value), expected_end=None)
        .with_columns(basis=pl.lit(Basis.LAPSED.value), q_value=None)
    )


def _earlier_evidence(lapsed: pl.DataFrame, past: Past, shard: Shard) -> pl.DataFrame:
    """What the lapsed claims cited, as far as the log still has it, on their topic and fit to be cited."""
    cited = past["evidence"].filter(_is_counted).join(lapsed.select("claim_id", "topic_id"), on="claim_id")
    cited = cited.join(past["events"].select("user", "seq", "obs").drop_nulls(), on=["user", "seq"])
    cited = cited.with_columns(shard.observed["item"].gather(cited["obs"]))
    citable = shard.item_topics.filter(~shard.items["sensitive"].gather(shard.item_topics["item"]))
    return cited.join(citable.cast({"topic_id": pl.Int64}), on=["item", "topic_id"], how="semi")


def _spliced(found: Claims, lapsed: pl.DataFrame, past: Past) -> pl.DataFrame:
    """The earlier states up to the life's end, and then today's. A lapsed claim that was active is challenged."""
    columns, ends = ("user", "claim_id", "valid_from", "state"), past["profiles"].select("user", "life_end")
    last_earlier, first_later = pl.col("life_end") + INSTANT, pl.col("life_end") + 2 * INSTANT
    ids = pl.concat(claims.select("claim_id") for claims in (found.claims.filter(kind=Kind.INTEREST), lapsed))
    earlier = past["claim_states"].join(ids, on="claim_id", how="semi").join(ends, on="user")
    earlier = earlier.filter(pl.col("valid_from") <= last_earlier)
    later = found.states.join(earlier, on="claim_id", how="semi").join(ends, on="user")
    later = later.filter((pl.col("valid_to") > first_later).fill_null(True))
    doubted = earlier.join(lapsed, on="claim_id", how="semi").sort("valid_from").unique("claim_id", keep="last")
    parts = (
        earlier,
        later.with_columns(valid_from=pl.max_horizontal("valid_from", first_later)),
        doubted.filter(state=State.ACTIVE).with_columns(valid_from=first_later, state=pl.lit(State.CHALLENGED.value)),
    )
    states = pl.concat(part.select(columns) for part in parts).sort("claim_id", "valid_from")
    return states.filter(pl.col("state").ne_missing(pl.col("state").shift().over("claim_id")))


def _sound(
    states: pl.DataFrame, evidence: pl.DataFrame, found: Claims, shard: Shard, rule: ClaimsSettings
) -> pl.DataFrame:
    """The claims whose spliced states meet the evidence rule, and put a reversal when today's states do."""

    def bounds(rows: pl.DataFrame) -> pl.DataFrame:
        superseded = pl.col("valid_from").filter(pl.col("state") == State.SUPERSEDED)
        return rows.group_by("claim_id").agg(starts=pl.min("valid_from"), ends=superseded.min())

    spans = bounds(states).join(bounds(found.states), on="claim_id", how="left", suffix="_found")
    follows = pl.col("claim_id").is_in(found.links.filter(relation=Link.SHIFTS_TO)["other_claim_id"].implode())
    spans = spans.filter(
        pl.col("ends").eq_missing(pl.col("ends_found")), ~follows | (pl.col("starts") == pl.col("starts_found"))
    )
    support = evidence.filter(relation=Relation.SUPPORTS).join(spans.select("claim_id", "starts"), on="claim_id")
    support = support.with_columns(shard.observed.select("ts", "item")[support["obs"]])
    items = support.filter(pl.col("ts") < pl.col("starts")).group_by("claim_id").agg(pl.n_unique("item"))
    return items.filter(pl.col("item") >= rule.min_support)
