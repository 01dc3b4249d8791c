"""What a like's own evidence adds to its topic's name: "Asia, especially Japan", "regency items, such as teapots"."""

import polars as pl

from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.frames import sort_rows
from personaworlds.transforms.topics.kinds import item_kinds

# Only the first supporting items are read, up to this many.
DETAIL_ITEMS = 20
# A part of the topic is named if it has this share of them.
MAIN_SHARE = 2 / 3
# A theme is shown by this many examples at most, each of which is this share of the items.
MOST_EXAMPLES, EXAMPLE_SHARE = 2, 1 / 3


def details(shard: Shard, claims: pl.DataFrame, cited: pl.DataFrame) -> pl.DataFrame:
    """`claim`, `clause`: the end of the statement, for the likes that have one."""
    likes = claims.filter(polarity=Polarity.LIKE).select("claim", "detail", topic_id=pl.col("topic_ids").list.first())
    support = sort_rows(cited.filter("supports").join(likes, on="claim"), "claim", "obs")
    support = support.select(*likes.columns, item=shard.observed["item"].gather(support["obs"]))
    support = support.unique(maintain_order=True).filter(pl.int_range(pl.len()).over("claim") < DETAIL_ITEMS)
    support = support.with_columns(n_items=pl.len().over("claim"))
    topics = _topics(shard)
    others = topics.filter("is_quotable").select("parent_ids", "is_theme", "n_events", other="topic_id", said="label")
    shared = (
        support.join(topics.select("topic_id", "label", of_theme="is_theme"), on="topic_id")
        .join(shard.item_topics.select("item", other=pl.col("topic_id").cast(pl.Int64)), on="item")
        .join(others, on="other")
    )
    clauses = pl.concat([_category_theme(shard, support), _examples(shared), _main_part(shared)])
    return clauses.unique("claim", keep="first", maintain_order=True)


def _topics(shard: Shard) -> pl.DataFrame:
    """Adds `is_theme`, for goods that are named by something other than what they are, and `is_quotable`."""
    nouns = {name: f" {kind.noun}" for name, kind in item_kinds().items() if kind.things and not kind.always_noun}
    noun = pl.col("item_kind").replace_strict(nouns, default=None, return_dtype=pl.String)
    return shard.population.topics.with_columns(
        pl.col("topic_id").cast(pl.Int64),
        is_theme=pl.col("label").str.ends_with(noun).fill_null(False),
        is_quotable=pl.col("claimable") & ~pl.col("sensitive") & ~pl.col("label").str.contains(" and "),
    )


def _category_theme(shard: Shard, support: pl.DataFrame) -> pl.DataFrame:
    """The topic's `detail`, if most of the items mention it."""

    def without_spaces(text: pl.Expr) -> pl.Expr:
        return text.str.to_lowercase().str.replace_all(" ", "", literal=True)

    support = support.drop_nulls("detail")
    detail = without_spaces(pl.col("detail").str.strip_prefix("the ").str.strip_suffix("s"))
    mentions = without_spaces(pl.lit(shard.items["text"].gather(support["item"]))).str.contains(detail, literal=True)
    shares = support.with_columns(mentions=mentions).group_by("claim", "detail").agg(pl.col("mentions").mean())
    return shares.filter(pl.col("mentions") > 0.5).select("claim", clause=", especially " + pl.col("detail"))


def _main_part(shared: pl.DataFrame) -> pl.DataFrame:
    """The smallest part of the topic that has most of the items. A list names its parts already."""
    is_part = pl.col("parent_ids").list.contains(pl.col("topic_id")) & ~pl.col("label").str.contains(" and ")
    parts = shared.filter(is_part).filter(pl.len().over("claim", "other") >= MAIN_SHARE * pl.col("n_items"))
    # "2000s films, especially dramas" says something new, and "Asia, especially travel in Asia" does not.
    era = pl.col("label").str.extract(r"^((?:pre-)?\d{4}s? )").fill_null("")
    parts = parts.with_columns(pl.col("said").str.strip_prefix(era))
    label, said = (pl.col(name).str.to_lowercase().str.split(" ").list for name in ("label", "said"))
    repeats = label.set_intersection(said.set_difference(pl.lit(["the"]))).list.len() > 0
    parts = parts.filter(~repeats, ~pl.col("said").str.contains(r"\d{4}"))
    parts = parts.sort("claim", "n_events", "other").unique("claim", keep="first")
    return parts.select("claim", clause=", especially " + pl.col("said"))


def _examples(shared: pl.DataFrame) -> pl.DataFrame:
    """For a theme, the things that most of its items are."""
    is_typical = pl.len().over("claim", "other") >= (EXAMPLE_SHARE * pl.col("n_items")).clip(2)
    left, found = shared.filter("of_theme", ~pl.col("is_theme")).filter(is_typical), []
    for _ in range(MOST_EXAMPLES):
        counts = left.group_by("claim", "other", "said", "n_events").len()
        best = counts.sort("claim", -pl.col("len").cast(pl.Int64), "n_events", "other").unique("claim", keep="first")
        found.append(best.select("claim", "said"))
        covered = left.join(best, on=["claim", "other"], how="semi").select("claim", "item")
        # A thing that shares an item with an earlier example is its part or its whole.
        related = left.join(covered, on=["claim", "item"], how="semi").select("claim", "other")
        left = left.join(related, on=["claim", "other"], how="anti")
    return pl.concat(found).group_by("claim").agg(clause=", such as " + pl.col("said").str.join(" and "))
