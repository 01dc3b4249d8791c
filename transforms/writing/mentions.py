"""Which items and topics generated text may name, and how."""

import polars as pl

from personaworlds.transforms.text.placeholders import PLACEHOLDER, has_unredacted_words

# Beyond this a text is a description or a statement, not a name.
MAX_TITLE_WORDS = 8

# A tag's least and greatest length. Checked outside the patterns, where a counted repeat of letters compiles slowly.
TAG_LENGTHS = (3, 30)

# Placeholders, links, handles and runs of digits have no place in invented prose.
UNQUOTABLE = r"[<>{}\[\]@#|\\\n]|://|www\.|\w\.[a-z]{2,}\b|\d{5}|\d[ .-]\d{3}"

_ARTICLE_LAST = r"^(.+?), (The|An?|Les?|La|El|Il|Das|Der|Die)(:.*)?$"
_LOWER_CASE_WORD = r"(?:^| )\p{Ll}[\p{L}']{4,}"
_PLAIN_TAG = r"^\p{L}[\p{L} '-]*$"
_PROMOTIONAL_TAG = r"fyp|for ?you|viral|reel|explore|trending|insta|follow"


def mention(items: pl.DataFrame) -> pl.DataFrame:
    """By item, its `title` ("The Matrix") and its first informative `tag`. Either is null where none can be quoted."""
    name = pl.col("text").str.extract(r"^([^|(]*)").str.strip_chars().str.replace(_ARTICLE_LAST, "${2} ${1}${3}")
    tag = pl.element().str
    informative = tag.contains(_PLAIN_TAG) & tag.len_chars().is_between(*TAG_LENGTHS) & ~tag.contains(_PROMOTIONAL_TAG)
    title = pl.col("title")
    is_title = (
        title.str.contains(r"^[\p{Lu}\d].*[^.?,;]$")
        & (title.str.count_matches(" ") < MAX_TITLE_WORDS)
        & ~title.str.contains(_LOWER_CASE_WORD)
        & ~title.str.contains(UNQUOTABLE)
    )
    safe = ~pl.col("sensitive") & ~pl.col("text").str.contains(PLACEHOLDER)
    return items.with_columns(title=name).select(
        title=pl.when(safe & is_title).then(title),
        tag=pl.when(safe).then(pl.col("tags").list.filter(informative).list.first()),
    )


def quotable_topics(topics: pl.DataFrame) -> pl.DataFrame:
    """The claimable topics that have items and a quotable label, and are not sensitive.

    A broad topic's `terms` name its parts too, and here lose those that may not be named.
    """
    label, own_term = pl.col("label"), pl.col("terms").list.first()
    in_use = pl.col("claimable") & (pl.col("n_items") > 0)
    is_quotable = in_use & ~pl.col("sensitive") & has_unredacted_words(label) & ~label.str.contains(UNQUOTABLE)
    hidden = topics.group_by(own_term).agg(quotable=is_quotable.any()).filter(~pl.col("quotable"))["terms"].drop_nulls()
    return topics.filter(is_quotable).with_columns(pl.col("terms").list.filter(~pl.element().is_in(hidden.implode())))
