"""Each user's invented profile and contacts. Only the counts and times come from the log."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings.life import LifeSettings
from personaworlds.schemas.tables.life import BIG_FIVE
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.interests import user_ranges
from personaworlds.transforms.world.context.names import with_names
from personaworlds.transforms.world.context.places import find_homes
from personaworlds.transforms.world.platforms.actions import feed_manners
from personaworlds.transforms.writing.grammar import voices

# A history with fewer events counts as this many, so that one row still gets friends, plans and chats.
MIN_EVENTS_COUNTED = 120
# The share of people with one step more education than their job asks for.
EXTRA_EDUCATION_RATE = 0.3
MIN_CONTACTS = 4


def invent_people(shard: Shard, settings: LifeSettings) -> pl.DataFrame:
    user_seed = shard.users["user_seed"].to_numpy()
    people = shard.users.select("user", "user_seed").with_columns(
        *_counts_and_span(shard.observed, settings),
        *find_homes(shard.observed, user_seed),
        *_traits(user_seed),
        *feed_manners(user_seed),
        *voices(user_seed),
    )
    return with_names(people, "user_seed").with_columns(bio=_bio())


def invent_contacts(people: pl.DataFrame) -> pl.DataFrame:
    """More contacts for extraverted and active users. A user's contacts and the user all have different first names."""
    size = MIN_CONTACTS + pl.col("extraversion") * 4 + pl.col("n_observed").log10()
    candidates = clock.repeat_rows(
        people.select("user", "user_seed", "locale", known_from="from_ts", own="first_name", n=size.cast(int))
    )
    contacts = (
        with_names(candidates.with_columns(ref=keyed_random.bits_expr("contact", "user_seed", "nth")), "ref")
        .filter(pl.col("first_name") != pl.col("own"), pl.struct("user", "first_name").is_first_distinct())
        .with_columns(nth=pl.int_range(pl.len()).over("user"), n=pl.len().over("user"))
    )
    tier = (contacts["nth"] * 3 // contacts["n"]).to_numpy()
    return contacts.select("user", "nth", "name", "first_name", "known_from").with_columns(
        contact_id=keyed_random.opaque_ids("contact id", contacts["ref"].to_numpy()),
        closeness=pl.Series(["close", "acquaintance", "distant"])[tier],
    )


def with_contact(rows: pl.DataFrame, contacts: pl.DataFrame, purpose: str) -> pl.DataFrame:
    """Adds one of the user's contacts to each row, the closer ones more often."""
    first, end = user_ranges(contacts, rows)
    draw = keyed_random.uniform(purpose, rows["ref"].to_numpy())
    chosen = first + (draw * np.sqrt(draw) * (end - first)).astype(np.int64)
    known = contacts.select("contact_id", "closeness", contact="first_name", contact_name="name")
    return rows.with_columns(known[chosen])


def _counts_and_span(observed: pl.DataFrame, settings: LifeSettings) -> pl.DataFrame:
    counted = observed.group_by("user").agg(
        n_observed=pl.len().cast(pl.Int64),
        n_positive=pl.col("positive").sum().cast(pl.Int64),
        first_ts=pl.col("ts").min(),
        last_ts=pl.col("ts").max(),
    )
    budget = pl.col("n_observed").clip(lower_bound=MIN_EVENTS_COUNTED) * settings.volume
    return (
        counted.sort("user")
        .drop("user")
        .with_columns(
            from_ts="first_ts",
            to_ts=pl.max_horizontal("last_ts", pl.col("first_ts") + clock.seconds(settings.min_days * clock.DAY)),
            event_budget=budget.ceil().cast(pl.Int64),
        )
        .with_columns(days=(pl.col("to_ts") - pl.col("from_ts")).dt.total_days())
    )


def _traits(user_seed: keyed_random.Bits) -> pl.DataFrame:
    traits, jobs = word_lists.listing("traits"), word_lists.table("jobs")
    job = jobs[keyed_random.below(jobs.height, "job", user_seed)]
    schooling = job["schooling"].to_numpy() + (keyed_random.uniform("studied on", user_seed) < EXTRA_EDUCATION_RATE)
    # The mean of two uniform draws, so that most scores are near the middle.
    scores = {
        trait: keyed_random.uniform(trait, user_seed[:, None], np.arange(2)).mean(axis=1).round(2) for trait in BIG_FIVE
    }
    mobilities = pl.Series(list(traits["mobility"]))
    return job.drop("schooling").with_columns(
        education=pl.Series(traits["educations"])[schooling],
        mobility=mobilities[keyed_random.below(len(mobilities), "mobility", user_seed)],
        **scores,
    )


def _bio() -> pl.Expr:
    habit, motto = (
        pl.lit(pl.Series(lines)).gather(keyed_random.bits_expr(f"bio {part}", "user_seed") % len(lines))
        for part, lines in word_lists.listing("traits")["bio"].items()
    )
    job = pl.col("job").str.head(1).str.to_uppercase() + pl.col("job").str.slice(1)
    return pl.format("{} in {}. {}. {}", job, "home_city", habit, motto)
