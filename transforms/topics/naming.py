"""Gives each topic readable terms, a category, a label of its own and a detail."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl

from personaworlds.transforms.topics.categories import Keywords, singular
from personaworlds.transforms.topics.embedder import Embedder, Vectors, unit
from personaworlds.transforms.topics.groups import Grouping, membership, sizes
from personaworlds.transforms.topics.spelling import as_subject, spellings
from personaworlds.transforms.topics.terms import DocTermMatrix, term_vectors, word_list

N_TERMS = 10
# Terms past these are too rare to change a topic's category.
N_PROFILE_TERMS = 25
# A topic's own term has most of its items there; a parent's tag is spread over the siblings.
OWN_SHARE = 0.5
# A detail is on this share of a topic's items: enough to matter, and not the topic itself.
DETAIL_COVERAGE = (0.1, 0.7)

# A label's merit is its cosine with the topic's centre, plus what follows. A term gains by the share of items that
# have it, and by reading well: as a keyword, a proper name, an activity or a lone plural. It loses by ending
# in filler or a people's adjective, and by only narrowing another of the topic's terms, as "bonsai tree" does.
COVERAGE_MERIT, READING_MERIT = 0.3, 0.08
# A category's name is known to read well, so only a term that is clearly closer beats it. The floor is for
# the lexical embedder, to which a name that the items never use means nothing.
CATEGORY_MERIT, LEAST_CATEGORY_MERIT = 0.48, 1.0


@dataclass(frozen=True)
class Term:
    spelling: str
    keyword: str | None
    """As the taxonomy writes it, if it is a keyword of the topic's category, or of any for a topic without one."""
    is_theme: bool
    coverage: float
    share: float
    closeness: float

    @property
    def phrase(self) -> str:
        return self.keyword or self.spelling

    @property
    def name(self) -> str:
        return self.keyword or as_subject(self.spelling)

    def merit(self, among: list["Term"]) -> float:
        *modifiers, head = self.phrase.split()
        is_plural = head.endswith("s") and bool(self.keyword or not modifiers)
        narrows = not self.keyword and any(self.spelling.startswith(f"{other.spelling} ") for other in among)
        reads_well = bool(self.keyword) + (is_plural or head.endswith("ing") or head[0].isupper())
        reads_well -= narrows + 2 * (head in word_list("filler") or head in word_list("peoples"))
        return self.closeness + COVERAGE_MERIT * self.coverage + READING_MERIT * reads_well


def topic_profiles(doc_terms: DocTermMatrix, groups: Grouping) -> pl.DataFrame:
    """`topic_id`, `term`, `coverage` (of the topic's items), `share` (of the term's items), `weight`; best first."""
    together = (membership(groups) @ doc_terms.matrix).tocoo()
    n = together.data.astype(np.float64)
    return (
        pl.DataFrame(
            {
                "topic_id": together.row.astype(np.int64),
                "term": doc_terms.terms.gather(together.col),
                "n": n,
                "coverage": n / sizes(groups)[together.row],
                "share": n / doc_terms.counts[together.col],
            }
        )
        .with_columns(weight=pl.col("coverage") * pl.col("share").sqrt() * (pl.col("n") - 0.5) / pl.col("n"))
        .sort("topic_id", -pl.col("weight"), "term")
        .filter(pl.int_range(pl.len()).over("topic_id") < N_PROFILE_TERMS)
    )


