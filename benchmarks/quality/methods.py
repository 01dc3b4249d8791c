"""The product and the two baselines, each giving its claims in one form."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from benchmarks.quality.logs import Prepared
from personaworlds.schemas.settings import Settings
from personaworlds.transforms.claims import find_claims
from personaworlds.transforms.claims.evidence_rule import LONG_TERM_DAYS

# About as many as a simulated user has.
COMMONEST_LIKES, COMMONEST_DISLIKES = 5, 2


@dataclass(frozen=True)
class Claimed:
    claims: pl.DataFrame
    """`user_id`, `claim_id`, `kind`, `trait`, `polarity`, `subjects` (a list), `dynamics`, `horizon`, `statement`."""
    cited: pl.DataFrame
    """`claim_id`, `item_id`, `supports`."""
    shifts: pl.DataFrame
    """`claim_id`, `other_claim_id`."""
    subjects: pl.DataFrame
    """`item_id`, `subject`: the topics or tags that claims are about."""


def product(log: Prepared) -> Claimed:
    found, shard = find_claims(log.shard, Settings()), log.shard
    item_ids = shard.items["item_id"].gather(shard.observed["item"].gather(found.evidence["obs"]))
    return Claimed(
        claims=found.claims.join(shard.users, on="user").rename({"topic_ids": "subjects"}),
        cited=found.evidence.select("claim_id", item_id=item_ids, supports=pl.col("relation") == "supports"),
        shifts=found.links.filter(relation="shifts_to"),
        subjects=log.item_topics.select("item_id", subject=pl.col("topic_id").cast(pl.Int64)),
    )


def evidence_rule(log: Prepared) -> Claimed:
    """Three distinct items of one sign on a topic make a claim."""
    return _counted(log, log.item_topics.rename({"topic_id": "subject"}), pl.lit(True))


def commonest_tags(log: Prepared) -> Claimed:
    """A user likes the commonest tags of their positives, and dislikes those of their negatives."""
    rank = pl.col("n_items").rank("ordinal", descending=True).over("user_id", "positive")
    wanted = pl.when("positive").then(COMMONEST_LIKES).otherwise(COMMONEST_DISLIKES)
    return _counted(log, log.item_tags.rename({"tag": "subject"}), rank <= wanted)


def _counted(log: Prepared, subjects: pl.DataFrame, chosen: pl.Expr) -> Claimed:
    shard, keys = log.shard, ("user_id", "subject", "positive")
    rows = shard.observed.join(shard.users, on="user").join(shard.items.select("item", "item_id"), on="item")
    rows = rows.select("user_id", "item_id", "positive", day=pl.col("ts").dt.date()).join(subjects, on="item_id")
    claims = (
        rows.group_by(keys)
        .agg(n_items=pl.col("item_id").n_unique(), days=pl.col("day").n_unique())
        .filter(pl.col("n_items") >= Settings().claims.min_support)
        .sort(keys)
        .filter(chosen)
        .with_row_index("claim_id")
        .with_columns(
            kind=pl.lit("interest"),
            trait=pl.lit(None, pl.String),
            polarity=pl.when("positive").then(pl.lit("like")).otherwise(pl.lit("dislike")),
            subjects=pl.concat_list("subject"),
            dynamics=pl.lit("unknown"),
            horizon=pl.when(pl.col("days") >= LONG_TERM_DAYS).then(pl.lit("long_term")).otherwise(pl.lit("unknown")),
        )
    )
    cited = rows.join(claims, on=keys).select("claim_id", "item_id", supports=True)
    return Claimed(claims, cited, claims.select("claim_id", other_claim_id="claim_id").clear(), subjects)


METHODS: dict[str, Callable[[Prepared], Claimed]] = {
    "personaworlds": product,
    "Evidence rule alone": evidence_rule,
    "Commonest tags": commonest_tags,
}
