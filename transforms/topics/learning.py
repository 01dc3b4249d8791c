"""Learns the topics of a log from a sample of its items and of its users."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.text.languages import ENGLISH
from personaworlds.transforms.topics.audience import Audience
from personaworlds.transforms.topics.broader import crossed, lists, with_places_inside
from personaworlds.transforms.topics.categories import Categories
from personaworlds.transforms.topics.coengagement import audience_groups
from personaworlds.transforms.topics.drafts import Draft, distinct, flagged_drafts, members, term_drafts
from personaworlds.transforms.topics.embedder import Embedder, Vectors
from personaworlds.transforms.topics.judging import judge, without_unknown_people
from personaworlds.transforms.topics.kinds import guess_kind, item_kinds
from personaworlds.transforms.topics.model import TopicModel
from personaworlds.transforms.topics.owner_vectors import mean_vectors, with_vector_clusters
from personaworlds.transforms.topics.synonyms import join_synonyms
from personaworlds.transforms.topics.taxonomy import Taxonomy, load_taxonomy
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.topics.vocabulary import Vocabulary

# The rarest term then has a dozen examples in a full sample.
SAMPLE_SIZE, SMALLEST_SHARE = 60_000, 1 / 5000
# Terms are compared in pairs, so only this many of the most seen are.
MOST_TERMS = 3000
# A log gets a topic of its own terms for every so many events, within these bounds: each costs the sentence model time.
EVENTS_PER_TOPIC, TOPIC_BOUNDS = 1000, (450, 3000)


@dataclass(frozen=True)
class LogSample:
    items: pl.DataFrame
    """A fair sample: `item_id`, `text`, `tags`, `sensitive`, `n_users`, `n_events`; maybe `categories`, `embedding`."""
    events: pl.DataFrame
    """`user_id`, `item_id`: the whole histories of a fair sample of the users."""
    n_items: int
    """In the whole log."""
    languages: list[str]
    """Of the items' texts, the commonest first."""


def learn_topics(sample: LogSample, embedder: Embedder, taxonomy: Taxonomy, settings: TopicsSettings) -> TopicModel:
    items = sample.items.sort("item_id").with_columns(pl.col("text").cast(pl.String).fill_null(""))
    sampled = max(len(items), 1) / max(sample.n_items, 1)
    min_items = max(2, math.ceil(settings.min_items * sampled), round(len(items) * SMALLEST_SHARE))
    n_topics = int(np.clip(int(items["n_events"].sum()) / sampled / EVENTS_PER_TOPIC, *TOPIC_BOUNDS))
    kind = item_kinds()[settings.item_kind] if settings.item_kind else guess_kind(items["text"], embedder)
    audience, categories = Audience.of(sample.events, items["item_id"]), Categories.of(taxonomy, embedder)
    vocabulary = Vocabulary.of(items, audience, kind, sample.languages, min_items)

    def most_seen(drafts: list[Draft], limit: int) -> list[Draft]:
        users = items["n_users"].to_numpy() @ members(drafts, vocabulary)
        return [drafts[topic] for topic in np.argsort(-users, kind="stable")[:limit] if users[topic]]

    named = without_unknown_people(term_drafts(vocabulary), categories.meanings, embedder)
    owners, found = ([draft for draft in named if (draft.source == Source.CATEGORY) == own] for own in (True, False))
    found = join_synonyms(most_seen(found, MOST_TERMS), vocabulary, audience, embedder, kind)
    drafts = distinct(owners + most_seen(found, n_topics), vocabulary)
    if not kind.titles and sample.languages[:1] in ([], [ENGLISH]):
        drafts = with_places_inside(judge(drafts, vocabulary, items["text"], embedder), vocabulary)
        drafts = drafts if kind.things else categories.subjects(drafts, kind)

    is_sensitive = categories.match(drafts, kind)["sensitive"]
    plain = [draft for draft, sensitive in zip(drafts, is_sensitive, strict=True) if draft.is_plain and not sensitive]
    # Goods of several themes have no name in common: "party and dinosaur items".
    plain = [draft for draft in plain if draft.is_thing or not kind.things or kind.always_noun]
    mixes = crossed(drafts, vocabulary, kind) + audience_groups(vocabulary, audience, kind) if kind.titles else []
    broader = lists(plain, _meanings(plain, items, vocabulary, embedder), vocabulary, audience)
    drafts = distinct(drafts + mixes + broader, vocabulary)
    if "embedding" in items:
        drafts = with_vector_clusters(drafts, items, vocabulary, min_items)
    drafts += flagged_drafts(drafts, vocabulary, categories.flagged_terms, kind)
    names = categories.match(drafts, kind).with_columns(item_kind=pl.lit(kind.name))
    return TopicModel.of(drafts, names, vocabulary, items)


def fixed_texts() -> list[str]:
    """The texts that any build would have the sentence model read, whose vectors are worth keeping."""
    examples = [text for kind in item_kinds().values() for text in kind.examples]
    return [*examples, *(category.description for category in load_taxonomy())]


def _meanings(drafts: list[Draft], items: pl.DataFrame, vocabulary: Vocabulary, embedder: Embedder) -> Vectors:
    """The best vectors at hand: the owner's, the sentence model's, or those of the names' words."""
    if "embedding" in items:
        return mean_vectors(items, members(drafts, vocabulary))
    if drafts and drafts[0].meaning is not None:
        return np.array([draft.meaning for draft in drafts])
    return embedder.sum_words([draft.phrases[0] for draft in drafts])
