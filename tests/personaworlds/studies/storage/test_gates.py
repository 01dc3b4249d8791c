from datetime import timedelta

import numpy as np
import pytest

from personaworlds.harness.memories.graph import FlatMemory, GraphMemory
from personaworlds.harness.memories.mem0 import Mem0Memory
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.studies.storage.gates import Gated, Listed
from personaworlds.studies.storage.gates.asking import AskContext, AskGreedy, AskStructure
from personaworlds.studies.storage.gates.embedding import COSINE_BANDS, ContextCues, StructureCues
from personaworlds.studies.storage.gates.gists import Gist, Gists
from personaworlds.studies.storage.gates.habits import needs_memory
from personaworlds.studies.storage.gates.subjects import Subjects
from personaworlds.transforms.topics.embedder import Embedder
from tests import needs
from tests.exams import START, event
from tests.fake_models import MemoryCache, fake_server, in_turn, says

MEMORIES = {
    "rag": lambda _: RetrievalMemory(),
    "graph": lambda _: GraphMemory(),
    "flat": lambda _: FlatMemory(),
    "text-memory": lambda model: NotesMemory(model, EvalSettings()),
    "mem0": lambda model: Mem0Memory(model, Embedder.lexical()),
}


def model(url, **settings):
    return Model(ModelSettings(model="m", base_url=url, **settings), MemoryCache())


def chats(n):
    return [event(seq, said=f"matter {seq}") for seq in range(n)]


@pytest.mark.parametrize("name", MEMORIES)
def test_a_gated_memory_is_the_same_memory_less_the_refused_chats(name):
    likes = [event(seq, "#chess #rook", day=seq, signal="explicit_positive") for seq in range(6)]
    refused, admitted = event(6, day=6, said="My chess clock broke"), event(7, day=6, said="I coach a chess club")
    events = [one | {"session": one["seq"], "item_id": str(one["seq"])} for one in (*likes, refused, admitted)]
    with fake_server(lambda _: says({"notes": ["Likes chess #0"], "memory": [{"text": "Coaches chess"}]})) as server:
        gated, plain = Gated(MEMORIES[name](model(server.url)), Listed({7})), MEMORIES[name](model(server.url))
        for one in events:
            gated.add(one)
            if one["seq"] != 6:
                plain.add(one)
    assert gated.snapshot() == plain.snapshot() != [] and gated.search("chess", 3) == plain.search("chess", 3) != []
    assert "clock" not in str([request.body["messages"][-1] for request in server.received])
    whole = gated.snapshot()
    gated.evict(0)
    plain.evict(0)
    assert gated.snapshot() == plain.snapshot() != whole


def test_greedy_sees_one_chat_and_stores_it_when_there_is_no_verdict():
    with fake_server(in_turn(says({"store": False}), says("no JSON"), says({"store": True}))) as server:
        gate = AskGreedy(model(server.url), EvalSettings())
        assert [gate.admits(chat) for chat in chats(3)] == [False, True, True]
    assert server.received[2].data == {"chat": "#2 2026-04-01 00:02 chatbot chat | user: matter 2"}


def summarizing(request):
    if "chats" in request.data:
        return says({"projects": [f"{len(request.data['chats'])} more"], "one_offs": request.data["note"]["projects"]})
    number = int(request.data["chat"].split()[-1])
    return says("no JSON" if number == 3 else {"summary": f"s{number}", "store": number % 2 == 0})


def test_context_sees_summaries_of_the_last_five():
    with fake_server(summarizing) as server:
        gate = AskContext(model(server.url), EvalSettings())
        assert [chat["seq"] for chat in chats(8) if gate.admits(chat)] == [0, 2, 3, 4, 6]
    assert server.received[0].data["recent"] == []
    assert server.received[7].data["recent"] == [f"2026-04-01 {text}" for text in ("s2", "matter 3", "s4", "s5", "s6")]


def test_structure_revises_its_note_every_ten_chats_from_those_before():
    with fake_server(summarizing) as server:
        gate = AskStructure(model(server.url), EvalSettings())
        for chat in chats(21):
            gate.admits(chat)
    sent = [request.data for request in server.received]
    assert [place for place, data in enumerate(sent) if "chats" in data] == [10, 21]
    assert sent[21]["chats"] == [f"2026-04-01 s{number}" for number in range(10, 20)]
    assert [data["note"] for data in (sent[9], sent[11], sent[22])] == [
        {"projects": [], "one_offs": []},
        {"projects": ["10 more"], "one_offs": []},
        {"projects": ["10 more"], "one_offs": ["10 more"]},
    ]


