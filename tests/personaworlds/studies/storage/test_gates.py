from datetime import timedelta

import numpy as np
import pytest
from scipy import special

from personaworlds.harness.memories.graph.memory import FlatMemory, GraphMemory
from personaworlds.harness.memories.mem0 import Mem0Memory
from personaworlds.harness.memories.notes import NotesMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.settings import EvalSettings
from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.studies.storage.gates.base import GatedMemory
from personaworlds.studies.storage.gates.chat_encoder import ChatEncoder, EncodedChat
from personaworlds.studies.storage.gates.classifier import LogisticModel
from personaworlds.studies.storage.gates.embedding import COSINE_BINS, ContextFeatures, StructureFeatures
from personaworlds.studies.storage.gates.habits import needs_memory
from personaworlds.studies.storage.gates.llm import ContextLlmGate, GreedyLlmGate, StructureLlmGate
from personaworlds.studies.storage.gates.subject_projection import RIDGE, SubjectProjection
from personaworlds.transforms.topics.embedder import Embedder
from tests import needs
from tests.evaluations import START, event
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
        gated, plain = GatedMemory(MEMORIES[name](model(server.url)), {7}), MEMORIES[name](model(server.url))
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
        gate = GreedyLlmGate(model(server.url), EvalSettings())
        assert [gate(chat) for chat in chats(3)] == [False, True, True]
    assert server.received[2].data == {"chat": "#2 2026-04-01 00:02 chatbot chat | user: matter 2"}


def summarizing(request):
    if "chats" in request.data:
        return says({"projects": [f"{len(request.data['chats'])} more"], "one_offs": request.data["note"]["projects"]})
    number = int(request.data["chat"].split()[-1])
    return says("no JSON" if number == 3 else {"summary": f"s{number}", "store": number % 2 == 0})


def test_context_sees_summaries_of_the_last_five():
    with fake_server(summarizing) as server:
        gate = ContextLlmGate(model(server.url), EvalSettings())
        assert [chat["seq"] for chat in chats(8) if gate(chat)] == [0, 2, 3, 4, 6]
    assert server.received[0].data["recent"] == []
    assert server.received[7].data["recent"] == [f"2026-04-01 {text}" for text in ("s2", "matter 3", "s4", "s5", "s6")]


def test_structure_revises_its_note_every_ten_chats_from_those_before():
    with fake_server(summarizing) as server:
        gate = StructureLlmGate(model(server.url), EvalSettings())
        for chat in chats(21):
            gate(chat)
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
        gate = StructureLlmGate(model(server.url), EvalSettings())
        for chat in chats(21):
            gate(chat)
    assert [len(request.data["chats"]) for request in server.received if "chats" in request.data] == [10, 20]


@pytest.mark.parametrize(("form", "calls"), [(GreedyLlmGate, 2), (ContextLlmGate, 2), (StructureLlmGate, 3)])
def test_each_model_form_decides_through_a_real_server(form, calls, monkeypatch):
    for name, small in {"CHATS_PER_REVISION": 1, "NOTE_LINES": 1}.items():
        monkeypatch.setattr(f"personaworlds.studies.storage.gates.llm.{name}", small)
    # Without the penalty, the small model fills its replies with white space.
    real = model(needs.llama_url(), options={"temperature": 0, "repeat_penalty": 1.5})
    gate = form(real, EvalSettings())
    for chat in (event(0, said="I am painting my hall this month."), event(1, said="Which paint for the hall?")):
        gate(chat)
    assert real.usage.calls == calls and real.usage.reply_tokens and not real.usage.failed_calls


def nearness(features, subjects):
    """For the last of chats on these subjects, whether each of the gate's memories holds one like it."""
    axes = np.eye(12)
    seen = [features(SubjectProjection(np.zeros(12), axes))] * len(subjects)
    for gate, subject in zip(seen, subjects, strict=True):
        last = gate.extract(EncodedChat(START, False, 2, 9, axes[subject], {}, {}))
    return last[13:].reshape(-1, len(COSINE_BINS)).all(axis=1).tolist()


