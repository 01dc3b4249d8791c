import numpy as np
import polars as pl
import pytest

from personaworlds.transforms import keyed_random
from personaworlds.transforms.writing.grammar import GrammarError, voices, write
from personaworlds.transforms.writing.grammar.mentions import mention
from personaworlds.transforms.writing.grammar.parser import parse
from personaworlds.transforms.writing.grammar.voice import TRAITS

EMOJI = "== pet_emoji !habit\n" + "\n".join("🙂😅👀😊🙃😄😌🙌")


def say(source, n=1, **columns):
    lines = pl.DataFrame({"key": keyed_random.bits("test", np.arange(n))}).with_columns(
        **{name: pl.lit(value) for name, value in ({"rule": "line"} | columns).items()}
    )
    return write(parse(f"{EMOJI}\n== line\n{source}"), lines).to_list()


def test_nested_alternatives_all_come_up():
    assert set(say("[a1|b[2|3]|]<end>\n== end\nx\ny", 300)) == {"A1x", "A1y", "B2x", "B2y", "B3x", "B3y", "X", "Y"}


@pytest.mark.parametrize(
    ("thing", "article"),
    [("owl", "an"), ("hour", "an"), ("NBA game", "an"), ("80s hit", "an"), ("unicorn", "a"), ("cat", "a")],
)
def test_the_article_follows_the_sound(thing, article):
    assert say("saw a {thing}.", thing=thing) == [f"Saw {article} {thing}."]


def test_sentences_start_with_a_capital_wherever_the_pieces_meet():
    source = '{topic}? <ok> <ok> "Go." <ok>\n== ok\nfine.'
    assert say(source, topic="the NBA") == ['The NBA? Fine. Fine. "Go." Fine.']
    assert say("{film} [is on].", film="iRobot, Inc.") == ["iRobot, Inc. is on."]


def test_slot_values_are_neither_parsed_nor_respelled():
    value = r"<line> {other} [A|b] $1 \n don't"
    assert say("I don't know {x}.", x=value, casing="lower", spelling="relaxed") == [f"i dont know {value}."]


def test_an_alternative_that_needs_a_null_slot_is_skipped():
    assert set(say("in {city}\n<far>\nhere\n== far\nnear {city}\nby {city}", 100, city=None)) == {"Here"}
    with pytest.raises(GrammarError, match="null slot"):
        say("in {city}", city=None)


def test_a_variant_replaces_its_rule_and_the_domain_outranks_the_tone():
    source = "plain\n== line @food\ntasty\n== line @dry\narid"
    assert say(source, domain="travel") == ["Plain"]
    assert say(source, tone="dry") == ["Arid"]
    assert say(source, domain="food", tone="dry") == ["Tasty"]


TABLE = "<pair.left>=<pair.right>\n== pair: left, right\n" + "\n".join(f"{n} | {n}" for n in range(12))


def test_a_line_reads_one_table_row_and_successive_indices_repeat_none():
    texts = say(TABLE, 12, shuffle_key=7, shuffle_index=pl.Series(range(12)))
    assert sorted(texts) == sorted(f"{n}={n}" for n in range(12))


def test_a_column_named_after_a_table_fixes_its_row():
    assert say(TABLE, 2, pair=pl.Series([3, 9])) == ["3=3", "9=9"]


def test_a_line_that_joins_the_next_opens_it():
    assert say("one.", 3, joins_next=pl.Series([True, False, False])) == ["One. One.", "One."]


def test_a_speaker_keeps_to_a_few_emoji_and_drops_them_when_careful_or_serious():
    voice = {"user_seed": 5, "emoji": "often"}
    assert 2 <= len(set(say("hi.", 300, **voice)) - {"Hi."}) <= 3
    assert set(say("hi.", 100, **voice, register="careful", casing="lower", punctuation="bare")) == {"Hi."}
    assert set(say("hi.", 100, **voice, serious=True, punctuation="eager")) == {"Hi."}


def test_a_line_does_not_depend_on_the_others():
    source = "[a|b|c|d] [e|f|g] {x}."
    assert say(source, 50, x="y")[:7] == say(source, 7, x="y")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [("<nowhere>", "never defined"), ("[a|b", "Unclosed"), ("a]", "Stray"), ("x\n== t: a, b\nonly", "2 fields")],
)
def test_a_malformed_grammar_is_refused(source, complaint):
    with pytest.raises(GrammarError, match=complaint):
        say(source)


def test_voices_use_every_value_of_every_trait():
    drawn = voices(keyed_random.bits("test", np.arange(500)))
    assert {trait: set(drawn[trait]) for trait in TRAITS} == {trait: set(values) for trait, values in TRAITS.items()}


@pytest.mark.parametrize(
    ("text", "tags", "sensitive", "expected"),
    [
        ("Matrix, The (1999) | Action|Sci-Fi", ["action"], False, ("The Matrix", "action")),
        ("#fyp #Sourdough", ["fyp", "sourdough"], False, (None, "sourdough")),
        ("We should leave before anybody notices.", [], False, (None, None)),
        ("Ask <PERSON> #tips", ["tips"], False, (None, None)),
        ("Shop.com Deals", [], False, (None, None)),
        ("Philadelphia (1993) | Drama", ["drama"], True, (None, None)),
        ("", [], False, (None, None)),
    ],
)
def test_only_what_can_be_quoted_is_mentioned(text, tags, sensitive, expected):
    items = pl.DataFrame({"text": [text], "tags": pl.Series([tags], dtype=pl.List(pl.String)), "sensitive": sensitive})
    assert mention(items).row(0) == expected
