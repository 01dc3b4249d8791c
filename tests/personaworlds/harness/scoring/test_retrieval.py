from dataclasses import replace

import pytest

from personaworlds import open_release
from personaworlds.harness.scoring.results import score_tasks
from personaworlds.harness.scoring.retrieval import RECALL_AT, recall_at_k, valid_evidence
from personaworlds.harness.scoring.summary import summarize
from personaworlds.harness.task_set import select_tasks

EARLIER_SUPPORTS = """
    SELECT task_id, list(seq) FROM (SELECT user_id, task_id, unnest(claim_ids) AS claim_id FROM answers)
    JOIN questions USING (user_id, task_id) JOIN evidence USING (user_id, claim_id) JOIN events USING (user_id, seq)
    WHERE relation = 'supports' AND ts < asked_at GROUP BY ALL"""


@pytest.fixture(scope="module")
def task_set(simulated_out):
    """As a release without `valid_seqs` has it."""
    chosen = select_tasks(open_release(simulated_out), users=4)
    return replace(chosen, tasks=chosen.tasks.drop("valid_seqs", strict=False))


def test_rank_matters_and_a_repeated_cite_counts_once():
    assert [recall_at_k([9, 1, 1, 2], {1, 2, 3}, k) for k in (1, 2, 3, 10)] == [0, 1 / 2, 2 / 3, 2 / 3]
    assert recall_at_k([1], set(), 5) is None


def test_valid_evidence_is_the_keys_and_every_earlier_support(task_set):
    supports = dict(task_set.release.duckdb().execute(EARLIER_SUPPORTS).fetchall())
    cited = dict(task_set.tasks.select("task_id", "evidence_seqs").iter_rows())
    valid = valid_evidence(task_set)
    assert valid == {task_id: {*seqs, *supports.get(task_id, ())} for task_id, seqs in cited.items()}
    assert any(valid[task_id] > set(seqs) for task_id, seqs in cited.items())


def test_a_perfect_retriever_gets_one_at_every_k_and_loses_by_skipping(task_set):
    records = {task_id: {"cites": sorted(seqs)} for task_id, seqs in valid_evidence(task_set).items()}
    retrieval = summarize(score_tasks(task_set, records))["retrieval"]
    assert [retrieval[name]["overall"] for name in RECALL_AT] == [1] * len(RECALL_AT)
    records |= {task_id: {"error": "hard"} for task_id in task_set.tasks.filter(type="find_post")["task_id"]}
    assert summarize(score_tasks(task_set, records))["retrieval"]["recall_at_5"]["by_type"]["find_post"] == 0
