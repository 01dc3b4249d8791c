"""Claims as the `preferences` of the events that they cite."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime

import polars as pl

from personaworlds.schemas.vocabulary import Horizon, Kind, Relation, State
from personaworlds.transforms.exports.personamem.fields import APPS, Record, formatted, grouped, known
from personaworlds.transforms.exports.scenes import Tables

UPDATE_TYPES = {
    State.ACTIVE: "reinforced",
    State.CHALLENGED: "contradicted",
    State.FADED: "faded",
    State.SUPERSEDED: "shifted",
}


def described_claims(tables: Tables) -> pl.DataFrame:
    """Claims with the `category` of their first topic, or that topic's label where it has none."""
    categories = tables["topics"].select("topic_id", category=pl.coalesce("category", "label"))
    claims = tables["claims"].with_columns(topic_id=pl.col("topic_ids").list.first())
    return claims.join(categories, on="topic_id", how="left").sort("user_id", "claim_id")


class Preferences:
    """One user's. A motive is a hidden persona, and any other claim a preference."""

    def __init__(self, own: Tables) -> None:
        self._claims = {claim["claim_id"]: claim for claim in own["claims"].iter_rows(named=True)}
        evidence = own["evidence"].select("claim_id", "seq", "relation", "ts", "platform").sort("seq", "claim_id")
        relation = pl.col("relation")
        self._shown_by = grouped(evidence.filter(relation.is_in([Relation.SUPPORTS, Relation.EXPRESSES])), "seq")
        counted = grouped(evidence.filter(relation.is_in([Relation.SUPPORTS, Relation.CONTRADICTS])), "claim_id")
        self._updates = {
            claim_id: list(_updates(states, counted[claim_id]))
            for claim_id, states in grouped(own["claim_states"].sort("valid_from"), "claim_id").items()
        }

    def of(self, event: Record) -> list[Record]:
        claims = [self._claims[row["claim_id"]] for row in self._shown_by.get(event["seq"], ())]
        motives = [persona_label(claim) for claim in claims if claim["kind"] == Kind.MOTIVE]
        return [
            known(
                persona_item=claim["statement"],
                category=claim["category"],
                time_horizon=None if claim["horizon"] == Horizon.UNKNOWN else claim["horizon"],
                hidden_persona_labels=motives,
                update_history=[update for at, update in self._updates.get(claim["claim_id"], ()) if at <= event["ts"]],
            )
            for claim in claims
            if claim["kind"] != Kind.MOTIVE
        ]


def persona_label(motive: Record) -> str:
    return str(motive["statement"]).removesuffix(".")


def _updates(states: list[Record], evidence: list[Record]) -> Iterator[tuple[datetime, Record]]:
    """Each change of state, with the app of the last event before it. Nothing causes a fading."""
    previous = None
    for state in states:
        if state["state"] != previous and state["state"] in UPDATE_TYPES:
            at = state["valid_from"]
            earlier = bisect_left(evidence, at, key=lambda row: row["ts"])
            caused = earlier and state["state"] != State.FADED
            app = APPS.get(evidence[earlier - 1]["platform"]) if caused else None
            yield at, known(update_type=UPDATE_TYPES[state["state"]], formatted_timestamp=formatted(at), source_app=app)
        previous = state["state"]
