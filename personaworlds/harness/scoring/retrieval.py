"""Recall at k: how many of the first events that an answer cites are valid evidence."""

from collections.abc import Collection, Sequence

import polars as pl
import pyarrow.compute as pc

from personaworlds.harness.task_set import TaskSet
from personaworlds.reader.release import files_of
from personaworlds.schemas.vocabulary import Relation

RECALL_AT = {f"recall_at_{k}": k for k in (1, 5, 10, 20)}


def recall_at_k(cites: Sequence[int], valid: Collection[int], k: int) -> float | None:
    """Hits in the first k distinct cites, over the most that k cites could hit. None if there is nothing to find."""
    if not valid:
        return None
    return sum(seq in valid for seq in list(dict.fromkeys(cites))[:k]) / min(k, len(valid))


def valid_evidence(task_set: TaskSet) -> dict[str, set[int]]:
    """By task id: `evidence_seqs`, and every earlier support of the task's claims."""
    supports, cited = _earlier_supports(task_set), task_set.tasks.select("task_id", "evidence_seqs")
    return {task_id: {*seqs, *supports.get(task_id, ())} for task_id, seqs in cited.iter_rows()}


def _earlier_supports(task_set: TaskSet) -> dict[str, list[int]]:
    files = files_of(task_set.release)
    supports: dict[str, list[int]] = {}
    tasks = task_set.tasks.select("task_id", "user_id", "asked_at", claim_id="claim_ids")
    claims = tasks.explode("claim_id").drop_nulls("claim_id")
    for user_ids in files.batches(claims["user_id"].unique()):
        shard, is_asked = [files.shard_of(user_ids[0])], pc.field("user_id").isin(user_ids)
        times = pl.DataFrame(files.read("events", shard, ["user_id", "seq", "ts"], is_asked))
        evidence = pl.DataFrame(files.rows_of("evidence", user_ids)).filter(relation=Relation.SUPPORTS.value)
        cited = claims.join(evidence, on=["user_id", "claim_id"]).join(times, on=["user_id", "seq"])
        supports |= dict(cited.filter(pl.col("ts") < pl.col("asked_at")).group_by("task_id").agg("seq").iter_rows())
    return supports
