"""Matches topics to the taxonomy's categories. A doubtful topic gets none."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms.topics.drafts import Draft, union
from personaworlds.transforms.topics.embedder import Embedder, Vectors
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.taxonomy import Taxonomy
from personaworlds.transforms.topics.terms import Source, as_term

# A match scores the cosine of the topic's texts with the category's keywords, plus this for each keyword among the
# topic's terms. So one word is never enough: the texts or other terms must agree.
KEYWORD_SCORE, LEAST_SCORE = 0.2, 0.55
# Missing a sensitive topic costs more than flagging a harmless one, so a flag needs only this share of keywords.
SENSITIVE_SHARE = 0.2

_COLUMNS = dict.fromkeys(("label", "detail", "category", "domain"), pl.String) | {"sensitive": pl.Boolean}


@dataclass(frozen=True)
class Categories:
    """A taxonomy, ready to be matched."""

    taxonomy: Taxonomy
    keywords: pl.DataFrame
    """The `number` of the category, `sensitive`, `keyword`, `is_theme`, `term`."""
    meanings: Vectors

    @classmethod
    def of(cls, taxonomy: Taxonomy, embedder: Embedder) -> Self:
        rows = [
            (number, category.sensitive, keyword, keyword in category.themes)
            for number, category in enumerate(taxonomy)
            for keyword in (category.name, *category.keywords)
        ]
        keywords = pl.DataFrame(rows, ["number", "sensitive", "keyword", "is_theme"], orient="row")
        keywords = keywords.with_columns(term=_bare_term(pl.col("keyword")))
        return cls(taxonomy, keywords, embedder.encode([category.description for category in taxonomy]))

    @cached_property
    def numbers(self) -> dict[str, int]:
        """By each category's name, in lower case."""
        return {category.name.lower(): number for number, category in enumerate(self.taxonomy)}

    @property
    def flagged_terms(self) -> pl.Series:
        return self.keywords.filter("sensitive")["term"]

    def match(self, drafts: list[Draft], kind: ItemKind) -> pl.DataFrame:
        """A row per draft: `label`, `detail`, `category`, `domain`, `sensitive`.

        A group of synonyms takes the name of its category if it has several of that one's keywords.
        """
        found = self._keywords_among(drafts, kind)
        hits = np.zeros((len(drafts), len(self.taxonomy)))
        np.add.at(hits, (found["topic"].to_numpy(), found["number"].to_numpy()), 1)
        nothing = np.zeros(self.meanings.shape[1])
        meanings = np.array([nothing if draft.meaning is None else draft.meaning for draft in drafts], np.float32)
        scores = (meanings.reshape(-1, len(nothing)) @ self.meanings.T).round(3) + KEYWORD_SCORE * hits
        flagged = hits[:, [category.sensitive for category in self.taxonomy]].sum(axis=1)
        themes = found.filter("is_theme").unique(["topic", "number"], keep="first")
        theme = {(topic, number): text for topic, number, text in themes.select("topic", "number", "keyword").rows()}

        taken, rows = {draft.label.lower() for draft in drafts}, {}
        # Of the topics in one category, the one that fits it best has the first claim to its name.
        for topic in np.argsort(-scores.max(axis=1), kind="stable").tolist():
            draft = drafts[topic]
            namesake = self.numbers.get(draft.label.lower())
            number = (
                int(scores[topic].argmax()) if namesake is None or scores[topic, namesake] < LEAST_SCORE else namesake
            )
            category, label = self.taxonomy[number], draft.label
            # Of works, the kind of item is the second sign: "horror" among films.
            fits = scores[topic, number] >= LEAST_SCORE or (kind.titles and hits[topic, number] > 0)
            is_group = draft.source is not None and len(draft.phrases) > 1 and not (kind.titles or kind.things)
            if fits and is_group and hits[topic, number] >= 2 and category.name.lower() not in taken:
                label = category.name
                taken.add(label.lower())
            domain = kind.domain or (category.domain if fits else Domain.OTHER).value
            rows[topic] = (
                label,
                theme.get((topic, number)) if is_group and label == category.name else None,
                category.name if fits and category.domain == domain else None,
                domain,
                bool((fits and category.sensitive) or flagged[topic] >= SENSITIVE_SHARE * max(len(draft.phrases), 1)),
            )
        return pl.DataFrame([rows[topic] for topic in range(len(drafts))], _COLUMNS, orient="row")

    def subjects(self, drafts: list[Draft], kind: ItemKind) -> list[Draft]:
        """The drafts, and a broad topic for each category of which several are keywords, in its sense of them."""
        keywords = set(self._keywords_among(drafts, kind).select("topic", "number").rows())
        parts = defaultdict(list)
        for topic, name in enumerate(self.match(drafts, kind)["category"]):
            if name and (topic, self.numbers[name.lower()]) in keywords and len(drafts[topic].phrases) == 1:
                parts[name].append(drafts[topic])
        broad = [
            union(name, sorted(some, key=lambda part: part.label != name))
            for name, some in parts.items()
            if len(some) > 1
        ]
        # A broad topic takes the place of the part that has its name.
        replaced = {part for draft in broad for part in parts[draft.label] if part.label.lower() == draft.label.lower()}
        return [draft for draft in drafts if draft not in replaced] + broad

    def _keywords_among(self, drafts: list[Draft], kind: ItemKind) -> pl.DataFrame:
        """The rows of `keywords` that each `topic` has. The words of a work's title say nothing of its subject."""
        phrases = [
            [] if kind.titles and each.source == Source.PHRASE else [*each.phrases, each.label] for each in drafts
        ]
        terms = pl.Series("term", phrases, pl.List(pl.String)).to_frame().with_row_index("topic").explode("term")
        found = terms.with_columns(_bare_term(pl.col("term"))).join(
            self.keywords, on="term", maintain_order="left_right"
        )
        return found.unique(["topic", "number", "term"], keep="first", maintain_order=True)


def _bare_term(phrase: pl.Expr) -> pl.Expr:
    return as_term(phrase.str.strip_prefix("the "))
