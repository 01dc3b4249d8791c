"""Reads CSV and TSV with Arrow. A field is quoted if it opens and closes with a quote; other quotes are characters."""

import re
from collections.abc import Callable

import polars as pl
import pyarrow as pa
from pyarrow import csv

from personaworlds.pipeline.inputs.layout import FileLayout
from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.records import UNDECODABLE, Records
from personaworlds.transforms.engagements.field_parsing.swallowed_rows import refuse_stray_quotes

# Arrow would end a row at a lone carriage return, so a noncharacter stands for it meanwhile.
HIDDEN_CR = "\ufdd1"
QUOTED = r'"(?:[^"]|"")*"'
# Spark's way, with a backslash before each inner quote. It never spans lines.
ESCAPED = r'"(?:[^"\\\n]|\\.)*"'


def delimited_records(
    block: str, first: int, layout: FileLayout, options: ReadOptions, locate: Callable[[int], str]
) -> Records:
    """Records from a block of whole rows, which starts on line `first`."""
    header, finder, width = layout.header, options.finder, len(layout.header)
    for name in (name for column in finder.aliases for name in finder.found(column, header) if header.count(name) > 1):
        raise InputError(f'{layout.text.file} has two columns named "{name}". Rename one.')
    wanted = finder.wanted(header) + [name for name in header if name == options.impressions]
    fields = {name: pl.col(str(header.index(name))) for name in wanted}
    mark, quoted = layout.delimiter, options.settings.quoted and layout.delimiter != "::"
    text, mark = (block.replace("::", "\x1f"), "\x1f") if mark == "::" else (block, mark)
    text = re.sub(r"(?m)^.*\r.*", lambda line: _without_cr(line[0], mark, width), text) if "\r" in text else text
    rows = _rows(_standard_quotes(text, mark) if quoted and '"' in text else text, mark, quoted, width)
    cells, line = pl.col(*map(str, range(width)), "extra"), pl.int_range(len(rows), eager=True)
    if len(rows) < text.count("\n"):
        breaks = rows.select(pl.sum_horizontal(cells.str.count_matches("\n", literal=True))).to_series()
        line += breaks.cum_sum() - breaks
        spans = pl.DataFrame({"first": line, "last": line + breaks})
        refuse_stray_quotes(text, spans, header, mark, finder, lambda at: locate(first + at))
    is_blank = pl.all_horizontal(cells.fill_null("").str.contains(r"\A\s*\z"))
    is_header = pl.all_horizontal(bool(fields), *(at.str.strip_chars().eq_missing(name) for name, at in fields.items()))
    named_width = max((position + 1 for position, name in enumerate(header) if name), default=width)
    is_ragged = pl.col(str(named_width - 1)).is_null() | (pl.col("extra").str.strip_chars() != "")
    is_undecodable = UNDECODABLE in block and pl.any_horizontal(cells.str.contains(UNDECODABLE))
    error = pl.when(is_undecodable).then(pl.lit("bad_encoding")).when(is_ragged).then(pl.lit("wrong_field_count"))
    rows = rows.with_columns(line=line + first, error=error)
    # One field rules out nearly every row.
    name, probe = next(iter(fields.items()), ("", pl.col("0")))
    suspects = rows.filter(probe.fill_null("").str.strip_chars().is_in(["", name]))
    if len(skipped := suspects.filter(is_blank | is_header)):
        rows = rows.join(skipped, on="line", how="anti", maintain_order="left")
    columns = {name: rows.select(field.replace("", None)).to_series() for name, field in fields.items()}
    if "\r" in block:
        columns = {name: values.str.replace_all(HIDDEN_CR, "\n") for name, values in columns.items()}
    return Records(columns, rows["line"], rows["error"], header=header)


def _without_cr(line: str, delimiter: str, width: int) -> str:
    """A carriage return ends a row only between two whole rows."""
    return line.replace("\r", "\n" if all(row.count(delimiter) >= width - 1 for row in line.split("\r")) else HIDDEN_CR)


def _rows(text: str, delimiter: str, quoted: bool, width: int) -> pl.DataFrame:
    """The first `width` fields of each row, null where it has fewer, and the rest joined as `extra`."""
    ragged: dict[int, list[csv.InvalidRow]] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        ragged.setdefault(row.actual_columns, []).append(row)
        return "skip"

    def parse(text: bytes, n_fields: int) -> pl.DataFrame:
        names = [*map(str, range(n_fields))]
        reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1)
        parsing = csv.ParseOptions(
            delimiter=delimiter, quote_char=quoted and '"', ignore_empty_lines=False, invalid_row_handler=set_aside
        )
        types = csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
        table = csv.read_csv(pa.BufferReader(text), reading, parsing, types)
        return pl.DataFrame(table).select(*names[:width], extra=pl.concat_str(pl.lit(""), *names[width:]))

    whole = parse(text.encode(), width)
    if not ragged:
        return whole
    parts = [whole, *(parse("".join(f"{row.text}\n" for row in rows).encode(), n) for n, rows in ragged.items())]
    moved = pl.Series([row.number for rows in ragged.values() for row in rows])
    numbers = pl.int_range(1, len(whole) + len(moved) + 1, eager=True)
    return pl.concat(parts, how="diagonal")[numbers.filter(~numbers.is_in(moved.implode())).append(moved).arg_sort()]


def _standard_quotes(text: str, delimiter: str) -> str:
    """The text with stray quotes, backslash escapes and spaces around quotes rewritten as RFC 4180 has them."""
    ends = f"\\x{ord(delimiter):02x}\\n"
    if pl.Series([text]).str.contains(rf'\A(?:(?:{QUOTED}| *(?:[^" {ends}][^{ends}]*)?)[{ends}])*\z')[0]:
        return text

    def rewritten(field: re.Match[str]) -> str:
        value = field[4] or re.sub(r'\\(["\\])', r"\1", (field[3] or "")[1:-1])
        return field[1] + (field[2] or '"' + value.replace('"', '""') + '"')

    field = rf'([{ends}]) *(?:(?:({QUOTED})|({ESCAPED})) *(?=[{ends}])|("[^{ends}]*))'.replace(")*", ")*+")
    return re.sub(field, rewritten, "\n" + text)[1:]
