"""Reads a split as batches of standard rows, and counts the dropped rows by reason."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl

from personaworlds.pipeline.inputs.plan import REQUIRED, InputPlan
from personaworlds.pipeline.inputs.sample import require
from personaworlds.pipeline.inputs.splits import SPLIT_ROWS, InputSplit, PieceReader
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing import standard
from personaworlds.transforms.engagements.field_parsing.records import ColumnMapping, Records
from personaworlds.transforms.engagements.field_parsing.standard import ITEM_COLUMNS, standard_items, standard_rows
from personaworlds.transforms.engagements.field_parsing.swallowed_rows import (
    RowPattern,
    refuse_rows_in_texts,
    suspect_lines,
)

BAD_REASONS = standard.BAD_REASONS | {
    "bad_encoding": "the row has bytes that are not in the file's encoding; mend them, or set input.encoding "
    "(items.encoding for a catalogue)"
}
# This many bad rows are allowed in a log of any size.
ALWAYS_ALLOWED = 10
# A worker cannot see the other splits. It stops early if most of its rows are bad, and those alone are more than
# the whole input may have. For that limit, the last split is assumed to be half full, and the input to have at most
# this many rows.
ROWS_ASSUMED = 10_000_000


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame
    rows_in: int
    """The number of rows read, whether kept or dropped."""
    dropped: dict[str, int]
    bad: pl.DataFrame
    """`file`, `line` and `reason` of each row dropped for one of `BAD_REASONS`, but for the marked ones."""
    n_marked: int
    """The rows dropped because a marker such as `NULL` stands for the user or the item."""

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        dropped = sum((Counter(batch.dropped) for batch in batches), Counter[str]())
        return cls(
            rows=pl.concat(batch.rows for batch in batches),
            rows_in=sum(batch.rows_in for batch in batches),
            dropped=dict(sorted(dropped.items())),
            bad=pl.concat(batch.bad for batch in batches),
            n_marked=sum(batch.n_marked for batch in batches),
        )


def read_split(split: InputSplit, plan: InputPlan) -> Iterator[Batch]:
    """Batches of `user_id`, `object_id`, `ts`, `signal`, `object_text`, `user_text`, `platform`, and any attributes."""
    share = plan.rules.settings.max_bad_share
    allowed = share * min(SPLIT_ROWS * (len(plan.splits) - 0.5), ROWS_ASSUMED)
    seen, bad = 0, 0
    for piece in split:
        reader = PieceReader(piece, plan.options)
        standardize = partial(_log_rows, plan=plan, locate=reader.locate)
        for batch in _batches(reader, plan.rules.columns, REQUIRED, standardize):
            seen, bad = seen + batch.rows_in, bad + len(batch.bad)
            if len(batch.bad) and bad > max(allowed, ALWAYS_ALLOWED, seen * max(share, 0.5)):
                file, line, reason = batch.bad.row(0)
                raise InputError(
                    f"Stopped early: {bad:,} of {seen:,} rows read are bad, such as {file}, line {line} "
                    f"({reason}: {BAD_REASONS[reason]}). Mend the input, or raise input.max_bad_share."
                )
            yield batch


def read_items(split: InputSplit, plan: InputPlan) -> Iterator[Batch]:
    """Batches of `object_id`, `object_text`, and the attributes that the settings name."""
    for piece in split:
        reader = PieceReader(piece, plan.item_options)
        standardize = partial(_item_rows, plan=plan, locate=reader.locate)
        yield from _batches(reader, plan.item_columns, ITEM_COLUMNS[:1], standardize)


def check_bad_rows(rows_in: int, dropped: Mapping[str, int], n_marked: int, plan: InputPlan, report: str) -> None:
    """Refuse a log with no usable row, or with too many bad ones."""
    counts = Counter({reason: count for reason, count in sorted(dropped.items()) if count})
    bad = Counter({reason: count for reason, count in counts.items() if reason in BAD_REASONS})
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
    advice = "Loosen input.where, input.signals, input.since, input.until or input.sample."
    if bad:
        commonest = bad.most_common(1)[0][0]
        advice = f"For {commonest}, {BAD_REASONS[commonest]}. {report} gives the file, line and reason of each bad row."
    if rows_in == counts.total():
        file = plan.splits[0][0].file
        raise InputError(f"{file} has no usable row: of {rows_in:,} read, all were dropped ({reasons}). {advice}")
    share = plan.rules.settings.max_bad_share
    if (n_bad := bad.total() - n_marked) > max(share * rows_in, ALWAYS_ALLOWED if share else 0):
        raise InputError(
            f"{n_bad:,} of {rows_in:,} rows are bad ({n_bad / rows_in:.1%}), more than "
            f"input.max_bad_share = {share:g} allows. Dropped: {reasons}. {advice}"
        )


def _log_rows(records: Records, plan: InputPlan, locate: Callable[[int], str]) -> pl.DataFrame:
    rows = standard_rows(records, plan.rules, locate)
    if len(lines := suspect_lines(rows)):
        pattern = RowPattern.of(rows, records.header, plan.options.finder)
        refuse_rows_in_texts(lines, pattern, plan.rules.settings, locate)
    return rows


def _item_rows(records: Records, plan: InputPlan, locate: Callable[[int], str]) -> pl.DataFrame:
    rows = standard_items(records, plan.item_columns, locate)
    refuse_rows_in_texts(suspect_lines(rows), plan.row_pattern, plan.rules.settings, locate)
    return rows


def _batches(
    reader: PieceReader, columns: ColumnMapping, required: Sequence[str], standardize: Callable[[Records], pl.DataFrame]
) -> Iterator[Batch]:
    reason, file = pl.col("reason"), reader.piece.file
    for records in reader.records():
        require(required, columns, records, reader.layout)
        rows = standardize(records)
        dropped = rows.select("line", "reason", "is_marked").drop_nulls()
        bad = dropped.filter(reason.is_in(sorted(BAD_REASONS)), ~pl.col("is_marked"))
        lines = pl.col("line") + (reader.lines_before() if len(bad) else 0)
        yield Batch(
            rows=rows.filter(reason.is_null()).drop("line", "reason", "is_marked"),
            rows_in=len(rows),
            dropped=dict(sorted(dropped["reason"].value_counts().rows())),
            bad=bad.with_columns(file=pl.lit(str(file))).select("file", lines, reason),
            n_marked=int(dropped["is_marked"].sum()),
        )
