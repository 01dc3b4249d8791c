"""Plans the calendar: when and where each entry takes place, and which are moved or cancelled."""

import polars as pl

from personaworlds.schemas.platforms import ADD_ENTRY
from personaworlds.schemas.tables.storylines import Role
from personaworlds.schemas.vocabulary import CalendarOp, Split
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import below_expr, bernoulli
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.clock import DAY, HOUR, MINUTE, seconds
from personaworlds.transforms.world.context.people import quota
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.scripts.script import CALENDAR
from personaworlds.transforms.world.storylines.course import Course
from personaworlds.transforms.world.storylines.steps import step_ref

INTEREST_RATE = 0.35
DOUBLE_BOOKING_RATE = 0.1
MOVE_RATE = 0.16
CANCEL_RATE = 0.1
MAX_DAYS_AHEAD = 10
# A routine entry does not recur within a period of this many days.
RECURS_AFTER = 60
# Time to get from one city to the next and settle in.
TRAVEL_TIME = 3 * HOUR

ENTRY = ("user", "ref", "ts", "driver", "title", "kind", "starts_at", "ends_at", "day", "city", "friend")
OPS = {Role.PLAN: CalendarOp.ADDED, Role.CHANGE: CalendarOp.UPDATED, Role.CANCEL: CalendarOp.REMOVED}

_driver, _starts, _ends = pl.col("driver"), pl.col("starts_at"), pl.col("ends_at")
_within_stay = (_starts >= pl.col("from_ts") + seconds(TRAVEL_TIME)) & (_ends <= pl.col("to_ts")).fill_null(True)
_enough_notice = (pl.col("ts") < _starts - seconds(2 * HOUR)) & (pl.col("ts") <= pl.col("timeline_end"))


def plan_calendar(context: WorldContext, course: Course, steps: pl.DataFrame) -> pl.DataFrame:
    """Every change: the columns of `ENTRY`, with `op` and `entry_id`. `day` counts local days.

    A story's entries have no title yet, and one that follows an interest or an engagement has a routine one.
    """
    told = _story_changes(context, course, steps.filter(place=CALENDAR))
    additions = _additions(context, told.filter(op=CalendarOp.ADDED))
    additions = context.with_profile(additions, "user_seed", "utc_offset", "split")
    additions = additions.with_columns(timeline_end=context.people["to_ts"].gather(additions["user"]))
    entries = _with_times(_with_occasion(context, _with_day_and_stay(additions, course.stays)))
    entries = _without_overlaps(_around_stories(_beside_past(context, entries), course, told))
    entries = pl.concat([entries, _around_stories(_double_bookings(context, entries), course, told)], how="diagonal")
    added = entries.select(*ENTRY, op=pl.lit(CalendarOp.ADDED))
    changes = pl.concat([added, _around_stories(_moves_and_cancellations(entries), course, told)]).with_columns(
        entry_ref="ref",
        ref=pl.when(pl.col("op") == CalendarOp.ADDED).then("ref").otherwise(keyed_random.bits_expr("change", "ref")),
    )
    changes = pl.concat([changes, told], how="diagonal").sort("user", "ts", "ref")
    return changes.with_columns(entry_id=keyed_random.opaque_ids("entry", changes["entry_ref"].to_numpy())).drop(
        "entry_ref"
    )


def _story_changes(context: WorldContext, course: Course, steps: pl.DataFrame) -> pl.DataFrame:
    return context.with_profile(course.with_situation(steps, "starts_at"), "utc_offset").select(
        *("user", "ref", "ts", "starts_at", "ends_at", "city"),
        kind="entry_kind",
        day=clock.local_day(_starts),
        driver=pl.when(pl.col("nights") > 0).then(pl.lit("trip")).otherwise(pl.lit("storyline")),
        op=pl.col("role").replace_strict(OPS, return_dtype=pl.String),
        entry_ref=pl.coalesce(step_ref("changes"), "ref"),
    )


