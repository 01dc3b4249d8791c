"""Counts how much of a log the topics and the interest claims cover. Counts of different users add up."""

import polars as pl

from personaworlds.schemas.manifest import ACTIVE_EVENTS
from personaworlds.schemas.vocabulary import Kind


def count_coverage(
    observed: pl.DataFrame, items: pl.DataFrame, with_topic: pl.Series, claims: pl.DataFrame
) -> dict[str, int]:
    """The counts of `Coverage` that the published tables hold, for the users whose histories are in `observed`.

    `items` and `with_topic`, the ids of items that have a topic, must include those of these events.
    """
    n_events = pl.col("len")
    by_item = observed.group_by("item_id").len().join(items.select("item_id", "text"), on="item_id")
    events = by_item.select(
        events=n_events.sum(),
        events_with_text=n_events.filter(pl.col("text") != "").sum(),
        events_with_topic=n_events.filter(pl.col("item_id").is_in(with_topic.implode())).sum(),
    )
    is_active = n_events >= ACTIVE_EVENTS
    has_interest = pl.col("user_id").is_in(claims.filter(kind=Kind.INTEREST)["user_id"].implode())
    by_user = observed.group_by("user_id").len()
    users = by_user.select(
        users=pl.len(),
        users_with_interest=has_interest.sum(),
        active_users=is_active.sum(),
        active_users_with_interest=(is_active & has_interest).sum(),
    )
    return events.row(0, named=True) | users.row(0, named=True)