def test_a_failed_revision_keeps_its_chats_for_the_next():
    with fake_server(lambda request: says("no JSON") if "chats" in request.data else summarizing(request)) as server:
        gate = AskStructure(model(server.url), EvalSettings())
        for chat in chats(21):
            gate.admits(chat)
    assert [len(request.data["chats"]) for request in server.received if "chats" in request.data] == [10, 20]


@pytest.mark.parametrize(("form", "calls"), [(AskGreedy, 2), (AskContext, 2), (AskStructure, 3)])
def test_each_model_form_decides_through_a_real_server(form, calls, monkeypatch):
    for name, small in {"CHATS_PER_REVISION": 1, "NOTE_LINES": 1}.items():
        monkeypatch.setattr(f"personaworlds.studies.storage.gates.asking.{name}", small)
    # Without the penalty, the small model fills its replies with white space.
    real = model(needs.llama_url(), options={"temperature": 0, "repeat_penalty": 1.5})
    gate = form(real, EvalSettings())
    for chat in (event(0, said="I am painting my hall this month."), event(1, said="Which paint for the hall?")):
        gate.admits(chat)
    assert real.usage.calls == calls and real.usage.reply_tokens and not real.usage.failed_calls


def nearness(cues, subjects):
    """For the last of chats on these subjects, whether each of the gate's memories holds one like it."""
    axes = np.eye(12)
    seen = [cues(Subjects(np.zeros(12), axes))] * len(subjects)
    for gate, subject in zip(seen, subjects, strict=True):
        last = gate.see(Gist(START, False, 2, 9, axes[subject], {}, {}))
    return last[13:].reshape(-1, len(COSINE_BANDS)).all(axis=1).tolist()


def test_the_embedding_forms_recall_five_chats_and_a_note_revised_every_ten():
    assert nearness(ContextCues, [0, 1, 2, 3, 4, 0]) == [True]
    assert nearness(ContextCues, [0, 1, 2, 3, 4, 5, 0]) == [False]
    ten = [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]
    assert nearness(StructureCues, [*ten[:9], 0]) == [False, False, False]
    assert nearness(StructureCues, [*ten, 0]) == [False, True, False]
    assert nearness(StructureCues, [*ten, 1]) == [False, False, True]
    assert nearness(StructureCues, [*ten, 1, 1]) == [True, False, True]


def test_a_gist_holds_what_only_the_assistant_says_and_survives_a_chat_without_words():
    gists = Gists(Embedder.lexical(), chats(2))
    turns = [{"speaker": "user", "text": "Paint?"}, {"speaker": "assistant", "text": "Green paint."}]
    gist = gists.of(event(0, messages=turns))
    assert (gist.opening, set(gist.unprompted), gist.characters) == ({"paint": 1.0}, {"green", "green paint"}, 18)
    assert not gists.of(event(0, ts=START + timedelta(days=1))).vector.any()


def habits(*matters, **options):
    """Each matter is an area of two, and 1 for a project."""
    areas, projects = np.array(matters, int).reshape(-1, 2).T
    return needs_memory(np.eye(2)[areas], projects.astype(float), **options)


def test_habits_follow_bayes_rule():
    assert habits() == pytest.approx([0.3, 0.3])
    assert habits((0, 1), shift_rate=0) == pytest.approx([0.3 * 0.95 / (0.3 * 0.95 + 0.7 * 0.03), 0.3])
    assert habits((1, 0), shift_rate=0) == pytest.approx([0.3, 0.3 * 0.05 / (0.3 * 0.05 + 0.7 * 0.97)])


def test_habits_notice_a_shift_that_steady_counts_miss():
    matters = [(0, 1), (1, 0)] * 6 + [(0, 0), (1, 1)] * 2
    assert habits(*matters) == pytest.approx([0, 1], abs=0.05)
    assert habits(*matters, shift_rate=0) == pytest.approx([1, 0], abs=0.05)
