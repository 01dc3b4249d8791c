"""Small logs in any form, and a way to read one whole."""

import csv
import io
import pickle
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from personaworlds.pipeline.inputs import InputPlan, check_bad_rows, plan_inputs, read_items, read_split
from personaworlds.schemas.settings import Settings

HEADER = ["user_id", "object_id", "interaction_time", "interaction_type", "object_text"]
ROWS = [
    ["007", "a1", "1710411721", "explicit_positive", "Amélie, “the” film"],
    ["7", "a2", "1709420700", "implicit_negative", 'The "Big" One; part 2'],
    ["NA", "12345678901234567890123", "1732493409", "implicit_positive", "#Cats\n#Dogs"],
]
EXPECTED = [(user, item, datetime.fromtimestamp(int(ts), UTC), *rest) for user, item, ts, *rest in ROWS]


def as_csv(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows] if header else rows)
    return text.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@dataclass
class Log:
    plan: InputPlan
    frame: pl.DataFrame
    dropped: dict
    bad: list
    items: list

    @property
    def rows(self):
        return self.frame.select("user_id", "object_id", "ts", "signal", "object_text").rows()


def read_log(*paths, catalogue=None, settings=None, **input_settings):
    """Plan, read and check as the build does."""
    settings = Settings.model_validate(settings or {"input": input_settings})
    plan = pickle.loads(
        pickle.dumps(plan_inputs([str(path) for path in paths], catalogue and str(catalogue), settings))
    )
    batches = [batch for split in plan.splits for batch in read_split(split, plan)]
    assert all(batch.rows_in == len(batch.rows) + sum(batch.dropped.values()) for batch in batches)
    dropped = sum((Counter(batch.dropped) for batch in batches), Counter())
    check_bad_rows(
        sum(batch.rows_in for batch in batches), dropped, sum(batch.n_marked for batch in batches), plan, "bad-rows.csv"
    )
    return Log(
        plan,
        pl.concat(batch.rows for batch in batches),
        dict(dropped),
        [(line, reason) for batch in batches for _, line, reason in batch.bad.rows()],
        [row for split in plan.item_splits for batch in read_items(split, plan) for row in batch.rows.rows()],
    )
