import pytest

from personaworlds.harness.scoring.values import value_score

BLOCKED = "What did I find blocking an exit?", [["a box of old binders"]], ["a mop bucket", "a stack of chairs"], 2
GUESTS = "How many was I cooking for in the end?", [["six"]], ["five", "eight"], 2
TOTAL = "How many metres did I row over three sessions?", [["7100"]], [], 3
TIME = "What time did the train get in?", [["10.50"]], ["10.10", "9.40"], 2
DATE = "On what date did I first ask?", [["15 March", "15 Mar", "2026-03-15"]], [], 2
COLOUR = "What colour was it?", [["dark green"]], ["dark blue", "pale green"], 2
DIGEST = "Who is waiting on me?", [["Kasper"], ["sponsor", "charity walk"]], ["Daniel"], 12


@pytest.mark.parametrize(
    ("text", "task", "expected"),
    [
        ("A box of old binders.", BLOCKED, 1),
        ("Some old binders were blocking the exit", BLOCKED, 1),
        ("A box", BLOCKED, 0),
        ("What did I find blocking an exit?", BLOCKED, 0),
        ("Old binders, or a mop bucket", BLOCKED, 1 / 2),
        ("Old binders in a box, near the lift on floor seventy, stacked high", BLOCKED, 1 / 2),
        ("old binders " + "apple brick cloud drum eagle flute grape horse igloo jelly", BLOCKED, 0),
        ("6 people", GUESTS, 1),
        ("Five, six or eight", GUESTS, 1 / 3),
        ("sixteen", GUESTS, 0),
        ("7,100 m", TOTAL, 1),
        ("2000 + 2400 + 2700 = 7100", TOTAL, 1),
        ("7100 or 6500", TOTAL, 1 / 2),
        ("At 10:50", TIME, 1),
        ("At 10:10", TIME, 0),
        ("March 15th, 2026", DATE, 1),
        ("2026-03-15", DATE, 1),
        ("15 April", DATE, 0),
        ("14, 15 or 16 March", DATE, 1 / 3),
        ("Dark green", COLOUR, 1),
        ("Dark blue", COLOUR, 0),
        ("Kasper wants to know about his charity walk", DIGEST, 1),
        ("Kasper", DIGEST, 1 / 2),
        ("Kasper, Daniel", DIGEST, 1 / 4),
        ("", DIGEST, 0),
    ],
)
def test_a_response_earns_its_values_less_what_is_false_or_needless(text, task, expected):
    assert value_score(text, *task) == pytest.approx(expected)
