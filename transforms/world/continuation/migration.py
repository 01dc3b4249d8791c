"""Makes the past of a format 1 release from before storylines meet today's checks."""

from dataclasses import replace

import polars as pl

from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.continuation.outdated import EVENT, without_scenes

# Its users spoke of messages, bookings and trips that they never had. See `mentions_are_founded.sql`.
UNFOUNDED = (
    r"(?:asked|texted|messaged|wrote to|heard from|replied to) \p{Lu}"
    r"|\p{Lu}\pL+ (?:has |just )?(?:asked|texted|messaged|wrote|replied)\b"
    r"|\b(?i:I|we)('?ve| have)? (just |already )?booked\b|\bin (my|the) calendar\b"
)
CITY = r"\b(?i:back from|trip to|here in) \p{Lu}\pL*"


def before_storylines(past: Past) -> Past:
    """Drops the scenes with unfounded mentions. A fact is then worth keeping only if a later chat repeats it."""
    said, text = past["messages"].filter(speaker="user", origin=Origin.GENERATED), pl.col("text")
    named = said.select(*EVENT, text.str.extract_all(CITY)).explode("text").drop_nulls()
    cities = past["stays"].group_by("user").agg(pl.col("city").str.join("|"))
    elsewhere = named.join(cities, on="user").filter(
        ~pl.col("city").str.contains(text.str.extract(r"(\pL+)$"), literal=True)
    )
    past = without_scenes(
        past, pl.concat(rows.select(EVENT) for rows in (said.filter(text.str.contains(UNFOUNDED)), elsewhere))
    )
    recalled = past["chats"]["recalled_fact_ids"].explode().drop_nulls()
    facts = past["facts"].with_columns(worth_keeping=pl.col("fact_id").is_in(recalled.implode()))
    kept = facts.group_by(EVENT).agg(pl.col("worth_keeping").any())
    return replace(past, tables={**past.tables, "facts": facts, "chats": past["chats"].update(kept, on=EVENT)})
