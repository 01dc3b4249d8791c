import polars as pl
import pytest

from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.audit import audit, sample


def quiz(right, wrong, prompt=lambda n: "Pick one.", place=lambda n: n % 2, n=400, more=lambda n: {}):
    users = keyed_random.opaque_ids("user", [task // 4 for task in range(n)])
    rows = [
        {
            "user_id": users[task],
            "type": "quiz",
            "shape": "choose",
            "prompt": prompt(task),
            "options": [right(task), wrong(task)][:: 1 - 2 * place(task)],
            "gains": [1.0, 0.0][:: 1 - 2 * place(task)],
            "chance": 0.5,
            "task_id": f"{task:03}",
            "asked_at": task,
            "pair_id": None,
            "variant": None,
            "topic_ids": [],
        }
        | more(task)
        for task in range(n)
    ]
    return audit(
        sample(
            pl.DataFrame(
                rows, schema_overrides={"pair_id": pl.String, "variant": pl.String, "topic_ids": pl.List(pl.Int64)}
            )
        )
    )["quiz"]["shortcuts"]


def unique(letter):
    return lambda n: f"{letter}{n:03}"


def alternating(*words):
    return lambda n: words[n // 2 % 2]


@pytest.mark.parametrize(
    ("planted", "found"),
    [
        ({"right": unique("a"), "wrong": unique("b")}, set()),
        ({"right": unique("a"), "wrong": unique("b"), "place": lambda n: 1}, {"last"}),
        ({"right": unique("aaa"), "wrong": unique("b")}, {"longest"}),
        ({"right": unique("a"), "wrong": unique("b"), "prompt": unique("a")}, {"overlap"}),
        ({"right": lambda n: "cats", "wrong": lambda n: "dogs"}, {"classifier"}),
        (
            {
                "right": alternating("act", "nil"),
                "wrong": alternating("nil", "act"),
                "prompt": alternating("sun", "rain"),
            },
            {"classifier"},
        ),
        (
            {"right": unique("a"), "wrong": unique("b"), "more": lambda n: {"topic_ids": [0, n + 1][:: 1 - n % 2 * 2]}},
            {"recurring"},
        ),
        (
            {
                "right": unique("a"),
                "wrong": unique("b"),
                "more": lambda n: {"pair_id": str(n // 2), "variant": ["act", "hold"][n % 2]},
            },
            {"earlier"},
        ),
        # A user's own likes, which a classifier could learn only from that user's answers.
        ({"right": lambda n: f"a{n // 4:03}", "wrong": unique("b")}, set()),
    ],
)
def test_the_audit_finds_just_the_shortcut_that_was_planted(planted, found):
    assert {name for name, interval in quiz(**planted).items() if interval["low"] > 0.05} == found


def test_the_interval_is_over_users():
    interval = quiz(unique("a"), unique("b"), place=lambda n: n // 4 % 2)["first"]
    assert interval["high"] - interval["excess"] == pytest.approx(1.96 * 0.5 / 100**0.5, abs=0.002)


def test_no_shortcut_is_clearly_open_in_a_built_release(release):
    audited = [entry for entry in release.manifest["tasks"]["types"].values() if entry.get("audited", 0) >= 20]
    assert len(audited) >= 4
    # Over a hundred 95% intervals are looked at, so each is widened as by Bonferroni's correction.
    tried = [found for entry in audited for found in entry["shortcuts"].values()]
    assert all(found["excess"] - 1.7 * (found["excess"] - found["low"]) < 0.05 for found in tried)
