"""Which users get tasks, and each shard's counts of users by topic."""

import polars as pl

from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms.engagements.related_topics import with_related
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.sampling import shard_packed_sample


def select_cohort(users: pl.DataFrame, settings: TasksSettings) -> pl.DataFrame:
    """The rows of `users` who get tasks. Selecting per shard and again from the results equals selecting once."""
    if isinstance(settings.users, int):
        return shard_packed_sample(users, settings.users)
    return shard_packed_sample(users.filter(pl.col("user_id").is_in(settings.users)), len(users))


def users_by_topic(shard: Shard, claims: pl.DataFrame) -> pl.DataFrame:
    """`topic_id`, how many of the shard's users like it (`n_likes`), and for how many it could be a distractor.

    Those (`n_eligible`) have a like to be asked about, have seen the topic, and have no claim on a related one.
    """
    claimed = claims.select("user_id", "polarity", topic_id="topic_ids").explode("topic_id").drop_nulls("topic_id")
    claimed = claimed.join(shard.users.select("user_id", "user"), on="user_id")
    likes = claimed.filter(polarity=Polarity.LIKE)
    seen = shard.observed.select("user", "item").join(likes, on="user", how="semi")
    seen = seen.join(shard.item_topics, on="item").select("user", pl.col("topic_id").cast(pl.Int64)).unique()
    eligible = seen.join(with_related(claimed, shard.population.related_topics), on=["user", "topic_id"], how="anti")
    counts = eligible.group_by("topic_id").len("n_eligible"), likes.group_by("topic_id").len("n_likes")
    return counts[0].join(counts[1], on="topic_id", how="full", coalesce=True).cast(pl.Int64).fill_null(0)
