"""Episodes: invented hard times, told in three chats. Drawn from `user_seed` alone, they reveal nothing real."""

import polars as pl

from personaworlds.schemas.platforms import CHATBOT
from personaworlds.schemas.tables.conversations import ChatKind
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import grammar_tables
from personaworlds.transforms.world.conversations.script import BY_USER, ChatScript, expand_lines, line

PHASES = ("onset", "middle", "easing")
N_CHATS = len(PHASES)

# An episode's length. It is also capped at half of the life, so that there are events after it.
SHORTEST, LONGEST = 4 * clock.AWAKE, 7 * clock.AWAKE
LATEST_START = 0.8


def script_episodes(context: WorldContext, users: pl.Series) -> ChatScript:
    episodes = _draw_episodes(context, users)
    chats = clock.repeat_rows(episodes.with_columns(n=N_CHATS))
    chats = chats.with_columns(ref=keyed_random.bits_expr("episode chat", "user_seed", "nth"))
    progress = (pl.col("nth") + keyed_random.uniform_expr("episode chat", "ref") / 2) / N_CHATS
    chats = chats.with_columns(
        context.after_waking(chats, (progress * pl.col("span")).cast(pl.Int64), at="from_ts").alias("ts"),
        phase=pl.lit(pl.Series(PHASES)).gather(pl.col("nth")),
        platform=pl.lit(CHATBOT),
        serious=True,
    )
    told = {"episode": "row", "value": "cue", "shuffle_key": "ref"}
    goes_on = bernoulli(0.8, "episode goes on", "ref")
    thanks = goes_on & bernoulli(0.6, "episode thanks", "ref")
    planned = chats.select("user", "ref", "ts", "platform", "episode_id", subject="kind")
    return ChatScript(
        chats=planned.with_columns(generated=True, kind=pl.lit(ChatKind.CONFIDING)),
        lines=expand_lines(
            chats,
            line(0, "hard.opening", **BY_USER),
            line(0, pl.format("episode.{}", "phase"), **told),
            line(1, pl.format("episode.{}_answer", "phase"), **told),
            line(2, pl.format("hard_{}.ask", "phase"), goes_on, **told),
            line(3, pl.format("hard_{}.answer", "phase"), goes_on, **told),
            line(4, "hard.thanks", thanks, **BY_USER),
            line(5, "hard.sign_off", thanks, **BY_USER),
        ),
        tables={"episodes": episodes},
    )


def _draw_episodes(context: WorldContext, users: pl.Series) -> pl.DataFrame:
    kinds = grammar_tables.load().episodes
    people = context.people.select("user", "user_seed", "utc_offset", "from_ts", "to_ts")[users]
    life = clock.waking_seconds(pl.col("to_ts")) - clock.waking_seconds(pl.col("from_ts"))
    episodes = people.with_columns(kinds[keyed_random.below(len(kinds), "episode", people["user_seed"])]).with_columns(
        span=pl.min_horizontal(clock.log_uniform(SHORTEST, LONGEST, "episode span", "user_seed"), life // 2),
        cue=grammar_tables.some_value("episode cue", "user_seed"),
        episode_id=keyed_random.opaque_ids("episode", people["user_seed"].to_numpy()),
        origin=pl.lit(Origin.GENERATED.value),
    )
    start = (life - pl.col("span")) * LATEST_START * keyed_random.uniform_expr("episode start", "user_seed")
    episodes = episodes.with_columns(context.after_waking(episodes, start.cast(pl.Int64) + 1, at="from_ts"))
    return episodes.with_columns(to_ts=context.after_waking(episodes, pl.col("span"), at="from_ts"))