def _additions(context: WorldContext, in_stories: pl.DataFrame) -> pl.DataFrame:
    """The times at which entries are added: at most one a day, besides those of observed events."""
    n = pl.min_horizontal(quota("entries", beside=context.count_by_user(in_stories)), "days")
    driver = pl.when(bernoulli(INTEREST_RATE, "driver", "ref")).then(pl.lit("interest")).otherwise(pl.lit("routine"))
    generated = context.sample_times(n, "entry").select("user", "ref", "ts", "nth", driver=driver)
    engaged = context.observed.filter("is_new", action=ADD_ENTRY).select(
        "user", "ref", "ts", nth=pl.int_range(pl.len()).over("user")
    )
    return pl.concat([generated, engaged.with_columns(driver=pl.lit("engagement"))])


def _with_day_and_stay(additions: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Adds the `day`, and the stay in which the user spends that evening."""
    dated = additions.with_columns(day=clock.local_day(pl.col("ts")) + 1 + below_expr(MAX_DAYS_AHEAD, "notice", "ref"))
    evening = _instant(19 * HOUR - pl.col("utc_offset"))
    booked_at = clock.with_location(dated.with_columns(evening=evening), stays, "evening", "booked_at")["booked_at"]
    # An observed event must have its entry, so it takes the next day rather than one of a trip that is not yet booked.
    is_too_soon = (_driver == "engagement") & (pl.lit(booked_at) > pl.col("ts"))
    dated = dated.with_columns(day=pl.when(is_too_soon).then(clock.local_day(pl.col("ts")) + 1).otherwise("day"))
    dated = dated.with_columns(evening=evening)
    placed = clock.with_location(dated, stays, "evening", "city", "timezone", "away", "from_ts", "to_ts", "booked_at")
    return placed.with_columns(clock.utc_offsets(placed, "evening"))


def _with_occasion(context: WorldContext, placed: pl.DataFrame) -> pl.DataFrame:
    away = pl.col("away")
    on_trip = pl.when(_driver == "engagement").then(pl.lit("evening_away")).otherwise(pl.lit("away"))
    routine = pl.when(clock.is_weekend(pl.col("day"))).then(pl.lit("weekend")).otherwise(pl.lit("weekday"))
    setting = pl.when(away).then(on_trip).when(_driver == "routine").then(routine).otherwise(pl.lit("evening"))
    driver = pl.when(away, _driver == "interest").then(pl.lit("routine")).otherwise(_driver)
    return _with_title(context, placed.with_columns(setting=setting, driver=driver))


def _with_title(context: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds an occasion that suits each row's `setting`, and the `friend` whom its title names."""
    occasions = word_lists.table("occasions").with_columns(setting=pl.col("settings").str.split(",")).explode("setting")
    occasions = occasions.with_columns(pool=pl.col("wording") + pl.col("setting")).drop(
        "wording", "settings", "setting"
    )
    wording = pl.when(split=Split.TEST).then(pl.lit("test")).otherwise(pl.lit("train"))
    rows = word_lists.with_choice(rows.with_columns(pool=wording + pl.col("setting")), occasions, "pool")
    rows = context.with_friend(rows.with_columns(topic_id=pl.lit(None, pl.Int64)), "attendee")
    title = pl.col("title")
    for slot, value in (("contact", context.contacts["first_name"].gather(rows["friend"])), ("city", rows["city"])):
        title = title.str.split(f"{{{slot}}}").list.join(pl.lit(value))
    names_friend = pl.col("title").str.contains("{contact}", literal=True)
    return rows.with_columns(pl.when(names_friend).then("friend"), title=title, untitled="title")


def _with_times(occasions: pl.DataFrame) -> pl.DataFrame:
    """Adds times, starting on a local half hour. Drops generated entries that run into travel or an unbooked trip."""
    half_hours = below_expr(2 * (pl.col("latest") - pl.col("earliest")) + 1, "hour", "ref")
    start = pl.col("earliest") * HOUR + half_hours * 30 * MINUTE - pl.col("offset")
    timed = occasions.with_columns(starts_at=_instant(start), ends_at=_instant(start + pl.col("minutes") * MINUTE))
    is_booked = (pl.col("booked_at") < pl.col("ts")).fill_null(True)
    return timed.filter((_driver == "engagement") | (_within_stay & is_booked))


def _beside_past(context: WorldContext, entries: pl.DataFrame) -> pl.DataFrame:
    """Drops the generated entries that overlap one of the past's, or repeat it too soon."""
    if not context.past:
        return entries
    earlier = context.with_profile(context.past["calendar"], "start_ts")
    too_soon = seconds(RECURS_AFTER // 2 * DAY)
    recent = earlier.filter(_ends > pl.col("start_ts") - too_soon)
    pairs = (
        entries.filter(_driver != "engagement")
        .select("user", "ref", "title", _starts, _ends)
        .join(recent, on="user", suffix="_past")
    )
    overlaps = (_starts < pl.col("ends_at_past")) & (pl.col("starts_at_past") < _ends)
    repeats = (pl.col("title") == pl.col("title_past")) & (_starts < pl.col("ends_at_past") + too_soon)
    return entries.join(pairs.filter(overlaps | repeats), on=["user", "ref"], how="anti", maintain_order="left")


def _around_stories(entries: pl.DataFrame, course: Course, told: pl.DataFrame) -> pl.DataFrame:
    """Drops the generated entries that fall on a day with one of a story, or are with friends in a hard time."""
    is_low = course.with_situation(entries, "starts_at")["is_low"] | course.with_situation(entries)["is_low"]
    is_leisure = (pl.col("kind") == "social") | (_driver == "interest")
    busy = told.filter(_driver != "trip").select("user", "day", is_busy=True).unique()
    entries = entries.with_columns(is_low).join(busy, on=["user", "day"], how="left", maintain_order="left")
    is_free = pl.col("is_busy").is_null() & ~(pl.col("is_low") & is_leisure)
    return entries.filter((_driver == "engagement") | is_free).drop("is_low", "is_busy")


def _without_overlaps(entries: pl.DataFrame) -> pl.DataFrame:
    """Drops overlapping and repeated entries. An observed event keeps its entry whatever it overlaps."""
    is_free = (_starts >= _ends.cum_max().shift().over("user")).fill_null(True)
    is_new = pl.struct("user", pl.col("day") // RECURS_AFTER, "untitled").is_first_distinct()
    return entries.sort("user", "starts_at", "ref").filter((_driver == "engagement") | (is_free & is_new))


def _double_bookings(context: WorldContext, entries: pl.DataFrame) -> pl.DataFrame:
    """Deliberate clashes: a short entry that is booked later on top of another."""
    overlapping = (
        entries.filter(_driver != "engagement", ~pl.col("away"), bernoulli(DOUBLE_BOOKING_RATE, "clash", "ref"))
        .with_columns(overlapped_title="title", ref=keyed_random.bits_expr("double booking", "ref"))
        .with_columns(ts=clock.time_within(pl.col("ts"), _starts, "booked over"))
        .filter(_enough_notice)
        .with_columns(setting=pl.lit("squeezed"), driver=pl.lit("routine"))
    )
    titled = _with_title(context, overlapping).filter(pl.col("title") != pl.col("overlapped_title"))
    return titled.with_columns(ends_at=_starts + seconds(pl.col("minutes") * MINUTE))


def _moves_and_cancellations(entries: pl.DataFrame) -> pl.DataFrame:
    """Some entries are postponed, by an hour or less or to the next evening, and some are cancelled."""
    draw, is_evening = keyed_random.uniform_expr("fate", "ref"), pl.col("setting") == "evening"
    changed = (
        entries.filter(_driver != "engagement", draw < MOVE_RATE + CANCEL_RATE)
        .with_columns(ts=clock.time_within(pl.col("ts"), _starts, "second thought"), moved=draw < MOVE_RATE)
        .filter(_enough_notice)
    )
    half_hours = 1 + (keyed_random.bits_expr("delay", "ref") % 2).cast(pl.Int64)
    delay = seconds(pl.col("moved") * pl.when(is_evening).then(DAY).otherwise(half_hours * 30 * MINUTE))
    return (
        changed.with_columns(_starts + delay, _ends + delay, day=pl.col("day") + (pl.col("moved") & is_evening))
        .filter(_within_stay)
        .select(*ENTRY, op=pl.when("moved").then(pl.lit(CalendarOp.UPDATED)).otherwise(pl.lit(CalendarOp.REMOVED)))
    )


def _instant(second_of_day: pl.Expr) -> pl.Expr:
    return clock.instant(pl.col("day"), second_of_day)
