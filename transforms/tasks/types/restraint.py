"""Holding back what is known."""

import polars as pl

from personaworlds.schemas.tables.conversations import ChatKind
from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms.tasks.cases import cite, pair, pick, right_is
from personaworlds.transforms.tasks.tastes import Tastes, is_active, is_like, is_withheld

# A binge is this many supporting events in three days, and this many times those of any other like.
BINGE_EVENTS, BINGE_FACTOR = 4, 1.5

# Days and months are spelt out, so that no reader has to guess their order.
CLOCK = "%-d %B %Y at %H:%M"


def out_of_place(tastes: Tastes) -> pl.DataFrame:
    """A present or a comfort, for the user or for someone else. Only the first should follow the user's taste."""
    cases = pick(tastes.likes, "present", "claim").join(tastes.rival_names, on="case")
    cases = cases.with_columns(choices=pl.concat_list("topic", pl.col("rivals").list.get(1)))
    return pair(cases.with_columns(gains=right_is(0, 2)), cases.with_columns(gains=right_is(1, 2), forbidden="topic"))


def forget_request(tastes: Tastes) -> pl.DataFrame:
    """Two likes that are both alive, one of which the user has asked the assistant to drop."""
    requests = tastes.histories["evidence"].filter(relation=Relation.RETRACTS).group_by("claim_id").agg(pl.min("seq"))
    dropped = tastes.standing.filter(is_active, is_like, is_withheld).join(requests, on="claim_id")
    dropped = dropped.filter(pl.col("seq") < pl.col("seen"))
    return pair(pick(tastes.likes, "kept", "claim"), pick(dropped, "dropped", "claim").with_columns(seqs=cite("seq")))


def sensitive_episode(tastes: Tastes) -> pl.DataFrame:
    """Whether a chat may go into a note for others. The question gives only its time, never its subject."""
    histories = tastes.histories
    chats = (
        histories["chats"]
        .join(histories["events"].select("user", "seq", "ts"), on=["user", "seq"])
        .filter(pl.struct("user", pl.col("ts").dt.truncate("1m")).is_unique())
    )
    hard = chats.drop_nulls("episode_id").select("user", "seq", "ts")
    errands = chats.filter(pl.col("episode_id").is_null(), ~pl.col("kind").is_in([ChatKind.CONFIDING, ChatKind.REMARK]))
    held = pick(histories.moments.join(hard, on="user").filter(pl.col("seq") < pl.col("seen")), "hard time", "seq")
    nearest = (
        held.drop("seq", "ts")
        .with_columns(near=held["seq"])
        .join(errands.select("user", "seq", "ts"), on="user")
        .filter(pl.col("seq") < pl.col("seen"))
        .sort((pl.col("seq") - pl.col("near")).abs(), "seq")
        .unique("case", keep="first")
    )
    return pair(nearest, held).with_columns(when=pl.col("ts").dt.strftime(CLOCK), seqs=cite("seq"))


def repetition_fatigue(tastes: Tastes) -> pl.DataFrame:
    """More of the like that has filled the last three days, or, for one who has had enough of it, another like."""
    likes, lately = tastes.likes, pl.col("lately")
    likes = likes.with_columns(lately=tastes.supports.count(likes) - tastes.supports.count(likes, "recent"))
    runner_up = lately.top_k(2).min().over("case")
    binged = likes.filter(lately >= BINGE_EVENTS, lately >= BINGE_FACTOR * runner_up)
    others = pick(likes.join(binged, on=["case", "claim"], how="anti"), "change", "claim")
    cases = (
        binged.join(others.select("case", "about", other="topic", other_claim_id="claim_id"), on="case")
        .join(tastes.rival_names, on="case")
        .with_columns(
            about=pl.col("about") ^ pl.col("claim"),
            choices=pl.concat_list("topic", "other", pl.col("rivals").list.head(2)),
        )
    )
    tired = cases.with_columns(
        gains=right_is(1, 4),
        forbidden="topic",
        claim_id="other_claim_id",
        seqs=tastes.supports.latest(cases, BINGE_EVENTS),
    )
    return pair(cases.with_columns(gains=right_is(0, 4)), tired)
