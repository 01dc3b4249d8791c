"""Claims as the `preferences` of the events that they cite."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import polars as pl

from personaworlds.schemas.vocabulary import Horizon, Kind, Relation, State
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.exports.enriched_events import ExportTables, Record
from personaworlds.transforms.exports.personamem.fields import APPS, format_time, without_nulls

UPDATE_TYPES = {
    State.ACTIVE: "reinforced",
    State.CHALLENGED: "contradicted",
    State.FADED: "faded",
    State.SUPERSEDED: "shifted",
}


def claims_with_category(tables: ExportTables) -> pl.DataFrame:
    """Claims with the `category` of their first topic, or that topic's label where it has none."""
    categories = tables["topics"].select("topic_id", category=pl.coalesce("category", "label"))
    claims = tables["claims"].with_columns(topic_id=pl.col("topic_ids").list.first())
    return claims.join(categories, on="topic_id", how="left").sort("user_id", "claim_id")


class UserPreferences:
    """One user's claims. A motive is a hidden persona, and any other claim a preference."""

    def __init__(self, tables: ExportTables) -> None:
        self._claims = {claim["claim_id"]: claim for claim in tables["claims"].iter_rows(named=True)}
        evidence = tables["evidence"].select("claim_id", "seq", "relation", "ts", "platform").sort("seq", "claim_id")
        relation = pl.col("relation")
        self._by_seq = group_rows(evidence.filter(relation.is_in([Relation.SUPPORTS, Relation.EXPRESSES])), "seq")
        counted = evidence.filter(relation.is_in([Relation.SUPPORTS, Relation.CONTRADICTS]))
        states = tables["claim_states"].sort("valid_from")
        states = join_latest(states, counted, at="valid_from", by="claim_id", strictly_before=True)
        self._updates = {claim_id: list(_updates(rows)) for claim_id, rows in group_rows(states, "claim_id").items()}

    def of_events(self, events: list[Record]) -> list[Record]:
        """The preferences that any of the events shows, each with its history up to the last of them."""
        cited = dict.fromkeys(row["claim_id"] for event in events for row in self._by_seq.get(event["seq"], ()))
        claims, until = [self._claims[claim_id] for claim_id in cited], events[-1]["ts"]
        motives = [persona_label(claim) for claim in claims if claim["kind"] == Kind.MOTIVE]
        return [
            without_nulls(
                persona_item=claim["statement"],
                category=claim["category"],
                time_horizon=None if claim["horizon"] == Horizon.UNKNOWN else claim["horizon"],
                hidden_persona_labels=motives,
                update_history=[update for at, update in self._updates.get(claim["claim_id"], ()) if at <= until],
            )
            for claim in claims
            if claim["kind"] != Kind.MOTIVE
        ]


def persona_label(motive: Record) -> str:
    return str(motive["statement"]).removesuffix(".")


def _updates(states: list[Record]) -> Iterator[tuple[datetime, Record]]:
    """Each change of state, with the app of the last evidence before it. Fading has no app, as no event causes it."""
    previous = None
    for state in states:
        if state["state"] != previous and state["state"] in UPDATE_TYPES:
            at = state["valid_from"]
            app = None if state["state"] == State.FADED else APPS.get(state["platform"])
            update_type = UPDATE_TYPES[state["state"]]
            yield at, without_nulls(update_type=update_type, formatted_timestamp=format_time(at), source_app=app)
        previous = state["state"]


def group_rows(rows: pl.DataFrame, column: str) -> dict[Any, list[Record]]:
    """The rows by their value of a column, in order. A missing value gives an empty list."""
    groups = defaultdict(list)
    for row in rows.iter_rows(named=True):
        groups[row[column]].append(row)
    return groups
