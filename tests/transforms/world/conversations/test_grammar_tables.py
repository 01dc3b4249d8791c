"""What the planners assume of the grammar's tables."""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.conversations import Area, ChatKind
from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.conversations import grammar_tables
from personaworlds.transforms.world.conversations.request_plan import ANY_PASTIME, MOST_STEPS
from personaworlds.transforms.writing.grammar import voices, write

LOADED = grammar_tables.load()
TABLES = LOADED.grammar.tables
SIDE_FACTS = LOADED.errands.select(key="side_key", say="side_say")
SAYINGS = (LOADED.errands, SIDE_FACTS, LOADED.facts, LOADED.confidences, LOADED.trifles)


def test_every_area_and_domain_has_a_subject():
    assert set(LOADED.subjects.filter(source="everyday")["area"]) == set(Area)
    assert set(LOADED.subjects.filter(source="taste")["subject"]) == set(Domain) - {Domain.OTHER} | {ANY_PASTIME}
    assert set(LOADED.errands["kind"]) < set(ChatKind)


def test_the_longest_project_repeats_no_errand_and_no_fact():
    keys = LOADED.errands.unpivot(["key", "side_key"], index="subject").drop("variable")
    assert keys.filter(keys.is_duplicated()).rows() == []
    counted = LOADED.subjects.join(LOADED.errands.group_by("subject").len(), on="subject")
    assert len(counted) == len(LOADED.subjects)
    assert counted["len"].min() >= MOST_STEPS


def test_a_pointer_means_exactly_one_fact():
    keys = pl.concat(table["key"] for table in SAYINGS)
    assert set(TABLES["pointer"]["key"]) - set(keys.filter(keys.is_unique())) == set()
    assert TABLES["pointer"]["key"].is_unique().all()


def test_a_fact_is_a_plain_clause_with_one_value():
    for table in SAYINGS:
        assert table.filter(~pl.col("say").str.contains(r"^[^\[<{]*\{value\}[^\[<{]*$"))["say"].to_list() == []
    assert LOADED.errands["values"].list.n_unique().min() > 1, "a correction needs another value"


def test_the_assistant_says_a_side_fact_back_in_the_second_person():
    echoes = dict(LOADED.errands.select("side_say", "side_echo").rows())
    assert echoes["I'm {value}, so I've been rehearsing"] == "you're {value}, so you've been rehearsing"
    assert echoes["I was planning on {value}"] == "you were planning on {value}"
    values = LOADED.errands.select(grammar_tables.second_person(pl.col("side_values").explode())).to_series()
    said = pl.concat([LOADED.errands["side_echo"], values])
    assert said.filter(said.str.contains(r"\b(I|me|my|mine|myself|we|us|our|you am|you was)\b")).to_list() == []


def test_whatever_may_be_recalled_is_repeated_with_its_value():
    recalls = pl.concat(
        [
            LOADED.errands.select(errand="row", rule=pl.lit("errand.use")),
            LOADED.confidences.select(confidence="row", rule=pl.lit("confidence.callback")),
        ],
        how="diagonal",
    ).join(pl.DataFrame({"key": np.arange(20, dtype=np.uint64)}), how="cross")
    text = write(LOADED.grammar, recalls.with_columns(value=pl.lit("VALUE")))
    assert text.filter(~text.str.contains("VALUE")).unique().to_list() == []


def test_exactly_the_requests_that_express_an_interest_name_its_topic():
    errands = TABLES["errand"].join(LOADED.subjects, on="subject")
    odd = errands.filter(pl.col("ask").str.contains("{topic}", literal=True) != (pl.col("source") == "taste"))
    assert odd["ask"].to_list() == []


def test_every_rule_comes_out_as_clean_text():
    rules = pl.DataFrame({"rule": [name for name in LOADED.grammar.rules if "@" not in name and name != "filler"]})
    lines = rules.join(pl.DataFrame({"shuffle_index": range(len(LOADED.errands))}), how="cross")
    key = keyed_random.bits("test", np.arange(len(lines)))
    text = write(
        LOADED.grammar,
        lines.with_columns(
            *voices(key).select("tone"), key=key, shuffle_key=1, **dict.fromkeys(LOADED.grammar.slots, pl.lit("thing"))
        ),
    )
    untidy = r"^$|  |[^.][.?!] [a-z]| [,.?!]|[,:][,.]|[<>{}\[\]|]|\ba [aeio][a-mo-z]|\b(?:a|the) (?:a|an|the) "
    assert text.filter(text.str.contains(untidy)).unique().to_list() == []
