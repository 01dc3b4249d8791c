from datetime import UTC, datetime

import polars as pl

from personaworlds.transforms.world.context import clock


def test_a_change_comes_after_an_entry_made_in_the_last_waking_second():
    bedtime, early = datetime(2026, 3, 25, 20, 59, 59, tzinfo=UTC), datetime(2026, 3, 26, 8, tzinfo=UTC)
    rows = pl.DataFrame({"made": bedtime, "starts": early, "utc_offset": 0, "ref": range(20)})
    assert rows.select(clock.time_within(pl.col("made"), pl.col("starts"), "change") > pl.col("made")).to_series().all()
