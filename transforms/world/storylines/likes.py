"""The real likes from which a story could grow at a time: one that holds, and one that has just emerged or ended."""

import polars as pl

from personaworlds.schemas.tables.storylines import Source
from personaworlds.schemas.vocabulary import Dynamics, Polarity, State
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.world.context.world_context import WorldContext

# For this long, the start or the end of a like is news.
NEWS_FOR = "14d"
COLUMNS = ("claim_id", "topic_id", "until")


def with_likes(context: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `COLUMNS` and `category_number` of a like that holds, and with `turn_` before them, of one that is news.

    `turn_source` says which news it is. Each piece of news is offered once.
    """
    held = context.with_interest(rows, "story").select(*rows.columns, *COLUMNS)
    turns = join_latest(rows.select("user", "ts"), _turning_points(context), tolerance=NEWS_FOR)
    is_first = pl.struct("claim_id", "source").is_first_distinct()
    turns = turns.select(pl.when(is_first).then(pl.col("source", *COLUMNS)))
    category = context.subjects.topics["category_number"]
    held, turns = (likes.with_columns(category.gather(likes["topic_id"]).fill_null(-1)) for likes in (held, turns))
    return held.with_columns(turns.rename(lambda name: f"turn_{name}"))


def _turning_points(context: WorldContext) -> pl.DataFrame:
    likes = context.interests.intervals.filter(polarity=Polarity.LIKE)
    emerging = likes.join(context.claims.claims.filter(dynamics=Dynamics.EMERGING), on="claim_id", how="semi")
    emerged = emerging.filter(pl.col("claim_id").is_first_distinct())
    is_over = pl.col("state").is_in([State.FADED, State.SUPERSEDED]) & pl.col("valid_to").is_null()
    over = context.claims.states.filter(is_over).select("claim_id", until="valid_from")
    # Through a related like, the user would go on talking about it.
    ended = likes.join(over, on=["claim_id", "until"], how="semi").join(context.isolated_claims(), "claim_id", "semi")
    found = [
        emerged.select("user", "claim_id", "topic_id", "until", ts="since", source=pl.lit(Source.NEW_LIKE)),
        ended.select("user", "claim_id", "topic_id", ts="until", source=pl.lit(Source.ENDED_LIKE)),
    ]
    news = pl.concat(found, how="diagonal")
    if context.past:
        news = news.join(context.past.all_stories(), on=["claim_id", "source"], how="anti")
    return news.sort("user", "ts", "claim_id")
