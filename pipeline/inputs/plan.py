"""Plans the reading of the input before the Beam graph runs: its files, splits, columns and inferred settings."""

import hashlib
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from personaworlds.pipeline.config import without_expressions
from personaworlds.pipeline.inputs.discovery import files_in, find_files, is_match, listed
from personaworlds.pipeline.inputs.files import File, Input
from personaworlds.pipeline.inputs.inference import infer_settings
from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.pipeline.inputs.presets import PRESETS, export_among, with_preset
from personaworlds.pipeline.inputs.sample import InputSample, require, resolve_columns
from personaworlds.pipeline.inputs.splits import InputSplit, make_splits
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.input import Ratings
from personaworlds.schemas.settings.release import SourceSettings
from personaworlds.storage.location import Location
from personaworlds.transforms.engagements.field_parsing.attributes import read_embeddings
from personaworlds.transforms.engagements.field_parsing.headers import ATTRIBUTES, HeaderFinder, fold
from personaworlds.transforms.engagements.field_parsing.records import ColumnMapping
from personaworlds.transforms.engagements.field_parsing.standard import (
    ITEM_COLUMNS,
    LogRules,
    standard_items,
    standard_rows,
)
from personaworlds.transforms.engagements.field_parsing.swallowed_rows import RowPattern
from personaworlds.transforms.engagements.field_parsing.values import as_number, as_text

REQUIRED = ("user_id", "object_id", "interaction_time", "interaction_type")
TEN_POINTS = Ratings(like_from=8, dislike_up_to=4)
TEN_POINTS_NOTE = (
    "Ratings are taken to be out of ten: 8 and up are explicit positives, 4 and under explicit negatives, "
    "and the rest implicit positives; input.ratings changes that."
)


@dataclass(frozen=True)
class InputPlan:
    """How to read the input. It is sent to the workers, so it holds paths, headers and settings, but no row's data."""

    splits: tuple[InputSplit, ...]
    item_splits: tuple[InputSplit, ...]
    notes: tuple[str, ...]
    """Sentences for the build to print."""
    detected: dict[str, Any]
    """The data set, columns and formats that were detected, for the manifest."""
    fingerprint: str
    """A hash of each file's path, size and modification time."""
    n_bytes: int
    text_bytes: int
    """An estimate of the log's size as text."""
    source: SourceSettings
    options: ReadOptions
    rules: LogRules
    item_options: ReadOptions
    item_columns: ColumnMapping
    row_pattern: RowPattern
    mapping: dict[str, list[str]]
    """The headers or expressions for each standard column."""
    item_mapping: dict[str, list[str]]

    @property
    def preset(self) -> str | None:
        return self.rules.settings.preset

    @property
    def expressions(self) -> tuple[str, ...]:
        """The entries of the column mappings that are SQL expressions and not headers."""
        return self.rules.columns.computed + self.item_columns.computed

    @property
    def attributes(self) -> tuple[str, ...]:
        """Those of an item's `categories` and `embedding` that the log or the catalogue gives."""
        named = self.options.finder.attributes + self.item_options.finder.attributes
        return tuple(column for column in ATTRIBUTES if column in named)


def plan_inputs(
    inputs: Sequence[Input], items: Input | None, settings: Settings, exclude: Container[Location] = ()
) -> InputPlan:
    """Files in `exclude` are passed over. A refused input is tried as a known export, if it is named as one."""
    try:
        return _plan(inputs, items, settings, exclude)
    except InputError:
        given = settings.input
        files = files_in(inputs, ReadOptions(HeaderFinder.of(given), given), exclude)
        if (export := export_among(files)) is None or given.preset not in (None, export):
            raise
        if not any(is_match(file.path, name) for file in files for name in PRESETS[export]["input"]["members"]):
            raise InputError(f"{', '.join(map(str, inputs))} cannot be read. {PRESETS[export]['advice']}") from None
        if given.preset or given.columns != type(given.columns)():
            raise
    as_export = settings.model_copy(update={"input": given.model_copy(update={"preset": export})})
    return _plan(inputs, items, as_export, exclude)


