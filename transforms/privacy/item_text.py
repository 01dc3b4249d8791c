"""k-anonymity for item text: redacts names that fewer than `privacy.crowd` users saw, and flags items to drop."""

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.contacts import replace_exposed_contacts, scrub_contacts, scrub_public_text
from personaworlds.transforms.privacy.full_names import find_full_names, in_names, names_in_runs
from personaworlds.transforms.privacy.hashtag_index import HashtagIndex
from personaworlds.transforms.privacy.name_lists import hide_names, name_list
from personaworlds.transforms.privacy.sensitive import sensitive_items
from personaworlds.transforms.privacy.tokens import split_words
from personaworlds.transforms.text.columns import map_where
from personaworlds.transforms.text.tags import written_tags


def scrub_item_text(texts: pl.Series, privacy: PrivacySettings) -> pl.Series:
    """Replaces the details in items' texts. Their names can go only once their users are counted."""
    return scrub_public_text(texts) if privacy.item_text == "public" else scrub_contacts(texts)


def restricted_terms(items: pl.DataFrame, privacy: PrivacySettings) -> pl.DataFrame:
    """`item_id`, `term`: the names and tags that are kept only if k-anonymous. A tag's term starts with `#`."""
    texts = items["text"].cast(pl.String)
    found = [pl.DataFrame(schema={"row": pl.UInt32, "term": pl.String})]
    if _hides_rare_names(privacy):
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
    index, k_anonymous = HashtagIndex(items["text"]), allowed_terms(k_anonymous, privacy)
    restricted = restricted_terms(items, privacy) if restricted is None else restricted
    rare_names = restricted.filter(~pl.col("term").is_in(k_anonymous.implode()), ~pl.col("term").str.starts_with("#"))
    has_rare_name = items["item_id"].is_in(rare_names["item_id"].implode())
    has_name = has_rare_name | has_removed_name(index.texts, privacy)
    texts = map_where(index.texts, has_name, lambda some: _without_names(some, k_anonymous, privacy))
    if privacy.item_text == "common_tags":
        texts = _common_tags(texts, k_anonymous)
    items = items.with_columns(text=texts, sensitive=sensitive_items(index))
    return items.select("item_id", "text", "sensitive", dropped=drop_reason(privacy))


def allowed_terms(k_anonymous: pl.Series, privacy: PrivacySettings) -> pl.Series:
    """The restricted terms that may be published: those that enough users saw, as the owner's lists amend them."""
    terms = pl.concat([k_anonymous.cast(pl.String), name_list(privacy.keep_names).terms])
    return terms.filter(~terms.is_in(name_list(privacy.remove_names).terms.implode()))


def has_removed_name(texts: pl.Series, privacy: PrivacySettings) -> pl.Series:
    """Whether each text has one of `privacy.remove_names`."""
    return pl.int_range(len(texts), eager=True).is_in(list(name_list(privacy.remove_names).find(texts)))


def drop_reason(privacy: PrivacySettings) -> pl.Expr:
    """Why the settings drop an item, by its `sensitive` and `n_users`; null if they keep it."""
    return (
        pl.when(pl.col("sensitive") & (privacy.sensitive == "drop"))
        .then(pl.lit("sensitive"))
        .when((pl.col("n_users") < privacy.crowd) & (privacy.rare_items == "drop"))
        .then(pl.lit("rare_item"))
    )


def _without_names(texts: pl.Series, allowed: pl.Series, privacy: PrivacySettings) -> pl.Series:
    words = split_words(texts)
    rare = find_full_names(words).filter(~pl.col("term").is_in(allowed.implode()))
    is_rare = in_names(rare) & _hides_rare_names(privacy)
    return replace_exposed_contacts(hide_names(texts, words, is_rare, privacy))


def _hides_rare_names(privacy: PrivacySettings) -> bool:
    return privacy.crowd > 1 and privacy.item_text != "public"


def _tags(texts: pl.Series) -> pl.DataFrame:
    return written_tags(texts).with_columns(term="#" + pl.col("tag").str.to_lowercase())


def _common_tags(texts: pl.Series, k_anonymous: pl.Series) -> pl.Series:
    """Each text's k-anonymous tags, sorted and in lower case, since an order or a spelling can be as rare as a tag."""
    common = _tags(texts).filter(pl.col("term").is_in(k_anonymous.implode()))
    kept = common.group_by("row").agg(pl.col("term").unique().sort().str.join(" "))
    blank = pl.repeat("", len(texts), dtype=pl.String, eager=True)
    return blank.scatter(kept["row"], replace_exposed_contacts(kept["term"]))
