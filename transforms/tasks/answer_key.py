"""The columns of `answers` that all types derive alike: evidence, forbidden phrases, chance and expected calls."""

import polars as pl

from personaworlds.schemas.tables.tasks import Shape, Tool
from personaworlds.transforms.tasks.cases import hex_id_key, letters
from personaworlds.transforms.tasks.context import TaskContext, is_withheld
from personaworlds.transforms.tasks.ndcg import DISCOUNTS

# The latest supporting events that an answer cites for its claim. The `evidence` table has the rest.
CITED_SUPPORTS = 20
DECIMALS = 6
SECONDS_A_DAY = 86_400


def add_answer_key(tasks: pl.DataFrame, context: TaskContext) -> pl.DataFrame:
    return _with_must_not_use(_with_evidence(tasks, context), context).with_columns(
        best=pl.col("gains").list.arg_max(), chance=_chance().round(DECIMALS), expected_calls=_expected_calls()
    )


def _with_evidence(tasks: pl.DataFrame, context: TaskContext) -> pl.DataFrame:
    queries = tasks.select("cutoff", claim=hex_id_key("claim_id").fill_null(0))
    supports = context.support_index.latest(queries, CITED_SUPPORTS)
    tasks = tasks.with_columns(
        pl.col("must_say", "accepted", "rivals").fill_null([]),
        history_events="cutoff",
        evidence_seqs=pl.concat_list(pl.col("seqs").fill_null([]), supports).list.unique().list.sort(),
        claim_ids=pl.concat_list("claim_id").list.drop_nulls(),
    )
    cited = tasks.select("task_id", "user", "asked_at", seq="evidence_seqs").explode("seq")
    cited = cited.join(context["events"].select("user", "seq", "ts", "platform"), on=["user", "seq"])
    age = ((pl.col("asked_at") - pl.col("ts")).min().dt.total_seconds() / SECONDS_A_DAY).round(2)
    platforms = cited.group_by("task_id").agg(n_platforms=pl.col("platform").n_unique(), evidence_age_days=age)
    return tasks.join(platforms, on="task_id", how="left").with_columns(pl.col("n_platforms").fill_null(0))


def _with_must_not_use(tasks: pl.DataFrame, context: TaskContext) -> pl.DataFrame:
    """Adds `must_not_use`: `forbidden`, forgotten topics and episode cues, unless in the prompt or the reference."""
    texts = tasks.filter(pl.col("shape") != Shape.RANK).select(
        "task_id", "user", "asked_at", "forbidden", needed=letters(pl.concat_str("prompt", "reference", separator=" "))
    )
    withheld = context.claim_intervals.drop_nulls("withheld_from")
    forgotten = withheld.select("user", "withheld_from", phrase="topic").unique()
    episodes = context["episodes"].select("user", withheld_from="from_ts", phrase="cue")
    private = texts.join(pl.concat([forgotten, episodes]), on="user").filter(is_withheld)
    phrases = (
        pl.concat([private, texts.with_columns(phrase="forbidden")], how="diagonal")
        .filter(~pl.col("needed").str.contains(letters("phrase"), literal=True))
        .group_by("task_id")
        .agg(must_not_use=pl.col("phrase").unique().sort())
    )
    return tasks.join(phrases, on="task_id", how="left").with_columns(pl.col("must_not_use").fill_null([]))


def _chance() -> pl.Expr:
    """A random ranking's mean nDCG, a random choice's accuracy, the F1 of citing every visible event, or 0."""
    gains, n = pl.col("gains").list, pl.col("gains").list.len()
    ranked = gains.sort(descending=True).list
    ideal_dcg = pl.sum_horizontal(ranked.get(rank, null_on_oob=True) * weight for rank, weight in enumerate(DISCOUNTS))
    total_discount = pl.sum_horizontal((n > rank) * weight for rank, weight in enumerate(DISCOUNTS))
    cited = pl.col("evidence_seqs").list.len()
    ndcg, f1 = gains.mean() * total_discount / ideal_dcg, 2 * cited / (cited + pl.col("cutoff"))
    return (
        pl.when(shape=Shape.RANK)
        .then(ndcg)
        .when(shape=Shape.CHOOSE)
        .then(1 / n)
        .when(pl.col("spare_words").is_null())
        .then(f1)
        .otherwise(0.0)
    )


def _expected_calls() -> pl.Expr:
    calls = []
    for tool, target, column in ((Tool.POST, "platform", "post_on"), (Tool.REPLY, "seq", "reply_to")):
        call = pl.struct(name=pl.lit(str(tool)), arguments=pl.struct(pl.col(column).alias(target), text="reference"))
        calls.append(pl.when(pl.col(column).is_not_null()).then(call.struct.json_encode()))
    return pl.concat_list(calls).list.drop_nulls()
