"""Plans the calendar: when and where each entry takes place, and which are moved or cancelled."""

import polars as pl

from personaworlds.schemas.platforms import ADD_ENTRY
from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.random_choice import below_expr, bernoulli
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock, gazetteer
from personaworlds.transforms.world.context.clock import DAY, HOUR, MINUTE, seconds
from personaworlds.transforms.world.context.people import quota, with_contact

INTEREST_RATE = 0.35
DOUBLE_BOOKING_RATE = 0.1
MOVE_RATE = 0.16
CANCEL_RATE = 0.1
MAX_DAYS_AHEAD = 10
# Time to get from one city to the next and settle in.
TRAVEL_TIME = 3 * HOUR

ENTRY = ("user", "ref", "ts", "driver", "title", "kind", "starts_at", "ends_at", "day", "city", "contact", "contact_id")

_driver, _starts, _ends = pl.col("driver"), pl.col("starts_at"), pl.col("ends_at")
_within_stay = (_starts >= pl.col("from_ts") + seconds(TRAVEL_TIME)) & (_ends <= pl.col("to_ts")).fill_null(True)
_enough_notice = (pl.col("ts") < _starts - seconds(2 * HOUR)) & (pl.col("ts") <= pl.col("timeline_end"))


def plan_calendar(
    people: pl.DataFrame, contacts: pl.DataFrame, stays: pl.DataFrame, trips: pl.DataFrame, observed: pl.DataFrame
) -> pl.DataFrame:
    """Every change: the columns of `ENTRY`, with `op` and `entry_id`. `day` counts local days."""
    additions = _additions(people, observed)
    additions = additions.with_columns(
        people.select("user_seed", "utc_offset", timeline_end="to_ts")[additions["user"]]
    )
    entries = _without_overlaps(_with_times(_with_occasion(_with_day_and_stay(additions, stays), contacts)))
    entries = pl.concat([entries, _double_bookings(entries, contacts)], how="diagonal")
    added = pl.concat([entries.select(ENTRY), _trip_entries(trips, contacts).select(ENTRY)])
    changes = pl.concat([added.with_columns(op=pl.lit(CalendarOp.ADDED)), _moves_and_cancellations(entries)])
    return changes.with_columns(
        entry_id=keyed_random.opaque_ids("entry", changes["ref"].to_numpy()),
        ref=pl.when(pl.col("op") == CalendarOp.ADDED).then("ref").otherwise(keyed_random.bits_expr("change", "ref")),
    ).sort("user", "ts", "ref")


def _additions(people: pl.DataFrame, observed: pl.DataFrame) -> pl.DataFrame:
    """The times at which entries are added: at most one a day, besides those of observed events."""
    generated = clock.sample_times(people.with_columns(n=pl.min_horizontal(quota("entries"), "days")), "entry")
    driver = pl.when(bernoulli(INTEREST_RATE, "driver", "ref")).then(pl.lit("interest")).otherwise(pl.lit("routine"))
    engaged = observed.filter(action=ADD_ENTRY).select("user", "ref", "ts", nth=pl.int_range(pl.len()).over("user"))
    generated = generated.select("user", "ref", "ts", "nth", driver=driver)
    return pl.concat([generated, engaged.with_columns(driver=pl.lit("engagement"))])


def _with_day_and_stay(additions: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Adds the `day`, and the stay in which the user spends that evening."""
    today = (pl.col("ts").dt.epoch("s") + pl.col("utc_offset")) // DAY
    dated = additions.with_columns(day=today + 1 + below_expr(MAX_DAYS_AHEAD, "notice", "ref"))
    dated = dated.with_columns(evening=_instant(19 * HOUR - pl.col("utc_offset")))
    placed = clock.with_location(dated, stays, "evening", "city", "timezone", "away", "from_ts", "to_ts", "booked_at")
    return placed.with_columns(clock.utc_offsets(placed, "evening"))


def _with_occasion(placed: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    away, is_weekend = pl.col("away"), (pl.col("day") + 3) % 7 >= 5  # Day 0, 1 January 1970, was a Thursday.
    on_trip = pl.when(_driver == "engagement").then(pl.lit("evening_away")).otherwise(pl.lit("away"))
    routine = pl.when(is_weekend).then(pl.lit("weekend")).otherwise(pl.lit("weekday"))
    setting = pl.when(away).then(on_trip).when(_driver == "routine").then(routine).otherwise(pl.lit("evening"))
    driver = pl.when(away, _driver == "interest").then(pl.lit("routine")).otherwise(_driver)
    return _with_title(placed.with_columns(setting=setting, driver=driver), contacts)


def _with_title(rows: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """Adds an occasion that suits each row's `setting`, and the contact whom its title names."""
    occasions = word_lists.table("occasions").with_columns(setting=pl.col("settings").str.split(",")).explode("setting")
    title = pl.col("title")
    for slot in ("contact", "city"):
        title = title.str.split(f"{{{slot}}}").list.join(pl.col(slot))
    return with_contact(word_lists.with_choice(rows, occasions, "setting"), contacts, "attendee").with_columns(
        pl.when(pl.col("title").str.contains("{contact}", literal=True)).then(pl.col("contact", "contact_id")),
        title=title,
    )


def _with_times(occasions: pl.DataFrame) -> pl.DataFrame:
    """Adds times, starting on a local half hour. Drops generated entries that run into travel or an unbooked trip."""
    half_hours = below_expr(2 * (pl.col("latest") - pl.col("earliest")) + 1, "hour", "ref")
    start = pl.col("earliest") * HOUR + half_hours * 30 * MINUTE - pl.col("offset")
    timed = occasions.with_columns(starts_at=_instant(start), ends_at=_instant(start + pl.col("minutes") * MINUTE))
    is_booked = (pl.col("booked_at") < pl.col("ts")).fill_null(True)
    return timed.filter((_driver == "engagement") | (_within_stay & is_booked))


def _without_overlaps(entries: pl.DataFrame) -> pl.DataFrame:
    """Drops overlapping and repeated entries. An observed event keeps its entry whatever it overlaps."""
    is_free = (_starts >= _ends.cum_max().shift().over("user")).fill_null(True)
    is_new = pl.struct("user", "day", "title").is_first_distinct()
    return entries.sort("user", "starts_at", "ref").filter((_driver == "engagement") | (is_free & is_new))


def _double_bookings(entries: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """Deliberate clashes: a short entry that is booked later on top of another."""
    overlapping = (
        entries.filter(_driver != "engagement", ~pl.col("away"), bernoulli(DOUBLE_BOOKING_RATE, "clash", "ref"))
        .with_columns(overlapped_title="title", ref=keyed_random.bits_expr("double booking", "ref"))
        .with_columns(ts=clock.time_within(pl.col("ts"), _starts, "booked over"))
        .filter(_enough_notice)
        .select(pl.exclude(word_lists.table("occasions").columns))
        .with_columns(setting=pl.lit("squeezed"), driver=pl.lit("routine"))
    )
    titled = _with_title(overlapping, contacts).filter(pl.col("title") != pl.col("overlapped_title"))
    return titled.with_columns(ends_at=_starts + seconds(pl.col("minutes") * MINUTE))


def _trip_entries(trips: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    entries = trips.with_columns(ts="booked_at", starts_at="from_ts", ends_at="to_ts", day=pl.lit(None, pl.Int64))
    city = gazetteer.cities()["city"].gather(trips["place"])
    return _with_title(entries.with_columns(city, setting=pl.lit("trip"), driver=pl.lit("trip")), contacts)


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
    return ((pl.col("day") * DAY + second_of_day) * 1_000_000).cast(TIME)
