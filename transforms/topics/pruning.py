"""Takes out of a reused topic model whatever a log does not bear out, as it may come from a forgotten user alone.

Topic ids count from 0 and stay the same, so a removed topic leaves a blank row.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import polars as pl

from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms.topics.assignment import BATCH_SIZE, assign_topics
from personaworlds.transforms.topics.kinds import item_kinds
from personaworlds.transforms.topics.labels import title_label
from personaworlds.transforms.topics.model import TopicModel
from personaworlds.transforms.topics.terms import Source, as_term, given_terms, phrase_terms, tokens_of

REMOVED_LABEL = "removed topic {}"
VOTE_COLUMNS = ("topic_ids", "shares", "evidence", "votes")
_ERA = re.compile(r"pre-\d{4}")
_PREFIX = re.compile(f"({'|'.join(Source)}):")

Row = dict[str, Any]


class Usage(NamedTuple):
    """The topics, terms and phrases of a model that some items have."""

    topic_ids: frozenset[int] = frozenset()
    terms: frozenset[str] = frozenset()

    @classmethod
    def union(cls, parts: Iterable["Usage"]) -> "Usage":
        return cls(*(frozenset().union(*sets) for sets in zip(*parts, strict=True)))


def usage_of(model: TopicModel, items: pl.DataFrame) -> Usage:
    if model.topics.is_empty():
        return Usage()
    kind, known = item_kinds()[model.topics["item_kind"][0]], model.terms["term"].implode()
    # The phrases of a release without `votes` are not all among its terms.
    phrases = _phrases(model)
    wanted = pl.concat([model.terms["term"], phrases["key"], phrases["key"].str.strip_prefix("the")]).implode()
    # No term runs across punctuation, as the name of a series may.
    names = phrases.filter(pl.col("phrase").str.contains(r"\w[^\w\s]+ \w"))["phrase"].implode()
    terms: set[str] = set()
    for batch in items.with_columns(pl.col("text").cast(pl.String).fill_null("")).iter_slices(BATCH_SIZE):
        given = given_terms(batch, kind)
        unknown_tags = given.filter(pl.col("source") == Source.TAG, ~pl.col("term").is_in(known))
        for found in (given, phrase_terms(tokens_of(batch, unknown_tags, kind, ()))):
            terms.update(found.filter(pl.col("term").is_in(wanted))["term"].unique())
        terms |= _keys(batch["text"].str.extract_many(names, overlapping=True).explode().drop_nulls().unique())
    return Usage(frozenset(assign_topics(items, model)["topic_id"].unique()), frozenset(terms))


def prune(model: TopicModel, record: pl.DataFrame, usage: Usage) -> tuple[TopicModel, pl.DataFrame]:
    """The model and its `topic_overrides` without the unused terms, and the topics that are unused or named by one."""
    is_used = pl.col("term").is_in(pl.Series(list(usage.terms), dtype=pl.String).implode())
    votes = model.terms.explode(*VOTE_COLUMNS).drop_nulls("topic_ids")
    unused = set(model.topics["topic_id"]) - usage.topic_ids
    lost = _lost_phrases(model, usage)
    learned = dict(record.select("topic_id", "learned_label").iter_rows())
    topics = model.topics.to_dicts()
    removed = unused | {topic["topic_id"] for topic in topics if _is_named_by(lost, topic, learned[topic["topic_id"]])}

    def among_removed(column: str) -> pl.Expr:
        return pl.col(column).is_in(pl.Series(list(removed), dtype=pl.Int64).implode())

    blank: Row = {"requires": [], "n_examples": None, "centre": [], "reach": None}
    rules = [rule | blank if rule["topic_id"] in removed else rule for rule in model.rules.to_dicts()]
    kept_votes = votes.filter(~among_removed("topic_ids")).group_by("term").agg(*VOTE_COLUMNS)
    terms = model.terms.filter(is_used).drop(VOTE_COLUMNS).join(kept_votes, on="term", how="left")
    pruned = TopicModel(
        pl.DataFrame([_pruned_topic(topic, topics, removed, lost) for topic in topics], model.topics.schema),
        pl.DataFrame(rules, model.rules.schema),
        terms.with_columns(pl.col(VOTE_COLUMNS).fill_null([])).select(model.terms.columns).sort("term"),
    )
    overrides = record.to_dicts()
    return pruned, pl.DataFrame([_pruned_override(row, overrides, removed) for row in overrides], record.schema)


def _phrases(model: TopicModel) -> pl.DataFrame:
    """Each `phrase` in `topics.terms`, and its `key` as a term."""
    phrases = model.topics.select(phrase="terms").explode("phrase").drop_nulls().unique()
    return phrases.with_columns(key=_key(pl.col("phrase")))


def _lost_phrases(model: TopicModel, usage: Usage) -> set[str]:
    """The phrases that no item has. An era or a category of the taxonomy is the program's own word, and stays."""
    used = _spellings(usage.terms) | _keys(model.topics["category"].drop_nulls())
    return {
        phrase
        for phrase, key in _phrases(model).iter_rows()
        if not _ERA.fullmatch(phrase) and used.isdisjoint({key, key.removeprefix("the")})
    }


