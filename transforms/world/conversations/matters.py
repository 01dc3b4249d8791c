"""What users bring to the chatbot, and when.

A matter is either a one-off, settled in one chat, or a project of several. Both draw on the same subjects, and
a chat's shape is drawn without looking at which it is.
"""

import polars as pl

from personaworlds.schemas.tables.conversations import Aside
from personaworlds.schemas.vocabulary import Platform, Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import repertoire, things
from personaworlds.transforms.world.conversations.habits import AREAS, N_REMEMBERED, Habits
from personaworlds.transforms.world.generated_events import GeneratedEvents

# With three or four chats each, projects then make up a good third of the chats.
PROJECT_RATE = 0.19
FEWEST_STEPS, MOST_STEPS = 3, 4
SHORTEST_PROJECT, LONGEST_PROJECT = 4 * clock.AWAKE, 45 * clock.AWAKE

TASTE_RATE = 0.55
# How often a taste gets requests that suit any topic rather than its own domain's.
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
# The other chats of three exchanges end in thanks.
THIRD_IS_ASIDE = 0.65


def plan_requests(
    backdrop: WorldContext, habits: Habits, wanted: pl.DataFrame, pursued: pl.DataFrame
) -> tuple[pl.DataFrame, WorldContext]:
    """About `n` chats for each user and one for each pursued item, and the backdrop after their retractions."""
    matters = _begin(backdrop, wanted)
    chats = _with_forgetting(backdrop, _with_shape(_steps(backdrop, matters)))
    retractions = chats.filter(pl.col("aside") == Aside.FORGET).select(
        "user", "ref", "ts", claim_id="aside_claim_id", relation=pl.lit(Relation.RETRACTS.value)
    )
    backdrop = backdrop.after(GeneratedEvents(events=retractions, citations=retractions))

    matters = matters.with_columns(last_ts=chats.filter(pl.col("step") == pl.col("n") - 1)["ts"])
    matters = _with_subject(_with_pastime(backdrop, habits, matters), habits)
    about = matters.select("subject", "project", "last_ts", "claim_id", "topic_id", "topic", "thing")
    generated = _with_taste_in_passing(backdrop, chats.with_columns(about[chats["begun"]], generated=True))
    observed = _with_shape(pursued.with_columns(matter_ref="ref", step=pl.lit(0, pl.Int64), project=False))
    observed = observed.with_columns(_unless_aside(pl.col("aside").is_in([Aside.TASTE, Aside.FORGET])), generated=False)
    requests = pl.concat([generated, observed], how="diagonal_relaxed")
    return requests.with_columns(platform=pl.lit(Platform.CHATBOT.value)), backdrop


def _begin(backdrop: WorldContext, wanted: pl.DataFrame) -> pl.DataFrame:
    """Matters in order of user and time. Projects come at even intervals, so that short lives have one too."""
    chats_a_matter = 1 + PROJECT_RATE * ((FEWEST_STEPS + MOST_STEPS) / 2 - 1)
    matters = backdrop.moments(wanted.with_columns((pl.col("n") / chats_a_matter).round()), "matter")
    due = pl.col("nth") * PROJECT_RATE + (
        1 - PROJECT_RATE * 3 * keyed_random.uniform_expr("first project", "user_seed")
    )
    left = clock.waking_seconds(pl.col("to_ts")) - clock.waking_seconds(pl.col("ts"))
    steps = FEWEST_STEPS + (keyed_random.uniform_expr("steps", "ref") * (MOST_STEPS - FEWEST_STEPS + 1)).cast(pl.Int64)
    return (
        backdrop.about(matters, "to_ts", "utc_offset")
        .with_columns(project=((due + PROJECT_RATE).floor() > due.floor()) & (left > SHORTEST_PROJECT))
        .with_columns(
            n=pl.when("project").then(steps).otherwise(1),
            span=pl.min_horizontal(clock.between(2 * SHORTEST_PROJECT, LONGEST_PROJECT, "project span"), left - 1),
        )
    )


def _steps(backdrop: WorldContext, matters: pl.DataFrame) -> pl.DataFrame:
    """A row for each chat, in order of matter and `step`."""
    begun = matters.select("user", "user_seed", "ts", "n", "span", matter_ref="ref").with_row_index("begun")
    chats = clock.repeated(begun, "step").with_columns(ref=keyed_random.bits_expr("request", "matter_ref", "step"))
    progress = (pl.col("step") - keyed_random.uniform_expr("step", "ref") / 2).clip(0) / (pl.col("n") - 1).clip(1)
    return chats.with_columns(backdrop.later(chats, (progress * pl.col("span")).cast(pl.Int64)))


def _with_shape(chats: pl.DataFrame) -> pl.DataFrame:
    exchanges = pl.col("exchanges")
    has_aside = (exchanges > 3) | (exchanges == 3) & (keyed_random.uniform_expr("has an aside", "ref") < THIRD_IS_ASIDE)
    return chats.with_columns(exchanges=repertoire.weighted(EXCHANGES, "exchanges", "ref")).with_columns(
        aside=pl.when(has_aside).then(repertoire.weighted(ASIDES, "aside", "ref")),
        thanks=exchanges - has_aside > 2,
    )


