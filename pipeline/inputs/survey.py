"""Reads the start of each part of a log on the launcher, to see how all of it will be read."""

from collections import Counter
from dataclasses import dataclass

from personaworlds.pipeline.inputs.plan import InputPlan
from personaworlds.pipeline.inputs.read import Batch, read_items, read_split

# A few seconds' reading.
MOST_ROWS, MOST_BYTES = 1_000_000, 200 << 20
# They are taken from this many splits, spread over the input.
MOST_SPLITS = 8


@dataclass(frozen=True)
class Survey:
    log: Batch
    is_whole: bool
    """Whether every row of the log was read."""
    items: Batch | None
    has_all_items: bool


def survey(plan: InputPlan) -> Survey:
    """Raises what a worker would raise on these rows."""
    log, is_whole = _read(plan, is_log=True)
    items, has_all_items = _read(plan, is_log=False) if plan.item_splits else (None, True)
    return Survey(log, is_whole, items, has_all_items)


def _read(plan: InputPlan, is_log: bool) -> tuple[Batch, bool]:
    splits, read = (plan.splits, read_split) if is_log else (plan.item_splits, read_items)
    chosen = splits[:: -(-len(splits) // MOST_SPLITS)]
    batches, is_whole = [], len(chosen) == len(splits)
    for split in chosen:
        spent: Counter[str] = Counter()
        for batch in read(split, plan):
            if max(spent["rows"] / MOST_ROWS, spent["bytes"] / MOST_BYTES) >= 1 / len(chosen):
                is_whole = False
                break
            batches.append(batch)
            spent.update(rows=batch.rows_in, bytes=int(batch.rows.estimated_size()))
    return Batch.concat(batches), is_whole
