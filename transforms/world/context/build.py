"""Builds the `WorldContext`: profiles, contacts, stays, the platform of each engagement, and the calendar."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.transforms import keyed_random
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.text.placeholders import has_unredacted_words
from personaworlds.transforms.world.context.calendar_plan import plan_calendar
from personaworlds.transforms.world.context.interests import index_interests
from personaworlds.transforms.world.context.people import invent_contacts, invent_people
from personaworlds.transforms.world.context.places import list_stays, plan_trips
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.platforms.routing import route


def build_context(shard: Shard, claims: Claims, settings: Settings) -> WorldContext:
    people = invent_people(shard, settings.life)
    contacts = invent_contacts(people)
    trips = plan_trips(people)
    stays = list_stays(people, trips)
    observed = route(_annotated_events(shard), people, settings.life.lean)
    return WorldContext(
        shard=shard,
        claims=claims,
        people=people,
        contacts=contacts,
        stays=stays,
        observed=observed,
        interests=index_interests(claims, observed, shard.items, shard.population.topics),
        calendar_changes=plan_calendar(people, contacts, stays, trips, observed),
    )


def _annotated_events(shard: Shard) -> pl.DataFrame:
    """The observed events with `ref`, `topic_id` and `quotable`."""
    best = shard.item_topics.sort("item", -pl.col("weight"), "topic_id").filter(pl.col("item").is_first_distinct())
    topic_id = pl.repeat(None, shard.items.height, dtype=pl.Int64, eager=True).scatter(best["item"], best["topic_id"])
    items = shard.items.select(quotable=~pl.col("sensitive") & has_unredacted_words(pl.col("text")), topic_id=topic_id)
    user = shard.observed["user"].to_numpy()
    first = np.searchsorted(user, np.arange(shard.users.height))
    ref = keyed_random.bits("observed", shard.users["user_seed"].to_numpy()[user], np.arange(len(user)) - first[user])
    return shard.observed.with_columns(*items[shard.observed["item"]], ref=ref)
