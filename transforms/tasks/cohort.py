"""Which users get tasks, and each shard's counts of users by topic."""

import polars as pl

from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.sampling import shard_packed_sample


def select_cohort(users: pl.DataFrame, settings: TasksSettings) -> pl.DataFrame:
    """The rows of `users` who get tasks. Selecting per shard and again from the results equals selecting once."""
    if isinstance(settings.users, int):
        return shard_packed_sample(users, settings.users)
    return shard_packed_sample(users.filter(pl.col("user_id").is_in(settings.users)), len(users))


def users_by_topic(shard: Shard, claims: pl.DataFrame) -> pl.DataFrame:
    """`topic_id`, and how many of the shard's users have seen it (`n_seen`) and like it (`n_likes`)."""
    seen = shard.observed.select("user", "item").join(shard.item_topics.select("item", "topic_id"), on="item")
    likes = claims.filter(polarity=Polarity.LIKE).group_by(topic_id=pl.col("topic_ids").list.first()).len("n_likes")
    counts = seen.group_by("topic_id").agg(n_seen=pl.col("user").n_unique()).cast(pl.Int64)
    return counts.join(likes.cast(pl.Int64), on="topic_id", how="left").fill_null(0)
