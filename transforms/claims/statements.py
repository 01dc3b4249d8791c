"""Words each claim's statement, from the templates in `statements.toml`."""

from functools import cache

import polars as pl

from personaworlds.schemas.package_data import read_toml
from personaworlds.schemas.tables.topics import Domain
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.claims.details import details
from personaworlds.transforms.claims.hypothesis_tests.habits import RHYTHM_HOURS
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.topics.kinds import item_kinds

# A like with this share of explicit negatives is worded as mixed. Skips do not count: most of any feed may be skipped.
MIXED_SHARE = 1 / 3


def with_statements(shard: Shard, claims: pl.DataFrame, cited: pl.DataFrame) -> pl.DataFrame:
    """Adds `statement` and `sensitive`."""
    topics = shard.population.topics.select(
        pl.col("topic_id").cast(pl.Int64), "label", "detail", "domain", "item_kind", "sensitive"
    )
    topics = topics.with_columns(label=_as_object())
    about = (
        claims.select("claim", topic_id="topic_ids")
        .explode("topic_id")
        .join(topics, on="topic_id", maintain_order="left")
        .group_by("claim")
        .agg(
            pl.col("label").unique(maintain_order=True),
            pl.col("detail", "domain", "item_kind").first(),
            pl.col("sensitive").any(),
        )
    )
    claims = claims.join(about, on="claim", how="left").with_columns(
        pl.col("sensitive").fill_null(False),
        rule=pl.coalesce("trait", _hedged_rule(shard, cited), "polarity"),
    )
    # The most specific wording that the rule has: for the kind of item, else for the topic's domain, else for any.
    templates = _templates()
    keys = (
        pl.format("{}.{}", "rule", column)
        for column in ("of_" + pl.col("item_kind"), "domain", pl.lit(Domain.OTHER.value))
    )
    key = pl.coalesce(pl.when(key.is_in(templates["key"].implode())).then(key) for key in keys)
    claims = claims.with_columns(key=key).join(templates, on="key")
    options = pl.col("templates").list
    halves = options.get(keyed_random.bits_expr("statement", "claim") % options.len()).str.split("{}").list
    first, last = (((pl.col("hour") + offset) % 24).cast(pl.String).str.zfill(2) for offset in (0, RHYTHM_HOURS))
    subject = pl.coalesce(pl.format("{}:00 and {}:00", first, last), _join_with_and(pl.col("label")), pl.lit(""))
    claims = claims.join(details(shard, claims, cited), on="claim", how="left", maintain_order="left")
    statement = pl.concat_str(halves.first(), subject, halves.last(), "clause", ignore_nulls=True)
    return claims.with_columns(statement=statement)


def _as_object() -> pl.Expr:
    """An owner's category, such as "Baby", needs the kind's noun in a sentence: "Often buys Baby items"."""
    nouns = {name: kind.noun for name, kind in item_kinds().items() if kind.noun}
    label, noun = pl.col("label"), pl.col("item_kind").replace_strict(nouns, default=None, return_dtype=pl.String)
    is_bare = label.str.contains(r"^\p{Lu}\S*(?: (?:\p{Lu}\S*|&|and))*$") & ~label.str.contains("[^s]s$")
    return pl.when(is_bare & noun.is_not_null()).then(label + " " + noun).otherwise(label)


def _hedged_rule(shard: Shard, cited: pl.DataFrame) -> pl.Expr:
    """The template rule for a like or dislike that much of its own evidence contradicts; null for the others."""
    rejects = ~cited["supports"] & shard.observed["explicit"].gather(cited["obs"])
    shares = cited.with_columns(rejects=rejects).group_by("claim").agg(pl.col("supports", "rejects").mean())

    def holds(polarity: Polarity, condition: pl.Expr) -> pl.Expr:
        return (pl.col("polarity") == polarity) & pl.col("claim").is_in(shares.filter(condition)["claim"].implode())

    return (
        pl.when(holds(Polarity.DISLIKE, pl.col("supports") < 0.5))
        .then(pl.lit("mild_dislike"))
        .when(holds(Polarity.LIKE, pl.col("rejects") >= MIXED_SHARE))
        .then(pl.lit("mixed_like"))
    )


def _join_with_and(names: pl.Expr) -> pl.Expr:
    all_but_last = names.list.head(names.list.len().cast(pl.Int64) - 1).list.join(", ")
    return pl.when(names.list.len() > 1).then(all_but_last + " and " + names.list.last()).otherwise(names.list.first())


@cache
def _templates() -> pl.DataFrame:
    rules = read_toml(__package__, "statements.toml")
    rows = [(f"{rule}.{name}", templates) for rule, wordings in rules.items() for name, templates in wordings.items()]
    return pl.DataFrame(rows, schema=["key", "templates"], orient="row")
