"""Reads each split of the input, and pseudonymizes and scrubs it before anything is spilled."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import polars as pl

from personaworlds.pipeline.inputs import BAD_REASONS, Batch, check_bad_rows, read_items, read_split
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.pipeline.stages.sizing import n_buckets
from personaworlds.pipeline.workdir.folders import BAD_ROWS_FILE
from personaworlds.pipeline.workdir.layout import WORK
from personaworlds.transforms.engagements import anonymize
from personaworlds.transforms.engagements.item_attributes import anonymize_attributes
from personaworlds.transforms.text.spreadsheet import guard_formulas

# Spill files are large, as an id or a text is processed once per file, and every later part opens each file.
SPILL_ROWS = 1_000_000
SPILL_BYTES = 192 << 20
# Scrubbing a text takes tens of times its size in memory, so it is given this much at a time.
SCRUB_BYTES = 4 << 20


def n_splits(job: Job) -> int:
    return len(job.plan.splits) + len(job.plan.item_splits)


def process(job: Job, part: int) -> data.IngestStats:
    read = _read_log if part < len(job.plan.splits) else _read_catalogue
    return _total(list(read(job, part)))


def finalize(job: Job, parts: list[data.IngestStats]) -> None:
    """Reports the bad rows, and stops the build if there are too many."""
    stats, report = _total(parts), job.work / BAD_ROWS_FILE
    WORK.at(job.work).delete(lambda path: path == BAD_ROWS_FILE)
    if stats.bad_rows:
        bad = job.gather(data.BAD_ROWS).sort("file", "line", "reason")
        bad = bad.with_columns(hint=pl.col("reason").replace_strict(BAD_REASONS))
        WORK.at(job.work).write(BAD_ROWS_FILE, guard_formulas(bad).write_csv().encode(), "--work")
    check_bad_rows(stats.rows_in, stats.dropped, stats.marked_rows, job.plan, str(report))
    job.put(stats)


def _read_log(job: Job, part: int) -> Iterator[data.IngestStats]:
    key = job.key.read()
    for number, batch in enumerate(_rebatched(read_split(job.plan.splits[part], job.plan))):
        rows = job.tombstones.without_forgotten(batch.rows)
        anonymous, texts = _anonymized(rows, key, job)
        job.write(data.ROWS, f"{part}-{number}", anonymous, n_buckets(job))
        _spill_texts(job, f"{part}-{number}", texts, batch.bad)
        _spill_attributes(job, f"{part}-{number}", rows, key)
        dropped = data.sum_counts([batch.dropped, {"forgotten": len(batch.rows) - len(rows)}])
        span = rows.select(first=pl.col("ts").min(), last=pl.col("ts").max()).row(0) if len(rows) else ()
        dates_only = anonymize.is_dates_only(anonymous)
        yield data.IngestStats(batch.rows_in, dropped, len(batch.bad), dates_only, batch.n_marked, span)


def _read_catalogue(job: Job, part: int) -> Iterator[data.IngestStats]:
    key, split = job.key.read(), job.plan.item_splits[part - len(job.plan.splits)]
    for number, batch in enumerate(_rebatched(read_items(split, job.plan))):
        _, texts = anonymize.anonymize_items(batch.rows, key, job.settings.privacy)
        _spill_texts(job, f"{part}-{number}", texts, batch.bad)
        _spill_attributes(job, f"{part}-{number}", batch.rows, key)
        yield data.IngestStats(0, {}, len(batch.bad), dates_only=True)


def _anonymized(rows: pl.DataFrame, key: bytes, job: Job) -> tuple[pl.DataFrame, pl.DataFrame]:
    typed = rows["user_text"].str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum()
    starts = (typed // SCRUB_BYTES).arg_unique().to_list() or [0]
    parts = [anonymize.anonymize(rows[start:end], key, job.settings) for start, end in pairwise([*starts, len(rows)])]
    return pl.concat(engagements for engagements, _ in parts), pl.concat(texts for _, texts in parts)


def _rebatched(batches: Iterable[Batch]) -> Iterator[Batch]:
    waiting: list[Batch] = []
    for batch in batches:
        waiting.append(batch)
        n_rows, n_bytes = sum(each.rows_in for each in waiting), sum(each.rows.estimated_size() for each in waiting)
        if n_rows >= SPILL_ROWS or n_bytes >= SPILL_BYTES:
            yield Batch.concat(waiting)
            waiting = []
    if waiting:
        yield Batch.concat(waiting)


def _spill_texts(job: Job, name: str, texts: pl.DataFrame, bad: pl.DataFrame) -> None:
    job.write(data.TEXTS, name, texts, n_buckets(job))
    if len(bad):
        job.write(data.BAD_ROWS, name, bad)


def _spill_attributes(job: Job, name: str, rows: pl.DataFrame, key: bytes) -> None:
    if any(column in rows for column in job.plan.attributes):
        attributes = anonymize_attributes(rows, key, job.plan.attributes)
        job.write(data.ITEM_ATTRIBUTES, name, attributes, n_buckets(job))


def _total(parts: list[data.IngestStats]) -> data.IngestStats:
    times = [time for part in parts for time in part.span]
    return data.IngestStats(
        rows_in=sum(part.rows_in for part in parts),
        dropped=data.sum_counts(part.dropped for part in parts),
        bad_rows=sum(part.bad_rows for part in parts),
        dates_only=all(part.dates_only for part in parts),
        marked_rows=sum(part.marked_rows for part in parts),
        span=(min(times), max(times)) if times else (),
    )
