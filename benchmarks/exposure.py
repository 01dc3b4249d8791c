"""What each preset gives away of real logs, and what it is still good for.

python -m benchmarks.exposure DATA_FOLDER [--logs NAME...] [--presets NAME...] [--out DIR]

Half of the users with 20 or more items are built. The attacks set them against the other half, on whom the
recommender is also tried. The simulated feed is built whole, for its dislikes and reversals.
"""

import argparse
import contextlib
import os
import sys
from pathlib import Path
from zlib import crc32

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.linalg import svds

from benchmarks.quality.logs import KEY, with_pseudonyms
from benchmarks.quality.table import markdown_row
from personaworlds import Release, open_release
from personaworlds.pipeline.cli.main import main as personaworlds
from personaworlds.transforms.synthesis.audit import TARGET_ITEMS, Histories, audit, some_known, user_matrix

LOGS = {
    "online-retail": "log.parquet",
    "movietweetings": "log.parquet",
    "movielens-small": "as-hashtags.parquet",
    "complete-journey": "log.parquet",
    "stackexchange-travel": "log.parquet",
}
SIMULATED, SIMULATED_USERS = "simulated", 500
# The recommender is a truncated SVD, which is told 10 of a user's items and names 20 more.
RANK, KNOWN, RECOMMENDED = 20, 10, 20
ATTACKS = ("Membership AUC", "Extra revealed", "Precision, of the log's")
PERSONAS = ("With a like", "Interests per user", "With a dislike", "With a reversal")
PERSONA_FIGURES = """
    SELECT count(DISTINCT user_id) FILTER (polarity = 'like'), count(*),
        count(DISTINCT user_id) FILTER (polarity = 'dislike'), count(DISTINCT user_id) FILTER (dynamics = 'reversed')
    FROM claims WHERE kind = 'interest'"""


def run(*command: object) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        if status := personaworlds(list(map(str, command))):
            sys.exit(status)


def build(log: Path, preset: str) -> Release:
    out = log.with_name(f"{log.stem}-{preset}")
    run("build", log, "--out", out, "--work", f"{out}-work", "--set", f"privacy.preset={preset}")
    return open_release(str(out))


def split_log(source: Path, half: Path) -> Histories:
    """Writes the members' rows to `half`."""
    rows = pl.read_parquet(source).cast({"user_id": pl.String, "object_id": pl.String})
    rows = rows.filter(pl.n_unique("object_id").over("user_id") >= TARGET_ITEMS)
    is_member = pl.col("user_id").is_in([user for user in rows["user_id"].unique() if crc32(user.encode()) % 2])
    rows.filter(is_member).write_parquet(half)
    sides = (with_pseudonyms(rows.filter(side)) for side in (is_member, ~is_member))
    return Histories(*(side.select("user_id", thing="item_id").unique() for side in sides))


def precision(trained_on: pl.DataFrame, tried_on: pl.DataFrame) -> float:
    things = pl.concat([trained_on["thing"], tried_on["thing"]]).unique().sort()
    world, people = (user_matrix(rows, things, 1, len(rows)) for rows in (trained_on, tried_on))
    basis = svds(sparse.diags_array(world.sum(axis=1) ** -0.5) @ world, k=RANK, random_state=0)[2]
    known = some_known(people, KNOWN, 0)
    scores = np.where(known.toarray(), -np.inf, known @ basis.T @ basis)
    best = np.argpartition(-scores, RECOMMENDED, axis=1)[:, :RECOMMENDED]
    return float(np.take_along_axis(people.toarray(), best, axis=1).mean())


def attacks(release: Release, real: Histories) -> list[str]:
    published = release.duckdb().sql("SELECT DISTINCT user_id, item_id AS thing FROM events WHERE origin = 'observed'")
    found = audit(real, rows := published.pl())
    use = precision(rows, real.held_out) / precision(real.members, real.held_out)
    return [f"{found.membership_auc.value:.3f}", f"{found.extra_revealed.value:z.3f}", f"{use:.2f}"]


def personas(release: Release) -> list[str]:
    counts = release.duckdb().sql(PERSONA_FIGURES).fetchall()[0]
    return [f"{count / release.manifest['counts']['users']:.2f}" for count in counts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--logs", nargs="+", choices=[*LOGS, SIMULATED], default=[*LOGS, SIMULATED])
    parser.add_argument("--presets", nargs="+", default=["standard", "anonymous"])
    parser.add_argument("--out", type=Path, default=Path("out/exposure"))
    options = parser.parse_args()
    os.environ["PERSONAWORLDS_KEY"] = KEY.decode()
    options.out.mkdir(parents=True, exist_ok=True)
    header = ["Log", "Preset", *ATTACKS, *PERSONAS]
    print(markdown_row(header), markdown_row(["---"] * len(header)), sep="\n")
    for name in options.logs:
        log = options.out / f"{name}.parquet"
        real = split_log(options.data / name / LOGS[name], log) if name in LOGS else None
        if not log.exists():
            run("simulate", "--users", SIMULATED_USERS, "--seed", 1, "--out", log)
        for preset in options.presets:
            release = build(log, preset)
            exposure = attacks(release, real) if real else [""] * len(ATTACKS)
            print(markdown_row([name, f"`{preset}`", *exposure, *personas(release)]), flush=True)


if __name__ == "__main__":
    main()
