"""Parses CSV and TSV. A field is quoted if it opens and closes with a quote; any other quote is just a character."""

from collections.abc import Iterable, Iterator

import polars as pl

from personaworlds.pipeline.inputs.layout import FileLayout, ReadOptions
from personaworlds.pipeline.inputs.row_boundaries import ESCAPED, QUOTED
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.records import Records

# The pattern for a whole row grows with its fields, and the regex engine limits its size.
MAX_FAST_PATH_COLUMNS = 200


def delimited_records(
    blocks: Iterable[bytes], layout: FileLayout, options: ReadOptions, skip: int
) -> Iterator[Records]:
    """Records from blocks of whole rows, less the first `skip` lines."""
    wanted = options.finder.wanted(layout.header) + ([options.impressions] if options.impressions else [])
    positions = {name: layout.header.index(name) for name in wanted if name in layout.header}
    for name in (name for column in options.finder.aliases for name in options.finder.found(column, layout.header)):
        if layout.header.count(name) > 1:
            raise InputError(f'{layout.text.file} has two columns named "{name}". Rename one.')
    line = 1
    for block in blocks:
        while line <= skip and block:
            block, line = block.partition(b"\n")[2], line + 1
        if block:
            n_lines = block.count(b"\n")
            is_regular = _is_regular(block, n_lines, layout, options.settings.quoted)
            records = _parse_regular(block, n_lines, line, layout, positions) if is_regular and positions else None
            yield records or _parse_irregular(block, line, layout, positions, options.settings.quoted)
            line += n_lines


def _parse_regular(
    block: bytes, n_lines: int, first: int, layout: FileLayout, positions: dict[str, int]
) -> Records | None:
    """The fast path, for a block in which every line is a well-formed row."""
    names = [str(position) for position in range(len(layout.header))]
    schema = dict.fromkeys(names, pl.String)
    # The blank line before the block keeps polars from taking its first bytes for those of a compressed file.
    frame = pl.scan_csv(b"\n" + block, has_header=False, skip_lines=1, separator=layout.delimiter, schema=schema)
    fields = frame.select(names[position] for position in positions.values()).collect()
    name, position = next(iter(positions.items()))
    leading = fields[names[position]].str.strip_chars()
    if len(fields) != n_lines or leading.has_nulls() or leading.is_in(["", name]).any():
        return None
    columns = {name: fields[names[position]] for name, position in positions.items()}
    return Records(columns, pl.int_range(first, first + n_lines, eager=True))


def _is_regular(block: bytes, n_lines: int, layout: FileLayout, quoted: bool) -> bool:
    delimiter, n_delimiters = layout.delimiter.encode(), len(layout.header) - 1
    if b'"' in block and not quoted:
        return False
    if b'"' not in block:
        skeleton = block.translate(None, bytes(set(range(256)) - set(delimiter + b"\n")))
        return skeleton == (delimiter * n_delimiters + b"\n") * n_lines
    mark = layout.delimiter_pattern
    field = rf'(?:[^"{mark}\n]*|"(?:[^"\n]|"")*")'
    row = rf"{field}(?:{mark}{field}){{{n_delimiters}}}\n"
    return n_delimiters < MAX_FAST_PATH_COLUMNS and _as_one_string(block).str.contains(rf"\A(?:{row})*\z")[0]


def _as_one_string(block: bytes) -> pl.Series:
    return pl.Series([block], dtype=pl.Binary).cast(pl.String)


def _parse_irregular(block: bytes, first: int, layout: FileLayout, positions: dict[str, int], quoted: bool) -> Records:
    """The slow path, for blocks with quoted line breaks, stray quotes, blank or ragged rows, or a repeated header."""
    mark, width = layout.delimiter_pattern, len(layout.header)
    bare = rf"[^{mark}\n]*"
    field = f"(?:{QUOTED}|{ESCAPED}|{bare})" if quoted else bare
    # At each field, the quoted reading comes first, whether a delimiter or the line's end follows.
    run = f"(?:(?:{QUOTED}|{ESCAPED}){mark})*" if quoted else ""
    row = pl.col("row")
    rows = (
        _as_one_string(block)
        .str.extract_all(rf"{run}(?:{bare}{mark}{run})*?{field}\n")[0]
        .to_frame("row")
        .with_columns(line=row.str.count_matches("\n", literal=True).cast(pl.Int64).cum_sum().shift(fill_value=0))
        .filter(~row.str.contains(rf'\A(?:[\s{mark}]|"")*\z'))
        .with_columns(fields=row.str.extract_all(rf"{field}[{mark}\n]"))
        .with_columns(
            _unquoted(pl.col("fields").list.get(position, null_on_oob=True), quoted).alias(str(position))
            for position in positions.values()
        )
    )
    if positions:
        is_header = [pl.col(str(position)).str.strip_chars().eq_missing(name) for name, position in positions.items()]
        rows = rows.filter(~pl.all_horizontal(is_header))
    named_width = max((position + 1 for position, name in enumerate(layout.header) if name), default=width)
    overflow = pl.col("fields").list.slice(width).list.join("").str.contains(rf'[^\s"{mark}]')
    ragged = (pl.col("fields").list.len() < named_width) | overflow
    errors = rows.select(pl.when(ragged).then(pl.lit("wrong_field_count"))).to_series()
    return Records({name: rows[str(position)] for name, position in positions.items()}, rows["line"] + first, errors)


def _unquoted(field: pl.Expr, quoted: bool) -> pl.Expr:
    """A field without the delimiter that follows it, and without its quotes."""
    text = field.str.head(-1)
    if quoted:
        inner = text.str.strip_chars(" ").str.slice(1).str.head(-1)
        text = (
            pl.when(text.str.contains(rf"\A{QUOTED}\z"))
            .then(inner.str.replace_all('""', '"', literal=True))
            .when(text.str.contains(rf"\A{ESCAPED}\z"))
            .then(inner.str.replace_all(r'\\(["\\])', "$1"))
            .otherwise(text)
        )
    return pl.when(text != "").then(text)
