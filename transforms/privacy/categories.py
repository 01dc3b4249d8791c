"""Screens items' categories as their text is screened, but leaves out a value where text would get a placeholder."""

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.contacts import scrub_contacts
from personaworlds.transforms.privacy.item_text import allowed_terms, drop_reason, has_removed_name, restricted_terms
from personaworlds.transforms.privacy.sensitive import is_sensitive
from personaworlds.transforms.text.mojibake import mend_mojibake
from personaworlds.transforms.text.placeholders import PLACEHOLDER


def without_contacts(categories: pl.Series) -> pl.Series:
    """The lists, with mojibake mended, less each value that holds a contact detail or a placeholder."""
    written = _distinct(categories)
    if not (mended := mend_mojibake(written)).equals(written):
        categories = categories.list.eval(pl.element().replace(written, mended))
    names = _distinct(categories)
    return _without(categories, names.filter(scrub_contacts(names).str.contains(PLACEHOLDER)))


def restricted_category_terms(items: pl.DataFrame, privacy: PrivacySettings) -> pl.DataFrame:
    """`item_id`, `term`: what `restricted_terms` gives for text, for the items' `categories`."""
    pairs = items.select("item_id", category="categories").explode("category")
    return pairs.join(_terms(_distinct(items["categories"]), privacy), on="category").select("item_id", "term")


def redact_categories(items: pl.DataFrame, k_anonymous: pl.Series, privacy: PrivacySettings) -> pl.DataFrame:
    """Leaves out categories with a term that is not allowed or a name to remove. Updates `sensitive`, `dropped`."""
    names = _distinct(items["categories"])
    allowed = allowed_terms(k_anonymous, privacy).implode()
    rare = _terms(names, privacy).filter(~pl.col("term").is_in(allowed))["category"]
    rare = pl.concat([rare, names.filter(has_removed_name(names, privacy))])
    flagged = pl.element().is_in(names.filter(is_sensitive(names)).implode())
    return items.with_columns(
        sensitive=pl.col("sensitive") | pl.col("categories").list.eval(flagged).list.any(),
        categories=_without(items["categories"], rare),
    ).with_columns(dropped=drop_reason(privacy))


def _terms(names: pl.Series, privacy: PrivacySettings) -> pl.DataFrame:
    """`category`, `term`. Where only common tags are published, a whole category counts as a tag."""
    terms = restricted_terms(pl.DataFrame({"item_id": names, "text": names}), privacy).rename({"item_id": "category"})
    if privacy.item_text != "common_tags":
        return terms
    return pl.concat([terms, pl.DataFrame({"category": names, "term": "#" + names.str.to_lowercase()})])


def _distinct(categories: pl.Series) -> pl.Series:
    return categories.explode().drop_nulls().unique()


def _without(categories: pl.Series, names: pl.Series) -> pl.Series:
    return categories.list.filter(~pl.element().is_in(names.implode()))
