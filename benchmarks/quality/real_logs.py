"""The real logs, their targets, and their table."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

import polars as pl

from benchmarks.quality import foresight
from benchmarks.quality.foresight import Foresight
from benchmarks.quality.logs import prepare, read_if_present, with_pseudonyms
from benchmarks.quality.methods import product
from benchmarks.quality.table import markdown_row
from personaworlds.transforms.topics import Embedder

LOGS = {
    "online-retail": "log.parquet",
    "stackexchange-travel": "log.parquet",
    "movietweetings": "log.parquet",
    "complete-journey": "log.parquet",
    "movielens-small": "as-hashtags.parquet",
}
LEAST_MEAN_WITH_LIKE, LEAST_MEAN_FORESIGHT = 0.7, 0.09
LEAST_LIFT, MOST_SHUFFLED_LIKES = 1.7, 0.05
HEADER = ("Real logs", "Users with a like", "Likes per user", "Foresight", "Lift", "Shuffled: likes per user")

Result = tuple[str, Foresight, float]
"""A log's name, its figures, and its likes per user once shuffled."""


def measure(rows: pl.DataFrame, embedder: Embedder) -> Foresight:
    """The product's figures on rows from `split_histories`."""
    made = product(prepare(foresight.training_rows(rows), embedder))
    likes = made.claims.filter(kind="interest", polarity="like").select("user_id", subject="subjects")
    return foresight.score(with_pseudonyms(rows), likes.explode("subject").drop_nulls(), made.subjects)


def results(names: Iterable[str], data: Path, seed: int, embedder: Embedder) -> Iterator[Result]:
    for name in names:
        for rows in map(foresight.split_histories, read_if_present(data / name, LOGS[name])):
            yield name, measure(rows, embedder), measure(foresight.shuffled_within_periods(rows, seed), embedder).likes


def table_lines(measured: Iterable[Result]) -> Iterator[str]:
    """The table in Markdown, each log's row as soon as it is measured. Nothing without a log."""
    done: list[Result] = []
    for name, found, false_likes in measured:
        if not done:
            yield from map(markdown_row, (HEADER, ["---"] * len(HEADER)))
        done.append((name, found, false_likes))
        lift = _marked(found.lift or 0, (found.lift or 0) >= LEAST_LIFT, digits=2)
        shuffled = _marked(false_likes, false_likes <= MOST_SHUFFLED_LIKES)
        yield markdown_row(
            [name, f"{found.with_like:.3f}", f"{found.likes:.2f}", f"{found.foresight:.3f}", lift, shuffled]
        )
    if not done:
        return
    rows = [(found.with_like, found.likes, found.foresight, found.lift or 0, false) for _, found, false in done]
    with_like, likes, gain, mean_lift, false_likes = map(fmean, zip(*rows, strict=True))
    means = (
        _marked(with_like, with_like >= LEAST_MEAN_WITH_LIKE),
        f"{likes:.2f}",
        _marked(gain, gain >= LEAST_MEAN_FORESIGHT),
    )
    yield markdown_row([f"Mean of {len(done)}", *means, f"{mean_lift:.2f}", f"{false_likes:.3f}"])
    of_means = f"mean ≥ {LEAST_MEAN_WITH_LIKE}", "", f"mean ≥ {LEAST_MEAN_FORESIGHT}"
    yield markdown_row(["Target", *of_means, f"each ≥ {LEAST_LIFT}", f"each ≤ {MOST_SHUFFLED_LIKES}"])
    yield ""


def _marked(figure: float, met: bool, digits: int = 3) -> str:
    return f"{figure:.{digits}f}" + ("" if met else ", **missed**")
