"""What is fixed about each user before any event is generated, and the look-ups that generators make in it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.vocabulary import Kind, Polarity, Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import BoolArray, IntArray
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.catalogue import main_topics
from personaworlds.transforms.engagements.related_topics import with_related
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.text.placeholders import has_unredacted_words
from personaworlds.transforms.world.context import clock, standing_facts
from personaworlds.transforms.world.context.interests import InterestIndex, index_interests
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.people import (
    invent_contacts,
    invent_people,
    pick_contacts,
    with_relations,
)
from personaworlds.transforms.world.context.subjects import Subjects
from personaworlds.transforms.world.platforms.routing import route
from personaworlds.transforms.world.scripts.library import CATEGORIES


@dataclass(frozen=True)
class WorldContext:
    shard: Shard
    claims: Claims
    people: pl.DataFrame
    """A row per user, in order: `user`, `user_seed`, `split`, the names of the user and of those around them, the
    invented columns of `profiles`, their first standing `facts`, `utc_offset` at home, and the life's `from_ts`,
    `to_ts` and `life_days`. The span to generate is the whole life, or what follows the `past`: it has a `start_ts`,
    `days`, an `event_budget`, and a `span_seed` for its random choices."""
    contacts: pl.DataFrame
    """The `contacts` table with `first_name`, and `nth` from 0 per user, closest first."""
    observed: pl.DataFrame
    """The shard's observed events with `ref`, `platform`, `action`, `platform_origin`, `topic_id` (the item's
    best claimable one, or null), `quotable` (whether generated text may use the item) and `is_new` (whether its chat
    or calendar entry, if it has one, is still to be generated)."""
    interests: InterestIndex
    subjects: Subjects
    past: Past | None = None
    retracted: tuple[str, ...] = ()

    def sample_times(self, n: pl.Expr | pl.DataFrame, purpose: str) -> pl.DataFrame:
        """`user`, `user_seed`, `nth`, `n`, `ref` and `ts`: times spread over each span, in order, at waking hours.

        `n` is an expression over `people`, or a frame of `user` and `n`.
        """
        counted = self.people.with_columns(n=n) if isinstance(n, pl.Expr) else self.people.join(n, on="user")
        return clock.sample_times(counted, purpose)

    def after_waking(self, rows: pl.DataFrame, wait: pl.Expr, at: str = "ts") -> pl.Series:
        """The time at which each row's user has been awake for `wait` more seconds, or had been if negative."""
        waking = rows.select(at, wait=wait).with_columns(self.people["utc_offset"].gather(rows["user"]))
        return waking.select(clock.after_waking(pl.col(at), pl.col("wait")).alias(at)).to_series()

    def count_by_user(self, rows: pl.DataFrame, weight: str | None = None) -> IntArray:
        counts = np.bincount(rows["user"].to_numpy(), rows[weight] if weight else None, minlength=self.people.height)
        return counts.astype(np.int64)

    def with_profile(self, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Adds columns of `people`."""
        return rows.with_columns(self.people.select(columns)[rows["user"]])

    def with_friend(self, rows: pl.DataFrame, purpose: str) -> pl.DataFrame:
        """Adds `friend`, a row of `contacts`, favouring close ones. A row's `topic_id` always gives the same friend."""
        user_seed = self.people["user_seed"].gather(rows["user"])
        by_topic = keyed_random.uniform_expr("shares the topic", pl.lit(user_seed), pl.col("topic_id").fill_null(0))
        draw = pl.when(pl.col("topic_id").is_null()).then(keyed_random.uniform_expr(purpose, "ref")).otherwise(by_topic)
        return rows.with_columns(friend=pick_contacts(self.contacts, rows["user"], rows.select(draw).to_series()))

    def with_interest(self, rows: pl.DataFrame, purpose: str, polarity: str | None = "like") -> pl.DataFrame:
        """Adds a claim that each row (`user`, `ref`, `ts`) may express, or nulls where there is none.

        The columns are `claim_id`, `polarity`, `topic_id`, `until` (when it may no longer be expressed; null for
        never), and the `item`, `item_id` and `obs` of an earlier, quotable event that supports it.
        """
        return self.interests.choose(rows, purpose, polarity)

    @cached_property
    def interest_claims(self) -> pl.DataFrame:
        interests = self.claims.claims.filter(kind=Kind.INTEREST)
        return interests.select("user", "claim_id", "polarity", topic_id=pl.col("topic_ids").list.first().cast(int))

    def isolated_claims(self) -> pl.DataFrame:
        """The `claim_id` of each interest whose topic is related to that of none of the user's other interests."""
        interests = self.interest_claims
        related = self.shard.population.related_topics.filter(pl.col("topic_id") != pl.col("related_id"))
        return interests.join(with_related(interests, related), on=["user", "topic_id"], how="anti").select("claim_id")

    @cached_property
    def claimed_categories(self) -> BoolArray:
        """By user and category, whether they ever have an interest in it. The last column stands for no category."""
        return self._categories_of(self.interest_claims)

    @cached_property
    def shunned_categories(self) -> BoolArray:
        """The same, for the dislikes and the likes that they ask to have forgotten."""
        shuns = (pl.col("polarity") == Polarity.DISLIKE) | pl.col("claim_id").is_in(self.retracted)
        return self._categories_of(self.interest_claims.filter(shuns))

    def _categories_of(self, interests: pl.DataFrame) -> BoolArray:
        found = interests.with_columns(self.subjects.topics["category_number"].gather(interests["topic_id"]))
        found = found.drop_nulls("category_number")
        table = np.zeros((self.people.height, len(CATEGORIES) + 1), dtype=bool)
        table[found["user"].to_numpy(), found["category_number"].to_numpy()] = True
        return table

    def with_retractions(self, retractions: pl.DataFrame) -> "WorldContext":
        """This context, in which no claim can be expressed after its retraction (`claim_id`, `ts`)."""
        retracted = (*self.retracted, *retractions["claim_id"])
        return replace(self, interests=self.interests.with_retractions(retractions), retracted=retracted)


def build_context(shard: Shard, claims: Claims, settings: Settings, past: Past | None = None) -> WorldContext:
    people = invent_people(shard, settings, past)
    contacts = invent_contacts(people, past)
    earlier = past["events"].drop_nulls("obs") if past else None
    observed = route(_annotated_events(shard, people), people, settings.life.lean, settings.input.platforms, earlier)
    interests = index_interests(claims, observed, shard.items, shard.population.topics)
    subjects, likes = Subjects(shard), claims.claims.filter(kind=Kind.INTEREST, polarity=Polarity.LIKE)
    likes = likes.select("user", subjects.topics["category_number"].gather(likes["topic_ids"].list.first()))
    people = standing_facts.with_skills(with_relations(people, contacts), likes)
    context = WorldContext(shard, claims, people, contacts, observed, interests, subjects, past)
    return _after(context, past) if past else context


def _after(context: WorldContext, past: Past) -> WorldContext:
    """Lives start with the facts that they had, and a like that was to be forgotten stays so under a related name."""
    first = past["standing_facts"].filter(pl.col("seq").is_null())
    people = context.people.update(first.select("user", standing_facts.of_rows(first, context.people)), on="user")
    requests = past.with_times("evidence").filter(relation=Relation.RETRACTS).select("claim_id", "ts")
    interests = context.interest_claims
    topics = interests.join(requests, on="claim_id").select("user", "topic_id", "ts")
    related = with_related(topics, context.shard.population.related_topics).join(interests, on=["user", "topic_id"])
    return replace(context, people=people).with_retractions(pl.concat([requests, related.select(requests.columns)]))


def _annotated_events(shard: Shard, people: pl.DataFrame) -> pl.DataFrame:
    """The observed events with `ref`, `topic_id` and `quotable`."""
    claimable = shard.population.topics["claimable"].gather(shard.item_topics["topic_id"])
    best = main_topics(shard.item_topics.filter(claimable), "item")
    topic_id = pl.repeat(None, shard.items.height, dtype=pl.Int64, eager=True).scatter(best["item"], best["topic_id"])
    items = shard.items.select(quotable=~pl.col("sensitive") & has_unredacted_words(pl.col("text")), topic_id=topic_id)
    user = shard.observed["user"].to_numpy()
    first = np.searchsorted(user, np.arange(shard.users.height))
    ref = keyed_random.bits("observed", people["span_seed"].to_numpy()[user], np.arange(len(user)) - first[user])
    return shard.observed.with_columns(*items[shard.observed["item"]], ref=ref)
