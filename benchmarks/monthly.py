"""The table of docs/monthly.md: `python -m benchmarks.monthly [LOG.parquet] [--users N] [--months N] [--anew]`.

Builds a log as it stood at the end of each of its last months, and compares each version with the one before.
A log has the standard columns, with `interaction_time` in seconds. Without one, the simulator makes it.
"""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.quality.logs import KEY
from personaworlds import Release, open_release
from personaworlds.pipeline.cli.main import main as personaworlds
from personaworlds.pipeline.workdir.keys import KEY_VARIABLE
from personaworlds.transforms.keyed_random import hash_text
from personaworlds.transforms.simulation import FeedSpec, simulate

MONTH = 30 * 86_400
Share = tuple[int, int]


def logs_by_month(rows: pl.DataFrame, months: int) -> Iterator[pl.DataFrame]:
    """The whole log so far, every 30 days up to its end."""
    time = pl.col("interaction_time")
    return (rows.filter(time <= time.max() - back * MONTH) for back in reversed(range(months)))


def kept(old: Release, new: Release) -> dict[str, Share]:
    """How many of the old version's things the new one has, of how many. People count only if they have new rows."""
    counts = old.polars("profiles").join(new.polars("profiles"), on="user_id")
    users = counts.filter(pl.col("n_observed_right") > pl.col("n_observed")).select("user_id")

    def share(before: pl.DataFrame, after: pl.DataFrame) -> Share:
        return len(before.join(after, on=before.columns, how="semi", nulls_equal=True)), len(before)

    def theirs(query: str) -> Share:
        before, after = (release.duckdb().sql(query).pl().join(users, "user_id", "semi") for release in (old, new))
        return share(before, after)

    def everyones(query: str) -> list[pl.DataFrame]:
        return [release.duckdb().sql(query).pl() for release in (old, new)]

    claims = everyones(
        "SELECT user_id, claim_id, polarity, label FROM claims JOIN topics ON topic_id = topic_ids[1] "
        "WHERE kind = 'interest' AND basis <> 'lapsed'"
    )
    found_again = claims[0].join(claims[1], on=["user_id", "polarity", "label"], how="semi")
    tasks = everyones("SELECT task_id, user_id, epoch_us(asked_at) AS at, type, prompt, options FROM questions")
    topics = everyones("SELECT topic_id, label FROM topics")
    timed = "SELECT user_id, epoch_us(ts) AS at, {} FROM {} JOIN events USING (user_id, seq)"
    return {
        "Name, home and job": theirs("SELECT user_id, name, home_city, job FROM users JOIN profiles USING (user_id)"),
        "Friends": theirs("SELECT user_id, contact_id, name, closeness FROM contacts"),
        "Generated messages, with time and text": theirs(
            timed.format("turn, text", "messages") + " WHERE messages.origin = 'generated'"
        ),
        "Calendar changes": theirs(timed.format("title, op, epoch_us(starts_at) AS starts", "calendar")),
        "Trips": theirs("SELECT user_id, city, epoch_us(from_ts) AS at FROM stays WHERE away"),
        "Open stories that have new steps or still wait": _going_on(old, new, users),
        "Topics, with id and name": share(*topics),
        "Topics that are new, of the later version's": (len(topics[1]) - share(*topics)[0], len(topics[1])),
        "Interests that pass their test again": (len(found_again), len(claims[0])),
        "Of those, with the same id": share(found_again, claims[1]),
        "Task ids in both that ask the same": share(tasks[0].join(tasks[1], on="task_id", how="semi"), tasks[1]),
    }


def _going_on(old: Release, new: Release, users: pl.DataFrame) -> Share:
    if "scripts_used" not in old.tables:
        return 0, 0
    left_open = old.polars("scripts_used").drop_nulls("storyline_id").join(users, on="user_id", how="semi")
    stories = (
        "SELECT storyline_id, kind, epoch_us(min(ts)) AS start, count(*) AS steps "
        "FROM storylines JOIN events USING (user_id, seq) GROUP BY ALL"
    )
    before, after = (release.duckdb().sql(stories).pl() for release in (old, new))
    still_open = pl.col("storyline_id").is_in(new.polars("scripts_used")["storyline_id"].implode())
    same = before.join(after, on=["storyline_id", "kind", "start"])
    going = same.filter((pl.col("steps_right") > pl.col("steps")) | still_open)
    return len(left_open.join(going, on="storyline_id", how="semi")), len(left_open)


def measure(rows: pl.DataFrame, months: int, folder: Path, flags: list[str]) -> dict[str, Share]:
    """The sums over each two months in a row."""
    totals: dict[str, Share] = {}
    releases = []
    for log in logs_by_month(rows, months):
        log.write_parquet(folder / "log.parquet")
        with contextlib.redirect_stdout(sys.stderr):
            if status := personaworlds(["build", str(folder / "log.parquet"), "--out", str(folder / "worlds"), *flags]):
                sys.exit(status)
        releases.append(open_release(folder / "worlds"))
    for old, new in pairwise(releases):
        for name, (part, whole) in kept(old, new).items():
            so_far = totals.get(name, (0, 0))
            totals[name] = (so_far[0] + part, so_far[1] + whole)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", type=Path)
    parser.add_argument("--users", type=int, default=300, help="a sample by hash")
    parser.add_argument("--months", type=int, default=3)
    parser.add_argument("--anew", action="store_true", help="build without --continue")
    parser.add_argument("--out", type=Path, help="keep the versions in this new folder")
    arguments = parser.parse_args()
    if arguments.log:
        rows = pl.read_parquet(arguments.log)
        users = rows["user_id"].unique().cast(pl.String)
        sampled = users.gather(hash_text(users).argsort()[: arguments.users])
        rows = rows.filter(pl.col("user_id").cast(pl.String).is_in(sampled.implode()))
    else:
        rows = simulate(FeedSpec(users=arguments.users, days=30 * arguments.months)).rows
    os.environ[KEY_VARIABLE] = KEY.decode()
    flags = ["--workers", "1", *([] if arguments.anew else ["--continue"])]
    with TemporaryDirectory() as temporary:
        folder = arguments.out or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for name, (part, whole) in measure(rows, arguments.months, folder, flags).items():
            print(f"| {name} | {part / max(whole, 1):.1%} of {whole:,} |")


if __name__ == "__main__":
    main()
