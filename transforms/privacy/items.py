"""Keeps in item text only what a crowd of users met, and says which items must go."""

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.contacts import settle
from personaworlds.transforms.privacy.full_names import find_full_names, names_in_runs, within
from personaworlds.transforms.privacy.item_texts import ItemTexts
from personaworlds.transforms.privacy.sensitive import sensitive_items
from personaworlds.transforms.privacy.tokens import join_words, split_words
from personaworlds.transforms.text.tags import written_tags


def guarded_terms(items: pl.DataFrame, privacy: PrivacySettings) -> pl.DataFrame:
    """`item_id`, `term`: what stays only if `privacy.crowd` users met it. A tag's term starts with `#`."""
    texts = items["text"].cast(pl.String)
    found = [pl.DataFrame(schema={"row": pl.UInt32, "term": pl.String})]
    if privacy.crowd > 1:
        rows = _rows_to_read(ItemTexts(texts))
        names = find_full_names(split_words(texts.gather(rows)))
        found.append(pl.DataFrame({"row": rows.gather(names["row"]), "term": names["term"]}))
    if privacy.item_text == "common_tags":
        found.append(_tags(texts).select("row", "term"))
    terms = pl.concat(found).unique().sort("row", "term")
    return pl.DataFrame({"item_id": items["item_id"].gather(terms["row"]), "term": terms["term"]})


def redact_items(
    items: pl.DataFrame, crowded: pl.Series, privacy: PrivacySettings, guarded: pl.DataFrame | None = None
) -> pl.DataFrame:
    """`item_id`, `text`, `sensitive`, `dropped`, in the same order. `crowded` holds the terms that may stay.

    A caller who has the items' `guarded_terms` saves a second search for names by handing them in.
    """
    written, crowded = ItemTexts(items["text"]), crowded.cast(pl.String)
    guarded = guarded_terms(items, privacy) if guarded is None else guarded
    rare_names = guarded.filter(~pl.col("term").is_in(crowded.implode()), ~pl.col("term").str.starts_with("#"))
    rows = items["item_id"].is_in(rare_names["item_id"].implode()).arg_true()
    texts = _without_rare_names(written.texts, rows, crowded) if len(rows) else written.texts
    if privacy.item_text == "common_tags":
        texts = _common_tags(texts, crowded)
    dropped = (
        pl.when(pl.col("sensitive") & (privacy.sensitive == "drop"))
        .then(pl.lit("sensitive"))
        .when((pl.col("n_users") < privacy.crowd) & (privacy.rare_items == "drop"))
        .then(pl.lit("rare_item"))
    )
    return items.with_columns(text=texts, sensitive=sensitive_items(written)).select(
        "item_id", "text", "sensitive", dropped=dropped
    )


def _rows_to_read(items: ItemTexts) -> pl.Series:
    """The rows with words outside hashtags, or with a name in a hashtag."""
    named = items.rows_with(names_in_runs(items.hashtags)["written"])
    return pl.concat([items.plain_rows, named]).unique().sort()


def _without_rare_names(texts: pl.Series, rows: pl.Series, crowded: pl.Series) -> pl.Series:
    words = split_words(texts.gather(rows))
    rare = find_full_names(words).filter(~pl.col("term").is_in(crowded.implode()))
    marked = words.with_columns(rare=within(rare))
    redacted = join_words(marked, pl.col("rare"))
    return texts.clone().scatter(rows.gather(redacted["row"]), settle(redacted["text"]))


def _tags(texts: pl.Series) -> pl.DataFrame:
    return written_tags(texts).with_columns(term="#" + pl.col("tag").str.to_lowercase())


def _common_tags(texts: pl.Series, crowded: pl.Series) -> pl.Series:
    """Sorted and in lower case, since an order or a spelling can be as rare as a tag."""
    common = _tags(texts).filter(pl.col("term").is_in(crowded.implode()))
    kept = common.group_by("row").agg(pl.col("term").unique().sort().str.join(" "))
    blank = pl.repeat("", len(texts), dtype=pl.String, eager=True)
    return blank.scatter(kept["row"], settle(kept["term"]))
