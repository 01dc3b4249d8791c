import polars as pl


def test_calendars_have_every_kind_of_change_and_a_few_clashes(world):
    entries = world["calendar_entries"]
    assert set(world["calendar"]["op"]) == {"added", "updated", "removed"}
    assert set(entries["driver"]) == {"routine", "trip", "interest", "engagement", "storyline"}
    assert (entries["driver"] == "interest").equals(entries["claim_id"].is_not_null())
    assert 0.02 < world["clashes"].height / entries.height < 0.15


def test_only_an_observed_entry_clashes_with_one_of_a_story(world):
    drivers = world["calendar"].join(world["calendar_entries"].select("entry_id", "driver"), on="entry_id")
    drivers = drivers.select("user", "seq", "driver")
    pairs = world["clashes"].join(drivers, on=["user", "seq"])
    pairs = pairs.join(drivers.rename({"seq": "other_seq", "driver": "other"}), on=["user", "other_seq"])
    with_story = [set(pair) for pair in pairs.select("driver", "other").rows() if "storyline" in pair]
    assert len(pairs) > 10 and all("engagement" in pair for pair in with_story)


def test_attendees_are_the_contacts_whom_titles_name(world):
    entries = world["calendar"].select("user", "title", contact_id="attendees")
    attended = entries.explode("contact_id").join(world["contacts"], on=["user", "contact_id"])
    assert attended.height > 100
    assert attended.select(pl.col("title").str.contains(pl.col("name").str.split(" ").list.first()).all()).item()
