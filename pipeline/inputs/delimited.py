"""Reads CSV and TSV with Arrow. A field is quoted if it opens and closes with a quote; other quotes are characters."""

import re
from collections.abc import Callable

import polars as pl
import pyarrow as pa
from pyarrow import csv

from personaworlds.pipeline.inputs.layout import FileLayout, ReadOptions
from personaworlds.pipeline.inputs.text_file import UNDECODABLE
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.records import Records
from personaworlds.transforms.engagements.field_parsing.swallowed_rows import refuse_stray_quotes

# Arrow would end a row at a lone carriage return, so a noncharacter stands for it meanwhile.
HIDDEN_CR = "\ufdd1"
QUOTED = r'"(?:[^"]|"")*"'
# Spark's way, with a backslash before each inner quote. It never spans lines.
ESCAPED = r'"(?:[^"\\\n]|\\.)*"'


def delimited_records(
    block: bytes, first: int, layout: FileLayout, options: ReadOptions, locate: Callable[[int], str]
) -> Records:
    """Records from a block of whole rows, which starts on line `first`."""
    header, finder, width = layout.header, options.finder, len(layout.header)
    for name in (name for column in finder.aliases for name in finder.found(column, header) if header.count(name) > 1):
        raise InputError(f'{layout.text.file} has two columns named "{name}". Rename one.')
    fields = {name: pl.col(str(header.index(name))) for name in header if name == options.impressions}
    fields |= {name: pl.col(str(header.index(name))) for name in finder.wanted(header)}
    mark, quoted = layout.delimiter, options.settings.quoted and layout.delimiter != "::"
    text = block.replace(b"\r", HIDDEN_CR.encode())
    text, mark = (text.replace(b"::", b"\x1f"), "\x1f") if mark == "::" else (text, mark)
    rows = _rows(_standard_quotes(text, mark) if quoted and b'"' in text else text, mark, quoted, width)
    cells, line = pl.col(*map(str, range(width)), "extra"), pl.int_range(len(rows), eager=True)
    if len(rows) < block.count(b"\n"):
        breaks = rows.select(pl.sum_horizontal(cells.str.count_matches("\n", literal=True))).to_series()
        line += breaks.cum_sum() - breaks
        starts, lines = line.filter(breaks > 0), pl.Series([block]).cast(pl.String).str.split("\n")[0]
        ends = lines[(line + breaks).filter(breaks > 0)]
        refuse_stray_quotes(lines[starts], ends, header, mark, finder, lambda at: locate(first + starts[at]))
    is_blank = pl.all_horizontal(cells.fill_null("").str.contains(r"\A\s*\z"))
    is_header = pl.all_horizontal(bool(fields), *(at.str.strip_chars().eq_missing(name) for name, at in fields.items()))
    named_width = max((position + 1 for position, name in enumerate(header) if name), default=width)
    is_ragged = pl.col(str(named_width - 1)).is_null() | (pl.col("extra").str.strip_chars() != "")
    is_undecodable = UNDECODABLE.encode() in block and pl.any_horizontal(cells.str.contains(UNDECODABLE))
    error = pl.when(is_undecodable).then(pl.lit("bad_encoding")).when(is_ragged).then(pl.lit("wrong_field_count"))
    rows = rows.with_columns(line=line + first, error=error).filter(~is_blank, ~is_header)
    columns = {name: rows.select(field.replace("", None)).to_series() for name, field in fields.items()}
    if b"\r" in block:
        columns = {name: values.str.replace_all(HIDDEN_CR, "\n") for name, values in columns.items()}
    return Records(columns, rows["line"], rows["error"], header=header)


def _rows(text: bytes, delimiter: str, quoted: bool, width: int) -> pl.DataFrame:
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

    whole = parse(text, width)
    if not ragged:
        return whole
    parts = [whole, *(parse("".join(f"{row.text}\n" for row in rows).encode(), n) for n, rows in ragged.items())]
    moved = pl.Series([row.number for rows in ragged.values() for row in rows])
    numbers = pl.int_range(1, len(whole) + len(moved) + 1, eager=True)
    return pl.concat(parts, how="diagonal")[numbers.filter(~numbers.is_in(moved.implode())).append(moved).arg_sort()]


def _standard_quotes(text: bytes, delimiter: str) -> bytes:
    """The text with stray quotes, backslash escapes and spaces around quotes rewritten as RFC 4180 has them."""
    ends = f"\\x{ord(delimiter):02x}\\n"
    is_standard = rf'\A(?:(?:{QUOTED}| *(?:[^" {ends}][^{ends}]*)?)[{ends}])*\z'
    if pl.Series([text]).cast(pl.String).str.contains(is_standard)[0]:
        return text

    def rewritten(field: re.Match[bytes]) -> bytes:
        value = field[4] or re.sub(rb'\\(["\\])', rb"\1", (field[3] or b"")[1:-1])
        return field[1] + (field[2] or b'"' + value.replace(b'"', b'""') + b'"')

    field = rf'([{ends}]) *(?:(?:({QUOTED})|({ESCAPED})) *(?=[{ends}])|("[^{ends}]*))'.replace(")*", ")*+")
    return re.sub(field.encode(), rewritten, b"\n" + text)[1:]
