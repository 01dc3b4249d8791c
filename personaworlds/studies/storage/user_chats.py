"""Users' chats as an agent sees them, with their ground truth."""

from dataclasses import dataclass

import polars as pl

from personaworlds.harness.history import Row, load_histories
from personaworlds.reader.as_of import END_OF_TIME
from personaworlds.reader.release import Release
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.transforms.sampling import stable_sample

# A request is a project's chat or a one-off. The other chats confide, or remark on an item.
IS_REQUEST = pl.col("area").is_not_null()
IS_FIRST_REQUEST = IS_REQUEST & pl.col("callback_seq").is_null()


@dataclass(frozen=True)
class UserChats:
    user_id: str
    chats: list[Row]
    """Events, in time order. No gate but the oracle is shown anything else."""
    truth: pl.DataFrame
    """The `chats` table in the same order, with `ts`, and `since_shift`: 0 for the first chat after habits shift, -1
    for the last before, and null without a shift."""
    facts: list[Row]


def load_user_chats(release: Release, split: str, size: int | None) -> list[UserChats]:
    """A stable sample of the users of a split who chat."""
    user_ids = stable_sample(_users(release, split), size).to_list()
    truth, facts, habits = (_by_user(release, name, user_ids) for name in ("chats", "facts", "memory_habits"))
    found = []
    for history in load_histories(release, dict.fromkeys(user_ids, (END_OF_TIME,))):
        user_id = history.user_id
        chats = history.timeline.filter(pl.col("platform").is_in(CHAT_PLATFORMS))
        own = truth[user_id].sort("seq").with_columns(chats["ts"], _since_shift(chats["ts"], habits.get(user_id)))
        told = facts[user_id].sort("seq", "fact_id").to_dicts() if user_id in facts else []
        found.append(UserChats(user_id, chats.to_dicts(), own, told))
    return sorted(found, key=lambda user: user.user_id)


def _users(release: Release, split: str) -> pl.Series:
    chatting = release.polars("chats") if "chats" in release.tables else pl.DataFrame()
    if chatting.is_empty():
        raise InputError(f"Version {release.version} has no chats. Build it with chats.share above 0, from more rows.")
    users = release.polars("users").filter(split=split).join(chatting, on="user_id", how="semi")
    if users.is_empty():
        raise InputError(
            f"Nobody in the {split} split of version {release.version} has a chat. Gates are fitted on the train "
            "split and scored on the test split, which is a tenth of the users: build a release with more of them."
        )
    return users["user_id"]


def _by_user(release: Release, table: str, user_ids: list[str]) -> dict[str, pl.DataFrame]:
    rows = release.polars(table).filter(pl.col("user_id").is_in(user_ids))
    return {user_id: own for (user_id,), own in rows.partition_by("user_id", as_dict=True).items()}


def _since_shift(times: pl.Series, habits: pl.DataFrame | None) -> pl.Expr:
    shift = None if habits is None else habits["to_ts"].min()
    before = None if shift is None else (times < shift).sum()
    return (pl.int_range(pl.len()) - pl.lit(before, pl.Int64)).alias("since_shift")
