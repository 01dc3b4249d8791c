"""Which users get tasks, and each shard's counts of users by topic."""

import polars as pl

from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.sampling import shard_packed_sample


def chosen(users: pl.DataFrame, settings: TasksSettings) -> pl.DataFrame:
    """The rows of the cohort. Choosing among the shards' choices gives the choice of the whole population."""
    if isinstance(settings.users, int):
        return shard_packed_sample(users, settings.users)
    return shard_packed_sample(users.filter(pl.col("user_id").is_in(settings.users)), len(users))


def users_by_topic(shard: Shard, claims: pl.DataFrame) -> dict[str, dict[str, int]]:
    """How many of the shard's users like each topic (`n_likes`) and have seen it (`n_met`), by its id as text."""
    seen = shard.observed.select("user", "item").join(shard.item_topics.select("item", "topic_id"), on="item")
    topics = {
        "n_likes": claims.filter(polarity=Polarity.LIKE)["topic_ids"].list.first(),
        "n_met": seen.select("user", "topic_id").unique()["topic_id"],
    }
    return {name: {str(topic): n for topic, n in ids.value_counts().iter_rows()} for name, ids in topics.items()}
