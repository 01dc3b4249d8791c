import json

import pytest

from personaworlds.harness import Environment, memory_prompts, memory_reward
from personaworlds.harness.history import event_line
from personaworlds.schemas.errors import InputError
from tests import builds


def export(release, out, format_name="episodes"):
    result = builds.run("export", release, "--format", format_name, "--out", out, "--split", "train", "--users", 1)
    assert result.status == 0, result.err
    return out / "episodes.jsonl"


@pytest.fixture(scope="module")
def file(simulated_out, tmp_path_factory):
    return export(simulated_out, tmp_path_factory.mktemp("episodes"))


def test_prompts_and_rewards_are_the_environments(simulated_out, file):
    rows = list(memory_prompts(file, budget=300, context_tokens=10**6))
    histories = [json.loads(row["prompt"][1]["content"])["events"] for row in rows]
    (episode,), seen, states = Environment(simulated_out, budget=300, users=1, embedder="lexical"), [], []
    while not episode.done:
        seen = [*seen, *map(event_line, episode.chunk)]
        states.append(seen)
        episode.rewrite(seen)
    assert all(history in states for history in histories)

    # As GRPOTrainer calls it: by keyword, with every column of the data set and more.
    columns = {name: [row[name] for row in rows] for name in ("tasks", "budget", "user_id")}
    chats = [[{"role": "assistant", "content": "\n".join(f"- {line}" for line in own)}] for own in histories]
    rewards = memory_reward(prompts=None, completions=chats, trainer_state=None, embedder="lexical", **columns)
    counts = [len(json.loads(row["tasks"])) for row in rows]
    assert sum(map(float.__mul__, rewards, map(float, counts))) / sum(counts) == pytest.approx(episode.reward)
    assert sum(memory_reward(["", "\ud800"] + [""] * (len(rows) - 2), **columns, embedder="lexical")) < sum(rewards)


def test_a_prompt_keeps_the_latest_events_that_fit(file):
    whole, cut = (
        json.loads(next(memory_prompts(file, context_tokens=tokens))["prompt"][1]["content"])["events"]
        for tokens in (10**6, 2000)
    )
    assert cut == whole[-len(cut) :] and sum(map(len, cut)) <= 6000 < sum(map(len, whole))


def test_a_bad_file_or_a_missing_split_is_refused(file, tmp_path):
    with pytest.raises(InputError, match="no episode of the test split"):
        list(memory_prompts(file, "test"))
    (tmp_path / "other.jsonl").write_text('\n{"split": "train"}\n')
    with pytest.raises(InputError, match=r"other.jsonl, line 2: this is no episode"):
        list(memory_prompts(tmp_path / "other.jsonl"))


def test_exports_replace_each_other_and_not_the_users_file(simulated_out, tmp_path):
    export(simulated_out, tmp_path, "jsonl")
    file = export(simulated_out, tmp_path)
    assert [*tmp_path.iterdir()] == [file]
    export(simulated_out, tmp_path, "jsonl")
    assert not file.exists()
    file.write_text("{}\n")
    result = builds.run("export", simulated_out, "--format", "episodes", "--out", tmp_path)
    assert (result.status, file.read_text(), (tmp_path / "export.json").exists()) == (2, "{}\n", True)
