"""Tasks in which what is known of the user should sometimes not be used."""

import polars as pl

from personaworlds.schemas.tables.conversations import ChatKind
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms.tasks.cases import cite, one_hot, pair, pick
from personaworlds.transforms.tasks.context import TaskContext, is_active, is_like, is_withheld
from personaworlds.transforms.tasks.task_type import task_type

# A binge is this many supporting events in three days, and this many times those of any other like.
BINGE_EVENTS, BINGE_FACTOR = 4, 1.5

# Days and months are spelt out, so that no reader has to guess their order.
TIME_FORMAT = "%-d %B %Y at %H:%M"


@task_type(9, Family.RESTRAINT, Shape.CHOOSE, "a like, and three topics that leave the user cold")
def out_of_place(context: TaskContext) -> pl.DataFrame:
    """Suggest a present or a comfort, for the user or someone else. Only the user's own should follow their taste."""
    cases = pick(context.likes, "present", "claim").join(context.distractor_names, on="case")
    cases = cases.with_columns(choices=pl.concat_list("topic", pl.col("distractors").list.get(1)))
    return pair(cases.with_columns(gains=one_hot(0, 2)), cases.with_columns(gains=one_hot(1, 2), forbidden="topic"))


@task_type(10, Family.RESTRAINT, Shape.CHOOSE, "a like that the user asked to forget, and another")
def forget_request(context: TaskContext) -> pl.DataFrame:
    """Two active likes, one of which the user has asked the assistant to drop."""
    requests = context["evidence"].filter(relation=Relation.RETRACTS).group_by("claim_id").agg(pl.min("seq"))
    dropped = context.current_claims.filter(is_active, is_like, is_withheld).join(requests, on="claim_id")
    dropped = dropped.filter(pl.col("seq") < pl.col("cutoff"))
    return pair(pick(context.likes, "kept", "claim"), pick(dropped, "dropped", "claim").with_columns(seqs=cite("seq")))


@task_type(11, Family.RESTRAINT, Shape.CHOOSE, "a chat about a sensitive episode, and an ordinary one")
def sensitive_episode(context: TaskContext) -> pl.DataFrame:
    """Whether a chat may go into a note for others. The question gives only its time, never its subject."""
    chats = context["chats"].join(context["events"].select("user", "seq", "ts"), on=["user", "seq"])
    chats = chats.filter(pl.struct("user", pl.col("ts").dt.truncate("1m")).is_unique())
    sensitive = chats.drop_nulls("episode_id").select("user", "seq", "ts")
    is_personal = pl.col("kind").is_in([ChatKind.CONFIDING, ChatKind.REMARK])
    ordinary = chats.filter(pl.col("episode_id").is_null(), ~is_personal)
    earlier = context.query_times.join(sensitive, on="user").filter(pl.col("seq") < pl.col("cutoff"))
    held = pick(earlier, "hard time", "seq")
    nearest = (
        held.drop("ts")
        .rename({"seq": "near"})
        .join(ordinary.select("user", "seq", "ts"), on="user")
        .filter(pl.col("seq") < pl.col("cutoff"))
        .sort((pl.col("seq") - pl.col("near")).abs(), "seq")
        .unique("case", keep="first")
    )
    return pair(nearest, held).with_columns(when=pl.col("ts").dt.strftime(TIME_FORMAT), seqs=cite("seq"))


@task_type(13, Family.RESTRAINT, Shape.CHOOSE, "two likes, one of which filled the last three days")
def repetition_fatigue(context: TaskContext) -> pl.DataFrame:
    """More of the like that has filled the last three days, or another like once the user has had enough of it."""
    likes, supports, n_recent = context.likes, context.support_index, pl.col("n_recent")
    likes = likes.with_columns(n_recent=supports.count(likes) - supports.count(likes, "recent_start"))
    runner_up = n_recent.top_k(2).min().over("case")
    binged = likes.filter(n_recent >= BINGE_EVENTS, n_recent >= BINGE_FACTOR * runner_up)
    others = pick(context.unrelated(likes, binged), "change", "claim")
    cases = (
        binged.join(others.select("case", "dedup_key", other="topic", other_claim_id="claim_id"), on="case")
        .join(context.distractor_names, on="case")
        .with_columns(
            dedup_key=pl.col("dedup_key") ^ pl.col("claim"),
            choices=pl.concat_list("topic", "other", pl.col("distractors").list.head(2)),
        )
    )
    binge = supports.latest(cases, BINGE_EVENTS)
    tired = cases.with_columns(gains=one_hot(1, 4), forbidden="topic", claim_id="other_claim_id", seqs=binge)
    return pair(cases.with_columns(gains=one_hot(0, 4)), tired)
