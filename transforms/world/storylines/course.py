"""What the stories make of each life: where the user is, when times are hard, and which facts stand."""

import numpy as np
import polars as pl

from personaworlds.schemas.tables.storylines import Source
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms import keyed_random
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.world.context import clock, standing_facts
from personaworlds.transforms.world.context.past import Past, generated_ref
from personaworlds.transforms.world.context.places import list_stays
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.wording import slot_values
from personaworlds.transforms.world.storylines.shapes import AFTERMATH_DAYS


class Course:
    def __init__(self, context: WorldContext, steps: pl.DataFrame) -> None:
        self._people, self._steps, self._past = context.people, steps, context.past
        self._stories = steps.group_by("user", "cast_ref", maintain_order=True).agg(
            pl.col("plot", "source", "kind", "friend", "is_open").first(),
            from_ts=pl.col("ts").first(),
            to_ts=pl.col("ts").last(),
        )
        trips = steps.filter(pl.col("nights") > 0)
        self.stays = list_stays(
            context.people,
            trips.select("user", booked_at="ts", from_ts="starts_at", to_ts="ends_at", place="destination_place"),
            _earlier_moves(context.past) if context.past else None,
        )
        self._changes = self._fact_changes()
        self._situations = self._list_situations()
        # By user, the matters of their stories.
        self.matters = with_matters(np.zeros(context.people.height, dtype=np.uint64), self._stories)
        if context.past:
            self.matters = with_matters(self.matters, context.past.used_plots())

    def with_situation(self, rows: pl.DataFrame, at: str = "ts") -> pl.DataFrame:
        """Adds the user's `city` at that time, whether they are `away` or `is_low`, and their `facts`."""
        found = join_latest(rows.select("user", at=at), self._situations, at="at")
        return rows.with_columns(found.select("city", "away", "is_low", "facts"))

    def without_story_friends(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Drops the rows whose `friend` is in a story at that time, in which they may be ill, away or not speaking."""
        running = rows.select("user", "ref", "ts", "friend").join(self._stories, on=["user", "friend"])
        return rows.join(running.filter(pl.col("ts").is_between("from_ts", "to_ts")), on=["user", "ref"], how="anti")

    def standing_facts_table(self) -> pl.DataFrame:
        first = self._people.select("user", "facts", valid_from="from_ts")
        changes = self._changes.select("user", "facts", "ref", valid_from="ts")
        rows = pl.concat([first, changes], how="diagonal").sort("user", "valid_from")
        valid_to = pl.col("valid_from").shift(-1).over("user")
        return rows.select("user", "ref", "valid_from", *standing_facts.as_columns(pl.col("facts")), valid_to=valid_to)

    def episodes_table(self) -> pl.DataFrame:
        known, episodes = library.load(), self._stories.filter(source=Source.EPISODE)
        cues = known.values.with_row_index("value_row").filter(slot="cue").select("script", "value_row")
        episodes = episodes.with_columns(known.plots.select("script", "summary")[episodes["plot"]]).join(cues, "script")
        return episodes.select(
            *("user", "kind", "summary", "from_ts"),
            to_ts=pl.col("to_ts") + clock.seconds(clock.HOUR),
            episode_id=episode_ids(episodes),
            cue=slot_values(episodes["value_row"], episodes["cast_ref"]),
            origin=pl.lit(Origin.GENERATED),
        )

    def _fact_changes(self) -> pl.DataFrame:
        """The steps that change a fact, with the user's `facts` after each. They are few."""
        changes = self._steps.filter(pl.col("sets") > 0).select("user", "ref", "ts", "sets", "changed")
        if self._past:
            earlier = self._past["standing_facts"].drop_nulls("seq")
            facts, every_bit = standing_facts.of_rows(earlier, self._people), pl.lit(2**64 - 1, pl.UInt64)
            earlier = earlier.select("user", ref=generated_ref("seq"), ts="valid_from", sets=facts, changed=every_bit)
            changes = pl.concat([changes, earlier])
        changes = changes.sort("user", "ts")
        current, after = self._people["facts"].to_numpy().copy(), []
        for user, sets, changed in changes.select("user", "sets", "changed").rows():
            current[user] = int(current[user]) & ~changed | sets
            after.append(current[user])
        return changes.select("user", "ref", "ts", facts=pl.Series(after, dtype=pl.UInt64))

    def _list_situations(self) -> pl.DataFrame:
        """A row whenever any part of a situation changes. A fact that a running story may change has every value."""
        hard = self._stories.filter(source=Source.EPISODE).select("user", "from_ts", "to_ts")
        if self._past:
            hard = pl.concat([hard, self._past["episodes"].select(hard.columns)])
        changing = self._stories.with_columns(library.load().plots["changed"].gather(self._stories["plot"]))
        after_life = pl.lit(self._people["to_ts"].gather(changing["user"])) + clock.seconds(clock.DAY)
        changing = changing.with_columns(to_ts=pl.when("is_open").then(after_life).otherwise("to_ts"))
        changing = changing.filter(pl.col("changed") > 0)
        parts = [
            self._people.select("user", "facts", ts="from_ts", is_low=False, opened=pl.lit(0, pl.UInt64)),
            self.stays.select("user", "city", "away", ts="from_ts"),
            self._changes.select("user", "ts", "facts"),
            hard.select("user", ts="from_ts", is_low=True),
            hard.select("user", ts=pl.col("to_ts") + clock.seconds(AFTERMATH_DAYS * clock.DAY), is_low=False),
            changing.select("user", ts="from_ts", opened="changed"),
            changing.select("user", ts="to_ts", closed="changed"),
        ]
        # Each user's first rows give every column, so nothing is filled in from another user's.
        rows = pl.concat(parts, how="diagonal").sort("user", "ts", maintain_order=True)
        opened, closed = (pl.col(name).fill_null(0).cast(pl.Int64) for name in ("opened", "closed"))
        in_flux = (opened - closed).cum_sum().cast(pl.UInt64)
        filled = rows.with_columns(pl.col("city", "away", "is_low", "facts").forward_fill())
        return filled.select("user", "ts", "city", "away", "is_low", pl.col("facts") | in_flux)


def _earlier_moves(past: Past) -> pl.DataFrame:
    """The past's trips, each with the time at which it was `booked_at`, and the returns from them."""
    booked = past.with_times("calendar").filter(kind="travel").group_by("user", from_ts="starts_at", to_ts="ends_at")
    moves = past["stays"].filter(pl.col("from_ts") > pl.min("from_ts").over("user"))
    return moves.join(booked.agg(booked_at=pl.min("ts")), on=["user", "from_ts", "to_ts"], how="left")


def with_matters(taken: keyed_random.Bits, cast: pl.DataFrame) -> keyed_random.Bits:
    """Each user's matters, with those of these rows' plots."""
    taken = taken.copy()
    np.bitwise_or.at(taken, cast["user"].to_numpy(), library.load().plots["matters"].gather(cast["plot"]).to_numpy())
    return taken


def episode_ids(rows: pl.DataFrame) -> pl.Series:
    return keyed_random.opaque_ids("episode", rows["cast_ref"].to_numpy())
