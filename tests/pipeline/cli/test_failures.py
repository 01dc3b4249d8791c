import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness.scoring.score_answer import oracle_answer
from tests.builds import run
from tests.evaluations import keys, score_file


@pytest.fixture(scope="module")
def case(simulated_out, tmp_path_factory):
    """A run with a wrong choice, a right one, a wrong response and an error, and their keys."""
    tasks = keys(simulated_out).filter(pl.col("evidence_seqs").list.len() > 0)
    wrong, right = tasks.filter(type="personal_reply").head(2).to_dicts()
    response, error = (tasks.filter(shape=shape).row(0, named=True) for shape in ("respond", "rank"))
    answers = [
        {"task_id": wrong["task_id"], "choice": int(not wrong["best"])},
        oracle_answer(right),
        {"task_id": response["task_id"], "text": "No\x1b[2J\x9b idea \ud83d", "cites": [10**30]},
        {"task_id": error["task_id"], "ranking": "first", "cites": "all"},
    ]
    folder = score_file(simulated_out, tmp_path_factory.mktemp("failures") / "run", answers).folder
    return folder, wrong, right, response, error


def test_a_failed_task_is_shown_with_its_answer_key_and_evidence(simulated_out, case):
    folder, wrong, *_ = case
    shown = run("failures", simulated_out, folder, "--type", "personal_reply").out
    assert shown.count("Task ") == 1 and all(text in shown for text in (wrong["prompt"], *wrong["options"]))
    assert f"Answer\n    choice: {int(not wrong['best'])}\n  Key\n    choice: {wrong['best']}\n" in shown
    world = open_release(simulated_out).world(wrong["user_id"])
    texts = world.events.filter(pl.col("seq").is_in(wrong["evidence_seqs"])).join(world.items, on="item_id")["text"]
    assert len(texts) and all(" ".join(text.split()) in shown for text in texts)


def test_only_failures_are_listed_but_any_task_can_be_named(simulated_out, case):
    folder, _, right, response, _ = case
    result = run("failures", simulated_out, folder, "--limit", 9)
    assert result.err.startswith("3 of ") and right["task_id"] not in result.out
    assert all(text in result.out for text in ("error: cites must be", "(gain ", "is no event", response["task_id"]))
    assert result.out.encode() and not {"\x1b", "\x9b"} & set(result.out)
    assert "score 1.00" in run("failures", simulated_out, folder, right["task_id"][:10]).out


@pytest.mark.parametrize(
    ("flags", "message"), [(["zz"], "no task"), (["a"], "more digits"), (["--type", "x"], "It has")]
)
def test_bad_usage_says_what_to_do(simulated_out, case, flags, message):
    result = run("failures", simulated_out, case[0], *flags)
    assert result.status == 2 and message in result.err
