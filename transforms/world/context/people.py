"""Each user's invented profile, contacts and budget of events. Only the counts and times come from the log."""

from importlib import import_module

import numpy as np
import polars as pl

from personaworlds.schemas.package_data import derived
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables.life import BIG_FIVE, PROFILES
from personaworlds.schemas.vocabulary import Split
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.frames import group_ranges
from personaworlds.transforms.random_choice import bernoulli, shuffled
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.places import find_homes, homes_named
from personaworlds.transforms.world.context.standing_facts import first_facts
from personaworlds.transforms.world.platforms.actions import feed_manners
from personaworlds.transforms.writing.voice import voices

# A history with fewer events counts as this many, so that one row still gets friends, plans and chats.
MIN_EVENTS_COUNTED = 120
# The share of people with one step more education than their job asks for.
EXTRA_EDUCATION_RATE = 0.3
MIN_CONTACTS, MOST_CONTACTS = 4, 20
CLOSENESS = ("close", "acquaintance", "distant")
# The columns of `profiles` that follow the log. The others are invented once.
COUNTED = ("user_id", "n_observed", "n_positive", "n_generated", "first_ts", "last_ts", "life_end")
# The share of people whose name is from another country.
FOREIGN_NAME_RATE = 0.12
# Shares of a user's `event_budget`. Chats have their own setting, and friends' posts also fill what is left.
# A calendar entry comes to some 1.3 events, and a thread to 2.5.
SHARES = {
    **{"entries": 0.1, "threads": 0.09, "posts": 0.06, "directives": 0.03, "ads": 0.025, "trending": 0.03},
    "friends' posts": 0.08,
}
# However many of a kind the stories bring, this share of its quota is kept for the rest of life.
KEPT_BESIDE_STORIES = 0.45
# What an observed and a generated event come to in the history that an agent reads, and the pace of a long life.
TOKENS_OBSERVED, TOKENS_GENERATED, EVENTS_A_DAY = 52, 95, 4.5
RELATIONS = ("partner", "child", "flatmate", "boss", "colleague")
# Percentiles of a user's hash at which the training and validation splits end. They are part of the format.
TRAIN_END, VALIDATION_END = 80, 90

_DAYS_SINCE = {"days": "start_ts", "life_days": "from_ts"}
_first_name = pl.col("name").str.extract(r"^(\S+)")


def invent_people(shard: Shard, settings: Settings, past: Past | None = None) -> pl.DataFrame:
    user_seed = shard.users["user_seed"].to_numpy()
    people = shard.users.select("user", "user_seed", span_seed="user_seed", split=_split()).with_columns(
        *_counts_and_span(shard, settings),
        *find_homes(shard.observed, user_seed),
        *_traits(user_seed),
        *feed_manners(user_seed),
        *voices(user_seed),
    )
    people = _with_companion(_with_names(people, "user_seed"))
    people = people.with_columns(bio=_bio())
    if past:
        people = _as_before(people, past)
    days = {name: (pl.col("to_ts") - pl.col(start)).dt.total_days() for name, start in _DAYS_SINCE.items()}
    return people.with_columns(first_facts(people), **days)


def _as_before(people: pl.DataFrame, past: Past) -> pl.DataFrame:
    """Gives the users of an earlier version their name, home and traits, and the span that follows its end."""
    invented = (column.name for column in PROFILES.columns if column.name not in COUNTED)
    profiles = past["profiles"].select("user", *invented).with_columns(homes_named(past["profiles"]["home_city"]))
    earlier = (
        profiles.join(word_lists.table("jobs").drop("schooling"), on="job", how="left"),
        past["users"].select("user", "name", first_name=_first_name),
        past["companions"].select("user", "character", companion="name"),
        past["stays"].group_by("user").agg(pl.min("from_ts")),
        past.spans,
    )
    for columns in earlier:
        people = people.update(columns, on="user")
    # Each span has keys of its own, so that no event of it has the id or the draws of an earlier one.
    later = pl.col("user").is_in(past.spans["user"].implode())
    return people.with_columns(
        from_ts=pl.min_horizontal("from_ts", "first_ts"),
        span_seed=pl.when(later).then(keyed_random.bits_expr("span", "user_seed", "start_ts")).otherwise("user_seed"),
    )


