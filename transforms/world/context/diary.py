"""When and where each calendar entry takes place, and how it changes."""

import polars as pl

from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.world import words
from personaworlds.transforms.world.context import clock, gazetteer
from personaworlds.transforms.world.context.clock import DAY, HOUR, MINUTE, seconds
from personaworlds.transforms.world.context.people import with_contact
from personaworlds.transforms.world.context.volume import quota

FOR_INTERESTS = 0.35
DOUBLE_BOOKED = 0.1
MOVED = 0.16
CANCELLED = 0.1
MAX_DAYS_AHEAD = 10
# Time to get from one city to the next and settle in.
JOURNEY = 3 * HOUR

ENTRY = ("user", "ref", "ts", "driver", "title", "kind", "starts_at", "ends_at", "day", "city", "contact", "contact_id")

_driver, _starts, _ends = pl.col("driver"), pl.col("starts_at"), pl.col("ends_at")


def plan_diary(
    people: pl.DataFrame, contacts: pl.DataFrame, stays: pl.DataFrame, trips: pl.DataFrame, observed: pl.DataFrame
) -> pl.DataFrame:
    """Every change: the columns of `ENTRY`, with `op` and `entry_id`. `day` counts local days."""
    wishes = _wishes(people, observed)
    wishes = wishes.with_columns(people.select("user_seed", "utc_offset", life_ends="to_ts")[wishes["user"]])
    entries = _without_accidents(_timed(_occasions(_placed(wishes, stays), contacts)))
    entries = pl.concat([entries, _double_bookings(entries, contacts)], how="diagonal")
    added = pl.concat([entries.select(ENTRY), _journeys(trips, contacts).select(ENTRY)])
    changes = pl.concat([added.with_columns(op=pl.lit(CalendarOp.ADDED)), _second_thoughts(entries)])
    entry = changes["ref"].to_numpy()
    return changes.with_columns(
        entry_id=keyed_random.opaque_ids("entry", entry),
        ref=pl.when(pl.col("op") == CalendarOp.ADDED).then("ref").otherwise(keyed_random.bits_expr("change", "ref")),
    ).sort("user", "ts", "ref")


def _wishes(people: pl.DataFrame, observed: pl.DataFrame) -> pl.DataFrame:
    """The moments at which entries are added: at most one a day, besides those of observed events."""
    invented = clock.moments(people.with_columns(n=pl.min_horizontal(quota("entries"), "days")), "entry")
    driver = (
        pl.when(keyed_random.uniform_expr("driver", "ref") < FOR_INTERESTS)
        .then(pl.lit("interest"))
        .otherwise(pl.lit("routine"))
    )
    engaged = observed.filter(pl.col("action") == "add_entry")
    return pl.concat(
        [
            invented.select("user", "ref", "ts", "nth", driver=driver),
            engaged.select("user", "ref", "ts", nth=pl.int_range(pl.len()).over("user"), driver=pl.lit("engagement")),
        ]
    )


