"""What a user owes to friends and to the calendar, at each moment."""

import polars as pl

from personaworlds.schemas.vocabulary import CalendarOp
from personaworlds.transforms.tasks.histories import Histories

_seen = pl.col("seen")


def last_threads(histories: Histories) -> pl.DataFrame:
    """By moment and contact, the last exchange if it opens with their question.

    The friend is `waiting` if nothing has passed between them since, and `settled` if all they sent was answered.
    """
    messages = histories["events"].filter(pl.col("action").is_in(["send_message", "receive_message"]))
    following = pl.col("seq").shift(-1).over("user", "contact_id")
    threads = histories["dm_threads"].join(
        messages.select("user", first_seq="seq", sent_at="ts", next_seq=following), on=["user", "first_seq"]
    )
    answered = (pl.col("reply_seq") < _seen).fill_null(False)
    return (
        histories.moments.join(threads, on="user")
        .filter(pl.col("first_seq") < _seen)
        .with_columns(
            waiting=(pl.col("next_seq") >= _seen).fill_null(True),
            settled=answered.all().over("case", "contact_id"),
        )
        .filter(pl.col("first_seq") == pl.col("first_seq").max().over("case", "contact_id"))
        .filter("needs_reply", opened_by="contact")
        .join(histories.contacts, on=["user", "contact_id"])
    )


def standing_entries(histories: Histories) -> pl.DataFrame:
    """By moment, the calendar's entries that have not yet ended, as they then stood."""
    changes = histories["calendar"].with_columns(until=pl.col("seq").shift(-1).over("user", "entry_id"))
    return histories.moments.join(changes.filter(pl.col("op") != CalendarOp.REMOVED), on="user").filter(
        pl.col("seq") < _seen, (pl.col("until") >= _seen).fill_null(True), pl.col("ends_at") > pl.col("asked_at")
    )


def coming_entries(histories: Histories) -> pl.DataFrame:
    return standing_entries(histories).filter(pl.col("starts_at") > pl.col("asked_at"))
