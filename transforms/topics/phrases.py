"""Measures how each recurring phrase is used: whether it is whole, what it names, and how it is written."""

from typing import NamedTuple

import numpy as np
import polars as pl

from personaworlds.transforms.topics.terms import word_list
from personaworlds.transforms.topics.word_classes import WordClass, classify

# In a text with more capitalized words than this, as in a title, a capital marks no name.
MOST_CAPITALS = 0.6
# The head of "jumbo bag owls" is "bag". A noun can be a head if it is the last in this share of its runs of words, and
# yields only to one that is last in this greater share of its own.
POSSIBLE_HEAD, SURE_HEAD = 0.12, 0.55


class Usage(NamedTuple):
    """For each feature, the share of a phrase's uses that have it."""

    fragment: float
    """Lies in one longer phrase, as "Kuala" does, or across two, as "bag red" does."""
    bound: float
    """Has a capital, and stands beside another name, as "San" does."""
    opens: float
    """Starts the text."""
    alone: float
    """Has punctuation on both sides."""
    fills: float
    """Is a whole field."""
    pauses: float
    """Comes before punctuation, a number or a function word."""
    closes: float
    """Has no noun after it."""
    is_head: float
    """Says what the item is."""
    spans_head: float
    """Has an earlier word that says what the item is."""
    is_counted: float
    """Is plural, or follows "a"."""
    after_the: float
    """Follows "the", and has no noun after it."""
    as_verb: float
    """Follows "to", a pronoun or the like."""
    has_function: float
    """Has a function word inside."""
    amid_garble: float
    """Shares its field with an abbreviation."""
    shows_case: float
    """Stands in the middle of a sentence, where a capital marks a name."""
    shouts: float
    """Is in a text that is all capitals."""


