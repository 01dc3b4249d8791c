"""Each user's invented profile, contacts and budget of events. Only the counts and times come from the log."""

from functools import cache
from importlib import import_module

import numpy as np
import polars as pl

from personaworlds.schemas.settings.life import LifeSettings
from personaworlds.schemas.tables.life import BIG_FIVE
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.random_choice import bernoulli, group_ranges
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.places import find_homes
from personaworlds.transforms.world.platforms.actions import feed_manners
from personaworlds.transforms.writing.grammar import voices

# A history with fewer events counts as this many, so that one row still gets friends, plans and chats.
MIN_EVENTS_COUNTED = 120
# The share of people with one step more education than their job asks for.
EXTRA_EDUCATION_RATE = 0.3
MIN_CONTACTS = 4
# The share of people whose name is from another country.
FOREIGN_NAME_RATE = 0.12
# Shares of a user's `event_budget`. Chats have their own setting, and friends' posts fill what is left.
# A calendar entry comes to some 1.3 events, and a thread to 2.2.
SHARES = {"entries": 0.12, "threads": 0.07, "posts": 0.06, "directives": 0.03, "ads": 0.025, "trending": 0.03}


def invent_people(shard: Shard, settings: LifeSettings) -> pl.DataFrame:
    user_seed = shard.users["user_seed"].to_numpy()
    people = shard.users.select("user", "user_seed").with_columns(
        *_counts_and_span(shard.observed, settings),
        *find_homes(shard.observed, user_seed),
        *_traits(user_seed),
        *feed_manners(user_seed),
        *voices(user_seed),
    )
    return _with_names(people, "user_seed").with_columns(bio=_bio())


def invent_contacts(people: pl.DataFrame) -> pl.DataFrame:
    """Each user's contacts, more for extraverted and active users. First names, the user's too, are all different."""
    size = MIN_CONTACTS + pl.col("extraversion") * 4 + pl.col("n_observed").log10()
    users = people.select("user", "user_seed", "locale", known_from="from_ts", own="first_name", n=size.cast(int))
    candidates = clock.repeat_rows(users).with_columns(ref=keyed_random.bits_expr("contact", "user_seed", "nth"))
    contacts = (
        _with_names(candidates, "ref")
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
    first, end = group_ranges(contacts["user"], rows["user"])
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
    to_ts = pl.max_horizontal("last_ts", pl.col("first_ts") + clock.seconds(settings.min_days * clock.DAY))
    spans = counted.sort("user").drop("user").with_columns(from_ts="first_ts", to_ts=to_ts)
    days = (pl.col("to_ts") - pl.col("from_ts")).dt.total_days()
    return spans.with_columns(event_budget=budget.ceil().cast(pl.Int64), days=days)


def _traits(user_seed: keyed_random.Bits) -> pl.DataFrame:
    traits, jobs = word_lists.listing("traits"), word_lists.table("jobs")
    job = jobs[keyed_random.below(jobs.height, "job", user_seed)]
    schooling = job["schooling"].to_numpy() + (keyed_random.uniform("studied on", user_seed) < EXTRA_EDUCATION_RATE)
    # The mean of two uniform draws, so that most scores are near the middle.
    scores = {
        trait: keyed_random.uniform(trait, user_seed[:, None], np.arange(2)).mean(axis=1).round(2) for trait in BIG_FIVE
    }
    education, mobilities = pl.Series(traits["educations"])[schooling], pl.Series(list(traits["mobility"]))
    mobility = mobilities[keyed_random.below(len(mobilities), "mobility", user_seed)]
    return job.drop("schooling").with_columns(education=education, mobility=mobility, **scores)


def _bio() -> pl.Expr:
    habit, motto = (
        pl.lit(pl.Series(lines)).gather(keyed_random.bits_expr(f"bio {part}", "user_seed") % len(lines))
        for part, lines in word_lists.listing("traits")["bio"].items()
    )
    job = pl.col("job").str.head(1).str.to_uppercase() + pl.col("job").str.slice(1)
    return pl.format("{} in {}. {}. {}", job, "home_city", habit, motto)


def _with_names(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """Adds a `first_name` and `name` from Faker's lists, to rows that have the `locale` of a country."""
    locales = word_lists.table("countries")["locale"]
    elsewhere = locales[keyed_random.below(len(locales), "roots", rows[key].to_numpy())]
    locale = pl.when(bernoulli(FOREIGN_NAME_RATE, "moved", key)).then(elsewhere).otherwise("locale")
    named = rows.select(locale=locale)
    for part in ("first", "last"):
        names = _name_lists(part)
        start, end = group_ranges(names["locale"], named["locale"])
        named = named.with_columns(names[part][start + keyed_random.below(end - start, part, rows[key].to_numpy())])
    return rows.with_columns(first_name=named["first"], name=named["first"] + " " + named["last"])


@cache
def _name_lists(part: str) -> pl.DataFrame:
    """Names of one capitalized word. They are sorted because some of Faker's lists come from sets."""
    lists = []
    for locale in word_lists.table("countries")["locale"].unique():
        provider = import_module(f"faker.providers.person.{locale}").Provider
        listed = getattr(provider, f"{part}_romanized_names", None) or getattr(provider, f"{part}_names")
        lists.append(pl.DataFrame({"locale": locale, part: list(listed)}))
    return pl.concat(lists).filter(pl.col(part).str.contains(r"^\p{Lu}\p{Ll}{2,11}$")).unique().sort("locale", part)


def quota(kind: str, factor: pl.Expr | float = 1.0) -> pl.Expr:
    """An expression over `people`: how many of a kind in `SHARES` each user gets. At least 1, given any budget."""
    expected = pl.col("event_budget") * SHARES[kind] * factor
    count = (expected + keyed_random.uniform_expr(f"quota of {kind}", "user_seed")).cast(pl.Int64)
    return pl.when(pl.col("event_budget") > 0).then(count.clip(lower_bound=1)).otherwise(0)
