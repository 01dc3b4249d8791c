"""Decides how far each earlier life goes on, with how many events, and which of its open stories are resumed."""

from dataclasses import replace

import numpy as np
import polars as pl

from personaworlds.schemas.settings.life import LifeSettings
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.people import MIN_EVENTS_COUNTED
from personaworlds.transforms.world.context.places import homes_named
from personaworlds.transforms.world.continuation.outdated import EVENT, without_scenes

# A span of this many days counts as at least `MIN_EVENTS_COUNTED` rows, and a shorter one in proportion. By default,
# a month with a single row then has just room for a new story.
FULL_SPAN_DAYS = 60
# Late rows need generated events too, so a span has at least this much waking time, and this much more for each event.
LEAST_SPAN, SPAN_AN_EVENT = clock.HOUR, 5 * clock.MINUTE


def with_spans(past: Past, shard: Shard, topics: pl.DataFrame, settings: LifeSettings) -> Past:
    """The past with its `spans` and `resumed` stories. `topics` are the earlier version's.

    A life goes on to its last row. One with no new row stays as it is, unless it has too few generated events.
    """
    users = _counts(past, shard)
    elapsed = (pl.col("last_ts") - pl.col("start_ts")).dt.total_seconds() / (FULL_SPAN_DAYS * clock.DAY)
    n_new = pl.col("n_observed") - pl.col("n_known")
    wanted = (pl.max_horizontal(n_new, MIN_EVENTS_COUNTED * elapsed.clip(0, 1)) * settings.volume).ceil()
    lacking = (pl.col("n_observed") * settings.volume).ceil() - pl.col("n_generated")
    users = users.with_columns(
        goes_on=(n_new > 0) | (lacking > 0), event_budget=pl.max_horizontal(wanted, lacking).cast(pl.Int64)
    )
    room = (LEAST_SPAN + SPAN_AN_EVENT * pl.col("event_budget")).clip(upper_bound=settings.min_days * clock.AWAKE)
    end = pl.max_horizontal("last_ts", clock.after_waking(pl.col("start_ts"), room))
    users = users.with_columns(to_ts=pl.when("goes_on").then(end).otherwise("start_ts"))

    resumed = _resumable(past, shard, topics).join(users.filter("goes_on"), on="user", how="semi")
    rest = without_scenes(past, past["storylines"].join(resumed, on="storyline_id", how="semi").select(EVENT))
    n_retold = pl.Series(_n_generated(past, shard) - _n_generated(rest, shard)).gather(users["user"])
    spans = users.select("user", "start_ts", "to_ts", pl.col("event_budget") + n_retold)
    events = past["events"].select(*EVENT, "ts", "platform", "action").join(rest["events"], on=EVENT, how="anti")
    return replace(rest, spans=spans, resumed=resumed.drop("storyline_id"), retold=past["messages"].join(events, EVENT))


def _counts(past: Past, shard: Shard) -> pl.DataFrame:
    now = shard.observed.group_by("user").agg(n_observed=pl.len().cast(pl.Int64), last_ts=pl.max("ts"))
    users = past["profiles"].select("user", start_ts="life_end")
    users = users.with_columns(homes_named(past["profiles"]["home_city"])["utc_offset"]).join(now, on="user")
    known = np.bincount(past["events"].drop_nulls("obs")["user"].to_numpy(), minlength=len(shard.users))
    user = users["user"].to_numpy()
    return users.with_columns(n_known=known[user], n_generated=_n_generated(past, shard)[user])


def _n_generated(past: Past, shard: Shard) -> np.ndarray:
    return np.bincount(past["events"].filter(origin=Origin.GENERATED)["user"].to_numpy(), minlength=len(shard.users))


def _resumable(past: Past, shard: Shard, topics: pl.DataFrame) -> pl.DataFrame:
    """The open stories whose script the library still has, and whose like, if any, still has its name."""
    openings = past["storylines"].filter(pl.col("cause_seq").is_null()).select("storyline_id", "source", "claim_id")
    likes = past["claims"].select("claim_id", topic_id=pl.col("topic_ids").list.first())
    stories = past.used_plots().join(openings, on="storyline_id").join(likes, on="claim_id", how="left")
    named = ["topic_id", "label", "category"]
    renamed = topics.join(shard.population.topics.select(named), on=named, how="anti", nulls_equal=True)
    columns = ("user", "nth", "plot", "day_zero", "claim_id", "topic_id", "source", "storyline_id")
    stories = stories.join(renamed, on="topic_id", how="anti")
    return stories.select(*columns, cast_ref=pl.col("cast_key").reinterpret(signed=False)).sort("user", "cast_ref")
