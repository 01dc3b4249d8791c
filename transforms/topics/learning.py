"""Learns the topics of a log from a sample of its items and of its users."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.text.languages import ENGLISH
from personaworlds.transforms.topics.audience import Audience
from personaworlds.transforms.topics.broader import crossed, lists, with_places_inside
from personaworlds.transforms.topics.categories import categorize
from personaworlds.transforms.topics.drafts import Draft, members
from personaworlds.transforms.topics.embedder import Embedder
from personaworlds.transforms.topics.judging import judge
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
# A log gets a topic of its own terms for every so many events, within these bounds. Each costs the sentence model time.
EVENTS_PER_TOPIC, TOPIC_BOUNDS = 400, (500, 3000)
# Two topics with this share of their items in common are one under two names.
SAME_ITEMS = 0.9


@dataclass(frozen=True)
class LogSample:
    items: pl.DataFrame
    """A fair sample: `item_id`, `text`, `tags`, `sensitive`, `n_users`, `n_events`, and maybe `categories`, `embedding`."""
    events: pl.DataFrame
    """`user_id`, `item_id`: the whole histories of a fair sample of the users."""
    n_items: int
    """In the whole log."""
    languages: list[str]


def learn_topics(sample: LogSample, embedder: Embedder, taxonomy: Taxonomy, settings: TopicsSettings) -> TopicModel:
    items = sample.items.sort("item_id").with_columns(pl.col("text").cast(pl.String).fill_null(""))
    sampled = len(items) / max(sample.n_items, 1)
    min_items = max(2, math.ceil(settings.min_items * sampled), round(len(items) * SMALLEST_SHARE))
    n_topics = int(np.clip(items["n_events"].sum() / max(sampled, 1e-9) / EVENTS_PER_TOPIC, *TOPIC_BOUNDS))
    kind = item_kinds()[settings.item_kind] if settings.item_kind else guess_kind(items["text"], embedder)
    audience = Audience.of(sample.events, items["item_id"])
    vocabulary = Vocabulary.of(items, audience, kind, sample.languages, min_items)

    def most_seen(drafts: list[Draft], limit: int) -> list[Draft]:
        users = items["n_users"].to_numpy() @ members(drafts, vocabulary)
        return [drafts[topic] for topic in np.argsort(-users, kind="stable")[:limit] if users[topic]]

    given, found = _of_single_terms(vocabulary)
    found = join_synonyms(most_seen(found, MOST_TERMS), vocabulary, audience, embedder)
    drafts = _distinct(given + most_seen(found, n_topics), vocabulary)
    if not kind.titles and sample.languages[:1] in ([], [ENGLISH]):
        drafts = with_places_inside(judge(drafts, vocabulary, items["text"], embedder), vocabulary)

    plain = categorize(drafts, taxonomy, kind, embedder)
    listed = [
        draft
        for draft, row in zip(drafts, plain.rows(named=True), strict=True)
        if not row["sensitive"] and not {"and", "&"} & set(draft.label.split()) and len(draft.phrases) == 1
    ]
    meanings = mean_vectors(items, members(listed, vocabulary)) if "embedding" in items else _meanings(listed, embedder)
    drafts += (crossed(drafts, vocabulary, kind) if kind.titles else []) + lists(listed, meanings, vocabulary, audience)
    drafts = _distinct(drafts, vocabulary)
    if "embedding" in items:
        drafts = with_vector_clusters(drafts, items, vocabulary, min_items)
    names = categorize(drafts, taxonomy, kind, embedder).with_columns(item_kind=pl.lit(kind.name))
    return TopicModel.of(drafts, names, vocabulary, items)


def fixed_texts() -> list[str]:
    """The texts that any build would have the sentence model read, whose vectors are worth keeping."""
    examples = [text for kind in item_kinds().values() for text in kind.examples]
    return [*examples, *(category.description for category in load_taxonomy())]


def _of_single_terms(vocabulary: Vocabulary) -> tuple[list[Draft], list[Draft]]:
    """A draft for each term that makes a name: the owner's categories, and the others."""
    compounds = defaultdict(dict)
    for term, compound in vocabulary.compounds.iter_rows():
        compounds[term][compound] = -1.0
    given, found = [], []
    for term in vocabulary.terms.drop_nulls("label").iter_rows(named=True):
        votes = {term["term"]: 1.0} | (compounds[term["term"]] if term["is_thing"] else {})
        (given if term["source"] == Source.CATEGORY else found).append(
            Draft(term["label"], votes, [term["phrase"]], term)
        )
    return given, found


def _meanings(drafts: list[Draft], embedder: Embedder) -> np.ndarray:
    if drafts and drafts[0].meaning is not None:
        return np.array([draft.meaning for draft in drafts])
    return embedder.sum_words(pl.Series([draft.phrases[0] for draft in drafts], dtype=pl.String))


def _distinct(drafts: list[Draft], vocabulary: Vocabulary) -> list[Draft]:
    """Drops each draft that has an earlier one's name or items. The owner's categories all stay."""
    items = members(drafts, vocabulary)
    sizes, shared = items.sum(axis=0), sparse.triu(items.T @ items, k=1).tocoo()
    repeats = set(shared.col[shared.data >= SAME_ITEMS * np.maximum(sizes[shared.row], sizes[shared.col])].tolist())
    kept: dict[str, Draft] = {}
    for topic, draft in enumerate(drafts):
        if draft.term.get("source") == Source.CATEGORY:
            if draft.label.lower() in kept:
                draft.label = str(draft.term["term"]).removeprefix(f"{Source.CATEGORY}:")
            kept[draft.label.lower()] = draft
        elif topic not in repeats and sizes[topic]:
            kept.setdefault(draft.label.lower(), draft)
    return list(kept.values())
