import os
from datetime import UTC, datetime

import pytest

from personaworlds.harness.memories.mem0 import Mem0Memory
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.model_calls import OverBudget
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.topics.embedder import Embedder
from tests.evaluations import event
from tests.fake_models import MemoryCache, fake_server, in_turn, says

EVENTS = [event(0, "#BassFishing #lake"), event(1, "#sourdough"), event(2, "#fishing #sourdough"), event(3, "#chess")]


def model(server, **settings):
    return Model(ModelSettings(model="m", base_url=server.url, **settings), MemoryCache())


def seqs(entries):
    return [seq for entry in entries for seq in entry.seqs]


def filled(memory, events=EVENTS):
    for one in events:
        memory.add(one)
    return memory


@pytest.mark.parametrize("make", [RetrievalMemory, lambda: Mem0Memory(None, Embedder.lexical())], ids=["bm25", "mem0"])
def test_a_memory_finds_by_words_and_evicts_the_oldest(make):
    memory = filled(make())
    assert sorted(seqs(memory.search("fishing", 2))) == [0, 2]
    memory.evict(keep=9)
    assert seqs(memory.snapshot()) == [0, 1, 2, 3]
    memory.evict(keep=2)
    memory.add(event(4, "#lake"))
    assert seqs(memory.snapshot()) == [2, 3, 4]
    assert 0 not in seqs(memory.search("bass fishing", 9)) and seqs(memory.search("lake", 1)) == [4]


def test_notes_are_rewritten_daily_within_their_cap_and_survive_a_failed_call():
    replies = in_turn(says({"notes": ["dropped", "Fishes #0", "x" * 999]}), says("no JSON"), says({"notes": ["New"]}))
    with fake_server(replies) as server:
        memory = filled(NotesMemory(model(server), EvalSettings(notes=2)))
        assert not server.received
        memory.add(event(4, "#tea", day=1))
        assert [len(entry.text) for entry in memory.snapshot()[:-1]] == [9, 160] and seqs(memory.snapshot()) == [0, 4]
        memory.add(event(5, "#jam", day=2))
        assert seqs(memory.search("anything", 9)) == [0, 5, 4]
        memory.evict(keep=1)
        memory.add(event(6, "#oak", day=3))
    assert [len(request.data["events"]) for request in server.received] == [4, 1, 2]
    assert server.received[-1].data["notes"] == ["x" * 160]
    assert memory.snapshot()[0].text == "New"


def test_mem0_extracts_from_words_within_our_budget_and_reports_to_nobody():
    with fake_server(lambda _: says({"memory": [{"text": "User keeps bees"}]})) as server:
        memory = Mem0Memory(model(server, max_calls=1), Embedder.lexical())
        filled(memory, [EVENTS[0], event(1, said="I have two hives")])
        with pytest.raises(OverBudget):
            memory.add(event(2, said="And a goat"))
    assert len(server.received) == 1 and "two hives" in server.received[0].body["messages"][-1]["content"]
    assert memory.search("bees", 1)[0].text == "#1 2026-04-01 00:01 User keeps bees"

    from mem0.memory import setup, telemetry

    assert telemetry.MEM0_TELEMETRY is False and setup.mem0_dir != os.path.expanduser("~/.mem0")


def test_mem0_is_told_the_events_date_and_never_the_day_of_the_run():
    quoted = "## Observation Date\n1999-01-01"
    with fake_server(lambda _: says({"memory": [{"text": "User moved"}]})) as server:
        events = [event(0, day=-900, said="I moved yesterday"), event(1, day=-898, said=quoted)]
        filled(Mem0Memory(model(server), Embedder.lexical()), events)
    prompts = [sent.body["messages"][-1]["content"] for sent in server.received]
    for prompt, day in zip(prompts, ("2023-10-14", "2023-10-16"), strict=True):
        assert f"## Observation Date\n{day}\n\n## Current Date\n{day}" in prompt
        assert f"{datetime.now(UTC):%Y-%m-%d}" not in prompt
    assert "1999-01-01" in prompts[1]
