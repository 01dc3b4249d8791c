"""In which areas of life each user relies on the chatbot's memory, and when that shifts."""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.conversations import Area
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import BoolArray, IntArray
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
        if context.past:
            earlier = context.past["memory_habits"].group_by("user").agg(shift_ts=pl.max("to_ts"))
            self.spans = self.spans.update(earlier, on="user", include_nulls=True)
        user_seed = context.people["user_seed"].to_numpy()[:, None]
        # By user, the areas in a ring. The first `N_REMEMBERED` need memory, and a shift rotates the ring.
        self.order = np.argsort(keyed_random.bits("order of areas", user_seed, np.arange(len(AREAS))), kind="stable")
        self._positions = np.argsort(self.order)

    def some_area(self, rows: pl.DataFrame) -> pl.Series:
        """An area for each row: one that then needs memory if it is `remembered`, else one that does not."""
        draw = keyed_random.below(N_REMEMBERED * (len(AREAS) - N_REMEMBERED), "area", rows["ref"].to_numpy())
        position = np.where(rows["remembered"], draw % N_REMEMBERED, N_REMEMBERED + draw // N_REMEMBERED)
        return AREAS[self.order[rows["user"].to_numpy(), (position + self._rotation(rows)) % len(AREAS)]]

    def remembered(self, rows: pl.DataFrame, areas: pl.Series) -> BoolArray:
        """By row and area, whether it needs memory for the row's user at its time."""
        position = self._positions[rows["user"].to_numpy()][:, _numbers(areas)]
        return (position - self._rotation(rows)[:, None]) % len(AREAS) < N_REMEMBERED

    def needs_memory(self, rows: pl.DataFrame) -> BoolArray:
        """Whether each row's own `area` does."""
        position = self._positions[rows["user"].to_numpy(), _numbers(rows["area"])]
        return (position - self._rotation(rows)) % len(AREAS) < N_REMEMBERED

    def table(self) -> pl.DataFrame:
        def areas(first: int) -> pl.Expr:
            return pl.concat_list(pl.lit(AREAS[self.order[:, first + nth]]) for nth in range(N_REMEMBERED)).list.sort()

        before = self.spans.select("user", "from_ts", to_ts="shift_ts", areas=areas(0))
        after = self.spans.select("user", from_ts="shift_ts", areas=areas(N_SWAPPED)).drop_nulls()
        return pl.concat([before, after], how="diagonal")

    def _rotation(self, rows: pl.DataFrame) -> IntArray:
        return (rows["ts"] >= self.spans["shift_ts"][rows["user"]]).fill_null(False).to_numpy() * N_SWAPPED


def _numbers(areas: pl.Series) -> IntArray:
    return areas.cast(pl.Enum(AREAS)).to_physical().to_numpy()
