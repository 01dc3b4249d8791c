"""A user's open message threads and calendar entries at each query time."""

import polars as pl

from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms.tasks.histories import CohortHistories

_cutoff = pl.col("cutoff")


def last_threads(histories: CohortHistories) -> pl.DataFrame:
    """By query time and contact, the latest thread, if it opens with the contact's question.

    The contact is `waiting` if neither has written since, and `settled` if all they sent was answered.
    """
    messages = histories["events"].filter(pl.col("action").is_in(["send_message", "receive_message"]))
    following = pl.col("seq").shift(-1).over("user", "contact_id")
    openings = messages.select("user", first_seq="seq", sent_at="ts", next_seq=following)
    threads = histories["dm_threads"].join(openings, on=["user", "first_seq"])
    answered = (pl.col("reply_seq") < _cutoff).fill_null(False)
    return (
        histories.query_times.join(threads, on="user")
        .filter(pl.col("first_seq") < _cutoff)
        .with_columns(waiting=(pl.col("next_seq") >= _cutoff).fill_null(True))
        .with_columns(settled=answered.all().over("case", "contact_id"))
        .filter(pl.col("first_seq") == pl.col("first_seq").max().over("case", "contact_id"))
        .filter("needs_reply", opened_by="contact")
        .join(histories.contacts, on=["user", "contact_id"])
    )


def current_entries(histories: CohortHistories) -> pl.DataFrame:
    """By query time, the calendar's entries that have not yet ended, as they then stood."""
    changes = histories["calendar"].with_columns(until=pl.col("seq").shift(-1).over("user", "entry_id"))
    return histories.query_times.join(changes.filter(pl.col("op") != CalendarOp.REMOVED), on="user").filter(
        pl.col("seq") < _cutoff, (pl.col("until") >= _cutoff).fill_null(True), pl.col("ends_at") > pl.col("asked_at")
    )
