import numpy as np
import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness.labelled_tasks import memory_tasks
from personaworlds.harness.memories.learned.features import FEATURES
from personaworlds.harness.memories.learned.memory import LearnedMemory
from personaworlds.harness.memories.learned.policy import Policy, load_policy
from personaworlds.harness.memories.learned.slots import Operation
from personaworlds.harness.memories.learned.vectors import text_vectors
from personaworlds.harness.settings import EvalSettings
from personaworlds.harness.training.environment import Episode, user_steps
from personaworlds.storage.location import Location
from personaworlds.studies.learning import study, training
from personaworlds.studies.learning.episodes import prepare
from personaworlds.studies.learning.rollouts import roll_out
from personaworlds.studies.outputs import STUDY
from personaworlds.studies.storage.memories import memory_factory
from personaworlds.studies.storage.retention import retentions
from tests import builds
from tests.corrupt import corrupted
from tests.evaluations import event

EMBED = text_vectors("lexical")


def test_a_prepared_episode_gives_the_scores_of_the_saved_memory_in_the_environment(simulated_out):
    users = list(user_steps(memory_tasks(open_release(simulated_out), "train", 2)))
    weights = study.always_adding("bias") + 50 * training.initial_weights(1)
    weights[FEATURES.index("agrees"), Operation.UPDATE] = weights[FEATURES.index("contradicts"), Operation.DELETE] = 5
    groups = roll_out(weights, [prepare(user_id, steps, EMBED) for user_id, steps in users], 40)
    assert len(np.unique(groups[0].operations)) == 4
    for group in groups:
        episode = Episode(group.episode.user_id, dict(users)[group.episode.user_id], 40, EMBED)
        memory = LearnedMemory(weights, 40, EMBED)
        while not episode.done:
            for seen in episode.chunk:
                memory.add(seen)
            episode.rewrite(entry.text for entry in memory.snapshot())
        assert episode._scores == group.scores[0].tolist() and len(set(episode._scores)) > 1


def test_leads_are_paired_by_user():
    rows = [
        {"user_id": user, "policy": name, "seed": seed, "score": ease + gain + seed, "tastes": 0.0, "recall": None}
        for name, gain in (("untrained", 0.0), ("recent", 0.1), ("grpo", 0.3))
        for user, ease in (("a", 0), ("b", 1))
        for seed in (0, 1)
    ]
    grpo = study.compare(pl.DataFrame(rows, schema_overrides=study.SCORES)).row(2, named=True)
    assert [grpo[f"score{end}"] for end in ("_low", "", "_high")] == pytest.approx([0.8, 1.3, 1.8])
    assert [grpo[f"over_recent{end}"] for end in ("_low", "", "_high")] == pytest.approx([0.2] * 3)


def test_the_command_trains_on_train_users_and_writes_its_tables_and_policies(simulated_out, tmp_path, monkeypatch):
    trained_on = set()

    def watched(episodes, *arguments):
        trained_on.update(episode.user_id for episode in episodes)
        return training.train(episodes, *arguments)

    monkeypatch.setattr(study, "train", watched)
    monkeypatch.setattr(study, "SEEDS", (0,))
    monkeypatch.setattr(training, "ROUNDS", 1)
    flags = ("--users", 1, "--budget", 4, "--set", "embedder=lexical")
    result = builds.run("study", "learning", simulated_out, "--out", tmp_path, *flags)
    assert result.status == 0, result.err
    users = open_release(simulated_out).polars("users")
    assert users.filter(pl.col("user_id").is_in(trained_on))["split"].to_list() == ["train"]
    assert STUDY.at(Location.of(tmp_path)).paths() == [
        *("curves.csv", "grpo.json", "plot.svg", "policies.csv"),
        *("references.csv", "rubric.json", "rubrics.csv", "seeds.csv"),
    ]
    policies = pl.read_csv(tmp_path / "policies.csv")
    assert policies.columns[:4] == ["policy", "score", "score_low", "score_high"]
    assert policies["policy"].to_list()[:4] == ["untrained", "recent", "grpo", "rubric"] and len(policies) == 9
    assert load_policy(str(tmp_path / "rubric.json"), EMBED.embedder).budget == 4


def test_a_release_without_test_tasks_is_refused(simulated_out, tmp_path):
    change = "DELETE FROM questions WHERE user_id IN (SELECT user_id FROM users WHERE split = 'test')"
    release = corrupted(simulated_out / "1.0.0", tmp_path / "r", change)
    result = builds.run("study", "learning", release, "--out", tmp_path / "out", "--set", "embedder=lexical")
    assert result.status == 2 and "No user of the test split" in result.err


def test_in_the_storage_study_a_policy_keeps_to_each_budget_and_not_to_its_own(tmp_path):
    (tmp_path / "p.json").write_bytes(Policy.of(study.always_adding("bias"), 2, EMBED.embedder).to_bytes())
    make = memory_factory("learned", None, EvalSettings(policy=str(tmp_path / "p.json")), EMBED.embedder)
    chats = [event(seq, said=text) for seq, text in enumerate(("my dog is Rex", "hello", "thanks", "goodbye"))]
    fact = {"fact_id": "f", "seq": 0, "text": "The dog is Rex", "value": "Rex", "valid_to": None, "worth_keeping": True}
    assert retentions(lambda: make([]), chats, [fact], (1, 3, 9)) == {1: 0.25, 3: 0.75, 9: 1}
