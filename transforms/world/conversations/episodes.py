"""Invented hard times. They are drawn from a user's luck alone, so they say nothing about the real person."""

import polars as pl

from personaworlds.schemas.tables.conversations import ChatKind
from personaworlds.schemas.vocabulary import Origin, Platform
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import repertoire
from personaworlds.transforms.world.conversations.script import Script, lay_out, line

PHASES = ("onset", "middle", "easing")
N_CHATS = len(PHASES)

# Never more than half of a life, though, so that life goes on after it.
SHORTEST, LONGEST = 4 * clock.AWAKE, 7 * clock.AWAKE
LATEST_START = 0.8


def live_through(backdrop: WorldContext, users: pl.Series) -> Script:
    episodes = _draw(backdrop, users)
    chats = clock.repeated(episodes.with_columns(n=N_CHATS)).with_columns(
        ref=keyed_random.bits_expr("episode chat", "user_seed", "nth")
    )
    progress = (pl.col("nth") + keyed_random.uniform_expr("episode chat", "ref") / 2) / N_CHATS
    chats = chats.with_columns(
        backdrop.later(chats, (progress * pl.col("span")).cast(pl.Int64), at="from_ts").alias("ts"),
        phase=pl.lit(pl.Series(PHASES)).gather(pl.col("nth")),
        platform=pl.lit(Platform.CHATBOT.value),
        grave=True,
    )
    told = {"episode": "row", "value": "cue", "scene": "ref"}
    dealt = {"scene": "user_seed", "deal": "nth"}
    goes_on = keyed_random.uniform_expr("episode goes on", "ref") < 0.8
    thanks = goes_on & (keyed_random.uniform_expr("episode thanks", "ref") < 0.6)
    return Script(
        chats=chats.select(
            *("user", "ref", "ts", "platform", "episode_id"),
            generated=True,
            kind=pl.lit(ChatKind.CONFIDING.value),
            subject="kind",
        ),
        lines=lay_out(
            chats,
            line(0, "hard.opening", **dealt),
            line(0, pl.format("episode.{}", "phase"), **told),
            line(1, pl.format("episode.{}_answer", "phase"), **told),
            line(2, pl.format("hard_{}.ask", "phase"), goes_on, **told),
            line(3, pl.format("hard_{}.answer", "phase"), goes_on, **told),
            line(4, "hard.thanks", thanks, **dealt),
            line(5, "hard.sign_off", thanks, **dealt),
        ),
        tables={
            "episodes": episodes.select("user", "episode_id", "kind", "summary", "cue", "from_ts", "to_ts", "origin")
        },
    )


def _draw(backdrop: WorldContext, users: pl.Series) -> pl.DataFrame:
    kinds = repertoire.load().episodes
    people = backdrop.people.select("user", "user_seed", "utc_offset", "from_ts", "to_ts")[users]
    life = clock.waking_seconds(pl.col("to_ts")) - clock.waking_seconds(pl.col("from_ts"))
    episodes = people.with_columns(
        kinds[keyed_random.below(len(kinds), "episode", people["user_seed"])],
    ).with_columns(
        span=pl.min_horizontal(clock.between(SHORTEST, LONGEST, "episode span", "user_seed"), life // 2),
        cue=repertoire.some_value("episode cue", "user_seed"),
        episode_id=keyed_random.opaque_ids("episode", people["user_seed"].to_numpy()),
        origin=pl.lit(Origin.GENERATED.value),
    )
    wait = ((life - pl.col("span")) * LATEST_START * keyed_random.uniform_expr("episode start", "user_seed")).cast(
        pl.Int64
    ) + 1
    episodes = episodes.with_columns(backdrop.later(episodes, wait, at="from_ts"))
    return episodes.with_columns(to_ts=backdrop.later(episodes, pl.col("span"), at="from_ts"))
