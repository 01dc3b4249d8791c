"""How much personal data the scrubber removes from labelled text, and how much else, beside stock Presidio.

python -m benchmarks.pii [--data FOLDER] [--wnut dev|test] [--no-stock]
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.stock_presidio import NO_MODEL, load_stock_presidio
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.contacts import scrub_contacts
from personaworlds.transforms.privacy.item_text import redact_items, restricted_terms
from personaworlds.transforms.privacy.user_text import scrub_user_text
from personaworlds.transforms.text.placeholders import PLACEHOLDER
from personaworlds.transforms.text.tokenizer import tokenize

Scrubber = Callable[[pl.Series], pl.Series]

DATA = Path(__file__).parents[2] / "shared" / "data"
WNUT_FILES = {"dev": "emerging.dev.conll", "test": "emerging.test.annotated"}
SPAN_TARGETS = {
    "EMAIL_ADDRESS": 0.99,
    "CREDIT_CARD": 0.99,
    "IBAN_CODE": 0.99,
    "US_SSN": 0.99,
    "IP_ADDRESS": 0.99,
    "PHONE_NUMBER": 0.9,
    "STREET_ADDRESS": 0.8,
}


@dataclass(frozen=True)
class Figure:
    name: str
    part: int
    whole: int
    at_least: float = 0
    at_most: float = 1

    @property
    def met(self) -> bool:
        return self.at_least <= self.part / self.whole <= self.at_most

    @property
    def target(self) -> str:
        if self.at_least:
            return f">= {self.at_least:.0%}"
        return f"<= {self.at_most:.0%}" if self.at_most < 1 else ""

    def __str__(self) -> str:
        return f"{self.part / self.whole:.1%} ({self.part}/{self.whole})"


def words(text: str) -> Counter[str]:
    return Counter(tokenize(text))


def removed_words(texts: list[str], scrub: Scrubber) -> list[Counter[str]]:
    """Judged from the output alone: the words and numbers that each text lost."""
    scrubbed = scrub(pl.Series(texts)).str.replace_all(PLACEHOLDER, " ")
    return [words(text) - words(left) for text, left in zip(texts, scrubbed, strict=True)]


def presidio_figures(folder: Path, scrub: Scrubber) -> list[Figure]:
    """A span is gone when every word and number of it is."""
    records = json.loads((folder / "synth_dataset_v2.json").read_text(encoding="utf-8"))
    gone: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for record, removed in zip(records, removed_words([r["full_text"] for r in records], scrub), strict=True):
        for span in record["spans"]:
            kind, wanted = span["entity_type"], words(span["entity_value"])
            gone[kind] += (wanted & removed).total() if kind == "PERSON" else wanted <= removed
            total[kind] += wanted.total() if kind == "PERSON" else 1
    return [
        Figure("pii-presidio: name tokens gone", gone["PERSON"], total["PERSON"], at_least=0.95),
        *(Figure(f"pii-presidio: {kind} gone", gone[kind], total[kind], low) for kind, low in SPAN_TARGETS.items()),
    ]


def read_wnut(file: Path) -> list[list[tuple[str, bool]]]:
    """Each post's tokens, and whether they belong to a person's name."""
    posts = re.split(r"\n\s*\n", file.read_text(encoding="utf-8").strip())
    return [[(line.split("\t")[0], "person" in line.split("\t")[-1]) for line in post.split("\n")] for post in posts]


def wnut_figures(file: Path, scrub: Scrubber) -> list[Figure]:
    """Links must go, so they are no "other words". The words of a removed handle, hashtag or brand are."""
    posts = read_wnut(file)
    gone: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for post, removed in zip(
        posts, removed_words([" ".join(t for t, _ in post) for post in posts], scrub), strict=True
    ):
        kinds = [("link" if "://" in token else "name" if name else "word", words(token)) for token, name in post]
        # Links sort first, and take the "t" and "co" that went with them.
        for kind, wanted in sorted((entry for entry in kinds if entry[1]), key=lambda entry: entry[0]):
            gone[kind] += wanted <= removed if kind == "name" else bool(wanted & removed)
            total[kind] += 1
            removed.subtract(wanted & removed)
    return [
        Figure("pii-wnut17: name tokens gone", gone["name"], total["name"], at_least=0.8),
        Figure("pii-wnut17: other words gone", gone["word"], total["word"], at_most=0.05),
        Figure("pii-wnut17: the same, counting links", gone["word"] + gone["link"], total["word"] + total["link"]),
    ]


def title_figure(folder: Path, scrub: Scrubber) -> Figure:
    titles = pl.read_csv(folder / "movies.csv")["title"]
    return Figure("MovieLens: titles altered", int((scrub(titles) != titles).sum()), len(titles), at_most=0.05)


def scrub_titles(folder: Path, titles: pl.Series) -> pl.Series:
    """As a standard build does: a name stays when `privacy.crowd` users rated films that have it."""
    privacy = PrivacySettings()
    items = pl.read_csv(folder / "movies.csv").select(item_id="movieId", text=scrub_contacts(titles), n_users=1)
    seen = pl.read_csv(folder / "ratings.csv").join(
        restricted_terms(items, privacy), left_on="movieId", right_on="item_id"
    )
    k_anonymous = seen.filter(pl.col("userId").n_unique().over("term") >= privacy.crowd)["term"]
    return redact_items(items, k_anonymous, privacy)["text"]


def measure(data: Path, wnut: str = "test", stock: Scrubber | None = None) -> list[Figure]:
    typed = stock or (lambda texts: scrub_user_text(texts, PrivacySettings()))
    films = data / "movielens-small"
    return [
        *presidio_figures(data / "pii-presidio", typed),
        *wnut_figures(data / "pii-wnut17" / WNUT_FILES[wnut], typed),
        title_figure(films, stock or (lambda titles: scrub_titles(films, titles))),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="holds pii-presidio, pii-wnut17 and movielens-small")
    parser.add_argument("--wnut", choices=WNUT_FILES, default="test", help="develop rules on dev only")
    parser.add_argument("--no-stock", action="store_true", help="skip stock Presidio, which takes minutes")
    options = parser.parse_args()
    if not (options.data / "pii-presidio").is_dir():
        parser.error(f"{options.data} has no pii-presidio; give --data")
    ours = measure(options.data, options.wnut)
    stock = None if options.no_stock else load_stock_presidio()
    theirs = measure(options.data, options.wnut, stock) if stock else ["not run"] * len(ours)
    print("| Figure | Target | personaworlds | Stock Presidio |\n|---|---|---|---|")
    for figure, other in zip(ours, theirs, strict=True):
        print(f"| {figure.name} | {figure.target} | {figure}{'' if figure.met else ' MISSED'} | {other} |")
    if not stock and not options.no_stock:
        print(NO_MODEL)
    return 0 if all(figure.met for figure in ours) else 1


if __name__ == "__main__":
    raise SystemExit(main())
