import polars as pl
import pytest

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.topics.overrides import Override, override_item_topics, override_topics, parse_overrides

HEADER = "topic,rename_to,merge_into,block,sensitive\n"
TOPICS = pl.DataFrame(
    [
        (0, "home", False, [], True),
        (1, "KNOB", False, [0], False),
        (2, "brass knobs", False, [1], True),
        (3, "handles", False, [], True),
        (4, "insulin", True, [], True),
    ],
    ["topic_id", "label", "sensitive", "parent_ids", "claimable"],
    orient="row",
).with_columns(terms=pl.concat_list("label"))
ITEM_TOPICS = pl.DataFrame({"item_id": [*"aabc"], "topic_id": [1, 3, 3, 4], "weight": [0.2, 0.9, 0.5, 1]})


def applied(lines, topics=TOPICS, earlier=None):
    return override_topics(parse_overrides(HEADER + lines, "o.csv"), topics, earlier)


def test_a_spreadsheet_s_file_is_read():
    text = 'Topic;Rename to;Block;notes;\r\n\'+size;"plus; size";;"two\nlines";\r\nidle;;no;;\r\n;;;;\r\npost;;TRUE\r\n'
    assert parse_overrides(text, "o.csv") == (Override(2, "+size", "plus; size"), Override(6, "post", block=True))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "line 1: the header"),
        ("topic,renam\n", "line 1: the header"),
        (HEADER + "a,b\nA,c\n", "line 3: 'A' is also on line 2"),
        (HEADER + "a,,,maybe\n", "line 2: block is 'maybe'"),
        (HEADER + "a,b,c\n", "line 2: a topic is renamed, merged or blocked"),
        (HEADER + "a,,A\n", "line 2: 'a' is merged into itself"),
        (HEADER + ",b\n", "line 2: the topic is empty"),
        (HEADER + "a,me@example.com\n", "line 2: rename_to"),
        (HEADER + 'a,"b\nc,d\n', "line 2: a quote is not closed"),
        ("topic,rename_to\nToys, Games,toys\n", "line 2: a cell stands under no column"),
    ],
)
def test_an_error_names_its_line(text, problem):
    with pytest.raises(InputError, match=f"o.csv, {problem}"):
        parse_overrides(text, "o.csv")


def test_a_merge_moves_items_to_the_renamed_target_and_its_parents():
    topics, record, warnings = applied("Handles,,drawer knobs\nknob,drawer knobs\n")
    assert warnings == [] and topics.row(1)[:5] == (1, "drawer knobs", False, [0], True) and not topics["claimable"][3]
    moved = [("a", 0, 0.9), ("a", 1, 0.9), ("b", 0, 0.5), ("b", 1, 0.5), ("c", 4, 1)]
    assert override_item_topics(ITEM_TOPICS, topics, record).rows() == moved


def test_a_blocked_topic_loses_its_items_and_those_merged_into_it():
    topics, record, _ = applied("knob,,,yes\nhandles,,knob\n")
    assert override_item_topics(ITEM_TOPICS, topics, record).rows() == [("c", 4, 1)]
    assert topics["parent_ids"].to_list() == [[], [], [0], [], []]


@pytest.mark.parametrize(
    ("lines", "parents"), [("knob,,handles", [[], [], [3], [], []]), ("home,,brass knobs", [[], [], [1], [], []])]
)
def test_parts_follow_a_merge_but_never_in_a_circle(lines, parents):
    assert applied(lines).topics["parent_ids"].to_list() == parents


@pytest.mark.parametrize(
    ("lines", "sensitive"), [("knob,,,,yes", [1, 2, 4]), ("knob,,,yes,yes", [1, 2, 4]), ("insulin,,handles", [3, 4])]
)
def test_sensitivity_reaches_parts_and_merge_targets(lines, sensitive):
    assert applied(lines).topics.filter("sensitive")["topic_id"].to_list() == sensitive


def test_a_line_that_cannot_apply_is_a_warning():
    topics, _, warnings = applied("gone,x\nknob,Home\nhandles,,insulin\ninsulin,,handles\nhome,,nowhere\n")
    assert topics["label"].equals(TOPICS["label"]) and warnings == [
        "line 2: no topic is called 'gone'",
        "line 3: another topic is called 'Home'; to join the two, use merge_into",
        "line 5: 'handles' is this topic, or is merged into it",
        "line 6: no topic is called 'nowhere'",
    ]


def test_reused_topics_stay_the_same_with_the_file_or_without():
    lines = "home,handles\nhandles,home\nknob,,handles,,yes\ninsulin,,,yes\n"
    first = applied(lines)
    assert first.topics["label"].to_list()[:4:3] == ["handles", "home"] and first.topics.schema == TOPICS.schema
    for again in (applied(lines, first.topics, first.record), applied("", first.topics, first.record)):
        assert again.topics.equals(first.topics) and again.record.equals(first.record) and again.warnings == []


def test_a_list_or_mix_that_names_a_blocked_or_flagged_topic_supports_no_claim():
    terms = {
        "comedies": ["comedy"],
        "1990s comedies": ["1990s", "comedy"],
        "1990s films": ["1990s", "comedy"],
        "Laos": ["Laos"],
        "Laos and Vietnam": ["Laos", "Vietnam"],
    }
    topics = pl.DataFrame({"topic_id": range(5), "label": list(terms), "terms": list(terms.values())})
    topics = topics.with_columns(sensitive=False, parent_ids=pl.lit([], pl.List(pl.Int64)), claimable=True)
    lines = "comedies,,,yes\nLaos,,,,yes\n"
    assert applied(lines, topics).topics["claimable"].to_list() == [False, False, True, True, False]
    assert applied(lines + "Laos and Vietnam,Indochina\n", topics).topics["claimable"][4]