def invent_contacts(people: pl.DataFrame, past: Past | None = None) -> pl.DataFrame:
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
    contacts = contacts.select("user", "nth", "name", "first_name", "known_from").with_columns(
        contact_id=_contact_ids(contacts), closeness=pl.Series(CLOSENESS)[tier]
    )
    if not past:
        return contacts
    earlier = _earlier_contacts(people, past).select(contacts.columns)
    return pl.concat([contacts.join(earlier, on="user", how="anti"), earlier]).sort("user", "nth")


def _earlier_contacts(people: pl.DataFrame, past: Past) -> pl.DataFrame:
    """Their table is in order of id. The order of drawing, on which stories are cast, follows from the ids."""
    drawn = clock.repeat_rows(people.select("user", "user_seed", n=MOST_CONTACTS))
    drawn = drawn.with_columns(ref=keyed_random.bits_expr("contact", "user_seed", "nth"))
    contacts = past["contacts"].join(drawn.select("nth", contact_id=_contact_ids(drawn)), on="contact_id", how="left")
    contacts = contacts.sort("user", pl.col("closeness").cast(pl.Enum(CLOSENESS)), "nth", "contact_id")
    return contacts.with_columns(
        nth=pl.int_range(pl.len()).over("user"),
        first_name=_first_name,
        known_from=people["from_ts"].gather(contacts["user"]),
    )


def _contact_ids(contacts: pl.DataFrame) -> pl.Series:
    return keyed_random.opaque_ids("contact id", contacts["ref"].to_numpy())


