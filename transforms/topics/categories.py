"""Matches topics to the taxonomy's categories. A doubtful topic gets none."""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms.topics.drafts import Draft
from personaworlds.transforms.topics.embedder import Embedder
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.taxonomy import Taxonomy
from personaworlds.transforms.topics.terms import Source, as_term

# A match scores the cosine of the topic's texts with the category's keywords, plus this for each keyword among the
# topic's terms. So one word is never enough: the texts or other terms must agree.
KEYWORD_SCORE, LEAST_SCORE = 0.2, 0.55
# Missing a sensitive topic costs more than flagging a harmless one, so a flag needs only this share of keywords.
SENSITIVE_SHARE = 0.2


def categorize(drafts: list[Draft], taxonomy: Taxonomy, kind: ItemKind, embedder: Embedder) -> pl.DataFrame:
    """A row per draft: `label`, `detail`, `category`, `domain`, `sensitive`.

    A group of synonyms takes the name of its category if it has several of that one's keywords.
    """
    keywords = pl.DataFrame(
        [
            (number, phrase, phrase in category.themes)
            for number, category in enumerate(taxonomy)
            for phrase in (category.name, *category.keywords)
        ],
        ["number", "keyword", "is_theme"],
        orient="row",
    ).with_columns(term=as_term(pl.col("keyword").str.strip_prefix("the ")))
    # The words of a work's title say nothing of its subject, but a label such as "horror films" does.
    phrases = [
        [draft.label] if kind.titles and draft.term.get("source") == Source.PHRASE else [*draft.phrases, draft.label]
        for draft in drafts
    ]
    terms = pl.DataFrame({"term": pl.Series(phrases, dtype=pl.List(pl.String))}).with_row_index("topic").explode("term")
    matches = (
        terms.with_columns(as_term(pl.col("term").str.strip_prefix("the ")))
        .unique(maintain_order=True)
        .join(keywords, on="term", maintain_order="left")
    )
    hits = np.zeros((len(drafts), len(taxonomy)))
    np.add.at(hits, tuple(matches.unique(["topic", "number", "term"]).select("topic", "number").to_numpy().T), 1)

    descriptions = embedder.encode([category.description for category in taxonomy])
    meanings = np.array(
        [np.zeros(descriptions.shape[1]) if draft.meaning is None else draft.meaning for draft in drafts]
    )
    scores = (meanings.reshape(-1, descriptions.shape[1]) @ descriptions.T).round(3) + KEYWORD_SCORE * hits
    flagged_hits = hits[:, [category.sensitive for category in taxonomy]].sum(axis=1)
    themes = {
        (topic, number): theme
        for topic, number, theme in matches.filter("is_theme").select("topic", "number", "keyword").reverse().rows()
    }
    taken, rows = {draft.label.lower() for draft in drafts}, {}
    # Of the topics in one category, the one that fits it best has the first claim to its name.
    for topic in np.argsort(-scores.max(axis=1, initial=0), kind="stable").tolist():
        draft, number = drafts[topic], int(scores[topic].argmax())
        category, label = taxonomy[number], draft.label
        fits = scores[topic, number] >= LEAST_SCORE or (
            kind.titles and hits[topic, number] and category.domain == kind.domain
        )
        is_group = bool(draft.term) and len(draft.phrases) > 1 and not (kind.titles or kind.things)
        if fits and is_group and hits[topic, number] >= 2 and category.name.lower() not in taken - {label.lower()}:
            label = category.name
            taken.add(label.lower())
        domain = category.domain.value if fits and not kind.domain else kind.domain or Domain.OTHER.value
        rows[topic] = (
            label,
            themes.get((topic, number)) if is_group and label == category.name else None,
            category.name if fits and category.domain == domain else None,
            domain,
            bool((fits and category.sensitive) or flagged_hits[topic] >= SENSITIVE_SHARE * len(draft.phrases)),
        )
    schema = dict.fromkeys(("label", "detail", "category", "domain"), pl.String) | {"sensitive": pl.Boolean}
    return pl.DataFrame([rows[topic] for topic in range(len(drafts))], schema, orient="row")
