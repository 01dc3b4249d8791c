"""Learns the topics of a corpus from a sample of its items."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.schemas.tables.topics import TOPIC_RULES, TOPIC_TERMS, TOPICS
from personaworlds.transforms.topics.categories import Keywords
from personaworlds.transforms.topics.cooccurrence import group_by_cooccurrence, with_own_terms
from personaworlds.transforms.topics.embedder import GRID, Embedder, Vectors, unit
from personaworlds.transforms.topics.embedding_clusters import Centres, group_by_meaning
from personaworlds.transforms.topics.facets import has_genres, is_catalogued, item_facets, meeting
from personaworlds.transforms.topics.genres import learn_rules
from personaworlds.transforms.topics.groups import Grouping, largest_first, membership, only, sizes
from personaworlds.transforms.topics.merging import LEAST_OVERLAP, merge_overlapping
from personaworlds.transforms.topics.model import ONE_OFF_WEIGHT, TopicModel, terms_table
from personaworlds.transforms.topics.naming import name_topics, topic_profiles
from personaworlds.transforms.topics.stock_phrases import stock_phrase_lengths
from personaworlds.transforms.topics.taxonomy import Taxonomy
from personaworlds.transforms.topics.term_votes import TermVotes
from personaworlds.transforms.topics.terms import DocTermMatrix, as_term, item_terms

# The smallest topic then has a dozen examples in a full sample.
SAMPLE_SIZE, SMALLEST_SHARE = 60_000, 1 / 5000
# Fewer items share terms by accident too often; they may still make a topic by their meaning.
LEAST_COOCCURRENCE_ITEMS = 6
# A term recurs from this many items. Up to this share of the items, all that recur are equally telling.
RECURRING, COMMON_SHARE = 3, 0.002
# Cats and dogs mean nearly the same to an embedder. While topics form, the taxonomy's keywords help to part them.
MARK_WEIGHT = 0.6
# A word of prose carries a topic when this share of its items have it.
CARRYING_SHARE = 1 / 8


def learn_topics(
    sample: pl.DataFrame, n_items: int, embedder: Embedder, taxonomy: Taxonomy, settings: TopicsSettings
) -> TopicModel:
    """The model for a corpus of `n_items`, from a fair sample: `item_id`, `text`, `tags`, `sensitive`, `n_events`."""
    sample = sample.sort("item_id").with_columns(pl.col("text").cast(pl.String).fill_null(""))
    sampled = len(sample) / max(n_items, 1)
    min_items = max(2, math.ceil(settings.min_items * sampled), round(len(sample) * SMALLEST_SHARE))
    keywords = Keywords.of(taxonomy)
    by_genre = is_catalogued() & has_genres(sample)
    found, terms = _topics_of_terms(sample.filter(~by_genre), min_items, keywords, embedder)
    mixes = _topics_of_genres(sample.filter(by_genre), min_items, keywords, embedder)
    topics = pl.concat([found, mixes], how="diagonal_relaxed").with_row_index("topic_id")
    topics = topics.with_columns(pl.col("requires", "centre").fill_null([]))
    return TopicModel.from_tables({TOPICS.name: topics, TOPIC_RULES.name: topics, TOPIC_TERMS.name: terms})


def _topics_of_terms(
    items: pl.DataFrame, min_items: int, keywords: Keywords, embedder: Embedder
) -> tuple[pl.DataFrame, pl.DataFrame]:
    pairs = item_terms(items)
    doc_terms = DocTermMatrix.of(pairs, len(items))
    is_tag = doc_terms.terms.is_in(pairs.filter("is_tag")["term"].unique().implode()).to_numpy()
    phrase_lengths = stock_phrase_lengths(doc_terms.matrix, is_word=~is_tag)
    weights = (_rarity(doc_terms.counts, len(items)) / phrase_lengths).round(3)
    vectors = doc_terms.vectors(weights, embedder)

    marked = unit(vectors + MARK_WEIGHT * keywords.marks(doc_terms))
    groups = _group(doc_terms.matrix[:, phrase_lengths == 1], marked, min_items)
    groups = largest_first(_without_accidents(doc_terms, groups, is_tag, keywords))

    centres = Centres.of(vectors, groups)
    topics = name_topics(topic_profiles(doc_terms, groups), centres.vectors, items["text"], keywords, embedder)
    topics = topics.with_columns(
        sensitive=pl.col("sensitive") | _mostly(membership(groups), items["sensitive"].to_numpy()),
        n_examples=sizes(groups),
        centre=pl.Series((centres.vectors * GRID).astype(np.int64)).arr.to_list(),
        reach=centres.reach,
    )
    return topics, terms_table(doc_terms.terms, weights, TermVotes.of(doc_terms.matrix, groups))


def _topics_of_genres(items: pl.DataFrame, min_items: int, keywords: Keywords, embedder: Embedder) -> pl.DataFrame:
    rules = learn_rules(items, min_items)
    kinds = rules.with_row_index("topic_id").select("topic_id", term=as_term(pl.col("kind")), weight=1.0)
    topics = rules.hstack(keywords.match(kinds, len(rules), embedder).select("category", "domain", "sensitive"))
    members = meeting(DocTermMatrix.of(item_facets(items), len(items)), rules["requires"]).T
    return topics.with_columns(sensitive=pl.col("sensitive") | _mostly(members, items["sensitive"].to_numpy()))


def _rarity(counts: NDArray[np.int64], n_items: int) -> NDArray[np.float64]:
    """Inverse document frequency, as a share of its highest value."""
    floor = max(RECURRING, COMMON_SHARE * n_items)
    rarity = np.log1p(n_items / np.maximum(counts, floor)) / np.log1p(max(n_items, 1) / floor)
    return np.where(counts < RECURRING, ONE_OFF_WEIGHT, rarity)


def _group(doc_terms: sparse.csr_array, vectors: Vectors, min_items: int) -> Grouping:
    """Shared terms decide where there are enough of them, and meaning decides where there are not."""
    groups = group_by_cooccurrence(doc_terms, max(min_items, LEAST_COOCCURRENCE_ITEMS))
    groups = group_by_meaning(vectors, groups, min_items)
    for _ in range(3):
        groups = merge_overlapping(doc_terms, groups, LEAST_OVERLAP)
    return with_own_terms(doc_terms, groups)


def _without_accidents(
    doc_terms: DocTermMatrix, groups: Grouping, is_tag: NDArray[np.bool_], keywords: Keywords
) -> Grouping:
    """A topic of prose must be carried by a keyword or by two other words. Texts share one by chance."""
    members = membership(groups)
    together = (members @ doc_terms.matrix).tocoo()
    carries = together.data >= np.maximum(2, CARRYING_SHARE * sizes(groups)[together.row])
    worth = carries * np.where(keywords.has(doc_terms.terms)[together.col], 2, together.data >= RECURRING)
    is_carried = np.bincount(together.row, worth, together.shape[0]) >= 2
    return only(is_carried | _mostly(members, doc_terms.matrix @ is_tag > 0).to_numpy(), groups)


def _mostly(members: sparse.sparray, flags: NDArray[np.bool_]) -> pl.Series:
    """Whether most of each group's items have the flag."""
    return pl.Series(2 * (members @ flags.astype(np.float32)) > members.sum(axis=1))
