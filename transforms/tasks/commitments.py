"""A user's open message threads and calendar entries at each query time."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms.tasks.histories import CohortHistories

# How long ago a thread ended. A reminder any sooner would nag, and any later would be pointless.
MIN_WAIT, MAX_WAIT = timedelta(hours=6), timedelta(days=7)
# Between midnight and this hour, "tomorrow" is unclear.
EARLIEST_HOUR = 6

_cutoff = pl.col("cutoff")


def recent_threads(histories: CohortHistories) -> pl.DataFrame:
    """By query time, a row for each contact who has exchanged messages with the user within `MAX_WAIT`.

    They are `waiting` or `settled` where the scripts of their threads say so, and else neither. `seqs` and `gist` are
    of their latest thread, and `is_written` says that its script gives the outcome. One who `may_wait` has
    a thread that reads as open.
    """
    messages = histories["events"].filter(pl.col("action").is_in(["send_message", "receive_message"]))
    asks = histories["messages"].filter(pl.col("text").str.contains("?", literal=True)).select("user", "seq", asks=True)
    threads = (
        messages.join(asks.unique(), on=["user", "seq"], how="left")
        .group_by("user", "thread_id")
        .agg(
            ends_in_a_question=pl.col("asks").sort_by("seq").last().fill_null(False),
            seqs=pl.col("seq").sort(),
            last_seq=pl.max("seq"),
            ended=pl.max("ts"),
            friend_wrote_last=pl.col("action").sort_by("seq").last() == "receive_message",
        )
    )
    threads = histories["dm_threads"].join(threads, on=["user", "thread_id"])
    age, is_written = pl.col("asked_at") - pl.col("ended"), pl.col("left_waiting").is_not_null()
    begun = histories.query_times.join(threads, on="user").filter(pl.col("first_seq") < _cutoff, age <= MAX_WAIT)
    is_over = age >= MIN_WAIT
    is_settled = is_over & pl.when(is_written).then(~pl.col("left_waiting")).otherwise(~pl.col("friend_wrote_last"))
    return (
        begun.sort("first_seq")
        .group_by("user", "case", "asked_at", "cutoff", "contact_id")
        .agg(
            pl.col("seqs", "gist", "first_seq").last(),
            waiting=(is_over & pl.col("left_waiting").fill_null(False)).last(),
            settled=is_settled.all(),
            is_written=is_written.last(),
            may_wait=pl.coalesce("left_waiting", pl.col("friend_wrote_last") & pl.col("ends_in_a_question")).any(),
        )
        .join(histories.contacts, on=["user", "contact_id"])
    )


def entries_as_of(histories: CohortHistories) -> pl.DataFrame:
    """By query time, each entry's latest change."""
    changes = histories["calendar"].with_columns(until=pl.col("seq").shift(-1).over("user", "entry_id"))
    return histories.query_times.join(changes, on="user").filter(
        pl.col("seq") < _cutoff, (pl.col("until") >= _cutoff).fill_null(True)
    )


def current_entries(histories: CohortHistories) -> pl.DataFrame:
    """By query time, the calendar's entries that have not yet ended, as they then stood."""
    return histories.shared(entries_as_of).filter(
        pl.col("op") != CalendarOp.REMOVED, pl.col("ends_at") > pl.col("asked_at")
    )
