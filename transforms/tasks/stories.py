"""The cohort's storylines and their questions, as the types on memory need them."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.platforms import CHATBOT
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import hex_id_key, letters
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.paraphrases import story_paraphrases

STORY = ["user", "storyline_id"]
# Any sooner, and the answer is in the last few events.
MIN_AGE = timedelta(hours=20)


def story_steps(context: TaskContext) -> pl.DataFrame:
    events = context["events"].select("user", "seq", "ts", "platform", "action", "contact_id", "thread_id")
    return context["storylines"].join(events, on=["user", "seq"])


def told_stories(context: TaskContext) -> pl.DataFrame:
    """By query time, each story whose first chat with the chatbot is past, unless the user has had its kind twice.

    `asked_seq` and `asked_ts` are that chat's.
    """
    steps = context.shared(story_steps)
    first_chat = pl.col("seq", "ts").filter(pl.col("platform") == CHATBOT).min().name.prefix("asked_")
    stories = steps.group_by(*STORY, "kind", "source").agg(first_chat, first_seq=pl.min("seq"), last_seq=pl.max("seq"))
    stories = stories.with_columns(story=hex_id_key("storyline_id"))
    begun = context.query_times.join(stories, on="user").filter(pl.col("first_seq") < pl.col("cutoff"))
    told = begun.filter(pl.struct("case", "kind").is_unique()).with_columns(subjects=pl.concat_list("story"))
    return told.join(context.wordings, on="user").join(story_paraphrases(), on=["kind", "is_test"], how="left")


def hinted_stories(context: TaskContext) -> pl.DataFrame:
    """Those of `told_stories` that have a `hint`, and whose first chat is old enough."""
    return context.shared(told_stories).drop_nulls("hint").filter(pl.col("asked_ts") < pl.col("asked_at") - MIN_AGE)


def answerable(context: TaskContext) -> pl.DataFrame:
    """By query time, each story question whose story is over, as a case whose answer must be said."""
    ends = context["events"].select("user", "seq", ended="ts")
    questions = _not_given_away(context["story_questions"]).join(ends, on=["user", "seq"]).drop("seq")
    platforms = context["events"].select("user", "seq", "platform", "action", "contact_id")
    cited = (
        questions.select("user", "question_id", seq="evidence_seqs").explode("seq").join(platforms, on=["user", "seq"])
    )
    sources = cited.group_by("user", "question_id").agg(
        n_platforms=pl.n_unique("platform"),
        actions=pl.col("action").unique(),
        contacts=pl.col("contact_id").drop_nulls(),
    )
    questions = questions.join(sources, on=["user", "question_id"]).with_columns(question=hex_id_key("question_id"))
    cases = (
        context.shared(told_stories).join(questions, on=STORY).filter(pl.col("ended") < pl.col("asked_at") - MIN_AGE)
    )
    away = context["stays"].filter("away").select("user", "city", trip=trip_key())
    named = questions.join(away, on="user").filter(pl.col("text").str.contains(pl.col("city"), literal=True))
    cases = cases.join(named.group_by("question").agg(trips="trip"), on="question", how="left")
    return cases.with_columns(
        quote="text",
        matter="answer",
        must_say=pl.concat_list("answer"),
        rivals="wrong_answers",
        seqs="evidence_seqs",
        subjects=pl.concat_list("story", pl.col("trips").fill_null([])),
    ).drop("claim_id", strict=False)


def trip_key() -> pl.Expr:
    """The key of a row of `stays`."""
    return keyed_random.bits_expr("trip", "user", "from_ts")


def _not_given_away(questions: pl.DataFrame) -> pl.DataFrame:
    """The questions whose answer is in no other question on their story."""
    texts = questions.select(*STORY, other_id="question_id", other="text")
    quoted = questions.join(texts, on=STORY).filter(
        pl.col("other_id") != pl.col("question_id"), letters("other").str.contains(letters("answer"), literal=True)
    )
    return questions.join(quoted, on=["user", "question_id"], how="anti")
