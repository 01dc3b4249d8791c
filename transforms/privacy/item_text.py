"""k-anonymity for item text: redacts names that fewer than `privacy.crowd` users saw, and flags items to drop."""

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.contacts import replace_exposed_contacts
from personaworlds.transforms.privacy.full_names import find_full_names, in_names, names_in_runs
from personaworlds.transforms.privacy.hashtag_index import HashtagIndex
from personaworlds.transforms.privacy.sensitive import sensitive_items
from personaworlds.transforms.privacy.tokens import join_words, split_words
from personaworlds.transforms.text.tags import written_tags


def restricted_terms(items: pl.DataFrame, privacy: PrivacySettings) -> pl.DataFrame:
    """`item_id`, `term`: the names and tags that are kept only if k-anonymous. A tag's term starts with `#`."""
    texts = items["text"].cast(pl.String)
    found = [pl.DataFrame(schema={"row": pl.UInt32, "term": pl.String})]
    if privacy.crowd > 1:
        index = HashtagIndex(texts)
        with_name_in_hashtag = index.rows_with(names_in_runs(index.hashtags)["written"])
        rows = pl.concat([index.plain_rows, with_name_in_hashtag]).unique().sort()
        names = find_full_names(split_words(texts.gather(rows)))
        found.append(pl.DataFrame({"row": rows.gather(names["row"]), "term": names["term"]}))
    if privacy.item_text == "common_tags":
        found.append(_tags(texts).select("row", "term"))
    terms = pl.concat(found).unique().sort("row", "term")
    return pl.DataFrame({"item_id": items["item_id"].gather(terms["row"]), "term": terms["term"]})


def redact_items(
    items: pl.DataFrame, k_anonymous: pl.Series, privacy: PrivacySettings, restricted: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Redacts the terms that are not in `k_anonymous`. Returns `item_id`, `text`, `sensitive`, `dropped`, in order.

    Passing the items' `restricted_terms` as `restricted` saves a second search for names.
    """
    index, k_anonymous = HashtagIndex(items["text"]), k_anonymous.cast(pl.String)
    restricted = restricted_terms(items, privacy) if restricted is None else restricted
    rare_names = restricted.filter(~pl.col("term").is_in(k_anonymous.implode()), ~pl.col("term").str.starts_with("#"))
    rows = items["item_id"].is_in(rare_names["item_id"].implode()).arg_true()
    texts = _without_rare_names(index.texts, rows, k_anonymous) if len(rows) else index.texts
    if privacy.item_text == "common_tags":
        texts = _common_tags(texts, k_anonymous)
    items = items.with_columns(text=texts, sensitive=sensitive_items(index))
    return items.select("item_id", "text", "sensitive", dropped=drop_reason(privacy))


def drop_reason(privacy: PrivacySettings) -> pl.Expr:
    """Why the settings drop an item, by its `sensitive` and `n_users`; null if they keep it."""
    return (
        pl.when(pl.col("sensitive") & (privacy.sensitive == "drop"))
        .then(pl.lit("sensitive"))
        .when((pl.col("n_users") < privacy.crowd) & (privacy.rare_items == "drop"))
        .then(pl.lit("rare_item"))
    )


def _without_rare_names(texts: pl.Series, rows: pl.Series, k_anonymous: pl.Series) -> pl.Series:
    words = split_words(texts.gather(rows))
    rare = find_full_names(words).filter(~pl.col("term").is_in(k_anonymous.implode()))
    marked = words.with_columns(rare=in_names(rare))
    redacted = join_words(marked, pl.col("rare"))
    return texts.clone().scatter(rows.gather(redacted["row"]), replace_exposed_contacts(redacted["text"]))


def _tags(texts: pl.Series) -> pl.DataFrame:
    return written_tags(texts).with_columns(term="#" + pl.col("tag").str.to_lowercase())


def _common_tags(texts: pl.Series, k_anonymous: pl.Series) -> pl.Series:
    """Each text's k-anonymous tags, sorted and in lower case, since an order or a spelling can be as rare as a tag."""
    common = _tags(texts).filter(pl.col("term").is_in(k_anonymous.implode()))
    kept = common.group_by("row").agg(pl.col("term").unique().sort().str.join(" "))
    blank = pl.repeat("", len(texts), dtype=pl.String, eager=True)
    return blank.scatter(kept["row"], replace_exposed_contacts(kept["term"]))
