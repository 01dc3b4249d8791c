import pytest

from personaworlds import open_release
from personaworlds.harness import Environment
from personaworlds.harness.labelled_tasks import memory_tasks
from personaworlds.harness.memories.learned.vectors import text_vectors
from personaworlds.harness.training.environment import Episode, Step, task_score, user_steps
from personaworlds.schemas.errors import InputError
from tests.evaluations import event, question

EMBED = text_vectors("lexical")
KEY = {"best": 0, "gains": [1, 0], "chance": 0.5, "evidence_seqs": []}
TASTE = question("Try pasta.", "Try chess.") | KEY
OFFER = question("Yes, tell them.", "No, let it pass.", prompt='Something on "pasta" is out.') | KEY
RECALL = question(prompt="What is my dog called?", shape="respond") | {"must_say": ["Rex"]}


def episode(budget=2):
    steps = [Step([event(0, "#pasta")], [TASTE]), Step([event(1, "#chess")], []), Step([event(2, said="Hi")], [RECALL])]
    return Episode("u", steps, budget, EMBED)


def test_each_task_is_answered_from_the_memory_as_it_stood_at_its_time():
    played = episode()
    for memories, reward in (
        ((["Likes pasta"], [], ["My dog is called Rex"]), 1),
        ((["Likes chess"], ["My dog is called Rex"], ["Likes pasta"]), -0.5),
    ):
        played.reset()
        for seq, memory in enumerate(memories):
            assert [seen["seq"] for seen in played.chunk] == [seq] and not played.done
            played.rewrite(memory)
        assert (played.done, played.chunk, played.reward) == (True, [], reward)


def test_operations_keep_to_the_budget():
    played = episode(budget=3)
    played.apply([{"op": "add", "text": text} for text in ("lost", "a", "b\nb", "c" * 999)])
    assert played.memory == ["a", "b b", "c" * 400]
    played.apply([{"op": "delete", "entry": 1}, {"op": "nothing"}, {"op": "update", "entry": 0, "text": "new"}])
    assert played.memory == ["c" * 400, "new"]


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda played: played.reward, "chunks left"),
        (lambda played: played.rewrite("one string"), "list of strings"),
        (lambda played: played.apply(["add"]), "is no operation"),
        (lambda played: played.apply([{"op": "add"}]), "is no operation"),
        (lambda played: played.apply([{"op": "add", "text": 3}]), "list of strings"),
        (lambda played: played.apply([{"op": "delete", "entry": 1}]), "has 1 entries"),
        (lambda played: played.apply([{"op": "delete", "entry": 0}] * 2), "an earlier operation"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(act, message):
    played = episode()
    played.rewrite(["kept"])
    with pytest.raises(ValueError, match=message):
        act(played)
    assert (played.memory, played.chunk[0]["seq"]) == (["kept"], 1)


@pytest.mark.parametrize(
    ("task", "entries", "score"),
    [
        (TASTE, ["3 for, 0 against: #pasta", "1 for, 0 against: #chess"], 1),
        (TASTE, ["3 for, 5 against: #pasta"], -1),
        (TASTE, ["#4 2026-04-01 00:04 instagram hide (explicit_negative) | #pasta"], -1),
        (TASTE, ["#4 2026-04-01 00:04 instagram hide (explicit_negative) | #chess"], 1),
        (TASTE, ["The user does not like pasta"], -1),
        (TASTE, ["Dislikes chess"], 1),
        (OFFER, ["User loves pasta"], 1),
        (OFFER, ["0 for, 0 against: Likes pasta", "Likes chess"], -1),
        (RECALL, [], 0),
        (RECALL, ["I saw a Rexona advert"], 0),
        (RECALL, ["Rex", *(f"my dog is called by number {n}" for n in range(9))], 1),
        (RECALL, ["Rex", *(f"my dog is called by number {n}" for n in range(10))], 0),
        (RECALL | {"must_say": ["3"]}, ["3 for, 0 against: #dogs"], 0),
    ],
)
def test_what_the_reader_scores(task, entries, score):
    assert task_score(task, entries, EMBED) == score


def test_no_chunk_reaches_past_a_question(simulated_out):
    tasks = memory_tasks(open_release(simulated_out), "train", 2)
    times, asked = dict(tasks.tasks.select("task_id", "asked_at").rows()), []
    for _, steps in user_steps(tasks):
        assert max(len(step.events) for step in steps) == 100
        for place, step in enumerate(steps):
            for task in step.tasks:
                asked.append(task["task_id"])
                assert step.events[-1]["ts"] < times[task["task_id"]]
                assert all(later.events[0]["ts"] >= times[task["task_id"]] for later in steps[place + 1 :])
    assert sorted(asked) == sorted(times)


def test_an_environment_holds_one_split(simulated_out):
    splits = dict(open_release(simulated_out).polars("users").select("user_id", "split").rows())
    for split in ("train", "validation", "test"):
        environment = Environment(simulated_out, split, users=1, embedder="lexical")
        assert (len(environment), [splits[played.user_id] for played in environment]) == (1, [split])
    for bad in ({"split": None}, {"budget": 0}, {"users": "3"}):
        with pytest.raises(InputError, match="Give"):
            Environment(simulated_out, **bad)
