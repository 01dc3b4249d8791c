"""A log that is large enough for the anonymous preset."""

import numpy as np
import polars as pl

from tests import builds

GENRES = ("Comedy", "Horror", "Western", "Musical", "Thriller", "Documentary", "Fantasy", "Mystery")
N_FILMS, N_USERS, N_ROWS = 160, 300, 24
START, DAY, HOUR = 1_700_006_400, 86_400, 3600
COLUMNS = ["user_id", "object_id", "interaction_time", "interaction_type", "object_text", "user_text"]
# With few tasks and a short life, a build takes seconds.
QUICK = ("--set", "tasks.users=5", "--set", "topics.item_kind=films")
ANONYMOUS = ("--set", "privacy.preset=anonymous", *QUICK)


def film(n):
    return f"No. {n} ({1960 + n % 53}) | {GENRES[n % len(GENRES)]}"


def evening_viewers(n_users=N_USERS):
    """Each favours two neighbouring genres, and watches between 18:00 and 22:00 over 60 days."""
    rng, genre, rows = np.random.default_rng(0), np.arange(N_FILMS) % len(GENRES), []
    for user in range(n_users):
        odds = 1 + 12 * np.isin(genre, (user % len(GENRES), (user + 1) % len(GENRES)))
        for n in rng.choice(N_FILMS, N_ROWS, replace=False, p=odds / odds.sum()):
            time = START + rng.integers(60) * DAY + 18 * HOUR + rng.integers(4 * HOUR)
            rows.append((f"u{user}", f"f{n}", time, "like", film(n), "loved the zeppelin" if user % 2 else None))
    return pl.DataFrame(rows, COLUMNS, orient="row")


def anonymous_out(once):
    """The `--out` folder of the evening viewers under the anonymous preset."""

    def make(folder):
        evening_viewers().write_parquet(folder / "log.parquet")
        builds.build(folder / "log.parquet", folder / "out", *ANONYMOUS)

    return once("evening-viewers", make) / "out"
