"""A topic while it is learned: a name, and the votes by which terms put an item on it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from personaworlds.transforms.topics.embedder import Vectors, unit
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.topics.vocabulary import Vocabulary

# An item is on a topic when its terms' votes add up to this.
QUORUM = 1.0
# Two topics with this share of their items in common are one under two names.
SAME_ITEMS = 0.9


@dataclass(eq=False)
class Draft:
    label: str
    votes: dict[str, float]
    """By term. The first term names the topic, if one does."""
    phrases: list[str]
    """Its terms as they are written, the most telling first."""
    source: Source | None = None
    """Of the term that names it; None for a topic made of others."""
    is_thing: bool = False
    is_name: bool = False
    is_person: bool = False
    claimable: bool = True
    meaning: Vectors | None = None
    """The sentence model's vector of its name and some of its texts."""
    centre: Vectors | None = None
    """With `reach`, its place among the owner's embeddings."""
    reach: float | None = None

    @property
    def is_plain(self) -> bool:
        """Whether its name can stand in a list."""
        return len(self.phrases) == 1 and not {"and", "&"} & set(self.label.split())


def term_drafts(vocabulary: Vocabulary) -> list[Draft]:
    """A draft for each name that terms make. A thing's compounds vote against it: apple juice is no apple."""
    against: dict[str, dict[str, float]] = defaultdict(dict)
    for term, compound in vocabulary.compounds.iter_rows():
        against[term][compound] = -1.0
    drafts: dict[str, Draft] = {}
    named = vocabulary.terms.drop_nulls("label").filter(pl.col("source") != Source.TITLE)
    for term in named.sort(-pl.col("n").cast(pl.Int64), "term").iter_rows(named=True):
        source, label = Source(term["source"]), term["label"]
        if source == Source.CATEGORY and label.lower() in drafts:
            label = term["phrase"]
        new = Draft(
            label,
            {},
            [term["phrase"].rpartition(" > ")[2]],
            source,
            term["is_thing"],
            term["is_name"],
            term["is_person"],
        )
        draft = drafts.setdefault(label.lower() if source == Source.CATEGORY else f" {label.lower()}", new)
        draft.votes |= {term["term"]: 1.0} | (against[term["term"]] if term["is_thing"] else {})
    return list(drafts.values())


def flagged_drafts(drafts: list[Draft], vocabulary: Vocabulary, flagged: pl.Series, kind: ItemKind) -> list[Draft]:
    """A sensitive keyword is a topic however rare or badly named, so that its items are flagged."""
    placed, labels = [term for draft in drafts for term in draft.votes], {draft.label.lower() for draft in drafts}
    terms = vocabulary.terms.filter(pl.col("term").is_in(flagged.implode()), ~pl.col("term").is_in(placed))
    terms = terms.filter(source=Source.TAG) if kind.titles else terms
    rows = terms.select("term", pl.coalesce("phrase", "term").alias("phrase"), pl.col("label").is_not_null()).rows()
    return [Draft(name, {term: 1.0}, [name], claimable=good) for term, name, good in rows if name.lower() not in labels]


def union(label: str, parts: list[Draft]) -> Draft:
    """The topic that holds the items of all the parts."""
    votes: dict[str, float] = defaultdict(float)
    for part in parts:
        for term, vote in part.votes.items():
            votes[term] += vote
    meanings = [part.meaning for part in parts if part.meaning is not None]
    meaning = unit(np.sum(meanings, axis=0)[None])[0] if meanings else None
    return Draft(label, dict(votes), [part.phrases[0] for part in parts], meaning=meaning)


def vote_matrix(drafts: Sequence[Draft], vocabulary: Vocabulary) -> sparse.csc_array:
    """Terms by topics."""
    columns = [vocabulary.column[term] for draft in drafts for term in draft.votes]
    votes = np.array([vote for draft in drafts for vote in draft.votes.values()], np.float32)
    starts = np.cumsum([0, *(len(draft.votes) for draft in drafts)])
    return sparse.csc_array((votes, np.array(columns, np.int64), starts), shape=(len(vocabulary.terms), len(drafts)))


def members(drafts: Sequence[Draft], vocabulary: Vocabulary) -> sparse.csc_array:
    """Sampled items by topics, with a 1 where the item's terms put it on the topic."""
    return sparse.csc_array(vocabulary.matrix @ vote_matrix(drafts, vocabulary) >= QUORUM).astype(np.float32)


def distinct(drafts: list[Draft], vocabulary: Vocabulary) -> list[Draft]:
    """Keeps one of the drafts with one name or the same items: a thing, or else the first. Categories all stay."""
    items = members(drafts, vocabulary)
    sizes, shared = items.sum(axis=0), sparse.triu(items.T @ items, k=1).tocoo()
    same = shared.data >= SAME_ITEMS * np.maximum(sizes[shared.row], sizes[shared.col])
    pairs = zip(shared.row[same].tolist(), shared.col[same].tolist(), strict=True)
    repeats = {first if drafts[second].is_thing and not drafts[first].is_thing else second for first, second in pairs}
    kept: dict[str, Draft] = {}
    for topic, draft in enumerate(drafts):
        if draft.source == Source.CATEGORY or (topic not in repeats and sizes[topic]):
            kept.setdefault(draft.label.lower(), draft)
    return list(kept.values())
