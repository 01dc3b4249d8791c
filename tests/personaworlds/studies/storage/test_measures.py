"""Retention, eviction and gate scores, worked out on paper."""

import numpy as np
import polars as pl
import pytest

from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.studies.storage.fitting import best_f1
from personaworlds.studies.storage.gate_scores import gate_scores, shift_scores
from personaworlds.studies.storage.gates.base import GatedMemory
from personaworlds.studies.storage.memories import FactMemory
from personaworlds.studies.storage.retention import checkpoints, lifetime, retentions
from tests.evaluations import event

CHATS = [event(seq, said=f"word{seq}") for seq in range(60)]


def fact(seq, text=None, ends_at=None, worth_keeping=True):
    text, valid_to = text or f"word{seq}", ends_at and CHATS[ends_at]["ts"]
    names = {"fact_id": f"{seq} {text}", "text": text, "value": text}
    return names | {"seq": seq, "valid_to": valid_to, "worth_keeping": worth_keeping}


def retained(facts, n_chats, *budgets, gate=None):
    return retentions(
        lambda: GatedMemory(FactMemory(facts), gate or set(range(n_chats))), CHATS[:n_chats], facts, budgets
    )


def test_a_fact_is_needed_from_its_chat_until_just_before_it_ends():
    assert lifetime(fact(2, ends_at=5), CHATS) == range(2, 5)
    assert lifetime(fact(2), CHATS[:9]) == range(2, 9)
    assert checkpoints(range(2, 5)) == [2, 3, 4]
    assert checkpoints(range(1, 40)) == list(range(1, 40, 2))


def test_the_oldest_entries_are_evicted_first():
    memory = FactMemory([fact(0, "oak"), fact(0, "elm"), fact(2, "ash")])
    for chat in CHATS[:3]:
        memory.add(chat)
    memory.evict(2)
    assert [(entry.text, entry.seqs) for entry in memory.snapshot()] == [("elm", (0,)), ("ash", (2,))]
    assert [entry.text for entry in memory.search("oak or elm", 9)] == ["elm"]


def test_passing_facts_push_out_a_needed_one_unless_the_gate_refuses_them():
    # Fact 0 is needed after chats 0 to 4, and fact 3 after chat 3 alone: six pairs.
    passing = [fact(seq, worth_keeping=False) for seq in (1, 2, 4)]
    facts = sorted([fact(0), fact(3, ends_at=4), *passing], key=lambda one: one["seq"])
    assert retained(facts, 5, 1, 2, 4, 5, 6) == pytest.approx({1: 2 / 6, 2: 3 / 6, 4: 5 / 6, 5: 1, 6: 1})
    assert retained(facts, 5, 1, 2, gate={0, 3}) == pytest.approx({1: 4 / 6, 2: 1})
    assert retained(facts, 5, 9, gate={3}) == pytest.approx({9: 1 / 6})
    assert retained(passing, 5, 9) == {9: None}


def test_a_long_lived_fact_weighs_its_lifetime_and_not_its_twenty_checkpoints():
    # Fact 0 lives 39 chats, is checked after 0, 2, ... 38, and is evicted by chat 9: it passes 5 of 20.
    assert retained([fact(0, ends_at=39), fact(9, ends_at=10)], 60, 1) == pytest.approx({1: (39 * 5 / 20 + 1) / 40})


def test_a_stored_fact_counts_only_among_the_first_ten_and_only_by_its_id():
    # Of equal matches the later come first, so the tenth look-alike hides the fact after chats 10 and 11.
    facts = [fact(0, "tea"), *(fact(seq, "tea", worth_keeping=False) for seq in range(1, 11))]
    assert retained(facts, 12, 50) == pytest.approx({50: 10 / 12})


def test_an_entry_without_an_id_must_cite_the_chat_and_give_the_value():
    facts = [fact(0), fact(1) | {"value": "never said"}]
    assert retentions(RetrievalMemory, CHATS[:3], facts, [2, 3]) == pytest.approx({2: 2 / 5, 3: 3 / 5})


def decisions(worth, stored, since_shift=None):
    rows = {"worth_keeping": [mark == "1" for mark in worth], "stored": [mark == "1" for mark in stored]}
    return pl.DataFrame(rows).with_columns(
        user_id=pl.lit("u"),
        area=pl.when(pl.int_range(pl.len()) > 0).then(pl.lit("food")),
        callback_seq=None,
        since_shift=pl.Series(since_shift or [None] * len(worth), dtype=pl.Int64),
    )


RATES = ("f1", "false_negative_rate", "false_positive_rate", "informedness")


def test_gate_scores():
    gates = {"a": decisions("11100000", "11010000"), "b": decisions("11100000", "11111111")}
    scores = gate_scores(gates, against="a")
    assert scores.filter(gate="a", chats="all").select(RATES).row(0) == pytest.approx((2 / 3, 1 / 3, 1 / 5, 7 / 15))
    assert scores.filter(gate="a", chats="requests").select(RATES).row(0) == pytest.approx((0.5, 0.5, 0.2, 0.3))
    assert scores.filter(gate="b", chats="all")["f1_gap"].item() == pytest.approx(6 / 11 - 2 / 3)
    assert scores["f1_low"].is_null().all()


def test_scores_just_after_a_shift_cover_fifteen_chats_and_are_null_without_one():
    shifting = decisions("1111011", "0110100", [-16, -15, 0, 1, 2, 14, 15])
    scores = shift_scores({"a": shifting, "b": decisions("10", "10")}).select(*RATES[:3], "f1_change")
    assert scores.row(0) == pytest.approx((2 / 5, 2 / 3, 1, 2 / 5 - 1)) and scores.row(1) == (None,) * 4


def test_the_threshold_is_that_of_the_best_f1():
    assert best_f1(np.array([1.0, 4, 3, 2, 0]), np.array([False, True, False, True, False])) == 2
