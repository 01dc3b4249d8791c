"""Reads the topic model of a format 1 release that has no `votes`, keeping its topics' ids and names."""

from collections.abc import Iterator, Mapping

import polars as pl

from personaworlds.schemas.tables.topics import TOPIC_RULES, TOPIC_TERMS, TOPICS
from personaworlds.transforms.topics.terms import Source, as_term

# Format 1 placed an item by two terms or more whose shares added up to this. So only a name is a quorum alone.
LEAST_SHARES, HIGHEST_VOTE = 0.8, 0.9
_FIRST_DECADE = 1800


def from_format_1(tables: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Gives each term votes by its shares, and each required genre, decade or series an equal part of a quorum."""
    topics, rules, terms = (tables[table.name] for table in (TOPICS, TOPIC_RULES, TOPIC_TERMS))
    said = terms.explode("topic_ids", "shares", "evidence").drop_nulls("topic_ids")
    said = said.with_columns(votes=(pl.col("shares") / LEAST_SHARES).clip(0, HIGHEST_VOTE).round(3))
    required = [
        (term, topic, round(1 / len(facets) + 0.004, 2))
        for topic, facets in rules.select("topic_id", "requires").iter_rows()
        for facet in facets
        for term in _terms_of(facet)
    ]
    named = topics.join(rules.filter(pl.col("requires").list.len() == 0), on="topic_id", how="semi")
    names = named.select(pl.col("label").str.strip_prefix("the "), "topic_id", votes=1.0).rows()
    required_votes = pl.DataFrame(
        required + names, {"term": pl.String, "topic_ids": pl.Int64, "votes": pl.Float64}, orient="row"
    )
    term = pl.when(pl.col("term").str.starts_with(f"{Source.DECADE}:")).then("term").otherwise(as_term(pl.col("term")))
    votes = (
        pl.concat([said, required_votes.with_columns(weight=1.0, shares=1.0, evidence=0.0)], how="diagonal_relaxed")
        .with_columns(term)
        .sort("term", "topic_ids", "votes", "shares", "evidence")
        .unique(["term", "topic_ids"], keep="last", maintain_order=True)
        .group_by("term")
        .agg(pl.col("weight").max(), "topic_ids", "shares", "evidence", "votes")
    )
    return {
        TOPICS.name: TOPICS.with_defaults(topics),
        # Its centres are sums of word vectors, which no item has now.
        TOPIC_RULES.name: rules.with_columns(centre=pl.lit([], pl.List(pl.Int64)), reach=None),
        TOPIC_TERMS.name: votes,
    }


def _terms_of(facet: str) -> Iterator[str]:
    """Any of these terms meets `genre:horror`, `series:Alien`, `decade:1990` or `before:1970`."""
    kind, _, value = facet.partition(":")
    if kind in ("decade", "before"):
        decades = [int(value)] if kind == "decade" else range(_FIRST_DECADE, int(value), 10)
        yield from (f"{Source.DECADE}:{decade}s" for decade in decades)
    else:
        yield value