def name_topics(
    profiles: pl.DataFrame, centres: Vectors, texts: pl.Series, keywords: Keywords, embedder: Embedder
) -> pl.DataFrame:
    """`label`, `detail`, `terms`, `category`, `domain`, `sensitive`, `score`, in order of topic."""
    topics = keywords.match(profiles, len(centres), embedder)
    terms = _readable_terms(profiles, topics["category"], centres, texts, keywords, embedder)
    names = topics["category"].fill_null("").str.strip_prefix("the ").str.to_lowercase()
    merits = np.maximum(_closeness(names, centres, embedder) + CATEGORY_MERIT, LEAST_CATEGORY_MERIT)
    labels, taken = [""] * len(topics), set()
    # Of the topics in one category, the closest to its name has the first pick.
    for topic in np.lexsort((-topics["score"].to_numpy(), -merits)).tolist():
        offers = _labels(terms[topic], topics["category"][topic], merits[topic])
        labels[topic] = next(label for label in offers if label.lower() not in taken)
        taken.add(labels[topic].lower())
    named = {
        "label": labels,
        # A theme is a part of its category, but may be no part of another label: "rabbits, especially hamsters".
        "detail": [
            _detail(own, taken) if label == category else None
            for own, label, category in zip(terms, labels, topics["category"], strict=True)
        ],
        "terms": [list(dict.fromkeys(_plainly(term) for term in own[:N_TERMS])) for own in terms],
    }
    return pl.DataFrame(named, {"label": pl.String, "detail": pl.String, "terms": pl.List(pl.String)}).hstack(topics)


def _labels(terms: list[Term], category: str | None, category_merit: float) -> Iterator[str]:
    """Names for a topic, the best first and without end."""
    common = [term for term in terms[:N_TERMS] if term.coverage >= terms[0].coverage / 2]
    offers = [(term.merit(common), term.name) for term in common if term.share >= OWN_SHARE]
    if category:
        is_used = any(term.keyword == category for term in terms[:N_TERMS])
        offers.append((np.inf if is_used else category_merit, category))
    yield from (phrase for _, phrase in sorted(offers, reverse=True))
    yield terms[0].name
    yield from (f"{terms[0].phrase} and {term.phrase}" for term in terms[1:])
    yield from (f"{terms[0].phrase} ({number})" for number in count(2))


def _detail(terms: list[Term], labels: set[str]) -> str | None:
    """Only the category's themes will do, as a raw tag or a piece of jargon seldom reads well after "especially"."""
    least, most = DETAIL_COVERAGE
    fitting = (
        term.phrase
        for term in terms
        if term.is_theme
        and least <= term.coverage <= most
        and term.share >= OWN_SHARE
        and term.phrase.lower() not in labels
    )
    return next(fitting, None)


def _plainly(term: Term) -> str:
    """With the taxonomy's capitals and spaces, but in the corpus's own number."""
    bare = term.phrase.removeprefix("the ")
    return bare if bare[-1:].lower() == term.spelling[-1:].lower() else term.spelling


def _closeness(terms: pl.Series, centres: Vectors, embedder: Embedder) -> np.ndarray:
    return np.einsum("ij,ij->i", unit(term_vectors(terms, embedder)), centres).round(3)


def _written(keywords: Keywords) -> pl.DataFrame:
    """`category`, `key`, `keyword`, `is_theme`. A null category borrows them all, save names such as "the Ashes"."""
    own = keywords.phrases.select("category", "key", "is_theme", keyword="phrase")
    borrowed = own.filter(~pl.col("keyword").str.starts_with("the ")).with_columns(
        category=pl.lit(None, pl.String), is_theme=False
    )
    return pl.concat([own, borrowed]).unique(["category", "key"], keep="first")


def _readable_terms(
    profiles: pl.DataFrame,
    categories: pl.Series,
    centres: Vectors,
    texts: pl.Series,
    keywords: Keywords,
    embedder: Embedder,
) -> list[list[Term]]:
    """Each topic's recurring terms, and its one-off ones only where none recurs."""
    terms = profiles.filter((pl.col("n") > 1) | (pl.col("n").max().over("topic_id") == 1))
    described = (
        terms.with_columns(
            key=singular(pl.col("term")),
            category=categories.gather(terms["topic_id"]),
            closeness=_closeness(terms["term"], centres[terms["topic_id"].to_numpy()], embedder),
        )
        .join(_written(keywords), on=["category", "key"], how="left", nulls_equal=True, maintain_order="left")
        .join(spellings(terms["term"].unique(), texts), on="term", how="left", maintain_order="left")
        .select(
            "topic_id", "spelling", "keyword", pl.col("is_theme").fill_null(False), "coverage", "share", "closeness"
        )
    )
    return [[Term(*row[1:]) for row in topic.rows()] for topic in described.partition_by("topic_id")]