def _plan(inputs: Sequence[Input], items: Input | None, settings: Settings, exclude: Container[Location]) -> InputPlan:
    preset = PRESETS.get(settings.input.preset or "", {})
    log_settings = with_preset(settings.input, preset.get("input", {}))
    item_settings = with_preset(settings.items, preset.get("items", {}))
    finder = HeaderFinder.of(log_settings, has_catalogue=bool(items))
    options = ReadOptions(finder, log_settings, preset.get("impressions"), tuple(preset.get("sometimes", ())))
    item_options = ReadOptions(HeaderFinder.of(item_settings), item_settings)
    for column in () if items else item_options.finder.attributes:
        raise InputError(f"items.columns.{column} needs a catalogue. Give --items, or set input.columns.{column}.")

    files, item_files, notes = _files(inputs, items, options, item_options, exclude)
    (splits, text_bytes), (item_splits, _) = make_splits(files, options), make_splits(item_files, item_options)
    log = InputSample.of(splits, options)
    columns = resolve_columns(log, REQUIRED if items else (*REQUIRED, "object_text"))
    catalogue = InputSample.of(item_splits, item_options) if items else None
    needed = ITEM_COLUMNS[:1] if item_options.finder.attributes else ITEM_COLUMNS
    item_columns = resolve_columns(catalogue, needed) if catalogue else ColumnMapping(item_options.finder)
    dimensions = (catalogue and _dimensions(catalogue, item_columns)) or _dimensions(log, columns)
    columns, item_columns = replace(columns, dimensions=dimensions), replace(item_columns, dimensions=dimensions)

    known = settings.input.preset or _recognized(log, catalogue)
    if _is_out_of_ten(log) and log_settings.ratings == Ratings():
        log_settings = log_settings.model_copy(update={"ratings": TEN_POINTS})
        notes.append(TEN_POINTS_NOTE)
    rules, assumed = infer_settings(log, LogRules(columns, log_settings), is_movielens=known == "movielens")
    # A stray file, a broken expression or an unknown signal should stop the build now, not on a worker.
    for layout, records in zip(log.layouts, log.records, strict=True):
        require(REQUIRED, columns, records, layout)
    first_rows = standard_rows(log.records[0], rules, lambda line: f"{log.file}, line {line}")
    if catalogue and not _has_usable_row(catalogue, item_columns):
        raise InputError(f"{catalogue.file} has no row with both an id and a text. Check items.columns.")

    notes += [*_notes(log, "log"), *(_notes(catalogue, "catalogue") if catalogue else ()), *assumed]
    return InputPlan(
        splits=splits,
        item_splits=item_splits,
        notes=(*notes, *([preset["note"]] if "note" in preset else ())),
        detected={
            "dataset": known,
            "columns": without_expressions(_headers(log), columns.computed),
            "item_columns": without_expressions(_headers(catalogue), item_columns.computed) if catalogue else None,
            **rules.settings.model_dump(mode="json", include={"time_format", "day_first", "ratings"}),
        },
        fingerprint=_fingerprint(files, item_files),
        n_bytes=sum(file.size for file in files + item_files),
        text_bytes=text_bytes,
        source=SourceSettings(**PRESETS[known]["source"]) if known else SourceSettings(),
        options=options,
        rules=rules,
        item_options=item_options,
        item_columns=item_columns,
        mapping=_headers(log),
        item_mapping=_headers(catalogue) if catalogue else {},
        row_pattern=RowPattern.of(first_rows, log.records[0].header, finder),
    )


def _fingerprint(*groups: list[File]) -> str:
    """A table's temporary path is left out, as it is new each time."""
    named = [sorted(replace(file, location=Location("")) if file.label else file for file in each) for each in groups]
    return hashlib.sha256(repr(named).encode(errors="replace")).hexdigest()


