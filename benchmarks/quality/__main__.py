"""Prints the quality tables in Markdown, with default settings: the real logs, then the rest beside two baselines.

python -m benchmarks.quality [--seeds N...] [--data FOLDER] [--only SECTION...] [--logs NAME...]
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.quality import real_logs
from benchmarks.quality.foresight import EARLIER_SHARE
from benchmarks.quality.logs import Prepared, prepare, read_if_present, shuffled, simulated_rows, with_pseudonyms
from benchmarks.quality.measures import Measures, against_later, against_truth, per_user
from benchmarks.quality.methods import METHODS, Claimed
from benchmarks.quality.table import markdown
from personaworlds.models.embedder import prepare_embedder
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.vocabulary import POSITIVE
from personaworlds.transforms.simulation import FeedSpec, simulate
from personaworlds.transforms.topics import Embedder

Trial = tuple[Prepared, Callable[[Claimed], Measures]]

DATA = Path(__file__).parents[3] / "shared" / "data"
# The method was developed on seeds below 100.
SEEDS = (101, 102, 103)
PLANTED = FeedSpec(users=150)
GISTBENCH_SHAPE = FeedSpec(users=60, days=9, rows_per_user=4000, items=5_000_000)
LEAST_RATINGS = 50
SECTIONS = ("real", "planted", "made-up", "gistbench-shape", "single-users", "nulls", "movielens")


def planted(spec: FeedSpec, seeds: Iterable[int], embedder: Embedder) -> Iterator[Trial]:
    for seed in seeds:
        feed = simulate(replace(spec, seed=seed))
        truth = {name: with_pseudonyms(frame) for name, frame in feed.truth.items()}
        yield prepare(simulated_rows(feed), embedder), partial(against_truth, truth=truth)


def nulls(seeds: list[int], data: Path, embedder: Embedder) -> Iterator[Trial]:
    def trial(name: str, rows: pl.DataFrame, long_term: bool = False) -> Trial:
        return prepare(rows, embedder), lambda made: {name: per_user(made, rows["user_id"].n_unique(), long_term)}

    def feed(**changes: object) -> pl.DataFrame:
        return simulated_rows(simulate(replace(PLANTED, seed=seeds[0], **changes)))  # type: ignore[arg-type]

    yield trial("Shuffled planted feed: claims per user", shuffled(feed(), seeds[0]))
    yield trial("Shuffled, positives only: claims per user", shuffled(feed(negatives=False), seeds[0]))
    yield trial("Runs but no tastes: long-term claims per user", feed(tastes=False, topic_run=0.7), long_term=True)
    if ratings := read_if_present(data / "movielens-small", "ratings.csv", "movies.csv"):
        for seed in seeds:
            yield trial("Shuffled MovieLens: claims per user", shuffled(ratings[0], seed))
    if sample := read_if_present(data / "gistbench-slice", "interactions.csv"):
        for seed in range(seeds[0], seeds[0] + 10):
            yield trial("Shuffled GISTBench slice: claims per user", shuffled(sample[0], seed))


def movielens(data: Path, embedder: Embedder) -> Iterator[Trial]:
    for rows in read_if_present(data / "movielens-small", "ratings.csv", "movies.csv"):
        rows = rows.filter(pl.len().over("user_id") >= LEAST_RATINGS).sort("user_id", "ts", "object_id")
        is_earlier = (pl.int_range(pl.len()) < EARLIER_SHARE * pl.len()).over("user_id")
        parts = rows.filter(is_earlier), rows.filter(~is_earlier)
        earlier, later = (with_pseudonyms(part.filter(pl.col("signal").is_in(POSITIVE))) for part in parts)
        measure = partial(against_later, earlier=earlier, later=later, n_users=rows["user_id"].n_unique())
        yield prepare(parts[0], embedder, later=parts[1]), measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=list(SEEDS))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--logs", nargs="+", choices=real_logs.LOGS, default=real_logs.LOGS, help="of the real ones")
    options = parser.parse_args()
    embedder = prepare_embedder(Settings().topics, partial(print, file=sys.stderr))
    seeds = options.seeds
    sections = {
        "planted": ("Planted feed", planted(PLANTED, seeds, embedder)),
        "made-up": ("Made-up vocabulary", planted(replace(PLANTED, made_up_words=True), seeds, embedder)),
        "gistbench-shape": ("GISTBench's shape", planted(GISTBENCH_SHAPE, seeds[:1], embedder)),
        "single-users": ("Single users", planted(FeedSpec(users=1), range(seeds[0], seeds[0] + 20), embedder)),
        "nulls": ("Nothing to find", nulls(seeds, options.data, embedder)),
        "movielens": ("MovieLens", movielens(options.data, embedder)),
    }
    if "real" in options.only:
        for line in real_logs.table_lines(real_logs.results(options.logs, options.data, seeds[0], embedder)):
            print(line, flush=True)
    for name in (name for name in options.only if name in sections):
        title, trials = sections[name]
        results = [{method: measure(claim(log)) for method, claim in METHODS.items()} for log, measure in trials]
        if results:
            print(
                markdown(title, results, with_targets=name not in ("gistbench-shape", "single-users")),
                end="\n\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
