"""Topics for a catalogue that sorts its titles into genres: genres by era, mixes of two, and series.

The words of a title say little about a film, so they only serve to spot a series. A title is on every topic that
describes it.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import combinations, takewhile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.topics.facets import (
    BEFORE,
    DECADE,
    GENRE,
    MOST_GENRES,
    SERIES,
    item_facets,
    meeting,
    title,
)
from personaworlds.transforms.topics.terms import DocTermMatrix

# Below this share of the catalogue's events, no user has enough of a genre's era to show a taste.
LEAST_SHARE = 0.004
# A mix of two genres mostly repeats what each says alone, so it needs more.
LEAST_MIX_SHARE = 0.015
# Above this share, a genre without an era is something that everyone watches.
BROAD_SHARE = 0.2
# The oldest decades are one era for as long as they hold less than this.
OLD_SHARE = 0.1
# A narrowed genre needs this many titles, and must leave out this much of what it narrows.
LEAST_TITLES, LEAST_NARROWING = 8, 0.15
# A shared start of fewer titles is too often chance, and a series with fewer events shows no one's taste.
LEAST_SERIES, LEAST_SERIES_SHARE = 3, 0.001
# A name that also starts this many times as many titles is a common word, as in "Episode 2".
MOST_NAMESAKES = 3
WORDING = read_toml(__package__, "genres.toml")


@dataclass(frozen=True)
class Rule:
    requires: list[str]
    label: str
    terms: list[str]
    kind: str
    """Its most telling genre, by which it finds a category."""


@dataclass(frozen=True)
class Catalogue:
    items: pl.DataFrame
    facets: pl.DataFrame
    doc_terms: DocTermMatrix
    shares: NDArray[np.float64]
    """Each item's share of the events."""

    def values(self, prefix: str, min_items: int = 1) -> list[str]:
        """The facets of one sort, rarest first."""
        counted = pl.DataFrame({"facet": self.doc_terms.terms, "n": self.doc_terms.counts})
        found = counted.filter(pl.col("facet").str.starts_with(prefix), pl.col("n") >= min_items)
        return found.sort("n", "facet")["facet"].to_list()

    def measure(self, mixes: list[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[float, float]]:
        """Each mix's number of titles and share of events."""
        met = meeting(self.doc_terms, pl.Series([list(mix) for mix in mixes], dtype=pl.List(pl.String)))
        return dict(zip(mixes, zip(met.sum(axis=0), self.shares @ met, strict=True), strict=True))

    @property
    def is_of_films(self) -> bool:
        return bool(self.doc_terms.terms.is_in([GENRE + genre for genre in WORDING["film_genres"]]).any())


def learn_rules(items: pl.DataFrame, min_items: int) -> pl.DataFrame:
    """A topic per row, with the fields of `Rule`."""
    facets, events = item_facets(items), items["n_events"].to_numpy()
    catalogue = Catalogue(items, facets, DocTermMatrix.of(facets, len(items)), events / max(events.sum(), 1))
    films = catalogue.is_of_films
    rules = [*(_named(mix, films) for mix in _mixes(catalogue, min_items)), *_series(catalogue, min_items)]
    texts = pl.List(pl.String)
    schema = {"requires": texts, "label": pl.String(), "terms": texts, "kind": pl.String()}
    return pl.DataFrame(map(astuple, rules), schema, orient="row").unique("label", keep="first", maintain_order=True)


def _mixes(catalogue: Catalogue, min_items: int) -> list[tuple[str, ...]]:
    genres, eras = catalogue.values(GENRE, min_items), _eras(catalogue)
    common = genres[-MOST_GENRES:]
    timeless = [*((genre,) for genre in genres), *combinations(common, 2)]
    sizes = catalogue.measure(timeless + [(*mix, era) for mix in timeless if mix[0] in common for era in eras])
    kept: dict[tuple[str, ...], float] = {}
    for mix in sorted(sizes, key=len):
        n_titles, share = sizes[mix]
        least_share = LEAST_SHARE if mix[1:] and mix[1] in eras else LEAST_MIX_SHARE
        too_broad = bool(eras) and mix[-1] not in eras and share > BROAD_SHARE
        too_narrow = len(mix) > 1 and (n_titles < max(min_items, LEAST_TITLES) or share < least_share)
        wider = [kept[part] for part in combinations(mix, len(mix) - 1) if part in kept]
        if not too_broad and not too_narrow and all(share <= (1 - LEAST_NARROWING) * whole for whole in wider):
            kept[mix] = share
    # A genre that no era divides into usable parts stays whole, however broad.
    used = {facet for mix in kept if len(mix) < 3 and mix[-1] in eras for facet in mix}
    return [*kept, *((genre,) for genre in genres if genre not in used and (genre,) not in kept)]


def _eras(catalogue: Catalogue) -> list[str]:
    decades = sorted(catalogue.values(DECADE))
    shares = [share for _, share in catalogue.measure([(decade,) for decade in decades]).values()]
    n_old = int((np.cumsum(shares) < OLD_SHARE).sum())
    if n_old == len(decades) or len(decades) == 1:
        return []
    return [decades[n_old].replace(DECADE, BEFORE), *decades[n_old:]] if n_old > 1 else decades


def _series(catalogue: Catalogue, min_items: int) -> Iterator[Rule]:
    """Names that start several titles, most of which go on to a subtitle or number: remakes are no series."""
    sizes = catalogue.measure([(name,) for name in sorted(catalogue.values(SERIES, max(min_items, LEAST_SERIES)))])
    genres, films = catalogue.values(GENRE), catalogue.is_of_films
    all_titles = catalogue.items.select(title()).to_series()
    for (facet,), (n_titles, share) in sizes.items():
        if share < LEAST_SERIES_SHARE:
            continue
        parts = catalogue.items[catalogue.facets.filter(term=facet)["row"]]
        titles = parts.select(title().str.replace(r"(, The)? \(.*", "")).to_series()
        sequels = titles.filter(titles != facet.removeprefix(SERIES)).to_list()
        namesakes = all_titles.str.starts_with(facet.removeprefix(SERIES) + " ").sum()
        if 2 * len(sequels) > n_titles and namesakes <= min(MOST_NAMESAKES * n_titles, len(all_titles) / 2):
            name = _shared_start(sequels) or facet.removeprefix(SERIES)
            label = f"the {name} {'films' if films else 'series'}"
            # Its kind is the rarest genre of its best-known part.
            own = parts["tags"][parts["n_events"].arg_max() or 0]
            kinds = (_named((genre,), films).kind for genre in genres if genre.removeprefix(GENRE) in own)
            yield Rule([facet], label, [name], next(kinds, label))


def _shared_start(titles: list[str]) -> str:
    """The words that all titles start with, less a loose end such as `and the`."""
    columns = zip(*(text.split() for text in titles), strict=False)
    words = [column[0] for column in takewhile(lambda column: len({word.strip(":,") for word in column}) == 1, columns)]
    while words and (words[-1].islower() or words[-1] in ("The", "Part", "Episode", "-")):
        words.pop()
    return " ".join(words).strip(":,")


def _named(mix: tuple[str, ...], films: bool) -> Rule:
    genres = [facet.removeprefix(GENRE) for facet in mix if facet.startswith(GENRE)]
    era = [
        facet.removeprefix(DECADE) + "s" if facet.startswith(DECADE) else facet.replace(BEFORE, "pre-")
        for facet in mix[len(genres) :]
    ]
    return Rule(list(mix), " ".join([*era, _phrase(genres, films)]), [*genres, *era], _phrase(genres[:1], films))


def _phrase(genres: list[str], films: bool) -> str:
    forms = WORDING["genres"]
    if not all(genre in forms for genre in genres) or not (films or _all_fiction(genres)):
        return " and ".join(genres) + (" films" if films else "")
    *modifiers, head = sorted(genres, key=list(forms).index)
    noun = forms[head]["noun"].format(works="films" if films else "stories")
    return " ".join([*(forms[genre]["adjective"] for genre in modifiers), noun])


def _all_fiction(genres: list[str]) -> bool:
    """Outside films, "music" or "history" is a subject and needs no noun."""
    return not set(genres) & set(WORDING["subjects"])
