"""What is fixed about each user before any event is generated, and the look-ups that generators make in it."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.vocabulary import Kind
from personaworlds.transforms import keyed_random
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.catalogue import main_topics
from personaworlds.transforms.engagements.related_topics import with_related
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.text.placeholders import has_unredacted_words
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.calendar_plan import plan_calendar
from personaworlds.transforms.world.context.interests import InterestIndex, index_interests
from personaworlds.transforms.world.context.people import invent_contacts, invent_people, with_contact
from personaworlds.transforms.world.context.places import list_stays, plan_trips
from personaworlds.transforms.world.platforms.routing import route


@dataclass(frozen=True)
class WorldContext:
    shard: Shard
    claims: Claims
    people: pl.DataFrame
    """A row per user, in order: `user`, `user_seed`, `name`, `first_name`, the invented columns of `profiles`, the
    life's span `from_ts` and `to_ts`, `utc_offset` at home, and `event_budget`, how many events to generate."""
    contacts: pl.DataFrame
    """The `contacts` table with `first_name`, and `nth` from 0 per user, closest first."""
    stays: pl.DataFrame
    """The `stays` table with `away`, in order of user and time."""
    observed: pl.DataFrame
    """The shard's observed events with `ref`, `platform`, `action`, `platform_origin`, `topic_id` (the item's
    best claimable one, or null) and `quotable` (whether generated text may use the item)."""
    interests: InterestIndex
    calendar_changes: pl.DataFrame
    """Every change to the calendar, with `ref` and `ts`. Only the drivers `routine` and `trip` have final titles."""

    def sample_times(self, n: pl.Expr | pl.DataFrame, purpose: str) -> pl.DataFrame:
        """`user`, `user_seed`, `nth`, `n`, `ref` and `ts`: times spread over each life, in order, at waking hours.

        `n` is an expression over `people`, or a frame of `user` and `n`.
        """
        counted = self.people.with_columns(n=n) if isinstance(n, pl.Expr) else self.people.join(n, on="user")
        return clock.sample_times(counted, purpose)

    def after_waking(self, rows: pl.DataFrame, wait: pl.Expr, at: str = "ts") -> pl.Series:
        """The time at which each row's user has been awake for `wait` more seconds, or had been if negative."""
        waking = rows.select(at, wait=wait).with_columns(self.people["utc_offset"].gather(rows["user"]))
        return waking.select(clock.after_waking(pl.col(at), pl.col("wait")).alias(at)).to_series()

    def with_profile(self, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Adds columns of `people`."""
        return rows.with_columns(self.people.select(columns)[rows["user"]])

    def with_location(self, rows: pl.DataFrame, at: str = "ts") -> pl.DataFrame:
        """Adds the `city` and `timezone` of each row's user at that time, and whether they are `away`."""
        return clock.with_location(rows, self.stays, at, "city", "timezone", "away")

    def with_contact(self, rows: pl.DataFrame, purpose: str) -> pl.DataFrame:
        """Adds `contact_id`, `contact` (the first name), `contact_name` and `closeness`, favouring close friends."""
        return with_contact(rows, self.contacts, purpose)

    def with_interest(self, rows: pl.DataFrame, purpose: str, polarity: str | None = "like") -> pl.DataFrame:
        """Adds a claim that each row (`user`, `ref`, `ts`) may express, or nulls where there is none.

        The columns are `claim_id`, `polarity`, `topic_id`, `until` (when it may no longer be expressed; null for
        never), and the `item`, `item_id` and `obs` of an earlier, quotable event that supports it.
        """
        return self.interests.choose(rows, purpose, polarity)

    def isolated_claims(self) -> pl.DataFrame:
        """The `claim_id` of each interest whose topic is related to that of none of the user's other interests."""
        interests = self.claims.claims.filter(kind=Kind.INTEREST)
        interests = interests.select("user", "claim_id", topic_id=pl.col("topic_ids").list.first().cast(pl.Int64))
        related = self.shard.population.related_topics.filter(pl.col("topic_id") != pl.col("related_id"))
        return interests.join(with_related(interests, related), on=["user", "topic_id"], how="anti").select("claim_id")

    def with_retractions(self, retractions: pl.DataFrame) -> "WorldContext":
        """This context, in which no claim can be expressed after its retraction (`claim_id`, `ts`)."""
        return replace(self, interests=self.interests.with_retractions(retractions)) if retractions.height else self


def build_context(shard: Shard, claims: Claims, settings: Settings) -> WorldContext:
    people = invent_people(shard, settings.life)
    contacts = invent_contacts(people)
    trips = plan_trips(people)
    stays = list_stays(people, trips)
    observed = route(_annotated_events(shard), people, settings.life.lean, settings.input.platforms)
    interests = index_interests(claims, observed, shard.items, shard.population.topics)
    calendar_changes = plan_calendar(people, contacts, stays, trips, observed)
    return WorldContext(shard, claims, people, contacts, stays, observed, interests, calendar_changes)


def _annotated_events(shard: Shard) -> pl.DataFrame:
    """The observed events with `ref`, `topic_id` and `quotable`."""
    claimable = shard.population.topics["claimable"].gather(shard.item_topics["topic_id"])
    best = main_topics(shard.item_topics.filter(claimable), "item")
    topic_id = pl.repeat(None, shard.items.height, dtype=pl.Int64, eager=True).scatter(best["item"], best["topic_id"])
    items = shard.items.select(quotable=~pl.col("sensitive") & has_unredacted_words(pl.col("text")), topic_id=topic_id)
    user = shard.observed["user"].to_numpy()
    first = np.searchsorted(user, np.arange(shard.users.height))
    ref = keyed_random.bits("observed", shard.users["user_seed"].to_numpy()[user], np.arange(len(user)) - first[user])
    return shard.observed.with_columns(*items[shard.observed["item"]], ref=ref)