def _spellings(terms: Iterable[str]) -> set[str]:
    """The terms as their phrases spell them: a title as one says it, and a category by its last step."""
    plain = {term for term in terms if not _PREFIX.match(term)}
    bodies = [term.partition(":")[2] for term in terms if term not in plain]
    forms = [form for body in bodies for form in (body, body.rpartition(" > ")[2], title_label(body.title()) or body)]
    return plain | _keys(forms)


def _key(phrase: pl.Expr) -> pl.Expr:
    return as_term(phrase.str.split(" > ").list.last())


def _keys(phrases: Iterable[str]) -> set[str]:
    return set(pl.DataFrame({"phrase": list(phrases)}, {"phrase": pl.String}).select(_key(pl.col("phrase")))["phrase"])


def _is_named_by(lost: set[str], topic: Row, learned_label: str) -> bool:
    """Whether a label has a word that the topic owes to lost phrases alone. A list's label rewords its phrases."""
    if lost.isdisjoint(topic["terms"]):
        return False

    def words(texts: Iterable[str]) -> set[str]:
        return _keys(word for text in texts for word in re.findall(r"\w+", text))

    owed = words(lost.intersection(topic["terms"])) - words(set(topic["terms"]) - lost)
    return not owed.isdisjoint(words([topic["label"], learned_label]))


def _pruned_topic(topic: Row, topics: list[Row], removed: set[int], lost: set[str]) -> Row:
    if topic["topic_id"] in removed:
        blank: Row = {"detail": None, "terms": [], "category": None, "domain": Domain.OTHER.value, "parent_ids": []}
        return (
            topic | blank | {"label": REMOVED_LABEL.format(topic["topic_id"]), "sensitive": False, "claimable": False}
        )
    return topic | {
        "terms": [phrase for phrase in topic["terms"] if phrase not in lost],
        "detail": topic["detail"] if lost.isdisjoint(topic["terms"]) else None,
        "parent_ids": sorted(_kept_parents(topic, topics, removed)),
    }


def _kept_parents(topic: Row, topics: list[Row], removed: set[int]) -> set[int]:
    """A removed parent's place is taken by its own parents."""
    found = (
        _kept_parents(topics[each], topics, removed) if each in removed else {each} for each in topic["parent_ids"]
    )
    return set().union(*found)


def _pruned_override(row: Row, rows: list[Row], removed: set[int]) -> Row:
    """A removed topic is as if blocked. One that was merged into it goes where that one went, or stands alone."""
    if row["topic_id"] in removed:
        blank = {"renamed": False, "merged_into": None, "blocked": True, "flagged": False}
        return row | blank | {"learned_label": REMOVED_LABEL.format(row["topic_id"])}
    while row["merged_into"] in removed:
        target = rows[row["merged_into"]]
        row = row | {"merged_into": target["merged_into"], "blocked": target["blocked"]}
    return row