def _unless_aside(impossible: pl.Expr) -> pl.Expr:
    """A chat whose aside cannot be had keeps its length."""
    return pl.when(impossible).then(pl.lit(Aside.FOLLOW_UP.value)).otherwise("aside").alias("aside")


def _with_forgetting(backdrop: WorldContext, chats: pl.DataFrame) -> pl.DataFrame:
    """The like that each request to forget is about. None is retracted twice."""
    asked = chats.filter(pl.col("aside") == Aside.FORGET).select("user", "ref", "ts")
    retracted = (
        backdrop.with_taste(asked, "forget")
        .drop_nulls("claim_id")
        .sort("ts", "ref")
        .unique("claim_id", keep="first")
        .select("user", "ref", aside_claim_id="claim_id", aside_topic_id="topic_id")
    )
    return chats.join(retracted, on=["user", "ref"], how="left", maintain_order="left").with_columns(
        _unless_aside((pl.col("aside") == Aside.FORGET) & pl.col("aside_claim_id").is_null())
    )


def _with_taste_in_passing(backdrop: WorldContext, chats: pl.DataFrame) -> pl.DataFrame:
    asked = chats.filter(pl.col("aside") == Aside.TASTE).select("user", "ref", "ts")
    voiced = backdrop.with_taste(asked, "taste in passing", polarity=None)
    voiced = voiced.select("user", "ref", "polarity", voiced_id="claim_id", voiced_topic_id="topic_id")
    is_new = pl.col("voiced_id").is_not_null() & pl.col("voiced_id").ne_missing(pl.col("claim_id"))
    return chats.join(voiced, on=["user", "ref"], how="left", maintain_order="left").with_columns(
        _unless_aside((pl.col("aside") == Aside.TASTE) & ~is_new),
        aside_claim_id=pl.when(is_new).then("voiced_id").otherwise("aside_claim_id"),
        aside_topic_id=pl.when(is_new).then("voiced_topic_id").otherwise("aside_topic_id"),
    )


def _with_pastime(backdrop: WorldContext, habits: Habits, matters: pl.DataFrame) -> pl.DataFrame:
    """Some matters turn on a like, if it outlasts them and its area suits the user's habits."""
    known = repertoire.load()
    subjects = known.subjects.filter(pl.col("source") == "taste").join(
        known.errands.group_by("subject").len(), "subject"
    )
    matters = backdrop.with_taste(matters, "pastime")
    matters = matters.with_columns(backdrop.shard.population.topics["domain"].gather(matters["topic_id"]))
    n_errands = pl.col("domain").replace_strict(subjects["subject"], subjects["len"], default=0)
    own = keyed_random.uniform_expr("any pastime", "ref") >= ANY_PASTIME_RATE
    wanted = pl.col("claim_id").is_not_null() & (keyed_random.uniform_expr("turns on a taste", "ref") < TASTE_RATE)
    matters = matters.with_columns(own=own & wanted, wanted=wanted)
    fresh = (pl.col("n") * pl.col("own")).cum_sum().over("user", "domain") <= n_errands
    matters = matters.with_columns(
        subject=pl.when(pl.col("own") & fresh).then("domain").otherwise(pl.lit(ANY_PASTIME))
    ).with_columns(area=pl.col("subject").replace_strict(subjects["subject"], subjects["area"]))
    lasts = (pl.col("last_ts") < pl.col("until")).fill_null(True)
    holds = pl.col("wanted") & lasts & (pl.col("project") == habits.needs_memory(matters))
    held = (pl.when(holds).then(name).alias(name) for name in ("subject", "claim_id", "topic_id", "item"))
    return things.describe(backdrop, matters.with_columns(held))


def _with_subject(matters: pl.DataFrame, habits: Habits) -> pl.DataFrame:
    """The other matters go round the everyday subjects of the areas that suit them.

    One-offs start from the far end of an area's subjects, again after a shift, to keep clear of running projects.
    """
    everyday = repertoire.load().subjects.filter(pl.col("source") == "everyday")
    matters = matters.with_columns(shifted=habits.shifted(matters) & ~matters["project"])
    matters = matters.with_columns(nth=pl.col("subject").is_null().cum_sum().over("user", "project", "shifted"))
    matters = matters.with_columns(habits.area(matters, matters["nth"]))
    nth = pl.col("nth").cast(pl.Int64) - 1
    lap = pl.when("project").then(nth // N_REMEMBERED).otherwise(-1 - nth // (len(AREAS) - N_REMEMBERED))
    area = pl.col("area").replace_strict(AREAS, range(len(AREAS)), return_dtype=pl.Int64)
    dealt = repertoire.deal_rows(everyday, "area", matters, keyed_random.bits_expr("subjects", "user_seed", area), lap)
    return matters.with_columns(subject=pl.coalesce("subject", dealt["subject"]))
