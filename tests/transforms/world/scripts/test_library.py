from collections import Counter

import polars as pl
import pytest

from personaworlds.schemas.tables.storylines import STANDING
from personaworlds.schemas.tables.topics import ITEM_KINDS
from personaworlds.transforms.topics.taxonomy import load_taxonomy
from personaworlds.transforms.world import casting, word_lists
from personaworlds.transforms.world.scripts import library, needs
from personaworlds.transforms.world.scripts.parser import ScriptError, parse
from scripts.lint_library import LIBRARY, lint

STORY = """
=== story friend: a lift
kind: lift
area: social
let hour: six | seven | eight
fact hour: when I leave
--- 1. message opening, day 0 18:00
F: Lift on {day2}?
U: Yes
--- 2. calendar plan, day 0 19:00, after 1, for day 2 10:00, 60 min, social
T: Lift for {friend}
--- 3. chatbot question advice, day 1 12:00, after 1
U: I leave at {hour}. Early enough?
A: Yes.
  ~
  - Really.
--- 4. chatbot question advice, day 1 13:00, after 3
U: And when do I get up?
A: An hour before {hour}.
"""


def faults(tmp_path, text):
    (tmp_path / "story.txt").write_text(text)
    return "\n".join(lint([tmp_path / "story.txt"]))


def test_the_library_has_no_faults():
    assert lint(sorted(LIBRARY.rglob("*.txt"))) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("U: Yes", "U: Yes, in my car", "needs a value of transport"),
        ("A: Yes.", "A: Yes, tell {friend}.", "has not been told {friend}"),
        ("An hour before {hour}.", "Early.", "must bring up an earlier fact"),
        ("day 1 12:00, after 1", "day 1 12:00, after 4", "an earlier step"),
        ("for day 2 10:00", "for day 0 19:30", "an hour or more before its entry"),
        ("U: Yes", "U: I booked it", "before any calendar entry"),
        ("U: Yes", "U: Back from Oslo", "the city of a trip"),
        ("A: Yes.", "A: Great question.", "stock phrase"),
    ],
)
def test_the_linter_finds_a_fault(tmp_path, old, new, fault):
    assert faults(tmp_path, STORY) == ""
    assert fault in faults(tmp_path, STORY.replace(old, new))


def test_a_turn_runs_over_lines_and_a_malformed_line_is_named():
    assert parse(STORY, "story.txt")[0].steps[2].lines[1] == ("A", "Yes.\n\n- Really.")
    with pytest.raises(ScriptError, match=r"story.txt:10: cannot read"):
        parse(STORY.replace("60 min", "an hour"), "story.txt")


@pytest.mark.parametrize("is_test", [False, True])
def test_each_wording_has_forty_kinds_of_story_and_three_chats_for_every_category(is_test):
    known = library.load()
    plots = known.plots.with_columns(known.steps["place"].gather(known.plots["first_step"])).filter(is_test=is_test)
    assert plots.filter(~pl.col("source").is_in(["confidence", "errand"]))["kind"].n_unique() >= 40
    chats = Counter(plots.filter(pl.col("source").is_null(), place="chatbot")["categories"].explode())
    assert [each.name for each in load_taxonomy() if not each.sensitive and chats[each.name] < 3] == []


@pytest.mark.parametrize("kind", ITEM_KINDS)
def test_every_observed_chat_has_a_last_resort(kind):
    uses, pools = casting._pools(kind)
    for use in (f"{place} {occasion}" for place in ("chatbot", "companion") for occasion in casting.OBSERVED):
        wanted = {(uses.index(use) * 2 + is_test) * casting.N_SCOPES + casting.ANY for is_test in (0, 1)}
        assert wanted <= set(pools["pool"]), use


def test_the_lists_agree_on_the_standing_facts():
    assert set(needs.VALUES) - {"character"} == set(STANDING) and len(needs.BITS) < 64 > len(needs.MATTER_BITS)
    assert list(word_lists.listing("traits")["companions"]) == needs.VALUES["character"]
    assert {("work", work) for work in word_lists.table("jobs")["work"]} <= set(needs.BITS)
