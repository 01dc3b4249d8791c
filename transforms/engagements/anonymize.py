"""Replaces the log's ids with pseudonyms, scrubs its texts and shifts its times."""

from collections import Counter

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.schemas.vocabulary import Signal
from personaworlds.transforms.engagements.deduplicate import deduplicate
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.privacy.item_text import scrub_item_text
from personaworlds.transforms.privacy.keys import packed_pseudonyms, pseudonyms_of_distinct
from personaworlds.transforms.privacy.packing import dictionary_encode
from personaworlds.transforms.privacy.times import move_times
from personaworlds.transforms.privacy.user_text import scrub_user_text


def anonymize(rows: pl.DataFrame, key: bytes, settings: Settings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the engagements and their items' texts, with packed pseudonyms for ids and no contact details."""
    item_ids, texts = anonymize_items(rows, key, settings.privacy, from_log=True)
    engagements = {
        "user_id": packed_pseudonyms(rows["user_id"], "user", key),
        "ts": rows["ts"].cast(TIME),
        "item_id": item_ids,
        "signal": rows["signal"].cast(pl.Enum(Signal)),
        "user_text": scrub_user_text(rows["user_text"], settings.privacy).cast(pl.String),
        "platform": rows["platform"].cast(pl.String),
        # A hash of the raw text, so that two messages that differ only in what was scrubbed are not duplicates.
        "user_text_hash": packed_pseudonyms(rows["user_text"], "item", b"typed:" + key),
    }
    if settings.privacy.is_synthetic:
        engagements["text_key"] = _text_keys(rows["object_text"])
    return pl.DataFrame(engagements), texts


def anonymize_items(
    rows: pl.DataFrame, key: bytes, privacy: PrivacySettings, from_log: bool = False
) -> tuple[pl.Series, pl.DataFrame]:
    """Each row's packed `item_id`, and each item's texts, scrubbed once however many rows repeat them."""
    raw_ids, indices = dictionary_encode(rows["object_id"].cast(pl.String))
    item_ids = pseudonyms_of_distinct(raw_ids, "item", key).gather(indices)
    texts = pl.DataFrame({"item_id": item_ids, "text": rows["object_text"].cast(pl.String)})
    # Most rows repeat their item's first text, and comparing is much quicker than hashing.
    first = texts[indices.arg_unique().sort()]
    others = texts.filter(texts["text"].ne_missing(first["text"].gather(indices))).unique()
    texts = pl.concat([first, others]).filter(pl.col("text") != "")
    if privacy.is_synthetic:
        texts = texts.with_columns(text_key=_text_keys(texts["text"]) if from_log else pl.lit(None, pl.UInt64))
    return item_ids, texts.with_columns(text=scrub_item_text(texts["text"], privacy))


def _text_keys(texts: pl.Series) -> pl.Series:
    """Joins a row to its version of an item's text, whose users can then be counted. It serves within one run only."""
    return texts.cast(pl.String).hash()


def is_dates_only(engagements: pl.DataFrame) -> bool:
    """Whether the log has dates only, with no times of day."""
    return bool((engagements["ts"] == engagements["ts"].dt.truncate("1d")).all())


def deduplicate_and_shift(
    engagements: pl.DataFrame, key: bytes, settings: Settings, dates_only: bool
) -> tuple[pl.DataFrame, Counter[str]]:
    """Deduplicates some users' whole histories and shifts their times. Also returns the dropped rows by reason."""
    kept, dropped = deduplicate(engagements, settings.input.max_rows_per_user)
    return move_times(kept.drop("user_text_hash"), key, settings.privacy, dates_only), dropped
