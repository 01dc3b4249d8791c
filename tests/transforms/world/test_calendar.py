import polars as pl

from personaworlds.transforms.world.calendar import calendar_events


def test_calendars_have_every_kind_of_change_and_a_few_clashes(context):
    tables = calendar_events(context).tables
    entries = tables["calendar_entries"]
    assert set(tables["calendar"]["op"]) == {"added", "updated", "removed"}
    assert set(entries["driver"]) == {"routine", "trip", "interest", "engagement"}
    assert (entries["driver"] == "interest").equals(entries["claim_id"].is_not_null())
    assert 0.02 < tables["clashes"].height / entries.height < 0.15


def test_attendees_are_the_contacts_whom_titles_name(context):
    entries = calendar_events(context).tables["calendar"].select("user", "title", contact_id="attendees")
    attended = entries.explode("contact_id").join(context.contacts, on=["user", "contact_id"])
    assert attended.height > 100
    assert attended.select(pl.col("title").str.contains(pl.col("first_name")).all()).item()
