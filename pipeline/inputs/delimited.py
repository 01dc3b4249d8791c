"""CSV and TSV. A field is quoted if it opens and closes with a quote; any other quote is just a character."""

from collections.abc import Iterable, Iterator

import polars as pl

from personaworlds.pipeline.inputs.cuts import ESCAPED, QUOTED
from personaworlds.pipeline.inputs.layout import Dialect, Layout
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.rows.records import Records

# The pattern for a whole row grows with its fields, and the regex engine limits its size.
MAX_QUICK_WIDTH = 200


def delimited_records(blocks: Iterable[bytes], layout: Layout, dialect: Dialect, skip: int) -> Iterator[Records]:
    """Records from blocks of whole rows, less the first `skip` lines."""
    wanted = dialect.naming.wanted(layout.header) + ([dialect.impressions] if dialect.impressions else [])
    places = {name: layout.header.index(name) for name in wanted if name in layout.header}
    _refuse_repeats(layout, dialect)
    line = 1
    for block in blocks:
        while line <= skip and block:
            block, line = block.partition(b"\n")[2], line + 1
        if block:
            n_lines = block.count(b"\n")
            is_regular = _is_regular(block, n_lines, layout, dialect.settings.quoted)
            records = _regular(block, n_lines, line, layout, places) if is_regular and places else None
            yield records or _irregular(block, line, layout, places, dialect.settings.quoted)
            line += n_lines


def _refuse_repeats(layout: Layout, dialect: Dialect) -> None:
    for column in dialect.naming.aliases:
        for name in dialect.naming.found(column, layout.header):
            if layout.header.count(name) > 1:
                raise InputError(f'{layout.text.file} has two columns named "{name}". Rename one.')


def _mark(layout: Layout) -> str:
    return f"\\x{{{ord(layout.delimiter):x}}}"


def _regular(block: bytes, n_lines: int, first: int, layout: Layout, places: dict[str, int]) -> Records | None:
    """The quick way, for a block in which every line is a well-formed row."""
    names = [str(place) for place in range(len(layout.header))]
    # The blank line before the block keeps polars from taking its first bytes for those of a compressed file.
    frame = pl.scan_csv(
        b"\n" + block,
        has_header=False,
        skip_lines=1,
        separator=layout.delimiter,
        schema=dict.fromkeys(names, pl.String),
    )
    fields = frame.select(names[place] for place in places.values()).collect()
    name, place = next(iter(places.items()))
    leading = fields[names[place]].str.strip_chars()
    if len(fields) != n_lines or leading.has_nulls() or leading.is_in(["", name]).any():
        return None
    columns = {name: fields[names[place]] for name, place in places.items()}
    return Records(columns, pl.int_range(first, first + n_lines, eager=True))


def _is_regular(block: bytes, n_lines: int, layout: Layout, quoted: bool) -> bool:
    delimiter, gaps = layout.delimiter.encode(), len(layout.header) - 1
    if b'"' in block and not quoted:
        return False
    if b'"' not in block:
        skeleton = block.translate(None, bytes(set(range(256)) - set(delimiter + b"\n")))
        return skeleton == (delimiter * gaps + b"\n") * n_lines
    mark = _mark(layout)
    field = rf'(?:[^"{mark}\n]*|"(?:[^"\n]|"")*")'
    return gaps < MAX_QUICK_WIDTH and _whole(block).str.contains(rf"\A(?:{field}(?:{mark}{field}){{{gaps}}}\n)*\z")[0]


def _whole(block: bytes) -> pl.Series:
    return pl.Series([block], dtype=pl.Binary).cast(pl.String)


def _irregular(block: bytes, first: int, layout: Layout, places: dict[str, int], quoted: bool) -> Records:
    """For blocks with quoted line breaks, stray quotes, blank or ragged rows, or the header again."""
    mark, width = _mark(layout), len(layout.header)
    bare = rf"[^{mark}\n]*"
    field = f"(?:{QUOTED}|{ESCAPED}|{bare})" if quoted else bare
    # At each field, the quoted reading comes first, whether a delimiter or the line's end follows.
    run = f"(?:(?:{QUOTED}|{ESCAPED}){mark})*" if quoted else ""
    row = pl.col("row")
    rows = (
        _whole(block)
        .str.extract_all(rf"{run}(?:{bare}{mark}{run})*?{field}\n")[0]
        .to_frame("row")
        .with_columns(line=row.str.count_matches("\n", literal=True).cast(pl.Int64).cum_sum().shift(fill_value=0))
        .filter(~row.str.contains(rf'\A(?:[\s{mark}]|"")*\z'))
        .with_columns(fields=row.str.extract_all(rf"{field}[{mark}\n]"))
        .with_columns(
            _unquoted(pl.col("fields").list.get(place, null_on_oob=True), quoted).alias(str(place))
            for place in places.values()
        )
    )
    if places:
        is_header = [pl.col(str(place)).str.strip_chars().eq_missing(name) for name, place in places.items()]
        rows = rows.filter(~pl.all_horizontal(is_header))
    named_width = max((place + 1 for place, name in enumerate(layout.header) if name), default=width)
    overflow = pl.col("fields").list.slice(width).list.join("").str.contains(rf'[^\s"{mark}]')
    ragged = (pl.col("fields").list.len() < named_width) | overflow
    faults = rows.select(pl.when(ragged).then(pl.lit("wrong_field_count"))).to_series()
    return Records({name: rows[str(place)] for name, place in places.items()}, rows["line"] + first, faults)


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
