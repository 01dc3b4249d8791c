from datetime import UTC, datetime

import polars as pl
import pytest

from personaworlds.transforms.event_text import event_content, timeline


def frame(columns, *rows):
    return pl.DataFrame(rows, columns.split(), orient="row").with_columns(user_id=pl.lit("u"))


@pytest.mark.parametrize("items_by_user", [True, False])
def test_content_is_the_item_unless_said_the_calendar_change_and_the_named_turns(items_by_user):
    start, end = (datetime(2026, 4, 1, hour, tzinfo=UTC) for hour in (9, 10))
    items = frame("item_id text", ("a", "Rye bread"), ("b", "My loaf"))
    tables = {
        "events": frame("seq item_id contact_id", (3, None, None), (0, "a", None), (1, "b", None), (2, "a", "c")),
        "items": items if items_by_user else items.drop("user_id"),
        "contacts": frame("contact_id name", ("c", "Ana")),
        "messages": frame(
            "seq turn speaker text", (1, 0, "user", "My loaf"), (2, 1, "user", "Yum"), (2, 0, "c", "Look")
        ),
        "calendar": frame("seq title starts_at ends_at city", (3, "Dentist", start, end, "Oslo")),
    }
    assert [event_content(event) for event in timeline(tables).iter_rows(named=True)] == [
        ("Rye bread", None, []),
        (None, None, [("user", "My loaf")]),
        ("Rye bread", None, [("Ana", "Look"), ("user", "Yum")]),
        (None, "Dentist, 2026-04-01 09:00 to 2026-04-01 10:00 UTC, Oslo", []),
    ]
