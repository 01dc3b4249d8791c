"""The readers' speed in each format, and ingest's memory on long texts. Run it on a quiet machine.

python -m benchmarks.readers speed [--rows 1000000]
python -m benchmarks.readers memory [--rows 800000] [--format csv]

The logs are kept between runs, in out/bench.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from wordfreq import top_n_list

from personaworlds.pipeline.inputs import plan_inputs, read_split
from personaworlds.schemas.settings import Settings
from personaworlds.transforms.simulation import FeedSpec, simulate

LOGS = Path("out/bench")
WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "csv": pl.DataFrame.write_csv,
    "multiline.csv": lambda rows, file: rows.with_columns(pl.col("object_text") + ', "é"\n2').write_csv(file),
    "jsonl": pl.DataFrame.write_ndjson,
    "json": pl.DataFrame.write_json,
    "parquet": pl.DataFrame.write_parquet,
}
TEXT_BYTES = 2_000
MAX_WORKER_BYTES = 2e9
SAMPLE_SECONDS = 0.05


def log_file(name: str, form: str, rows: Callable[[], pl.DataFrame]) -> Path:
    file, partial = LOGS / f"{name}.{form}", LOGS / f"partial-{name}.{form}"
    if not file.exists():
        LOGS.mkdir(parents=True, exist_ok=True)
        WRITERS[form](rows(), partial)
        partial.rename(file)
    return file


def feed(n_rows: int) -> pl.DataFrame:
    return simulate(FeedSpec(users=n_rows // 90 + 1, rows_per_user=100, items=20_000)).rows.head(n_rows)


def with_long_texts(rows: pl.DataFrame) -> pl.DataFrame:
    """Each row gets a `user_text` of its own, of common English words."""
    rng, words = np.random.default_rng(0), pl.Series(top_n_list("en", 5_000)).str.extract("^([a-z]+)$").drop_nulls()
    sentences = pl.Series(" ".join(words.gather(rng.integers(len(words), size=20))) for _ in range(20_000))
    parts = (pl.lit(sentences.gather(rng.integers(len(sentences), size=len(rows)))) for _ in range(18))
    return rows.with_columns(user_text=pl.concat_str(parts, separator=". ").str.head(TEXT_BYTES))


def speed(n_rows: int) -> None:
    """From a file to standard rows, in this process; the best of three runs."""
    for form in WRITERS:
        file, runs = log_file(f"feed-{n_rows}", form, lambda: feed(n_rows)), []
        for _ in range(3):
            started, plan = time.monotonic(), plan_inputs([str(file)], None, Settings())
            n_read = sum(len(batch.rows) for split in plan.splits for batch in read_split(split, plan))
            runs.append(time.monotonic() - started)
        print(f"{form:<14}{n_read:>12,} rows{min(runs):8.2f} s{n_read / min(runs):12,.0f} rows/s", flush=True)


def memory(n_rows: int, form: str) -> None:
    """The largest resident size of any one process of a build, which is ended once ingest is done."""
    file = log_file(f"long-text-{n_rows}", form, lambda: with_long_texts(feed(n_rows)))
    with tempfile.TemporaryDirectory(dir=LOGS) as scratch, (Path(scratch) / "output").open("w") as output:
        command = [sys.executable, "-m", "personaworlds", "build", str(file), "--out", f"{scratch}/worlds"]
        environment = os.environ | {"PERSONAWORLDS_KEY": "a key for benchmarks alone"}
        build = psutil.Popen([*command, "--set=topics.embedder=lexical"], stdout=output, stderr=output, env=environment)
        peak, printed = 0, Path(output.name)
        while not re.search(r"(?m)^\[1/\d+\] .* s$", printed.read_text()):
            if build.poll() is not None:
                sys.exit(printed.read_text())
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, *(each.memory_info().rss for each in (build, *build.children(recursive=True))))
            time.sleep(SAMPLE_SECONDS)
        processes = [build, *build.children(recursive=True)]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(processes, timeout=10)
    print(f"{file.name}: {file.stat().st_size / 1e9:.2f} GB on disk, {peak / 1e9:.2f} GB in the largest process")
    sys.exit(peak > MAX_WORKER_BYTES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "memory"])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--format", choices=list(WRITERS), default="csv")
    given = parser.parse_args()
    speed(given.rows or 1_000_000) if given.measure == "speed" else memory(given.rows or 800_000, given.format)
