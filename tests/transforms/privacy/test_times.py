from datetime import UTC, datetime, timedelta

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.engagements.anonymize import is_dates_only
from personaworlds.transforms.privacy.keys import PUBLIC_KEY
from personaworlds.transforms.privacy.times import move_times

WEDNESDAY = datetime(2026, 3, 4, 12, tzinfo=UTC)
ROWS = pl.DataFrame(
    [(f"user {user}".encode(), WEDNESDAY + timedelta(seconds=gap)) for user in range(200) for gap in (0, 1, 5000)],
    schema=["user_id", "ts"],
    orient="row",
)


def shifts(rows=ROWS, key=PUBLIC_KEY, dates_only=False, **settings):
    moved = move_times(rows, key, PrivacySettings(**settings), dates_only)
    return (moved["ts"] - rows["ts"]).dt.total_seconds()


def test_each_user_moves_by_one_offset_of_up_to_an_hour():
    by_user = ROWS.with_columns(shift=shifts()).select("user_id", "shift").unique()["shift"]
    assert len(by_user) == 200
    assert -3600 <= by_user.min() < -3000 < 3000 < by_user.max() <= 3600


def test_the_offset_depends_on_the_key_and_not_on_other_users():
    assert shifts(ROWS.tail(3)).equals(shifts().tail(3))
    assert (shifts(key=b"another key entirely") != shifts()).mean() > 0.95


def test_dates_and_public_logs_do_not_move():
    assert not shifts(dates_only=True).abs().sum()
    assert not shifts(preset="public").abs().sum()


def test_strict_leaves_only_the_week():
    strict = PrivacySettings(preset="strict")
    assert set(move_times(ROWS, PUBLIC_KEY, strict, False)["ts"]) == {datetime(2026, 3, 2, tzinfo=UTC)}
    assert is_dates_only(move_times(ROWS, PUBLIC_KEY, strict, False))


def test_a_setting_wins_over_the_preset():
    settings = PrivacySettings(preset="strict", time_step="hour")
    assert (settings.time_step, settings.user_text) == ("hour", "drop")
    assert not is_dates_only(move_times(ROWS, PUBLIC_KEY, settings, False))