def test_the_embedding_forms_recall_five_chats_and_a_note_revised_every_ten():
    assert nearness(ContextFeatures, [0, 1, 2, 3, 4, 0]) == [True]
    assert nearness(ContextFeatures, [0, 1, 2, 3, 4, 5, 0]) == [False]
    ten = [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]
    assert nearness(StructureFeatures, [*ten[:9], 0]) == [False, False, False]
    assert nearness(StructureFeatures, [*ten, 0]) == [False, True, False]
    assert nearness(StructureFeatures, [*ten, 1]) == [False, False, True]
    assert nearness(StructureFeatures, [*ten, 1, 1]) == [True, False, True]


def test_an_encoded_chat_holds_what_only_the_assistant_says_and_survives_a_chat_without_words():
    encoder = ChatEncoder(Embedder.lexical(), chats(2))
    turns = [{"speaker": "user", "text": "Paint?"}, {"speaker": "assistant", "text": "Green paint."}]
    chat = encoder.encode(event(0, messages=turns))
    assert (chat.opening, set(chat.assistant_only), chat.characters) == ({"paint": 1.0}, {"green", "green paint"}, 18)
    assert not encoder.encode(event(0, ts=START + timedelta(days=1))).vector.any()


def test_a_class_without_examples_is_unlikely_but_possible():
    features = np.array([[-1.0], [1.0]] * 5)
    probabilities = LogisticModel.fit(features, [0, 1] * 5, classes=3).probabilities(np.array([1.0]))
    assert probabilities[1] > 0.9 and 0 < probabilities[2] < 0.05
    assert LogisticModel.fit(np.empty((0, 1)), []).log_odds(np.array([1.0])) == 0


def test_two_classes_are_each_penalized_as_several_are():
    # At the optimum of one positive example, the gradient of the loss, expit(-bias), equals that of l2 * bias² / 4.
    bias = LogisticModel.fit(np.zeros((1, 1)), [1], l2=0.5).log_odds(np.zeros(1))
    assert special.expit(-bias) == pytest.approx(0.5 * bias / 2, abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_the_projection_leads_with_the_direction_that_tells_subjects_apart():
    encoded = [EncodedChat(START, False, 2, 9, np.array([x, y]), {}, {}) for x in (-0.1, 0.1) for y in (-1.0, 1.0)]
    assert SubjectProjection.fit(encoded, list("aabb")).axes[:, 0] ** 2 == pytest.approx([1 / RIDGE, 0], abs=1e-6)
    for subjects in ("aaaa", "abcd"):
        assert np.isfinite(SubjectProjection.fit(encoded, list(subjects)).subject_vector(encoded[0])).all()


def habits(*requests, **options):
    """Each request is one of two areas, and 1 for a project."""
    areas, projects = np.array(requests, int).reshape(-1, 2).T
    return needs_memory(np.eye(2)[areas], projects.astype(float), **options)


def test_habits_follow_bayes_rule():
    assert habits() == pytest.approx([0.3, 0.3])
    assert habits((0, 1), shift_rate=0) == pytest.approx([0.3 * 0.5 / (0.3 * 0.5 + 0.7 * 0.02), 0.3])
    assert habits((1, 0), shift_rate=0) == pytest.approx([0.3, 0.3 * 0.5 / (0.3 * 0.5 + 0.7 * 0.98)])


def test_habits_notice_a_shift_that_a_model_without_shifts_misses():
    requests = [(0, 1), (0, 0), (1, 0), (1, 0)] * 12 + [(0, 0)] * 9 + [(1, 1)] * 3
    assert habits(*requests) == pytest.approx([0, 1], abs=0.05)
    assert habits(*requests, shift_rate=0) == pytest.approx([1, 0], abs=0.05)
