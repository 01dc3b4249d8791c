"""Who each user is and whom they know. Only the counts and times come from the log."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings.life import LifeSettings
from personaworlds.schemas.tables.life import BIG_FIVE
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world import words
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.names import with_names
from personaworlds.transforms.world.context.places import find_homes
from personaworlds.transforms.world.context.tastes import ranges
from personaworlds.transforms.world.platforms.actions import manners
from personaworlds.transforms.writing.grammar import voices

# A shorter history counts as this long, so that one row still gets friends, plans and chats.
SHORTEST_HISTORY = 120
# The share of people with one step more education than their job asks for.
STUDIED_ON = 0.3
SMALLEST_CIRCLE = 4


def invent_people(shard: Shard, settings: LifeSettings) -> pl.DataFrame:
    user_seed = shard.users["user_seed"].to_numpy()
    people = shard.users.select("user", "user_seed").with_columns(
        *_spans(shard.observed, settings),
        *find_homes(shard.observed, user_seed),
        *_traits(user_seed),
        *manners(user_seed),
        *voices(user_seed),
    )
    return with_names(people, "user_seed").with_columns(bio=_bio())


def invent_contacts(people: pl.DataFrame) -> pl.DataFrame:
    """A circle that grows with extraversion and activity. No two in it share a first name, nor one the user's."""
    size = SMALLEST_CIRCLE + pl.col("extraversion") * 4 + pl.col("n_observed").log10()
    circle = clock.repeated(
        people.select("user", "user_seed", "locale", known_from="from_ts", own="first_name", n=size.cast(int))
    )
    contacts = (
        with_names(circle.with_columns(ref=keyed_random.bits_expr("contact", "user_seed", "nth")), "ref")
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
    first, end = ranges(contacts, rows)
    roll = keyed_random.uniform(purpose, rows["ref"].to_numpy())
    chosen = first + (roll * np.sqrt(roll) * (end - first)).astype(np.int64)
    known = contacts.select("contact_id", "closeness", contact="first_name", contact_name="name")
    return rows.with_columns(known[chosen])


def _spans(observed: pl.DataFrame, settings: LifeSettings) -> pl.DataFrame:
    counted = observed.group_by("user").agg(
        n_observed=pl.len().cast(pl.Int64),
        n_positive=pl.col("positive").sum().cast(pl.Int64),
        first_ts=pl.col("ts").min(),
        last_ts=pl.col("ts").max(),
    )
    return (
        counted.sort("user")
        .drop("user")
        .with_columns(
            from_ts="first_ts",
            to_ts=pl.max_horizontal("last_ts", pl.col("first_ts") + clock.seconds(settings.min_days * clock.DAY)),
            allowance=(pl.col("n_observed").clip(lower_bound=SHORTEST_HISTORY) * settings.volume).ceil().cast(pl.Int64),
        )
        .with_columns(days=(pl.col("to_ts") - pl.col("from_ts")).dt.total_days())
    )


def _traits(user_seed: keyed_random.Bits) -> pl.DataFrame:
    traits, jobs = words.listing("traits"), words.table("jobs")
    job = jobs[keyed_random.below(jobs.height, "job", user_seed)]
    schooling = job["schooling"].to_numpy() + (keyed_random.uniform("studied on", user_seed) < STUDIED_ON)
    # The mean of two rolls, as most people are middling.
    scores = {
        trait: keyed_random.uniform(trait, user_seed[:, None], np.arange(2)).mean(axis=1).round(2) for trait in BIG_FIVE
    }
    return job.drop("schooling").with_columns(
        education=pl.Series(traits["educations"])[schooling],
        mobility=pl.Series(list(traits["mobility"]))[
            keyed_random.below(len(traits["mobility"]), "mobility", user_seed)
        ],
        **scores,
    )


def _bio() -> pl.Expr:
    habit, motto = (
        pl.lit(pl.Series(lines)).gather(keyed_random.bits_expr(f"bio {part}", "user_seed") % len(lines))
        for part, lines in words.listing("traits")["bio"].items()
    )
    job = pl.col("job").str.head(1).str.to_uppercase() + pl.col("job").str.slice(1)
    return pl.format("{} in {}. {}. {}", job, "home_city", habit, motto)
