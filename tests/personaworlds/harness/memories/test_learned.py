import json

import numpy as np
import pytest

from personaworlds.harness.memories.learned.features import FEATURES
from personaworlds.harness.memories.learned.memory import LearnedMemory
from personaworlds.harness.memories.learned.policy import Policy, load_policy
from personaworlds.harness.memories.learned.slots import Operation
from personaworlds.harness.memories.learned.vectors import text_vectors
from personaworlds.schemas.errors import InputError
from tests.evaluations import event, run_eval
from tests.fake_models import fake_server, says

EMBED = text_vectors("lexical")


def preferring(*operations):
    """Weights that take the first of these operations that is allowed."""
    weights = np.zeros((len(FEATURES), len(Operation)), np.float32)
    weights[0, list(operations)] = range(len(operations), 0, -1)
    return weights


def remembered(weights, *chunks, budget=2):
    memory, seq = LearnedMemory(weights, budget, EMBED), 0
    for chunk in chunks:
        for text in chunk.split():
            signal = "implicit_negative" if text[0] == "-" else "explicit_positive"
            memory.add(event(seq := seq + 1, text.lstrip("-"), signal=signal))
        memory.snapshot()
    return memory


def entries(memory):
    return [(entry.text, *entry.seqs) for entry in memory.snapshot()]


def test_signals_on_one_subject_in_one_chunk_are_one_piece():
    memory = remembered(preferring(Operation.ADD), "#pasta #chess -#Pasta")
    assert entries(memory) == [("2 for, 1 against: #pasta", 1, 3), ("2 for, 0 against: #chess", 2)]


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (Operation.ADD, [("0 for, 1 against: #Pasta", 3), ("2 for, 0 against: #opera", 4)]),
        (Operation.UPDATE, [("2 for, 1 against: #Pasta", 1, 3), ("2 for, 0 against: #opera", 4)]),
        (Operation.DELETE, [("2 for, 0 against: #chess", 2), ("2 for, 0 against: #opera", 4)]),
        (Operation.NOTHING, []),
    ],
)
def test_each_operation(first, expected):
    assert entries(remembered(preferring(first, Operation.ADD), "#pasta #chess", "-#Pasta #opera")) == expected


def test_evict_sets_the_budget_and_search_finds_the_nearest():
    memory = remembered(preferring(Operation.ADD), "#pasta #chess #opera", budget=3)
    assert [entry.seqs for entry in memory.search("chess", 1)] == [(2,)]
    for keep, seqs in ((0, []), (1, [5]), (3, [5, 6])):
        memory.evict(keep)
        memory.add(event(4 + min(keep, 2), said=f"message {keep}"))
        assert [entry.seqs[0] for entry in memory.search("", 9)] == seqs


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "policy.json").write_bytes(Policy.of(preferring(Operation.ADD), 7, EMBED.embedder).to_bytes())
    return tmp_path / "policy.json"


def test_a_policy_is_read_as_it_was_saved_in_any_order_of_its_keys(saved):
    weights = np.random.default_rng(0).normal(size=(len(FEATURES), len(Operation))).astype(np.float32)
    saved.write_text(json.dumps(json.loads(Policy.of(weights, 7, EMBED.embedder).to_bytes()), sort_keys=True))
    assert (load_policy(str(saved), EMBED.embedder).matrix == weights).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "\x80", "the file: Invalid JSON"),
        ('"memory_policy": 1', '"memory_policy": 2', "memory_policy: Input should be 1"),
        ('"budget": 7', '"budget": 0', "budget: Input should be greater"),
        ('"add": 1.0', '"add": NaN', "weights.bias.add"),
        ('"add": 1.0,', "", "weights.bias.add: Field required"),
        ('"bias"', '"colour"', "weights.bias is missing"),
        ("lexical-1", "other", "--set embedder="),
    ],
)
def test_a_bad_policy_is_refused(saved, old, new, message):
    saved.write_text(saved.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"policy.json.*{message}"):
        load_policy(str(saved), EMBED.embedder)


def test_eval_runs_a_policy_and_does_not_resume_with_another(simulated_out, saved, tmp_path):
    flags = ("--agent", "learned", "--set", "embedder=lexical", "--users", 1, "--types", "feed_ranking,fact_recall")
    run = run_eval(simulated_out, tmp_path / "run", *flags, "--policy", saved)
    assert set(run.results["status"]) == {"scored"}
    answers = [json.loads(line) for line in (run.folder / "answers.jsonl").read_text().splitlines()]
    assert {len(answer["cites"]) for answer in answers if "text" in answer} == {7}
    saved.write_text(saved.read_text().replace('"add": 1.0', '"add": 2.0'))
    assert "--restart" in run_eval(simulated_out, run.folder, *flags, "--policy", saved, status=2).err
    for more, message in (
        ((), "needs --policy FILE"),
        (("--policy", tmp_path / "none.json"), "missing or cannot be read"),
        (("--policy", saved, "--agent", "recent"), "takes no --policy"),
    ):
        assert message in run_eval(simulated_out, tmp_path / "other", *flags, *more, status=2).err


def test_a_model_can_read_the_memory(simulated_out, saved, tmp_path):
    flags = (
        "--agent",
        "learned",
        "--policy",
        saved,
        "--set",
        "embedder=lexical",
        "--types",
        "post_alert",
        "--limit",
        1,
    )
    with fake_server(lambda _: says('{"choice": 0}')) as server:
        run = run_eval(simulated_out, tmp_path / "run", *flags, "--model", "m", "--base-url", server.url)
    assert run.summary["counts"]["scored"] == 1
    assert len(json.loads(server.received[-1].body["messages"][1]["content"])["known"]) == 7