def _dimensions(sample: InputSample, columns: ColumnMapping) -> int | None:
    """The length of the first embedding, or None if the settings name no such column."""
    if "embedding" not in columns.finder.attributes:
        return None
    for records in sample.read_more():
        for length in read_embeddings(columns.attribute("embedding", records)[0]).list.len().drop_nulls().head(1):
            return int(length)
    raise InputError(f"{sample.file} has no vector in {columns.finder.section}.columns.embedding. Check the column.")


def _has_usable_row(catalogue: InputSample, columns: ColumnMapping) -> bool:
    """Whether some row is kept. A catalogue with attributes needs no text, so its first rows settle that."""
    batches = catalogue.records[:1] if columns.finder.attributes else catalogue.read_more()
    rows = (standard_items(raw, columns, lambda line: f"{catalogue.file}, line {line}") for raw in batches)
    return any(batch["reason"].has_nulls() for batch in rows)


def _recognized(log: InputSample, catalogue: InputSample | None) -> str | None:
    """The data set whose log and catalogue have exactly these headers or, without headers, these names."""
    if catalogue and _has_double_colons(log) and (log.file.name, catalogue.file.name) == ("ratings.dat", "movies.dat"):
        return "movietweetings" if _is_out_of_ten(log) else "movielens"
    for name, preset in PRESETS.items():
        headers = {*preset.get("log_header", ())}, {*preset.get("items_header", ())}
        if catalogue and headers == ({*log.header}, {*catalogue.header}):
            return name
    return None


def _has_double_colons(log: InputSample) -> bool:
    return all(layout.delimiter == "::" and not layout.header_line for layout in log.layouts)


def _is_out_of_ten(log: InputSample) -> bool:
    """Whether it is a `::` file of ratings that pass five and stay within ten, as MovieTweetings' do."""
    if not _has_double_colons(log) or any("rating" not in records.columns for records in log.records):
        return False
    ratings = as_number(pl.concat(records.columns["rating"] for records in log.records))
    return bool((ratings > 5).any() and ratings.is_between(0, 10).all())


def _files(
    inputs: Sequence[Input],
    items: Input | None,
    options: ReadOptions,
    item_options: ReadOptions,
    exclude: Container[Location],
) -> tuple[list[File], list[File], list[str]]:
    """The log's files, the catalogue's, and a note that lists any skipped files."""
    if not inputs:
        raise InputError("No input was given. Name a file, a folder or a glob.")
    files, others = find_files(inputs, options, exclude)
    item_files = find_files([items], item_options, exclude)[0] if items else []
    # A folder often holds the catalogue beside the log.
    files = sorted(set(files) - set(item_files)) or files
    names = sorted({file.name for file in set(others) - set(item_files)})
    return (
        files,
        item_files,
        [f"Passed over, as not CSV, TSV, JSON or Parquet by name: {listed(names)}."] if names else [],
    )


def _headers(sample: InputSample) -> dict[str, list[str]]:
    finder = sample.options.finder
    found = {column: finder.mapped.get(column) or finder.found(column, sample.header) for column in finder.aliases}
    return {column: list(names) for column, names in found.items() if names}


def _notes(sample: InputSample, what: str) -> list[str]:
    guessed = [
        f"{column} from {' + '.join(names)}"
        for column, names in _headers(sample).items()
        if column not in sample.options.finder.mapped and fold(names[0]) != fold(column)
    ]
    notes = [f"The {what} gives {', '.join(guessed)}."] if guessed else []
    for column, names in _headers(sample).items():
        values = sample.records[0].columns.get(names[0])
        if column.endswith("_id") and values is not None and as_text(values).str.contains(r"^[0-9]+\.0$").any():
            notes.append(f"The {what} has {column} values that end in .0. Ids are text, so 7.0 does not match 7.")
    if not sample.options.settings.encoding and any(each.text.encoding == "cp1252" for each in sample.layouts):
        setting = f"{sample.options.finder.section}.encoding"
        notes.append(f"The {what} is not UTF-8 and is read as Windows-1252; {setting} changes that.")
    return notes
