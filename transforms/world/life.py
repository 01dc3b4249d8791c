"""Runs the generators in order, and merges their events with the observed ones into one timeline per user."""

from dataclasses import dataclass

import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world.calendar.events import calendar_events, clashes_table, title_occasions
from personaworlds.transforms.world.calendar.plan import plan_calendar
from personaworlds.transforms.world.context.memory_habits import MemoryHabits
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.people import quota
from personaworlds.transforms.world.context.world_context import WorldContext, build_context
from personaworlds.transforms.world.continuation.merge import while_voiced, with_past
from personaworlds.transforms.world.conversations.chats import chat_events
from personaworlds.transforms.world.conversations.facts import fact_ids
from personaworlds.transforms.world.conversations.occasions import chat_occasions, forget_requests, observed_chats
from personaworlds.transforms.world.generated_events import GeneratedEvents, merge_generated
from personaworlds.transforms.world.scene_lines import scene_lines
from personaworlds.transforms.world.scenes import as_scenes, citations, single_scenes
from personaworlds.transforms.world.scripts.script import CALENDAR, MESSAGE, POST
from personaworlds.transforms.world.scripts_used import scripts_used_table
from personaworlds.transforms.world.social import feeds
from personaworlds.transforms.world.social.direct_messages import message_events, message_occasions
from personaworlds.transforms.world.storylines.course import Course, with_matters
from personaworlds.transforms.world.storylines.plan import plan_stories
from personaworlds.transforms.world.storylines.questions import QUESTION, question_scenes, question_slots
from personaworlds.transforms.world.storylines.side_stories import side_story_steps
from personaworlds.transforms.world.storylines.steps import story_steps, storylines_table
from personaworlds.transforms.world.timeline import Timeline, messages_table


@dataclass(frozen=True)
class GeneratedLife:
    tables: dict[str, pl.DataFrame]
    """By name, with `user` for `user_id`. `items` holds the generated items only."""
    seq_of_obs: IntArray
    """The `seq` of each row of `shard.observed`."""
    citations: pl.DataFrame
    """`user`, `claim_id`, `seq` and `relation`: where a claim is expressed or retracted."""


def generate_life(shard: Shard, claims: Claims, settings: Settings, past: Past | None = None) -> GeneratedLife:
    """With a `past`, only the span after each earlier life is generated, and the result has both parts."""
    context = build_context(shard, claims, settings, past)
    habits, forgetting = MemoryHabits(context), forget_requests(context, settings.chats)
    context = context.with_retractions(forgetting)
    steps = story_steps(context, plan_stories(context, habits, settings.chats), habits)
    course = Course(context, steps)
    steps = pl.concat([steps, side_story_steps(context, course, habits, settings.chats).select(steps.columns)])
    generated = _generate(context, course, steps, forgetting, settings)
    if past:
        generated = with_past(context, past, generated)
    timeline = Timeline(context, generated)
    tables = _tables(context, course, generated, timeline) | {"memory_habits": habits.table()}
    return GeneratedLife(
        tables={name: _declared_columns(name, frame) for name, frame in tables.items()},
        seq_of_obs=timeline.events["seq"].filter(timeline.events["origin"] == Origin.OBSERVED).to_numpy(),
        citations=timeline.numbered(generated.citations).unique().sort("user", "seq", "claim_id", "relation"),
    )