def describe_phrases(found: pl.DataFrame, tokens: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each `term` of `phrase_terms` with its `Usage` and its commonest `form`; and its compounds, as "apple juice"."""
    tokens = _with_heads(_with_context(tokens))
    first, last = found["first"].to_numpy(), found["last"].to_numpy()
    flags = tokens.select(pl.col(pl.Boolean))
    start, end = flags[first], flags[last]

    def before_last(flag: str) -> pl.Series:
        sums = np.append(0, np.cumsum(flags[flag].to_numpy()))
        return pl.Series(sums[last] > sums[first])

    uses = found.with_columns(
        *start.select("opens", "as_verb", "shows_case", "shouts", "amid_garble"),
        *end.select("closes", "is_head", "pauses"),
        is_padded=start["is_quality"] | ((end["is_quality"] | end["is_theme"]) & before_last("is_head")),
        alone=start["after_break"] & end["before_break"],
        fills=start["starts_field"] & end["ends_field"] & ~start["in_tag"],
        bound=start["after_name"] | end["before_name"],
        after_the=start["after_the"] & end["closes"],
        is_counted=end["is_plural"] | (start["after_a"] & end["closes"]),
        has_function=before_last("is_function"),
        spans_head=before_last("is_head"),
    )
    form = pl.coalesce(pl.col("form").filter("shows_case").mode().max(), pl.col("form").mode().max())
    phrases = uses.group_by("term").agg(pl.col(Usage._fields[1:]).mean(), form=form)
    phrases = phrases.join(_fragments(uses), on="term", how="left").with_columns(pl.col("fragment").fill_null(0))
    return phrases, _compounds(uses)


def _with_context(tokens: pl.DataFrame) -> pl.DataFrame:
    """Adds each token's class, and flags of what stands around it."""
    word, lower, is_break, word_class = pl.col("word"), pl.col("lower"), pl.col("is_break"), pl.col("word_class")
    tokens = tokens.with_columns(lower=word.str.to_lowercase(), is_capital=word.str.contains(r"^\p{Lu}"))
    classes = classify(tokens["lower"].unique()).select(
        "word_class", "is_plural", "is_known", "is_garbled", lower="word"
    )
    classes = classes.with_columns(
        is_noun=word_class.is_in([WordClass.NOUN, WordClass.NAME, WordClass.VERB])
        & ~lower.is_in(word_list("qualities")),
        is_quality=lower.is_in(word_list("qualities")),
        is_theme=lower.str.strip_suffix("s").is_in(word_list("themes")) | lower.is_in(word_list("themes")),
        stem=lower.str.strip_suffix("s").rank("dense"),
    )
    is_content, previous, is_capital = (
        ~is_break & ~pl.col("is_function"),
        lower.shift(fill_value=""),
        pl.col("is_capital"),
    )
    is_new_text = (pl.col("row") != pl.col("row").shift()).fill_null(True)
    tokens = tokens.join(classes, on="lower", how="left", maintain_order="left").with_columns(
        is_noun=is_content & pl.col("is_noun"),
        starts_field=is_new_text | (previous == "|"),
        after_break=is_break.shift(fill_value=True),
        is_sentence=(is_capital & ~is_break).sum().over("row") < MOST_CAPITALS * (~is_break).sum().over("row"),
    )
    shows_case = pl.col("is_sentence") & ~pl.col("after_break") & ~pl.col("in_tag")
    is_name = is_content & is_capital & ((word_class == WordClass.NAME) | shows_case)
    return tokens.with_columns(
        run=(~is_content).cum_sum(),
        opens=is_new_text | (is_new_text.shift(fill_value=False) & (previous == "the")),
        ends_field=(word.shift(-1, fill_value="|") == "|") | is_new_text.shift(-2, fill_value=True),
        before_break=is_break.shift(-1, fill_value=True),
        pauses=(~is_content | (word_class == WordClass.NUMBER)).shift(-1, fill_value=True),
        closes=~(pl.col("is_noun") & (word_class != WordClass.VERB)).shift(-1, fill_value=False),
        after_the=previous == "the",
        after_a=pl.when(~is_content).then(lower.is_in(["a", "an"])).forward_fill().fill_null(False),
        is_aside=pl.when(~is_content).then(lower.is_in(["for", "with"])).forward_fill().fill_null(False),
        as_verb=previous.is_in(word_list("before_verbs")),
        after_name=is_name.shift(fill_value=False) & is_capital,
        before_name=is_name.shift(-1, fill_value=False) & is_capital,
        amid_garble=(is_content & pl.col("is_garbled")).any().over(pl.col("starts_field").cum_sum()),
        shows_case=shows_case,
    )


def _with_heads(tokens: pl.DataFrame) -> pl.DataFrame:
    """Adds `is_head`. Names, unknown words, themes, and what an item is "for" or comes "with" are not what it is."""
    may_be_head = (
        pl.col("is_noun")
        & (pl.col("word_class") != WordClass.NAME)
        & pl.col("is_known")
        & ~pl.col("is_theme")
        & ~pl.col("is_aside")
    )
    place, ending = pl.when(may_be_head).then(pl.int_range(pl.len())), pl.col("ending")
    tokens = tokens.with_columns(place=place).with_columns(is_last=pl.col("place") == pl.col("place").max().over("run"))
    tokens = tokens.with_columns(ending=(pl.col("is_last").sum() / (pl.len() + 1)).over("stem")).drop("is_last")
    best = ending.max().over("run")
    return tokens.with_columns(
        is_head=~pl.col("is_aside") & (ending >= POSSIBLE_HEAD) & ((ending == best) | (best < SURE_HEAD))
    )


def _fragments(uses: pl.DataFrame) -> pl.DataFrame:
    """`term`, `fragment`."""
    uses = uses.select(
        "term", "first", "last", "is_padded", number=pl.col("term").rank("dense"), n=pl.len().over("term")
    )
    # A colour or a size before a phrase, or a material after it, leaves it whole.
    longer = uses.filter(pl.col("last") > pl.col("first"), ~pl.col("is_padded")).select(
        "n", other="number", start="first", end="last"
    )
    longer = longer.with_columns(first=pl.int_ranges("start", pl.col("end") + 1)).explode("first")
    pairs = (
        uses.drop("term", "is_padded")
        .join(longer, on="first", suffix="_other")
        .filter(pl.col("number") != pl.col("other"))
    )
    within = pairs.filter(pl.col("end") >= pl.col("last")).group_by("number", "other", "n").len().drop("other")
    crosses = (pl.col("start") < pl.col("first")) & (pl.col("end") < pl.col("last")) & (pl.col("n_other") > pl.col("n"))
    across = pairs.filter(crosses).group_by("number", "n").agg(len=pl.col("first").n_unique())
    shares = pl.concat([within, across]).group_by("number").agg(fragment=(pl.col("len") / pl.col("n")).max())
    return shares.join(uses.unique("number"), on="number").select("term", "fragment")


def _compounds(uses: pl.DataFrame) -> pl.DataFrame:
    """`term`, `compound`: the phrases that go on for one more word, which is their head."""
    longer = uses.select("first", "is_head", compound="term", last=pl.col("last") - 1)
    longer = longer.filter(pl.col("is_head").mean().over("compound") > 0.5)
    pairs = uses.select("term", "first", "last").join(longer, on=["first", "last"])
    return pairs.select("term", "compound").unique().sort(pl.all())
