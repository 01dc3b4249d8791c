from pathlib import Path

import polars as pl

from personaworlds.studies.twins.study import score_table, task_subsets
from tests import builds, needs
from tests.corrupt import corrupted
from tests.evaluations import tiny_release

# The nearest twin lacks the user's tea, and the far one their jazz too.
TWINS = pl.DataFrame(
    {
        "user_id": "u",
        "distance": ["nearest", "far"],
        "similarity": [0.5, -0.25],
        "own_claim_ids": [["tea"], ["jazz", "tea"]],
    }
)


def study(release, out, *arguments, status=0):
    result = builds.run("study", "twins", release, "--out", out, *arguments)
    assert result.status == status, result.err
    return result


def test_tasks_are_sorted_by_whether_the_twins_lack_their_interest():
    claims = pl.DataFrame({"claim_id": ["tea", "jazz", "owl"], "kind": ["interest", "interest", "habit"]})
    cited = {"act": ["tea"], "hold": [], "both": ["tea", "jazz"], "jazz": ["jazz"], "habit": ["owl"], "other": []}
    tasks = pl.DataFrame(
        {"user_id": "u", "task_id": list(cited), "claim_ids": list(cited.values()), "pair_id": ["p", "p", *[None] * 4]}
    )
    subsets = dict(task_subsets(tasks, TWINS, claims).group_by("tasks").agg("task_id").rows())
    assert subsets == {"all": sorted(cited), "differing": ["act", "both", "hold"], "shared": ["jazz"]}


def test_profiles_are_compared_on_the_same_tasks():
    marks = {"own": [1, 1], "nearest": [-1, 1], "far": [0, -1], "none": [0, 1]}
    scores = pl.concat(
        pl.DataFrame({"user_id": "u", "task_id": ["a", "b"], "profile": profile, "score": map(float, each)})
        for profile, each in marks.items()
    )
    subsets = pl.DataFrame({"task_id": ["a", "b", "a"], "tasks": ["all", "all", "differing"]})
    assert score_table(scores, subsets, TWINS).drop("^.*_(low|high)$").rows() == [
        ("all", "own", 2, 1.0, 1.0, 0.5, 1.5),
        ("all", "nearest", 2, 0.5, 0.0, -0.5, 0.5),
        ("all", "far", 2, -0.25, -0.5, -1.0, None),
        ("all", "none", 2, None, 0.5, None, 1.0),
        ("differing", "own", 1, 1.0, 1.0, 1.0, 1.0),
        ("differing", "nearest", 1, 0.5, -1.0, -1.0, -1.0),
        ("differing", "far", 1, -0.25, 0.0, 0.0, None),
        ("differing", "none", 1, None, 0.0, None, 0.0),
    ]


def test_the_study_finds_that_ones_own_profile_helps_and_leaves_out_who_lacks_a_twin(simulated_out, tmp_path):
    sql = "DELETE FROM twins WHERE distance = 'far' AND user_id = (SELECT min(user_id) FROM twins)"
    result = study(corrupted(simulated_out / "1.0.0", tmp_path / "release", sql), tmp_path / "out", "--users", 3)
    assert "no far twin" in result.err
    table = pl.read_csv(tmp_path / "out/scores.csv").filter(tasks="differing")
    assert table["profile"].to_list() == ["own", "nearest", "middle", "far", "none"] and table["n"].n_unique() == 1
    assert table["similarity"].head(4).is_sorted(descending=True)
    assert table["less_none"][0] > 0.1 and table["less_far"][0] > 0.1
    assert "Similarity" in (tmp_path / "out/plot.svg").read_text()


def test_a_release_from_before_twins_is_refused(tmp_path):
    assert "Build it again" in study(Path(__file__).parents[3] / "formats/1", tmp_path, status=2).err


def test_a_model_answers_with_each_profile_through_a_real_server(simulated_out, tmp_path):
    flags = "--agent", "long-context", "--model", "m", "--base-url", needs.llama_url()
    options = "--set", "model.options.temperature=0", "--set", "model.options.repeat_penalty=1.5"
    # One task, and one profile that is not empty: the other four requests are the same, and are made once.
    one_task = """
        DELETE FROM questions WHERE task_id = (SELECT max(task_id) FROM questions);
        DELETE FROM claim_states
        WHERE user_id <> (SELECT twin_id FROM twins SEMI JOIN questions USING (user_id) WHERE distance = 'nearest');
        UPDATE claim_states SET valid_from = '2000-01-01';
    """
    tiny = corrupted(tiny_release(simulated_out, tmp_path / "tiny"), tmp_path / "one", one_task)
    study(tiny, tmp_path / "out", *flags, *options)
    assert pl.read_csv(tmp_path / "out/scores.csv").filter(tasks="all")["n"].to_list() == [1] * 5
    assert len([file for file in (tmp_path / "out/cache").rglob("*") if file.is_file()]) == 2
