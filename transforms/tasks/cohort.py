"""Which users get tasks, and each shard's counts of users by topic."""

import polars as pl

from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms.sampling import shard_packed_sample


def select_cohort(users: pl.DataFrame, settings: TasksSettings) -> pl.DataFrame:
    """The rows of `users` who get tasks. Selecting per shard and again from the results equals selecting once."""
    if isinstance(settings.users, int):
        return shard_packed_sample(users, settings.users)
    return shard_packed_sample(users.filter(pl.col("user_id").is_in(settings.users)), len(users))


def users_by_topic(claims: pl.DataFrame) -> pl.DataFrame:
    """`topic_id`, and how many of a shard's users like it (`n_likes`)."""
    likes = claims.filter(polarity=Polarity.LIKE).select(topic_id="topic_ids").explode("topic_id").drop_nulls()
    return likes.group_by("topic_id").len("n_likes").cast(pl.Int64)
