"""Whole builds beside DuckDB's sort of the same file: `make bench`, or `make bench CASES="million"`.

Every figure is one whole process tree, start-up included. Run it on a quiet machine.
"""

import os
import re
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil

from personaworlds.pipeline.inputs.simulated import write_feed
from personaworlds.transforms.simulation import FeedSpec, simulate

FEEDS = Path("out/bench")
SAMPLE_SECONDS = 0.25
HEAVY_ROWS, SMALL_ROWS = 2_000_000, 10_000


@dataclass(frozen=True)
class Case:
    spec: FeedSpec
    row_wise: bool = False
    heavy_user: bool = False
    anonymous: bool = False
    many_tags: bool = False
    """Each item has six to twelve tags, and the rows are in order of time, as a service would log them."""
    runs: int = 1
    """The median is reported."""


TEN_MILLION = FeedSpec(users=100_000, rows_per_user=100, items=200_000)
CASES = {
    "1k": Case(FeedSpec(users=10, rows_per_user=100, seed=1), runs=5),
    "1m": Case(FeedSpec(users=10_000, rows_per_user=100, items=20_000)),
    "10m": Case(TEN_MILLION, runs=3),
    "10m-tags": Case(TEN_MILLION, many_tags=True, runs=3),
    "10m-others": Case(TEN_MILLION, row_wise=True, anonymous=True),
    "gistbench": Case(FeedSpec(users=1_000, rows_per_user=4_000, days=9, items=1_000_000)),
    "heavy": Case(FeedSpec(users=10_000, rows_per_user=100, items=200_000), heavy_user=True),
    "million": Case(FeedSpec(users=1_000_000, rows_per_user=100, items=5_000_000)),
}
USUAL = ("1k", "1m", "10m", "10m-tags", "gistbench", "heavy")

FLOOR = """
import duckdb, sys
duckdb.read_csv(sys.argv[1]).order("user_id, interaction_time").write_parquet(sys.argv[2], compression="zstd")
"""
ROW_WISE = """
import apache_beam as beam, csv, os, sys
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
options = PipelineOptions([f"--direct_num_workers={os.cpu_count()}", "--direct_running_mode=multi_processing"])
header = open(sys.argv[1]).readline().strip().split(",")
with beam.Pipeline(FnApiRunner(), options) as pipeline:
    (
        pipeline
        | beam.io.ReadFromText(sys.argv[1], skip_header_lines=1)
        | beam.Map(lambda line: dict(zip(header, next(csv.reader([line])))))
        | beam.GroupBy(lambda row: row["user_id"])
        | beam.MapTuple(lambda user, rows: sum(1 for _ in rows))
    )
"""


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_bytes: int
    output: str


def measure(*command: str | Path) -> Measure:
    """Memory is the sum of resident sizes over the process tree, so shared libraries count once per process."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.monotonic(), 0
        environment = os.environ | {"PERSONAWORLDS_KEY": "a key for benchmarks alone"}
        process = psutil.Popen([str(word) for word in command], stdout=output, stderr=output, env=environment)
        while process.poll() is None:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
                process.wait(SAMPLE_SECONDS)
            except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                continue
        seconds = time.monotonic() - started
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(text)
    return Measure(seconds, peak, text)


def feed(name: str, case: Case) -> Path:
    """Kept between runs."""
    file = FEEDS / f"{name}.csv"
    if not file.exists():
        partial = FEEDS / f"partial-{name}.csv"
        write_feed(case.spec, partial)
        if case.heavy_user:
            crowd = FeedSpec(users=500, rows_per_user=4_500, items=case.spec.items, first_user=case.spec.users)
            rows = simulate(crowd).rows.sort("user_id").head(HEAVY_ROWS).with_columns(user_id=pl.lit("sim-heavy-user"))
            with partial.open("ab") as stream:
                rows.write_csv(stream, include_header=False)
        if case.many_tags:
            with_many_tags(pl.read_csv(partial)).sort("interaction_time", maintain_order=True).write_csv(partial)
        partial.rename(file)
    return file


def with_many_tags(rows: pl.DataFrame) -> pl.DataFrame:
    """Each item borrows tags from two items like it, and then from unrelated ones."""
    items = rows.select("object_id", "object_text").unique("object_id").sort("object_text", "object_id")
    own = pl.col("object_text").str.extract_all(r"#[^#]*[^# ]")
    borrowed = [own.shift(1), own.shift(-1), *(own.shuffle(seed) for seed in range(8))]
    tags = pl.concat_list(own, *(each.fill_null([]) for each in borrowed)).list.unique(maintain_order=True)
    items = items.with_columns(object_text=tags.list.head(6 + pl.int_range(pl.len()) % 7).list.join(" "))
    return rows.drop("object_text").join(items, on="object_id", maintain_order="left").select(rows.columns)


def compare(name: str) -> float:
    case, scratch = CASES[name], FEEDS / "scratch"
    log = feed(name, case)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    rows, users, items = (
        pl.scan_csv(log).select(pl.len(), pl.col("user_id", "object_id").n_unique()).collect(engine="streaming").row(0)
    )
    print(f"\n{name}: {rows:,} rows, {users:,} users, {items:,} items seen, {log.stat().st_size / 1e6:,.0f} MB")

    def report(title: str, run: Measure) -> None:
        figures = f"{run.seconds:8.1f} s {rows / run.seconds:12,.0f} rows/s {run.peak_bytes / 1e9:6.2f} GB"
        print(f"  {title:<16}{figures} {run.seconds / floor.seconds:6.1f} x floor", flush=True)

    def build(preset: str) -> Measure:
        for folder in (preset, f"{preset}.work"):
            shutil.rmtree(scratch / folder, ignore_errors=True)
        command = ("build", log, "--out", scratch / preset, "--set", f"privacy.preset={preset}")
        return measure(Path(sys.executable).with_name("personaworlds"), *command)

    # For a small log, the floor is the time that it takes to start any Beam program.
    floor_script = FLOOR if rows > SMALL_ROWS else "import apache_beam"
    presets = ("standard", "anonymous")[: 1 + case.anonymous]
    rounds = [
        [measure(sys.executable, "-c", floor_script, log, scratch / "floor.parquet"), *map(build, presets)]
        for _ in range(case.runs)
    ]
    floor, *builds = (sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in zip(*rounds, strict=True))
    report("floor", floor)
    for preset, median in zip(presets, builds, strict=True):
        report(preset, median)
        stages = re.findall(r"^\[\d+/\d+\] (\w+) .* ([\d.]+) s$", median.output, re.MULTILINE)
        print("    " + ", ".join(f"{stage} {taken} s" for stage, taken in stages), flush=True)
    if case.runs > 1:
        pairs = (
            f"{run.seconds:.1f} s and {run.peak_bytes / 1e9:.2f} GB over {low.seconds:.1f} s" for low, run, *_ in rounds
        )
        print("    " + "; ".join(pairs), flush=True)
    if case.row_wise:
        report("row-wise Beam", measure(sys.executable, "-c", ROW_WISE, log))
    shutil.rmtree(scratch)
    return builds[0].seconds


def main(names: list[str]) -> None:
    if unknown := set(names) - set(CASES):
        sys.exit(f"No such case: {', '.join(unknown)}. The cases are: {', '.join(CASES)}.")
    FEEDS.mkdir(parents=True, exist_ok=True)
    seconds = {name: compare(name) for name in names or USUAL}
    if {"1m", "10m"} <= seconds.keys():
        print(f"\nTen times the rows and users took {seconds['10m'] / seconds['1m']:.1f} times as long.")


if __name__ == "__main__":
    main(sys.argv[1:])
