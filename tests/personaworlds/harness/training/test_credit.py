import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from personaworlds.harness import advantages

# Rewards of 1 and 0 give advantages of 1 and -1. Two surprisals stand at -1 and 1, so their novelties are these.
USUAL, NOVEL = 1 / (1 + math.e), math.e / (1 + math.e)
STUDENT = [[-1.0, -3.0], [-1.0, -3.0]]
# Endorsements of 0.2, whose weight is within the clip, and of -2, whose weight is clipped to 0.72.
TEACHER = [[-0.9, -4.0], [-0.9, -4.0]]
RISE = math.exp(0.2) - 1


@pytest.mark.parametrize(
    ("gates", "success", "failure"),
    [
        ({}, [1 + 0.5 * USUAL * RISE, 1], [-1, -1]),
        ({"strength": 0.25}, [1 + 0.25 * USUAL * RISE, 1], [-1, -1]),
        ({"novelty": False}, [1 + 0.5 * RISE, 1], [-1, -1]),
        ({"weight": False}, [1 + 0.14 * USUAL, 1], [-1, -1]),
        ({"direction": False}, [1 + 0.5 * USUAL * RISE, 1 - 0.14 * NOVEL], [-1, -1]),
        ({"successes_only": False}, [1 + 0.5 * USUAL * RISE, 1], [-1, -1 + 0.14 * NOVEL]),
    ],
)
def test_worked_cases(gates, success, failure):
    assert np.array(advantages([1, 0], STUDENT, TEACHER, **gates)) == pytest.approx(
        np.array([success, failure]), abs=1e-5
    )


def test_a_strong_endorsement_is_clipped_and_trajectories_may_differ_in_length():
    # One success in four has an advantage of the root of 3, and a lone decision a novelty of a half.
    credit = advantages([1, 0, 0, 0], [[-900], [-1, -2], [], [-1]], [[0], [0, 0], [], [0]])
    assert [len(own) for own in credit] == [1, 2, 0, 1]
    assert np.concatenate(credit) == pytest.approx([3**0.5 * 1.07, *[-(3**-0.5)] * 3], abs=1e-5)


def test_without_a_teacher_it_is_plain_grpo_and_equal_rewards_give_no_credit():
    assert np.concatenate(advantages([3, 1], STUDENT)) == pytest.approx([1, 1, -1, -1], abs=1e-5)
    assert not np.concatenate(advantages([0.1] * 3, [[-1]] * 3, [[0]] * 3)).any()


LOG_PROBABILITY = st.floats(-1000, 0)
GROUPS = st.lists(
    st.tuples(st.floats(-1, 1), st.lists(st.tuples(LOG_PROBABILITY, LOG_PROBABILITY), max_size=5)),
    min_size=1,
    max_size=5,
)
GATES = st.fixed_dictionaries({name: st.booleans() for name in ("successes_only", "weight", "direction", "novelty")})


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(GROUPS, GATES, st.floats(0, 1))
def test_it_never_changes_a_sign_or_touches_a_failure(group, gates, strength):
    rewards = [reward for reward, _ in group]
    student, teacher = ([[pair[side] for pair in own] for _, own in group] for side in (0, 1))
    plain = np.concatenate(advantages(rewards, student))
    credit = np.concatenate(advantages(rewards, student, teacher, strength=strength, **gates))
    assert (np.sign(credit) == np.sign(plain)).all()
    assert (abs(credit - plain) <= 0.2801 * abs(plain) + 1e-300).all()
    if gates["successes_only"]:
        assert (credit[plain <= 0] == plain[plain <= 0]).all()
    if gates["direction"]:
        assert (credit >= plain).all()


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (([1], STUDENT), {}, "a reward for each trajectory"),
        (([], []), {}, "a reward for each trajectory"),
        (([1, 0], STUDENT, [[-1], [-1]]), {}, "the same decisions"),
        (([1, math.nan], STUDENT), {}, "rewards must be"),
        (([1, 0], [-1, -2]), {}, "each trajectory of student"),
        (([1, 0], STUDENT, TEACHER), {"strength": 4}, "from 0 to 1"),
    ],
)
def test_bad_arguments_are_refused(arguments, keywords, message):
    with pytest.raises(ValueError, match=message):
        advantages(*arguments, **keywords)
