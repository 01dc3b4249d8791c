"""`personaworlds inspect`: show how a log will be read, and build nothing."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import polars as pl

from personaworlds.console import counted, one_line, say, table_lines, warn
from personaworlds.pipeline.building.log_reading import (
    date_range,
    listing_all_missing,
    warn_of_markers,
    warn_of_odd_dates,
)
from personaworlds.pipeline.building.own_output import plan_without_own_output
from personaworlds.pipeline.cli.flags import add_log_flags
from personaworlds.pipeline.config import load_settings
from personaworlds.pipeline.inputs import BAD_REASONS, InputPlan, check_bad_rows
from personaworlds.pipeline.inputs.missing_settings import MissingSettings
from personaworlds.pipeline.inputs.presets import with_implied
from personaworlds.pipeline.inputs.survey import Survey, survey
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.transforms.engagements.preview import preview

ROWS_SHOWN, BAD_ROWS_SHOWN = 10, 3
TEXT_WIDTH, MAPPING_WIDTH = 70, 100


def add_flags(command: ArgumentParser) -> None:
    add_log_flags(command)
    command.add_argument(
        "--draft", metavar="FILE.toml", help="if settings are missing, write likely ones to a new file"
    )


def run(arguments: Namespace) -> None:
    settings = load_settings(arguments.config, arguments.set)
    if arguments.draft and Location.of(arguments.draft).exists():
        raise InputError(f"--draft {arguments.draft} exists, and is not replaced. Name a new file.")
    try:
        with listing_all_missing(arguments.inputs, arguments.items, settings):
            plan = plan_without_own_output(arguments.inputs, arguments.items, settings)
            found = survey(plan)
    except MissingSettings as missing:
        if not arguments.draft:
            raise
        Location.of(arguments.draft).write_bytes(missing.starter.encode())
        raise InputError(
            f"{missing.problems}\nCheck the guesses in {arguments.draft}, and give it as --config."
        ) from None
    for note in plan.notes:
        say(note)
    rows, items = found.log.rows, found.items.rows if found.items else None
    print("Columns", *table_lines(list(_mapping(plan)), "  "), sep="\n")
    if len(rows):
        shown = preview(rows, items, with_implied(settings, plan.preset), ROWS_SHOWN)
        print("Some rows, scrubbed", *_row_lines(shown), sep="\n")
    print("The whole log" if found.is_whole else "The start of each part of the log")
    print(*table_lines(list(_figures(found)), "  "), sep="\n")
    _warn(found)
    check_bad_rows(found.log.rows_in, found.log.dropped, found.log.n_marked, plan, "A build's bad-rows.csv")
    if arguments.draft:
        say(f"No setting is missing, so {arguments.draft} was not written.")


def _mapping(plan: InputPlan) -> Iterator[tuple[str, str]]:
    for prefix, mapping in (("", plan.mapping), ("catalogue ", plan.item_mapping)):
        for column, names in mapping.items():
            yield prefix + column, one_line(" + ".join(" ".join(name.split()) for name in names), MAPPING_WIDTH)


def _row_lines(rows: pl.DataFrame) -> list[str]:
    rows = rows.with_columns(pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S"))
    rows = rows.select(column for column in rows if column.count() or column.name == "object_text").fill_null("")
    return table_lines([rows.columns, *([one_line(cell, TEXT_WIDTH) for cell in row] for row in rows.rows())], "  ")


def _figures(found: Survey) -> Iterator[tuple[str, str]]:
    log, rows = found.log, found.log.rows
    yield "Rows", f"{log.rows_in:,} read, {len(rows):,} usable"
    if len(rows):
        yield "Users", f"{rows['user_id'].n_unique():,}"
        yield "Items", f"{rows['object_id'].n_unique():,}"
        yield "Dates", date_range(*rows.select(first=pl.col("ts").min(), last=pl.col("ts").max()).row(0))
        signals = rows["signal"].value_counts().sort("count", "signal", descending=True)
        yield "Signals", ", ".join(f"{count:,} {signal}" for signal, count in signals.rows())
    if found.has_all_items and len(rows):
        yield "With text", f"{1 - _without_text(found) / len(rows):.1%} of usable rows"
    if log.dropped:
        yield "Dropped", ", ".join(f"{count:,} {reason}" for reason, count in log.dropped.items())
    yield "Bad rows", f"{len(log.bad):,} ({len(log.bad) / log.rows_in:.1%})"


def _without_text(found: Survey) -> int:
    rows = found.log.rows
    texts = pl.concat(batch.rows.select("object_id", "object_text") for batch in (found.log, found.items) if batch)
    return len(rows.join(texts.drop_nulls(), on="object_id", how="anti"))


def _warn(found: Survey) -> None:
    for batch in filter(None, (found.log, found.items)):
        reasons = batch.bad.group_by("reason", maintain_order=True).agg(pl.len(), pl.col("file", "line").first())
        for reason, count, file, line in reasons.head(BAD_ROWS_SHOWN).rows():
            warn(f"{counted(count, 'row')} with {reason}, such as {file}, line {line}: {BAD_REASONS[reason]}.")
    warn_of_markers(found.log.n_marked)
    if len(rows := found.log.rows):
        warn_of_odd_dates(*rows.select(first=pl.col("ts").min(), last=pl.col("ts").max()).row(0))
