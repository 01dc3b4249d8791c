"""Training, on made-up episodes in which only messages are ever asked about."""

from dataclasses import replace

import numpy as np
import pytest

from personaworlds.harness.memories.learned.slots import Operation, logits
from personaworlds.harness.memories.learned.vectors import text_vectors
from personaworlds.harness.training.environment import Step
from personaworlds.studies.learning import training
from personaworlds.studies.learning.episodes import prepare
from personaworlds.studies.learning.rollouts import roll_out
from personaworlds.studies.learning.rubrics import CHECKS, Rubrics, applicable, teacher_bias
from personaworlds.studies.learning.study import METHODS, always_adding, user_scores
from personaworlds.studies.learning.training import initial_weights, policy_gradient, train
from tests.evaluations import event, question

RECALL = question(prompt="My dog?", shape="respond") | {"must_say": ["rex"], "evidence_seqs": [0]}
ADD_MESSAGE = [check.text for check in CHECKS].index("add a new message")
IGNORE_MESSAGES = [check.text for check in CHECKS].index("ignore messages")


def fact_then_noise():
    noise = [event(n, f"#{word}", signal="implicit_positive") for n, word in enumerate(("opera", "chess", "judo"), 1)]
    return Step([event(0, said="my dog is rex"), *noise], [RECALL])


@pytest.fixture(scope="module")
def episodes():
    episode = prepare("", [fact_then_noise()], text_vectors("lexical"))
    return [replace(episode, user_id=str(user)) for user in range(6)]


@pytest.mark.parametrize("name", ["grpo", "rubric"])
def test_a_policy_learns_to_keep_the_fact(episodes, name):
    rounds = train(episodes, 1, METHODS[name], 0)
    assert user_scores(always_adding("bias"), episodes, 1)["score"].mean() == 0
    assert user_scores(initial_weights(0), episodes, 1, 0)["score"].mean() < 0.3
    assert user_scores(rounds[-1].weights, episodes, 1)["score"].mean() == 1
    assert rounds[0].guided == 0 and (rounds[1].guided > 0) == (name == "rubric")


def test_rubrics_change_the_training_unless_they_disagree_with_the_rewards(episodes, monkeypatch):
    monkeypatch.setattr(training, "ROUNDS", 2)
    monkeypatch.setattr(training, "STEP_SIZE", 0.1)
    monkeypatch.setattr("personaworlds.studies.learning.rubrics.TEACHER_BIAS", 0.1)  # Within the clip.
    # The other two ablations change nothing here, where all users are alike and every success meets every check.
    names = ("grpo", "rubric", "rubric, failures too", "rubric, no weight", "rubric, no novelty gate")
    weights = {name: train(episodes, 1, METHODS[name], 0)[-1].weights.tobytes() for name in names}
    assert len(set(weights.values())) == len(names)
    monkeypatch.setattr(training, "teacher_bias", lambda *arguments: -teacher_bias(*arguments))
    last = train(episodes, 1, METHODS["rubric"], 0)[-1]
    assert (last.guided, last.weights.tobytes()) == (0, weights["grpo"])


def test_operations_are_sampled_from_the_policy_and_the_gradient_is_that_of_their_log_probabilities(episodes):
    weights = always_adding("message")
    (group,) = roll_out(weights, episodes[:1], 1, 2000, draw=0)
    assert np.bincount(group.operations[:, 0]) / 2000 == pytest.approx([0.731, 0, 0, 0.269], abs=0.03)

    def objective(at):
        return training._sampled(group, training._log_softmax(logits(group.features, at))).T @ group.rewards

    change = np.random.default_rng(0).normal(size=weights.shape) * 1e-5
    student = training._log_softmax(logits(group.features, weights))
    gradient = policy_gradient(group, student, np.repeat(group.rewards[:, None], 4, axis=1)) * 4**0.5
    expected = (objective(weights + change) - objective(weights - change)).sum() / 2
    assert (gradient * change).sum() == pytest.approx(expected, rel=1e-3)


def refined(episode, users_who_need_messages, personal=True, failures=4):
    """Of ten users, some succeed when they add the message, and the others when they ignore it."""
    (group,) = roll_out(initial_weights(0), [episode], 1, 8, draw=0)
    operations = np.full_like(group.operations, Operation.NOTHING)
    operations[failures:, 0] = Operation.ADD
    rubrics = Rubrics(personal)
    for user in range(10):
        scores = (operations[:, :1] == Operation.ADD) == (user < users_who_need_messages)
        own = replace(group, episode=replace(episode, user_id=str(user)), operations=operations, scores=scores * 1.0)
        rubrics.compare(own, applicable(group.features))
    rubrics.refine()
    return rubrics


def test_a_check_is_a_users_own_until_enough_users_have_it(episodes):
    rubrics = refined(episodes[0], 3)
    assert [rubrics.of(user)[ADD_MESSAGE] for user in ("0", "9", "new")] == [True, False, False]
    assert rubrics.shared[IGNORE_MESSAGES]
    assert not refined(episodes[0], 3, personal=False).of("0")[ADD_MESSAGE]
    assert refined(episodes[0], 4).of("new")[ADD_MESSAGE]


def test_a_dimension_with_few_failures_stays_off(episodes):
    # The failures break one of four checks of relevance, by adding the message.
    assert not refined(episodes[0], 0).found["0"][IGNORE_MESSAGES]


def test_windows_hold_each_task_once_with_its_own_past():
    episode = prepare("u", [fact_then_noise()] * 5, text_vectors("lexical"))
    windows = list(episode.windows(10))
    assert [(len(window), [task.after for task in window.tasks]) for window in windows] == [
        (10, [6, 10]),
        (10, [6, 10]),
        (4, [4]),
    ]
    assert all((task.holds[:-1] == own.is_evidence[: task.after]).all() for own in windows for task in own.tasks)
