"""Plans what users ask the chatbot, and when.

A goal is either a one-off, settled in one chat, or a project of several chats. Both draw on the same subjects, and
a chat's length and aside are drawn without looking at which it is.
"""

import polars as pl

from personaworlds.schemas.platforms import CHATBOT
from personaworlds.schemas.tables.conversations import Aside
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import below_expr, bernoulli, weighted_choice
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import grammar_tables, item_phrases
from personaworlds.transforms.world.conversations.memory_habits import AREAS, N_REMEMBERED, MemoryHabits

# With three or four chats each, projects then make up a good third of the chats.
PROJECT_RATE = 0.19
FEWEST_STEPS, MOST_STEPS = 3, 4
SHORTEST_PROJECT, LONGEST_PROJECT = 4 * clock.AWAKE, 45 * clock.AWAKE

INTEREST_RATE = 0.55
# How often a goal about an interest uses the requests that suit any topic, and not those of the interest's domain.
ANY_PASTIME_RATE = 0.35
ANY_PASTIME = "pastime"

EXCHANGES = {1: 0.2, 2: 0.35, 3: 0.3, 4: 0.15}
ASIDES = {
    Aside.TASTE.value: 0.27,
    Aside.FORGET.value: 0.07,
    Aside.CORRECTION.value: 0.18,
    Aside.RECAP.value: 0.12,
    Aside.PLACE.value: 0.14,
    Aside.FOLLOW_UP.value: 0.22,
}
# The share of three-exchange chats whose third exchange is an aside. The others end in thanks.
THIRD_IS_ASIDE = 0.65


def plan_requests(
    context: WorldContext, habits: MemoryHabits, wanted: pl.DataFrame, item_requests: pl.DataFrame
) -> tuple[pl.DataFrame, WorldContext]:
    """About `n` chats for each user and one for each of `item_requests`, and the context after their retractions."""
    goals = _start_goals(context, wanted)
    chats = _with_forgetting(context, _with_structure(_steps(context, goals)))
    retractions = chats.filter(pl.col("aside") == Aside.FORGET).select("ts", claim_id="aside_claim_id")
    context = context.with_retractions(retractions)

    goals = goals.with_columns(last_ts=chats.filter(pl.col("step") == pl.col("n") - 1)["ts"])
    goals = _with_subject(_with_interest_subject(context, habits, goals), habits)
    details = goals.select("subject", "project", "last_ts", "claim_id", "topic_id", "topic", "item_phrase")
    generated = _with_interest_aside(context, chats.with_columns(details[chats["goal"]], generated=True))
    observed = _with_structure(item_requests.with_columns(goal_ref="ref", step=pl.lit(0, pl.Int64), project=False))
    observed = observed.with_columns(_follow_up_if(pl.col("aside").is_in([Aside.TASTE, Aside.FORGET])), generated=False)
    requests = pl.concat([generated, observed], how="diagonal_relaxed")
    return requests.with_columns(platform=pl.lit(CHATBOT)), context


def _start_goals(context: WorldContext, wanted: pl.DataFrame) -> pl.DataFrame:
    """Goals in order of user and time. Projects come at even intervals, so that short lives have one too."""
    chats_per_goal = 1 + PROJECT_RATE * ((FEWEST_STEPS + MOST_STEPS) / 2 - 1)
    goals = context.sample_times(wanted.with_columns((pl.col("n") / chats_per_goal).round()), "matter")
    head_start = 1 - PROJECT_RATE * 3 * keyed_random.uniform_expr("first project", "user_seed")
    due = pl.col("nth") * PROJECT_RATE + head_start
    left = clock.waking_seconds(pl.col("to_ts")) - clock.waking_seconds(pl.col("ts"))
    steps = FEWEST_STEPS + below_expr(MOST_STEPS - FEWEST_STEPS + 1, "steps", "ref")
    return (
        context.with_profile(goals, "to_ts", "utc_offset")
        .with_columns(project=((due + PROJECT_RATE).floor() > due.floor()) & (left > SHORTEST_PROJECT))
        .with_columns(
            n=pl.when("project").then(steps).otherwise(1),
            span=pl.min_horizontal(clock.log_uniform(2 * SHORTEST_PROJECT, LONGEST_PROJECT, "project span"), left - 1),
        )
    )


def _steps(context: WorldContext, goals: pl.DataFrame) -> pl.DataFrame:
    """A row for each chat, in order of goal and `step`."""
    numbered = goals.select("user", "user_seed", "ts", "n", "span", goal_ref="ref").with_row_index("goal")
    chats = clock.repeat_rows(numbered, "step").with_columns(ref=keyed_random.bits_expr("request", "goal_ref", "step"))
    progress = (pl.col("step") - keyed_random.uniform_expr("step", "ref") / 2).clip(0) / (pl.col("n") - 1).clip(1)
    return chats.with_columns(context.after_waking(chats, (progress * pl.col("span")).cast(pl.Int64)))


def _with_structure(chats: pl.DataFrame) -> pl.DataFrame:
    """Draws the number of `exchanges`, the `aside`, and whether the chat ends in `thanks`."""
    exchanges, ref = pl.col("exchanges"), chats["ref"].to_numpy()
    has_aside = (exchanges > 3) | (exchanges == 3) & bernoulli(THIRD_IS_ASIDE, "has an aside", "ref")
    return chats.with_columns(exchanges=weighted_choice(EXCHANGES, "exchanges", ref)).with_columns(
        aside=pl.when(has_aside).then(weighted_choice(ASIDES, "aside", ref)),
        thanks=exchanges - has_aside > 2,
    )


