"""Counts how much of a log the topics and the interest claims cover. Counts of different users add up."""

import polars as pl

from personaworlds.schemas.manifest import ACTIVE_EVENTS
from personaworlds.schemas.vocabulary import Kind


def count_coverage(
    observed: pl.DataFrame, items: pl.DataFrame, with_topic: pl.Series, claims: pl.DataFrame
) -> dict[str, int]:
    """The counts of `Coverage` that the published tables hold, for the users whose histories are in `observed`.

    `items` and `with_topic`, the ids of items that have a topic, must include those of these events. Row numbers may
    stand for the ids of items.
    """
    with_text = items.filter(pl.col("text") != "")["item_id"]
    events = observed.select(
        events=pl.len(),
        events_with_text=pl.col("item_id").is_in(with_text.implode()).sum(),
        events_with_topic=pl.col("item_id").is_in(with_topic.implode()).sum(),
    )
    is_active = pl.col("len") >= ACTIVE_EVENTS
    has_interest = pl.col("user_id").is_in(claims.filter(kind=Kind.INTEREST)["user_id"].implode())
    by_user = observed.group_by("user_id").len()
    users = by_user.select(
        users=pl.len(),
        users_with_interest=has_interest.sum(),
        active_users=is_active.sum(),
        active_users_with_interest=(is_active & has_interest).sum(),
    )
    return events.row(0, named=True) | users.row(0, named=True)
