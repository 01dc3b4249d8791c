"""Chooses each user's stories, one after another, so that each fits the person, the week and the stories so far."""

from collections import deque
from typing import NamedTuple

import numpy as np
import polars as pl

from personaworlds.schemas.settings.chats import ChatsSettings
from personaworlds.schemas.tables.storylines import Source
from personaworlds.schemas.vocabulary import Split
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import BoolArray, FloatArray, IntArray
from personaworlds.transforms.random_choice import below_expr, bernoulli
from personaworlds.transforms.world import word_lists
from personaworlds.transforms.world.context import clock, standing_facts
from personaworlds.transforms.world.context.memory_habits import MemoryHabits
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.storylines.course import with_matters
from personaworlds.transforms.world.storylines.likes import with_likes
from personaworlds.transforms.world.storylines.shapes import Shapes, story_shapes

# A user gets a story for every so many chats, and at most one for every so many days.
CHATS_A_STORY, DAYS_A_STORY = 9, 3
USUAL_DAYS = 9
# Against 1 for any other story. Few stories suit a given like, so each must weigh more.
SOURCE_WEIGHTS = {Source.LIKE: 12.0, Source.NEW_LIKE: 60.0, Source.ENDED_LIKE: 40.0}
REMEMBERED_AREA_WEIGHT, UNFINISHED_WEIGHT, REPEAT_WEIGHT = 5.0, 0.2, 0.02
DAYS_BETWEEN_STARTS, DAYS_BETWEEN_TRIPS, DAYS_BETWEEN_REPEATS = 2, 14, 180
# No story that began more than this many stories ago is still running.
MOST_RUNNING = 16
NEVER, FOREVER = -(10**7), 10**7


def plan_stories(context: WorldContext, habits: MemoryHabits, settings: ChatsSettings) -> pl.DataFrame:
    """A row a story: `user`, `nth`, `cast_ref`, `plot`, `day_zero`, and its like's `claim_id` and `topic_id`.

    The stories that the past left open are among them.
    """
    openings = with_likes(context, _openings(context, settings))
    openings = openings.with_columns(clock.local_day(pl.col(end)).fill_null(FOREVER) for end in ("until", "turn_until"))
    planned = []
    for is_test in (False, True):
        own = openings.filter((pl.col("split") == Split.TEST) == is_test)
        planner = _Planner(context, habits, story_shapes(is_test, context.subjects.kind))
        if context.past:
            planner.recall(context.past)
        planned += [planner.choose(rows) for rows in own.sort("nth", "user").partition_by("nth") or [own]]
    stories = pl.concat(planned)
    if context.past:
        earlier = context.past.all_stories().filter(~pl.col("source").is_in([Source.CONFIDENCE, Source.ERRAND]))
        stories = stories.with_columns(
            pl.col("nth") + pl.Series(context.count_by_user(earlier)).gather(stories["user"])
        )
        stories = pl.concat([stories, context.past.resumed_stories(side=False)], how="diagonal_relaxed")
    return stories.sort("user", "nth", "cast_ref")


