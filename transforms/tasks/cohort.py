"""Which users get tasks, and what each shard tells of the people among whom they stand."""

import polars as pl

from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms.engagements.shard import Shard


def chosen(users: pl.DataFrame, settings: TasksSettings) -> pl.DataFrame:
    """The rows of the cohort. Choosing again among the choices of each shard gives the choice of the whole log."""
    wanted = settings.users
    ranked = users.sort(_hash(), "user_id")
    return ranked.head(wanted) if isinstance(wanted, int) else ranked.filter(pl.col("user_id").is_in(wanted))


def users_by_topic(shard: Shard, claims: pl.DataFrame) -> dict[str, dict[str, int]]:
    """How many of the shard's users like each topic (`n_likes`) and have met it (`n_met`), by its id as text."""
    met = shard.observed.select("user", "item").join(shard.item_topics.select("item", "topic_id"), on="item")
    topics = {
        "n_likes": claims.filter(polarity=Polarity.LIKE)["topic_ids"].list.first(),
        "n_met": met.select("user", "topic_id").unique()["topic_id"],
    }
    return {name: {str(topic): n for topic, n in ids.value_counts().iter_rows()} for name, ids in topics.items()}


def _hash() -> pl.Expr:
    """The bits that choose the shard, lowest first. So a small cohort is a fair sample, yet fills few shards."""
    bits = pl.col("user_id").str.head(8).str.to_integer(base=16)
    return pl.sum_horizontal(bits // 2**place % 2 * 2 ** (31 - place) for place in range(32))
