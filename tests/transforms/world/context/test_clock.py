from datetime import UTC, datetime

import polars as pl

from personaworlds.transforms.world.context import clock


def test_a_change_comes_after_an_entry_made_in_the_last_waking_second():
    bedtime, early = datetime(2026, 3, 25, 20, 59, 59, tzinfo=UTC), datetime(2026, 3, 26, 8, tzinfo=UTC)
    rows = pl.DataFrame({"made": bedtime, "starts": early, "utc_offset": 0, "ref": range(20)})
    assert rows.select(clock.time_within(pl.col("made"), pl.col("starts"), "change") > pl.col("made")).to_series().all()


def test_waiting_skips_the_night():
    evening = pl.DataFrame({"ts": [datetime(2026, 3, 2, 19, tzinfo=UTC)], "utc_offset": [3600]})
    later = evening.select(clock.after_waking(pl.col("ts"), pl.lit(2 * clock.HOUR))).item()
    assert later == datetime(2026, 3, 3, 8, 30, tzinfo=UTC)


def test_offsets_follow_summer_time():
    noon = [datetime(2026, month, 1, 12, tzinfo=UTC) for month in (1, 7, 7)]
    rows = pl.DataFrame({"ts": noon, "timezone": ["Europe/London", "Asia/Kolkata", "Europe/London"]})
    assert (clock.utc_offsets(rows) / clock.HOUR).to_list() == [0, 5.5, 1]
