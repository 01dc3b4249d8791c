"""Reads a catalogue's `Title (year) | Genre|Genre` as facets, and matches titles to the topics that require them."""

import polars as pl
from scipy import sparse

from personaworlds.transforms.text.placeholders import PLACEHOLDER
from personaworlds.transforms.text.tags import FIELD_SEPARATOR, HASH_SIGNS
from personaworlds.transforms.topics.terms import DocTermMatrix, positions, word_list

GENRE, DECADE, BEFORE, SERIES = "genre:", "decade:", "before:", "series:"

# More values than this, several to an item, are free tags rather than genres.
MOST_GENRES = 50

_FIRST_DECADE = 1800
_YEAR = r"[(|] ?((?:18|19|20)\d)\d(?:[-–]\d*)?(?:\)| \||$)"
# What follows a series' name: a subtitle, a sequel's number, "and the", or the year of its first part.
_SERIES_NAME = r"^(.+?)(?:,? Part |: | (?:[2-9]|I{2,3}|I?V|VI{1,3})(?:[ :,]|$)| and the |, The \(| \(|$)"


def is_catalogued() -> pl.Expr:
    text = pl.col("text").cast(pl.String)
    has_fields = text.str.contains(FIELD_SEPARATOR, literal=True)
    return (has_fields & ~text.str.contains(rf"(?:^|\s)[{HASH_SIGNS}]\p{{L}}")).fill_null(False)


def title() -> pl.Expr:
    return pl.col("text").cast(pl.String).str.split(FIELD_SEPARATOR).list.first().str.strip_prefix("The ")


def has_genres(items: pl.DataFrame) -> bool:
    """Whether most of these items come from a catalogue whose fields sort them into classes."""
    tags = items.filter(is_catalogued(), pl.col("tags").list.len() > 0)["tags"]
    if 2 * len(tags) <= len(items):
        return False
    values = tags.explode()
    counts = values.value_counts(name="n")["n"]
    few_values = counts.top_k(MOST_GENRES).sum() >= 0.95 * len(values)
    return (few_values or len(values) == len(tags)) and 2 * counts.filter(counts >= 3).sum() > len(values)


def item_facets(items: pl.DataFrame) -> pl.DataFrame:
    """`row`, `term`: the genres, decade and possible series of each catalogued item."""
    rows = items.with_row_index("row").filter(is_catalogued())
    term = pl.col("term")
    genres = rows.select("row", term=pl.col("tags").cast(pl.List(pl.String))).explode("term")
    return pl.concat(
        [
            genres.filter(~term.is_in(word_list("generic"))).with_columns(term=GENRE + term),
            rows.select("row", term=DECADE + pl.col("text").cast(pl.String).str.extract(_YEAR) + "0"),
            rows.select("row", term=SERIES + title().str.extract(_SERIES_NAME)).filter(~term.str.contains(PLACEHOLDER)),
        ]
    ).drop_nulls()


def meeting(doc_terms: DocTermMatrix, requirements: pl.Series) -> sparse.csr_array:
    """Items by requirements: 1 where an item has all the facets in the list."""
    needs = [(number, facet) for number, required in enumerate(requirements.to_list()) for facet in _any_of(required)]
    frame = pl.DataFrame(needs, {"number": pl.Int64, "facet": pl.String}, orient="row")
    frame = frame.with_columns(column=positions(frame["facet"], doc_terms.terms), one=1.0).drop_nulls()
    places = frame["column"].to_numpy(), frame["number"].to_numpy()
    met = doc_terms.matrix @ sparse.csr_array(
        (frame["one"].to_numpy(), places), (len(doc_terms.terms), len(requirements))
    )
    met.data = (met.data == requirements.list.len().to_numpy()[met.indices]).astype(float)
    met.eliminate_zeros()
    return met


def _any_of(required: list[str]) -> list[str]:
    """`before:1970` is met by any earlier decade, of which an item has one at most."""
    ends = [int(facet.removeprefix(BEFORE)) for facet in required if facet.startswith(BEFORE)]
    return required + [f"{DECADE}{decade}" for end in ends for decade in range(_FIRST_DECADE, end, 10)]
