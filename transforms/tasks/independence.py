"""Keeps one of a user's questions from telling the answer to another.

That a story is asked about shows that it happened, and when. That a topic is on a slate hints that it is liked. So the
cases that such hints would decide get their subjects to themselves.
"""

import polars as pl

from personaworlds.transforms import keyed_random

ON_TASTES = (
    *("personal_reply", "local_suggestion", "motive", "reversal", "short_term_intent", "out_of_place"),
    *("forget_request", "repetition_fatigue", "post_alert"),
)
ON_HARD_TIMES = ("sensitive_episode", "hard_time_silence")
# No story runs in a hard time, so the number and the times of these questions would show when it was.
ON_STORIES = (
    *("fact_recall", "corrected_fact", "running_total", "plan_change", "cross_platform", "event_order", "event_date"),
    *("unshared_fact", "false_memory", "nothing_needed", "voice_post", "message_reply", "repost"),
    *("unanswered_message", "thread_digest", "daily_catch_up", "mistake_prevention"),
)
# A user is asked only one side of each. A side is its types, and its weight in the draw among those that have cases.
ALTERNATIVES: tuple[dict[tuple[str, ...], int], ...] = (
    {("feed_ranking",): 1, ("ai_directive",): 1, ON_TASTES: 4},
    {ON_HARD_TIMES: 4, ON_STORIES: 1},
    {("unshared_fact",): 1, ("false_memory",): 1, ("nothing_needed",): 1, ("event_order",): 1},
    {("motive",): 1, ("new_for_motive",): 1},
    {("sensitive_episode",): 1, ("hard_time_silence",): 1},
    {("unanswered_message",): 1, ("thread_digest",): 1, ("daily_catch_up",): 1},
)
# A user has one case of each, whose `subjects` no other case may have.
EXCLUSIVE = (
    *("ai_directive", "local_suggestion", "sensitive_episode", "unanswered_message", "mistake_prevention"),
    *("unshared_fact", "nothing_needed", "event_order", "false_memory"),
)


def independent(cases: pl.DataFrame) -> pl.DataFrame:
    """The cases that may be asked together. Pairs stay whole, and what is dropped does not depend on an answer."""
    for sides in ALTERNATIVES:
        cases = _one_side(cases, sides)
    for name in EXCLUSIVE:
        cases = _one_case(cases, name)
    return cases


def _one_side(cases: pl.DataFrame, sides: dict[tuple[str, ...], int]) -> pl.DataFrame:
    """A weighted draw, as a race between exponential times."""
    time = pl.coalesce(
        pl.when(pl.col("type").is_in(types)).then(-(1 - _draw(types)).log() / weight) for types, weight in sides.items()
    )
    return cases.filter((time == time.min().over("user")).fill_null(True))


def _draw(types: tuple[str, ...]) -> pl.Expr:
    return keyed_random.uniform_expr(" ".join(types), "user")


def _one_case(cases: pl.DataFrame, name: str) -> pl.DataFrame:
    own, others = cases.filter(type=name), cases.filter(pl.col("type") != name)
    own = own.filter(pl.col("case") == pl.col("case").min().over("user"))
    taken = own.select("user", "subjects").explode("subjects").drop_nulls()
    named = others.select("user", "case", "subjects").explode("subjects").join(taken, on=["user", "subjects"])
    return pl.concat([own, others.join(named, on="case", how="anti")])
