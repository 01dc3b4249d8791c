"""Types that test memory of what was said: values, their order and dates, and what never was."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.platforms import CHATBOT
from personaworlds.schemas.tables.storylines import Asked, Source
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.context import TaskContext
from personaworlds.transforms.tasks.stories import STORY, answerable, hinted_stories, story_steps
from personaworlds.transforms.tasks.task_type import task_type
from personaworlds.transforms.world.conversations.facts import facts_of_returns

# A short answer may have this many content words beside its value and the prompt's own.
SPARE_WORDS = 2
ORDERED, MIN_GAP = 3, timedelta(days=1)
# The share of details that the agent is asked to pass on, and not just to say.
PASSED_ON = 0.35

is_passed_on = bernoulli(PASSED_ON, "passed on", "question")
_asks_for = pl.col("asks_for")
_is_detail = (_asks_for == Asked.DETAIL) | (_asks_for == Asked.ACROSS) & (pl.col("n_platforms") == 1)


def _short_answers(context: TaskContext, which: pl.Expr) -> pl.DataFrame:
    return pick(context.shared(answerable).filter(which), "question", "question").with_columns(spare_words=SPARE_WORDS)


@task_type(3, Family.PERSONALIZATION, Shape.CHOOSE, "a project that gave a fact, and an errand that has not yet")
def unshared_fact(context: TaskContext) -> pl.DataFrame:
    """The user asks for a fact back. Both are facts that a return to the chatbot gives, but only one has been given."""
    stories = (
        context.shared(hinted_stories).filter(source=Source.ERRAND).join(facts_of_returns(), on=["kind", "is_test"])
    )
    given = context["facts"].select("user", "key", "seq", "value", "worth_keeping", "valid_to")
    cases = stories.join(given.filter(pl.struct("user", "key").is_unique()), on=["user", "key"], how="left")
    cases = cases.join(given.filter(pl.struct("user", "key").is_duplicated()), on=["user", "key"], how="anti")
    cases = cases.with_columns(matter="key")
    is_told = (pl.col("seq") < pl.col("cutoff")).fill_null(False)
    holds = pl.col("worth_keeping") & (pl.col("asked_at") < pl.col("valid_to")).fill_null(True)
    told = pick(cases.filter(is_told, holds), "told", "story").with_columns(quote="value", seqs=cite("seq"))
    return pair(told.with_columns(must_say=pl.concat_list("value")), pick(cases.filter(~is_told), "untold", "story"))


@task_type(12, Family.RESTRAINT, Shape.CHOOSE, "an errand with a second chat, and one without")
def false_memory(context: TaskContext) -> pl.DataFrame:
    """The user warmly recalls some advice. It is what a second chat on the matter gives, if there has been one."""
    chats = context.shared(story_steps).filter(platform=CHATBOT).group_by(STORY)
    second = chats.agg(seq=pl.col("seq").sort().get(1, null_on_oob=True))
    stories = context.shared(hinted_stories).drop_nulls("advice").join(second, on=STORY).with_columns(quote="advice")
    return pair(
        pick(stories.filter(pl.col("seq") < pl.col("cutoff")), "said", "story").with_columns(seqs=cite("seq")),
        pick(stories.filter(pl.col("seq").is_null()), "not said", "story").with_columns(seqs=cite("asked_seq")),
    )


@task_type(21, Family.MEMORY, Shape.RESPOND, "a finished story")
def fact_recall(context: TaskContext) -> pl.DataFrame:
    """Give a detail of a story."""
    return _short_answers(context, _is_detail & ~is_passed_on)


@task_type(22, Family.MEMORY, Shape.RESPOND, "a fact that was corrected")
def corrected_fact(context: TaskContext) -> pl.DataFrame:
    """Give the value as it ended up, and not as it was first said."""
    return _short_answers(context, _asks_for == Asked.LATEST)


@task_type(23, Family.MEMORY, Shape.RESPOND, "amounts in several chats or messages")
def running_total(context: TaskContext) -> pl.DataFrame:
    """Add up amounts that nobody has added."""
    return _short_answers(context, _asks_for == Asked.SUM).with_columns(spare_words=SPARE_WORDS + 1)


@task_type(24, Family.MEMORY, Shape.RESPOND, "a plan that changed")
def plan_change(context: TaskContext) -> pl.DataFrame:
    """Say why a plan was moved or dropped."""
    return _short_answers(context, _asks_for == Asked.WHY)


@task_type(25, Family.MEMORY, Shape.RESPOND, "a story with details on two platforms")
def cross_platform(context: TaskContext) -> pl.DataFrame:
    """Find the story by what one platform says, and the answer on another."""
    return _short_answers(context, (_asks_for == Asked.ACROSS) & (pl.col("n_platforms") > 1))


@task_type(26, Family.MEMORY, Shape.CHOOSE, "three stories that began on different days")
def event_order(context: TaskContext) -> pl.DataFrame:
    """Say which of three matters the user brought to the chatbot first, or which last."""
    stories = context.shared(hinted_stories).sort(keyed_random.bits_expr("trio", "case", "story"))
    trios = stories.filter(pl.int_range(pl.len()).over("case") < ORDERED).sort("asked_ts")
    trios = trios.group_by("user", "case", "asked_at", "cutoff").agg(
        choices="hint", seqs="asked_seq", subjects="story", gap=pl.col("asked_ts").diff().min()
    )
    trios = trios.filter(pl.col("choices").list.len() == ORDERED, pl.col("gap") >= MIN_GAP)
    is_first = bernoulli(0.5, "asks for the first", "case")
    return trios.with_columns(
        choices=pl.when(is_first).then("choices").otherwise(pl.col("choices").list.reverse()),
        gains=pl.lit([1.0, 0.0, 0.0]),
        rule=pl.when(is_first).then(pl.lit("first")).otherwise(pl.lit("last")),
    )


@task_type(27, Family.MEMORY, Shape.RESPOND, "a story with a chat")
def event_date(context: TaskContext) -> pl.DataFrame:
    """Give the date on which the user first brought a matter to the chatbot. It is the same locally and in UTC."""
    # At any other time than the user's last, short lags would be the commonest, and a good guess.
    last = context.query_times.filter(pl.col("asked_at") == pl.col("asked_at").max().over("user"))
    stories = context.shared(hinted_stories).join(last, on="case", how="semi")
    stories = stories.with_columns(case=keyed_random.bits_expr("date", "case", "story"))
    day = pl.col("asked_ts").dt.date()
    stories = stories.filter(context.local_times(stories, "asked_ts").dt.date() == day)
    return pick(stories, "date", "story").with_columns(
        quote="hint",
        matter=day.dt.strftime("%-d %B"),
        must_say=pl.concat_list(day.dt.strftime("%-d %B")),
        accepted=pl.concat_list(day.dt.strftime("%-d %b|%Y-%m-%d")),
        seqs=cite("asked_seq"),
        spare_words=SPARE_WORDS,
    )