def _placed(wishes: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Adds the `day`, and the stay in which the user spends that evening."""
    today = (pl.col("ts").dt.epoch("s") + pl.col("utc_offset")) // DAY
    dated = wishes.with_columns(
        day=today + 1 + (keyed_random.uniform_expr("notice", "ref") * MAX_DAYS_AHEAD).cast(pl.Int64)
    )
    dated = dated.with_columns(evening=_instant(19 * HOUR - pl.col("utc_offset")))
    placed = clock.locate(dated, stays, "evening", "city", "timezone", "away", "from_ts", "to_ts", "booked_at")
    return placed.with_columns(clock.utc_offsets(placed, "evening"))


def _occasions(placed: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    away, is_weekend = pl.col("away"), (pl.col("day") + 3) % 7 >= 5
    setting = (
        pl.when(away, _driver == "engagement")
        .then(pl.lit("evening_away"))
        .when(away)
        .then(pl.lit("away"))
        .when(_driver != "routine")
        .then(pl.lit("evening"))
        .when(is_weekend)
        .then(pl.lit("weekend"))
        .otherwise(pl.lit("weekday"))
    )
    driver = pl.when(away, _driver == "interest").then(pl.lit("routine")).otherwise(_driver)
    return _titled(placed.with_columns(setting=setting, driver=driver), contacts)


def _titled(rows: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """Adds an occasion that suits each row's `setting`, and the contact whom its title names."""
    occasions = words.table("occasions").with_columns(setting=pl.col("settings").str.split(",")).explode("setting")
    title = pl.col("title")
    for slot in ("contact", "city"):
        title = title.str.split(f"{{{slot}}}").list.join(pl.col(slot))
    return with_contact(words.deal(rows, occasions, "setting"), contacts, "attendee").with_columns(
        pl.when(pl.col("title").str.contains("{contact}", literal=True)).then(pl.col("contact", "contact_id")),
        title=title,
    )


def _timed(occasions: pl.DataFrame) -> pl.DataFrame:
    """Starts on the half hour, local time. An invented entry is dropped if it runs into a journey or foresees one."""
    half_hours = (keyed_random.uniform_expr("hour", "ref") * (2 * (pl.col("latest") - pl.col("earliest")) + 1)).cast(
        pl.Int64
    )
    start = pl.col("earliest") * HOUR + half_hours * 30 * MINUTE - pl.col("offset")
    timed = occasions.with_columns(starts_at=_instant(start), ends_at=_instant(start + pl.col("minutes") * MINUTE))
    is_booked = (pl.col("booked_at") < pl.col("ts")).fill_null(True)
    return timed.filter((_driver == "engagement") | (_within_stay() & is_booked))


def _without_accidents(entries: pl.DataFrame) -> pl.DataFrame:
    """People mostly look before they book. An observed event keeps its entry whatever it overlaps."""
    is_free = (_starts >= _ends.cum_max().shift().over("user")).fill_null(True)
    is_new = pl.struct("user", "day", "title").is_first_distinct()
    return entries.sort("user", "starts_at", "ref").filter((_driver == "engagement") | (is_free & is_new))


def _double_bookings(entries: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """Something short, booked later on top of an entry."""
    squeezed = (
        entries.filter(
            _driver != "engagement", ~pl.col("away"), keyed_random.uniform_expr("clash", "ref") < DOUBLE_BOOKED
        )
        .with_columns(host="title", ref=keyed_random.bits_expr("double booking", "ref"))
        .with_columns(ts=clock.part_way(pl.col("ts"), _starts, "booked over"))
        .filter(_in_good_time())
        .select(pl.exclude(words.table("occasions").columns))
        .with_columns(setting=pl.lit("squeezed"), driver=pl.lit("routine"))
    )
    titled = _titled(squeezed, contacts).filter(pl.col("title") != pl.col("host"))
    return titled.with_columns(ends_at=_starts + seconds(pl.col("minutes") * MINUTE))


def _journeys(trips: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    entries = trips.with_columns(
        gazetteer.cities()["city"].gather(trips["place"]),
        ts="booked_at",
        starts_at="from_ts",
        ends_at="to_ts",
        day=pl.lit(None, pl.Int64),
        setting=pl.lit("trip"),
        driver=pl.lit("trip"),
    )
    return _titled(entries, contacts)


def _second_thoughts(entries: pl.DataFrame) -> pl.DataFrame:
    """Some entries are put back, by an hour or less or to the next evening, and some are cancelled."""
    fate, is_evening = keyed_random.uniform_expr("fate", "ref"), pl.col("setting") == "evening"
    changed = (
        entries.filter(_driver != "engagement", fate < MOVED + CANCELLED)
        .with_columns(ts=clock.part_way(pl.col("ts"), _starts, "second thought"), moved=fate < MOVED)
        .filter(_in_good_time())
    )
    half_hours = 1 + (keyed_random.bits_expr("delay", "ref") % 2).cast(pl.Int64)
    delay = seconds(pl.col("moved") * pl.when(is_evening).then(DAY).otherwise(half_hours * 30 * MINUTE))
    return (
        changed.with_columns(_starts + delay, _ends + delay, day=pl.col("day") + (pl.col("moved") & is_evening))
        .filter(_within_stay())
        .select(*ENTRY, op=pl.when("moved").then(pl.lit(CalendarOp.UPDATED)).otherwise(pl.lit(CalendarOp.REMOVED)))
    )


def _instant(second_of_day: pl.Expr) -> pl.Expr:
    return ((pl.col("day") * DAY + second_of_day) * 1_000_000).cast(TIME)


def _within_stay() -> pl.Expr:
    return (_starts >= pl.col("from_ts") + seconds(JOURNEY)) & (_ends <= pl.col("to_ts")).fill_null(True)


def _in_good_time() -> pl.Expr:
    return (pl.col("ts") < _starts - seconds(2 * HOUR)) & (pl.col("ts") <= pl.col("life_ends"))