def _generate(
    context: WorldContext, course: Course, steps: pl.DataFrame, forgetting: pl.DataFrame, settings: Settings
) -> GeneratedEvents:
    """The stories' events, and single scripts in the time between them."""
    schedule, trending = plan_calendar(context, course, steps), feeds.trending(context)
    other_chats = pl.concat(
        [steps.filter(pl.col("place").is_in(CHAT_PLATFORMS)).select("user"), forgetting.select("user")]
    )
    taken = with_matters(course.matters, steps)
    singles = single_scenes(
        *(context, course, taken),
        forgetting,
        chat_occasions(context, course, settings.chats, other_chats),
        observed_chats(context),
        message_occasions(context, course, steps.filter(place=MESSAGE)),
        feeds.own_posts(context, course, steps.filter(place=POST)),
        feeds.directives(context),
        feeds.ads(context),
        title_occasions(context, schedule),
    )
    unspent = pl.col("event_budget") - pl.Series(_count_events(context, steps, singles, schedule, trending.events))
    left = context.people.select("user", n=pl.max_horizontal(unspent, quota("friends' posts")))
    filling = single_scenes(context, course, taken, feeds.friends_posts(context, left))

    voiced = while_voiced(context, context.past, steps) if context.past else steps
    scenes = as_scenes(context, course, voiced, singles, filling)
    asked = question_slots(steps)
    lines = scene_lines(context, scenes)
    chats, messages = chat_events(scenes, lines, asked), message_events(context, scenes, lines)
    plot = {
        "storylines": storylines_table(steps),
        "story_questions": _questions_table(context, scenes, asked, chats.tables["facts"]),
        "standing_facts": course.standing_facts_table(),
        "scripts_used": scripts_used_table(context, steps, singles, filling),
    }
    return merge_generated(
        chats,
        messages,
        feeds.post_events(context, scenes, lines),
        feeds.directive_events(scenes, lines),
        calendar_events(context, schedule, scenes, lines),
        trending,
        GeneratedEvents(citations=citations(scenes, messages.messages), tables=plot),
    )


def _questions_table(
    context: WorldContext, scenes: pl.DataFrame, asked: pl.DataFrame, facts: pl.DataFrame
) -> pl.DataFrame:
    questions = question_scenes(scenes, asked)
    needed = asked.with_columns(fact_id=fact_ids(asked)).join(facts, on="fact_id", how="semi")
    needed = needed.group_by(QUESTION).agg(fact_ids=pl.col("fact_id").unique().sort())
    questions = questions.with_columns(scene_lines(context, questions)["text"]).join(needed, on=QUESTION, how="left")
    columns = ("question_id", "storyline_id", "asks_for", "text", "answer", "wrong_answers", "evidence_refs")
    return questions.select("user", "ref", *columns, pl.col("fact_ids").fill_null([]))


def _count_events(
    context: WorldContext, steps: pl.DataFrame, singles: pl.DataFrame, schedule: pl.DataFrame, trending: pl.DataFrame
) -> IntArray:
    n = pl.when(place=MESSAGE).then("n_lines").otherwise(pl.col("place") != CALENDAR)
    generated = (steps, singles.filter(pl.col("is_observed").is_null()))
    in_scenes = pl.concat(scenes.select("user", n=n) for scenes in generated)
    changes = schedule.filter(pl.col("driver") != "engagement")
    return context.count_by_user(in_scenes, "n") + context.count_by_user(changes) + context.count_by_user(trending)


def _tables(
    context: WorldContext, course: Course, generated: GeneratedEvents, timeline: Timeline
) -> dict[str, pl.DataFrame]:
    numbered = {name: timeline.numbered(frame) for name, frame in generated.tables.items()}
    episodes, last = course.episodes_table(), timeline.events.group_by("user", maintain_order=True).agg(pl.max("ts"))
    if context.past:
        episodes = pl.concat([episodes, context.past["episodes"]], how="diagonal_relaxed")
        # Nobody tells their companion less than they have before.
        numbered["chats"] = numbered["chats"].sort("user", "seq").with_columns(pl.col("stage").cum_max().over("user"))
    life_end = pl.max_horizontal("to_ts", last["ts"])
    return {
        "users": context.people,
        "profiles": context.people.with_columns(n_generated=context.count_by_user(generated.events), life_end=life_end),
        "companions": context.people.select("user", "character", name="companion"),
        "contacts": context.contacts,
        "stays": course.stays,
        "episodes": episodes,
        "items": generated.items.with_columns(origin=pl.lit(Origin.GENERATED)),
        "events": timeline.events,
        "messages": messages_table(context.observed, generated.messages, timeline),
        "clashes": clashes_table(numbered["calendar"], numbered["calendar_entries"], timeline.events),
        **numbered,
    }


def _declared_columns(name: str, frame: pl.DataFrame) -> pl.DataFrame:
    wanted = ("user" if column.name == "user_id" else column.name for column in TABLES[name].columns)
    return frame.select(column for column in wanted if column in frame.columns)
