import numpy as np
import polars as pl
import pytest

from personaworlds.transforms import keyed_random
from personaworlds.transforms.writing.grammar import GrammarError, write
from personaworlds.transforms.writing.grammar.parser import parse


def say(source, n=1, **columns):
    lines = pl.DataFrame({"key": keyed_random.bits("test", np.arange(n))}).with_columns(
        **{name: pl.lit(value) for name, value in ({"rule": "line"} | columns).items()}
    )
    return write(parse(f"== line\n{source}"), lines).to_list()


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
    assert say("I don't know {x}.", x=value, casing="lower") == [f"i don't know {value}."]


def test_an_alternative_that_needs_a_null_slot_is_skipped():
    assert set(say("in {city}\n<far>\nhere\n== far\nnear {city}\nby {city}", 100, city=None)) == {"Here"}
    with pytest.raises(GrammarError, match="null slot"):
        say("in {city}", city=None)


def test_a_variant_replaces_its_rule_for_a_domain():
    source = "plain\n== line @food\ntasty"
    assert (say(source, domain="travel"), say(source, domain="food")) == (["Plain"], ["Tasty"])


def test_lines_with_one_shuffle_key_read_one_row_of_a_table():
    table = "<pair.left>=<pair.right>\n== pair: left, right\n" + "\n".join(f"{n} | {n}" for n in range(12))
    assert set(say(table, 200)) == {f"{n}={n}" for n in range(12)}
    assert len(set(say(table, 20, shuffle_key=7))) == 1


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