def with_relations(people: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """Adds a first name for each of `RELATIONS`, which nobody else in the life has, and one for a `pet`."""
    names, pets = _name_lists()["first"], pl.Series(word_lists.listing("traits")["pets"])
    start, end = group_ranges(names["locale"], people["locale"])
    # Even if every contact's name comes up, enough are left.
    n = contacts.group_by("user").len().sort("user")["len"] + len(RELATIONS) + 1
    drawn = clock.repeat_rows(people.select("user", "user_seed", start=start, size=end - start, n=n))
    key = keyed_random.bits("relations", drawn["user_seed"].to_numpy())
    name = names["first"].gather(drawn["start"] + shuffled(drawn["size"].to_numpy(), key, drawn["nth"].to_numpy()))
    taken = pl.concat(each.select("user", "first_name") for each in (people, contacts))
    free = drawn.select("user", first_name=name).join(
        taken, on=["user", "first_name"], how="anti", maintain_order="left"
    )
    first, _ = group_ranges(free["user"], people["user"])
    return people.with_columns(
        *(free["first_name"].gather(first + nth).alias(relation) for nth, relation in enumerate(RELATIONS)),
        pet=pets.gather(keyed_random.below(len(pets), "pet's name", people["user_seed"])),
    )


def pick_contacts(contacts: pl.DataFrame, users: pl.Series, uniform: pl.Series) -> IntArray:
    """The row of one of each user's contacts, the closer ones more often."""
    first, end = group_ranges(contacts["user"], users)
    draw = uniform.to_numpy()
    return first + (draw * np.sqrt(draw) * (end - first)).astype(np.int64)


def _split() -> pl.Expr:
    """Each user's split, from digits of the pseudonym that do not choose the shard, so every shard has every split."""
    percentile = pl.col("user_id").str.slice(8, 8).str.to_integer(base=16) % 100
    held_out = pl.when(percentile < VALIDATION_END).then(pl.lit(Split.VALIDATION)).otherwise(pl.lit(Split.TEST))
    return pl.when(percentile < TRAIN_END).then(pl.lit(Split.TRAIN)).otherwise(held_out)


def _counts_and_span(shard: Shard, settings: Settings) -> pl.DataFrame:
    counted = shard.observed.group_by("user").agg(
        n_observed=pl.len().cast(pl.Int64),
        n_positive=pl.col("positive").sum().cast(pl.Int64),
        first_ts=pl.col("ts").min(),
        last_ts=pl.col("ts").max(),
    )
    budget = (pl.col("n_observed").clip(lower_bound=MIN_EVENTS_COUNTED) * settings.life.volume).ceil().cast(pl.Int64)
    to_ts = pl.max_horizontal("last_ts", pl.col("first_ts") + clock.seconds(settings.life.min_days * clock.DAY))
    tokens = settings.tasks.history_tokens - pl.col("n_observed") * TOKENS_OBSERVED
    is_long = pl.lit(shard.users["user_id"].is_in(shard.population.long_lived))
    long_budget = pl.when(is_long & (tokens // TOKENS_GENERATED > budget)).then(tokens // TOKENS_GENERATED)
    long_start = to_ts - clock.seconds((long_budget / EVENTS_A_DAY).cast(pl.Int64) * clock.DAY)
    spans = (
        counted.sort("user")
        .drop("user")
        .with_columns(
            from_ts=pl.min_horizontal("first_ts", long_start),
            to_ts=to_ts,
            event_budget=pl.coalesce(long_budget, budget),
        )
    )
    return spans.with_columns(start_ts="from_ts")


def _with_companion(people: pl.DataFrame) -> pl.DataFrame:
    """Adds its `character`, and its name as `companion`, which is never the user's."""
    listed = word_lists.listing("traits")["companions"]
    characters = pl.DataFrame({"character": list(listed), "names": list(listed.values())})
    drawn = characters[keyed_random.below(len(characters), "companion", people["user_seed"])]
    names, nth = pl.lit(drawn["names"]).list, keyed_random.bits_expr("companion's name", "user_seed") % 2**32
    name, other = (names.get(((nth + skip) % names.len()).cast(pl.Int64)) for skip in (0, 1))
    return people.with_columns(
        drawn["character"], companion=pl.when(name == pl.col("first_name")).then(other).otherwise(name)
    )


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
        names = _name_lists()[part]
        start, end = group_ranges(names["locale"], named["locale"])
        named = named.with_columns(names[part][start + keyed_random.below(end - start, part, rows[key].to_numpy())])
    return rows.with_columns(first_name=named["first"], name=named["first"] + " " + named["last"])


@derived
def _name_lists() -> dict[str, pl.DataFrame]:
    return {part: _listed_names(part) for part in ("first", "last")}


def _listed_names(part: str) -> pl.DataFrame:
    """Names of one capitalized word. They are sorted because some of Faker's lists come from sets."""
    lists = []
    for locale in word_lists.table("countries")["locale"].unique():
        provider = import_module(f"faker.providers.person.{locale}").Provider
        listed = getattr(provider, f"{part}_romanized_names", None) or getattr(provider, f"{part}_names")
        lists.append(pl.DataFrame({"locale": locale, part: list(listed)}))
    return pl.concat(lists).filter(pl.col(part).str.contains(r"^\p{Lu}\p{Ll}{2,11}$")).unique().sort("locale", part)


def quota(kind: str, factor: pl.Expr | float = 1.0, beside: IntArray | None = None) -> pl.Expr:
    """An expression over `people`: how many of a kind in `SHARES` each user gets, `beside` those of their stories.

    Given any budget, a user has at least one in all.
    """
    expected = pl.col("event_budget") * SHARES[kind] * factor
    told = pl.lit(0 if beside is None else pl.Series(beside))
    expected = pl.max_horizontal(expected - told, expected * KEPT_BESIDE_STORIES)
    count = (expected + keyed_random.uniform_expr(f"quota of {kind}", "span_seed")).cast(pl.Int64)
    return pl.when(pl.col("event_budget") > 0).then(pl.max_horizontal(count, told == 0)).otherwise(0)