def _openings(context: WorldContext, settings: ChatsSettings) -> pl.DataFrame:
    """The days on which stories are due, spread over the whole days of each span."""
    people = context.people.with_columns(
        first_day=clock.local_day(pl.col("start_ts")) + 1, last_day=clock.local_day(pl.col("to_ts")) - 1
    )
    wanted = (pl.col("event_budget") * settings.share / CHATS_A_STORY + 0.7).cast(pl.Int64)
    has_episode = bernoulli(settings.episode_rate, "has an episode", "user_seed")
    people = people.with_columns(n=pl.min_horizontal(wanted, (pl.col("days") // DAYS_A_STORY).clip(1)))
    # An episode needs days to itself, so it is due early and waits for them.
    people = people.with_columns(
        episode_from=pl.when(has_episode).then(below_expr(pl.col("n") * 0.6, "hard", "user_seed"))
    )
    room = (pl.col("last_day") - pl.col("first_day") - USUAL_DAYS).clip(0)
    progress = (pl.col("nth") + keyed_random.uniform_expr("story's start", "ref")) / pl.col("n")
    columns = ("user", "span_seed", "split", "mobility", "utc_offset", "first_day", "last_day", "episode_from", "n")
    return (
        clock.repeat_rows(people.select(columns))
        .with_columns(ref=keyed_random.bits_expr("story", "span_seed", "nth"))
        .with_columns(day=pl.col("first_day") + (progress * room).cast(pl.Int64))
        .with_columns(
            ts=clock.instant(pl.col("day"), -pl.col("utc_offset")),
            wants_episode=(pl.col("nth") >= pl.col("episode_from")).fill_null(False),
            trip_weight=pl.col("mobility").replace_strict(
                word_lists.listing("traits")["mobility"], return_dtype=pl.Float64
            ),
        )
    )


class _Running(NamedTuple):
    """One round's stories, by user."""

    start: IntArray
    end: IntArray
    booked: IntArray
    ruled_out: keyed_random.Bits
    changed: keyed_random.Bits


class _Planner:
    """Holds what each user's stories so far have settled. Matrices are by the round's users and by plot."""

    def __init__(self, context: WorldContext, habits: MemoryHabits, shapes: Shapes) -> None:
        self._context, self._habits, self._shapes = context, habits, shapes
        n_users, plots = context.people.height, shapes.plots
        self._plots = {
            name: plots[name].to_numpy()
            for name in (
                "ruled_out",
                "sets",
                "changed",
                "matters",
                "again",
                "last_day",
                "last_step",
                "must_reach",
                "booked",
            )
        }
        self._is = {source: (plots["source"] == source).to_numpy() for source in Source}
        self._kind = plots["kind"].rank("dense").to_numpy().astype(np.int64) - 1
        self._facts = context.people["facts"].to_numpy().copy()
        self._matters = np.zeros(n_users, dtype=np.uint64)
        self._told = np.full((n_users, self._kind.max(initial=0) + 1), NEVER, dtype=np.int32)
        self._free_from, self._busy_until, self._last_trip = (np.full(n_users, NEVER) for _ in range(3))
        self._had_episode = np.zeros(n_users, dtype=bool)
        self._running: deque[_Running] = deque(maxlen=MOST_RUNNING)

    def recall(self, past: Past) -> None:
        """Starts from what the past has settled, with its open stories running."""
        context, plots = self._context, self._shapes.plots

        def dated(rows: pl.DataFrame, at: str) -> tuple[IntArray, IntArray]:
            days = context.with_profile(rows, "utc_offset").select(clock.local_day(pl.col(at)))
            return rows["user"].to_numpy(), days.to_series().to_numpy()

        latest = past["standing_facts"].sort("valid_from").unique("user", keep="last")
        self._facts[latest["user"].to_numpy()] = standing_facts.of_rows(latest, context.people).to_numpy()
        self._matters = with_matters(self._matters, past.used_plots())
        told = past.stories().join(plots.select("kind", number=self._kind).unique(), on="kind")
        user, day = dated(told, "ts")
        np.maximum.at(self._told, (user, told["number"].to_numpy()), day)
        np.maximum.at(self._last_trip, *dated(past["stays"].filter("away"), "to_ts"))
        # No trip takes a user away from what is already in their calendar.
        np.maximum.at(self._busy_until, *dated(past["calendar"], "ends_at"))
        self._had_episode[past["episodes"]["user"].to_numpy()] = True

        running = past.resumed.join(plots.select("plot").with_row_index("shape"), on="plot").sort("day_zero", "nth")
        running = running.with_columns(round=pl.int_range(pl.len()).over("user"))
        for stories in running.sort("round", "user").partition_by("round"):
            self._settle(*(stories[name].to_numpy() for name in ("user", "shape", "day_zero")))

    def choose(self, openings: pl.DataFrame) -> pl.DataFrame:
        user = openings["user"].to_numpy()
        today = np.maximum(openings["day"].to_numpy(), self._free_from[user])
        start = self._starts(user, today)
        fits = self._fits_person(user, today, start) & self._fits_days(openings, today, start)
        weights = fits * self._weights(openings, start)
        episodes = weights * self._is[Source.EPISODE]
        is_due = openings["wants_episode"].to_numpy() & ~self._had_episode[user] & episodes.any(axis=1)
        totals = np.where(is_due[:, None], episodes, weights - episodes).cumsum(axis=1)
        draw = keyed_random.uniform("which story", openings["ref"].to_numpy()) * totals[:, -1]
        told = np.flatnonzero(totals[:, -1] > 0)
        plot = (totals[told] <= draw[told, None]).sum(axis=1)
        self._settle(user[told], plot, start[told, plot])

        chosen = openings[told].with_columns(
            self._shapes.plots.select("plot", "source")[plot], day_zero=start[told, plot]
        )
        source = pl.col("source")
        like = (
            pl.when(source == Source.LIKE).then(name).when(source == pl.col("turn_source")).then(f"turn_{name}")
            for name in ("claim_id", "topic_id")
        )
        return chosen.select("user", "nth", "plot", "day_zero", *like, cast_ref="ref")

    def _starts(self, user: IntArray, today: IntArray) -> IntArray:
        """A trip or an episode waits for the other stories to end, and each story for a weekday that suits it."""
        alone_from = self._shapes.plots["alone_from"].fill_null(FOREVER).to_numpy()
        earliest = np.maximum(today[:, None], self._busy_until[user, None] + 1 - alone_from)
        return earliest + self._shapes.wait[earliest % 7, np.arange(len(alone_from))]

    def _fits_person(self, user: IntArray, today: IntArray, start: IntArray) -> BoolArray:
        """A fact that a running story changes suits no script, and one that it relies on may not change."""
        plots, facts, relied_on = self._plots, self._facts[user], np.zeros(len(user), dtype=np.uint64)
        for story in self._running:
            runs = story.end[user] >= today
            facts, relied_on = facts | story.changed[user] * runs, relied_on | story.ruled_out[user] * runs
        told = self._told[user][:, self._kind]
        is_fresh = (told == NEVER) & ((self._matters[user, None] & plots["matters"]) == 0)
        may_recur = (told != NEVER) & plots["again"] & (start - told >= DAYS_BETWEEN_REPEATS)
        agrees = ((facts[:, None] & plots["ruled_out"]) | (relied_on[:, None] & plots["sets"])) == 0
        return agrees & (is_fresh | may_recur) & ~self._context.shunned_categories[user][:, self._shapes.shows]

    def _fits_days(self, openings: pl.DataFrame, today: IntArray, start: IntArray) -> BoolArray:
        """No two stories book the same day."""
        user, plots = openings["user"].to_numpy(), self._plots
        booked = np.zeros(len(user), dtype=np.int64)
        for story in self._running:
            since = today - story.start[user]
            booked |= story.booked[user] >> since.clip(0, 63)
        is_free = ((booked[:, None] >> (start - today[:, None]).clip(0, 63)) & plots["booked"]) == 0
        is_rested = ~self._is[Source.TRIP] | (start - self._last_trip[user, None] >= DAYS_BETWEEN_TRIPS)
        return is_free & is_rested & (start + plots["must_reach"] <= openings["last_day"].to_numpy()[:, None])

    def _weights(self, openings: pl.DataFrame, start: IntArray) -> FloatArray:
        plots, column = self._shapes.plots, lambda name: openings[name].to_numpy()[:, None]
        weight = plots.select(pl.col("source").replace_strict(SOURCE_WEIGHTS, default=1.0) / pl.col("n_endings"))
        weights = np.tile(weight.to_series().to_numpy(), (len(openings), 1))
        weights[:, self._is[Source.TRIP]] *= column("trip_weight")
        end = start + self._plots["last_day"]
        for source, prefix in ((Source.LIKE, ""), (Source.NEW_LIKE, "turn_"), (Source.ENDED_LIKE, "turn_")):
            has_like = openings["turn_source"].eq_missing(source) if prefix else openings["claim_id"].is_not_null()
            own = self._is[source]
            suits = self._shapes.suits[:, own][openings[f"{prefix}category_number"].to_numpy()]
            weights[:, own] *= has_like.to_numpy()[:, None] & suits & (end[:, own] < column(f"{prefix}until") - 1)
        weights *= np.where(self._habits.remembered(openings, plots["area"]), REMEMBERED_AREA_WEIGHT, 1)
        weights *= np.where(start + self._plots["last_step"] > column("last_day"), UNFINISHED_WEIGHT, 1)
        return weights * np.where(self._told[openings["user"].to_numpy()][:, self._kind] == NEVER, 1, REPEAT_WEIGHT)

    def _settle(self, user: IntArray, plot: IntArray, start: IntArray) -> None:
        chosen = {name: values[plot] for name, values in self._plots.items()}
        end, alone_to = start + chosen["last_day"], self._shapes.plots["alone_to"].fill_null(NEVER).to_numpy()[plot]
        self._facts[user] = self._facts[user] & ~chosen["changed"] | chosen["sets"]
        self._matters[user] |= chosen["matters"]
        self._told[user, self._kind[plot]] = start
        self._busy_until[user] = np.maximum(self._busy_until[user], end)
        self._free_from[user] = start + np.maximum(alone_to + 1, DAYS_BETWEEN_STARTS)
        self._last_trip[user] = np.where(self._is[Source.TRIP][plot], end, self._last_trip[user])
        self._had_episode[user] |= self._is[Source.EPISODE][plot]

        def by_user(values: np.ndarray, default: int = 0) -> np.ndarray:
            spread = np.full(len(self._facts), default, dtype=values.dtype)
            spread[user] = values
            return spread

        listed = (chosen[name] for name in ("booked", "ruled_out", "changed"))
        self._running.append(_Running(by_user(start), by_user(end, NEVER), *map(by_user, listed)))
