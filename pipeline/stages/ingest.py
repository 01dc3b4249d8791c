"""The door: each split of the input is read, pseudonymized and scrubbed before anything is spilled."""

from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from personaworlds.pipeline.inputs import Batch, check_bad_rows, read_items, read_split
from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.pipeline.runtime.spill import bucket_of_packed
from personaworlds.pipeline.runtime.stage import tally, total
from personaworlds.pipeline.workdir.folders import BAD_ROWS
from personaworlds.transforms.engagements import anonymize
from personaworlds.transforms.text.spreadsheet import guard_formulas

# An id or a text is worked on once per spill file, and each file is opened by every later part, so they are large.
SPILL_ROWS = 500_000


def splits(job: Job) -> int:
    return len(job.plan.splits) + len(job.plan.item_splits)


def read(job: Job, part: int) -> Facts:
    return _read_log(job, part) if part < len(job.plan.splits) else _read_catalogue(job, part)


def _read_log(job: Job, part: int) -> Facts:
    key, rows_in, dropped, dates_only = job.key.read(), 0, Counter[str](), True
    for number, batch in enumerate(_joined(read_split(job.plan.splits[part], job.plan))):
        name = f"{part}-{number}"
        rows = job.tombstones.without_forgotten(batch.rows)
        anonymous, texts = anonymize.anonymize(rows, key, job.settings)
        job.spill("rows").write(name, anonymous, bucket_of_packed("user_id", job.buckets))
        _spill_texts(job, name, texts, batch.bad)
        rows_in += batch.rows_in
        dropped += Counter(batch.dropped) + Counter(forgotten=len(batch.rows) - len(rows))
        dates_only &= anonymize.at_midnight(anonymous)
    return {"rows_in": rows_in, "dropped": dropped, "dates_only": dates_only}


def _read_catalogue(job: Job, part: int) -> Facts:
    key = job.key.read()
    split = job.plan.item_splits[part - len(job.plan.splits)]
    for number, batch in enumerate(_joined(read_items(split, job.plan))):
        _, texts = anonymize.anonymize_items(batch.rows, key)
        _spill_texts(job, f"{part}-{number}", texts, batch.bad)
    return {"rows_in": 0, "dropped": {}, "dates_only": True}


def _joined(batches: Iterable[Batch]) -> Iterator[Batch]:
    waiting: list[Batch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(each.rows_in for each in waiting) >= SPILL_ROWS:
            yield _join(waiting)
            waiting = []
    if waiting:
        yield _join(waiting)


def _join(batches: list[Batch]) -> Batch:
    return Batch(
        rows=pl.concat(batch.rows for batch in batches),
        rows_in=sum(batch.rows_in for batch in batches),
        dropped=sum((Counter(batch.dropped) for batch in batches), Counter[str]()),
        bad=pl.concat(batch.bad for batch in batches),
    )


def _spill_texts(job: Job, name: str, texts: pl.DataFrame, bad: pl.DataFrame) -> None:
    job.spill("texts").write(name, texts, bucket_of_packed("item_id", job.buckets))
    if len(bad):
        job.spill("bad").write(name, bad)


def account(job: Job, receipts: list[Facts]) -> Facts:
    """Report the bad rows, and stop here if there are too many."""
    report, n_bad = job.work / BAD_ROWS, 0
    report.delete()
    if job.spill("bad").folder.files():
        bad = job.spill("bad").gather().sort("file", "line", "reason")
        report.write_bytes(guard_formulas(bad).write_csv().encode())
        n_bad = len(bad)
    rows_in, dropped = total(receipts, "rows_in"), tally(receipts, "dropped")
    check_bad_rows(rows_in, dropped, job.plan, str(report))
    return {
        "rows_in": rows_in,
        "dropped": dropped,
        "bad_rows": n_bad,
        "dates_only": all(receipt["dates_only"] for receipt in receipts),
    }
