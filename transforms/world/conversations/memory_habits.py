"""In which areas of life each user relies on the chatbot's memory, and when that shifts."""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.conversations import Area
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.world_context import WorldContext

AREAS = pl.Series("area", [area.value for area in Area])

# How many areas need memory: a minority, so that storing everything is wasteful.
N_REMEMBERED = 3
SHIFT_RATE = 0.5
# A shift swaps this many of the remembered areas, and comes in the middle fifth of a user's timeline.
N_SWAPPED = 2
SHIFT_FROM, SHIFT_WITHIN = 0.4, 0.2


class MemoryHabits:
    def __init__(self, context: WorldContext) -> None:
        progress = SHIFT_FROM + SHIFT_WITHIN * keyed_random.uniform_expr("habit shift", "user_seed")
        elapsed = (pl.col("to_ts") - pl.col("from_ts")).dt.total_seconds() * progress
        shift = pl.col("from_ts") + clock.seconds(elapsed.cast(pl.Int64))
        shifts = bernoulli(SHIFT_RATE, "habits shift", "user_seed")
        self.spans = context.people.select("user", "from_ts", shift_ts=pl.when(shifts).then(shift))
        user_seed = context.people["user_seed"].to_numpy()[:, None]
        # By user, the areas in a ring. The first `N_REMEMBERED` need memory, and a shift rotates the ring.
        self.order = np.argsort(keyed_random.bits("order of areas", user_seed, np.arange(len(AREAS))), kind="stable")

    def area(self, rows: pl.DataFrame, nth: pl.Series) -> pl.Series:
        """Each row's `nth` area, cyclically: of the user's remembered areas for a `project`, else of the rest."""
        count = nth.cast(pl.Int64).to_numpy()
        position = np.where(rows["project"], count % N_REMEMBERED, N_REMEMBERED + count % (len(AREAS) - N_REMEMBERED))
        return AREAS[self.order[rows["user"].to_numpy(), (position + self._rotation(rows)) % len(AREAS)]]

    def needs_memory(self, rows: pl.DataFrame) -> pl.Series:
        """Whether each row's `area` needs memory for its user at its time."""
        area = rows["area"].replace_strict(AREAS, range(len(AREAS)), default=0, return_dtype=pl.Int64).to_numpy()
        position = np.argsort(self.order)[rows["user"].to_numpy(), area]
        return pl.Series((position - self._rotation(rows)) % len(AREAS) < N_REMEMBERED)

    def table(self) -> pl.DataFrame:
        def areas(first: int) -> pl.Expr:
            return pl.concat_list(pl.lit(AREAS[self.order[:, first + nth]]) for nth in range(N_REMEMBERED)).list.sort()

        before = self.spans.select("user", "from_ts", to_ts="shift_ts", areas=areas(0))
        after = self.spans.select("user", from_ts="shift_ts", areas=areas(N_SWAPPED)).drop_nulls()
        return pl.concat([before, after], how="diagonal")

    def shifted(self, rows: pl.DataFrame) -> pl.Series:
        return (rows["ts"] >= self.spans["shift_ts"][rows["user"]]).fill_null(False)

    def _rotation(self, rows: pl.DataFrame) -> IntArray:
        return self.shifted(rows).to_numpy() * N_SWAPPED