def _follow_up_if(impossible: pl.Expr) -> pl.Expr:
    """Replaces an impossible aside with a follow-up, so that the chat keeps its length."""
    return pl.when(impossible).then(pl.lit(Aside.FOLLOW_UP.value)).otherwise("aside").alias("aside")


def _with_forgetting(context: WorldContext, chats: pl.DataFrame) -> pl.DataFrame:
    """Adds the like that each request to forget is about. No like is retracted twice.

    Nor is one that overlaps another interest, through which the user would go on talking about it.
    """
    asked = chats.filter(pl.col("aside") == Aside.FORGET).select("user", "ref", "ts")
    retracted = (
        context.with_interest(asked, "forget")
        .join(context.isolated_claims(), on="claim_id", how="semi")
        .sort("ts", "ref")
        .unique("claim_id", keep="first")
        .select("user", "ref", aside_claim_id="claim_id", aside_topic_id="topic_id")
    )
    return chats.join(retracted, on=["user", "ref"], how="left", maintain_order="left").with_columns(
        _follow_up_if((pl.col("aside") == Aside.FORGET) & pl.col("aside_claim_id").is_null())
    )


def _with_interest_aside(context: WorldContext, chats: pl.DataFrame) -> pl.DataFrame:
    asked = chats.filter(pl.col("aside") == Aside.TASTE).select("user", "ref", "ts")
    expressed = context.with_interest(asked, "taste in passing", polarity=None)
    expressed = expressed.select("user", "ref", "polarity", expressed_id="claim_id", expressed_topic_id="topic_id")
    is_new = pl.col("expressed_id").is_not_null() & pl.col("expressed_id").ne_missing(pl.col("claim_id"))
    return chats.join(expressed, on=["user", "ref"], how="left", maintain_order="left").with_columns(
        _follow_up_if((pl.col("aside") == Aside.TASTE) & ~is_new),
        aside_claim_id=pl.when(is_new).then("expressed_id").otherwise("aside_claim_id"),
        aside_topic_id=pl.when(is_new).then("expressed_topic_id").otherwise("aside_topic_id"),
    )


def _with_interest_subject(context: WorldContext, habits: MemoryHabits, goals: pl.DataFrame) -> pl.DataFrame:
    """Gives some goals a like as subject, if the like outlasts the goal and its area suits the user's memory habits."""
    known = grammar_tables.load()
    subjects = known.subjects.filter(source="taste").join(known.errands.group_by("subject").len(), "subject")
    goals = context.with_interest(goals, "pastime")
    goals = goals.with_columns(context.shard.population.topics["domain"].gather(goals["topic_id"]))
    n_errands = pl.col("domain").replace_strict(subjects["subject"], subjects["len"], default=0)
    own = ~bernoulli(ANY_PASTIME_RATE, "any pastime", "ref")
    wanted = pl.col("claim_id").is_not_null() & bernoulli(INTEREST_RATE, "turns on a taste", "ref")
    goals = goals.with_columns(own=own & wanted, wanted=wanted)
    fresh = (pl.col("n") * pl.col("own")).cum_sum().over("user", "domain") <= n_errands
    goals = goals.with_columns(subject=pl.when(pl.col("own") & fresh).then("domain").otherwise(pl.lit(ANY_PASTIME)))
    goals = goals.with_columns(area=pl.col("subject").replace_strict(subjects["subject"], subjects["area"]))
    lasts = (pl.col("last_ts") < pl.col("until")).fill_null(True)
    holds = pl.col("wanted") & lasts & (pl.col("project") == habits.needs_memory(goals))
    held = (pl.when(holds).then(name).alias(name) for name in ("subject", "claim_id", "topic_id", "item"))
    return item_phrases.describe(context, goals.with_columns(held))


def _with_subject(goals: pl.DataFrame, habits: MemoryHabits) -> pl.DataFrame:
    """Gives each goal that has no subject an everyday one, cycling through the areas that suit the goal.

    One-offs start from the far end of an area's subjects, again after a shift, to keep clear of running projects.
    """
    everyday = grammar_tables.load().subjects.filter(pl.col("source") == "everyday")
    goals = goals.with_columns(shifted=habits.shifted(goals) & ~goals["project"])
    goals = goals.with_columns(nth=pl.col("subject").is_null().cum_sum().over("user", "project", "shifted"))
    goals = goals.with_columns(habits.area(goals, goals["nth"]))
    nth = pl.col("nth").cast(pl.Int64) - 1
    cycle = pl.when("project").then(nth // N_REMEMBERED).otherwise(-1 - nth // (len(AREAS) - N_REMEMBERED))
    area = pl.col("area").replace_strict(AREAS, range(len(AREAS)), return_dtype=pl.Int64)
    key = keyed_random.bits_expr("subjects", "user_seed", area)
    picked = grammar_tables.shuffled_rows(everyday, "area", goals, key, cycle)
    return goals.with_columns(subject=pl.coalesce("subject", picked["subject"]))
