"""Measures how each recurring phrase is used: whether it is whole, what it names, and how it is written."""

import numpy as np
import polars as pl

from personaworlds.transforms.topics.terms import word_list
from personaworlds.transforms.topics.word_classes import NAME, NOUN, VERB, classify

# In a text with more capitalized words than this, as in a title, a capital marks no name.
MOST_CAPITALS = 0.6
# The head of "jumbo bag owls" is "bag". A noun can be a head if it ends this share of its runs of words, and yields
# only to one that ends this greater share of its own.
POSSIBLE_HEAD, SURE_HEAD = 0.12, 0.55


def describe_phrases(found: pl.DataFrame, tokens: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each `term` of `phrase_terms`, and the pairs of a `term` and its `compound`, as "apple juice".

    `form` is its commonest spelling, and `natural_form` that in the middle of a sentence. These are shares of its uses:
    - `fragment`: in one longer phrase, as "Kuala" is, or across two, as "bag red" is. `bound`: beside another name.
    - `opens`: starts the text. `alone`: fills a clause. `fills`: fills a field. `closes`: no noun follows.
    - `is_head`: says what the item is. `spans_head`: an earlier word of it does.
    - `is_counted`: plural, or after "a". `after_the`. `as_verb`: after "to", a pronoun or the like. `shouts`.
    """
    tokens = _with_context(tokens)
    first, last = found["first"].to_numpy(), found["last"].to_numpy()
    start, end = tokens[first], tokens[last]

    def before_last(flag: str) -> pl.Series:
        sums = np.append(0, np.cumsum(tokens[flag].to_numpy()))
        return pl.Series(sums[last] > sums[first])

    uses = found.with_columns(
        *start.select("opens", "after_the", "as_verb", "in_tag", "shows_case", "shouts"),
        *end.select("closes", "is_head"),
        alone=start["after_break"] & end["before_break"],
        fills=start["starts_field"] & end["ends_field"],
        bound=start["after_name"] | end["before_name"],
        is_counted=end["is_plural"] | (start["after_a"] & end["closes"]),
        has_function=before_last("is_function"),
        spans_head=before_last("is_head") & ~end["ends_run"],
    ).filter(~pl.col("in_tag"))
    shares = ("opens", "after_the", "as_verb", "shouts", "closes", "is_head", "alone", "fills", "bound", "is_counted")
    phrases = uses.group_by("term").agg(
        pl.col(*shares, "has_function", "spans_head").mean(),
        form=pl.col("form").mode().max(),
        natural_form=pl.col("form").filter("shows_case").mode().max(),
    )
    return phrases.join(_fragments(uses), on="term", how="left").with_columns(
        pl.col("fragment").fill_null(0)
    ), _compounds(uses)


def _with_context(tokens: pl.DataFrame) -> pl.DataFrame:
    """Adds flags of each token's class and place."""
    word, lower, is_break = pl.col("word"), pl.col("lower"), pl.col("is_break")
    tokens = tokens.with_columns(lower=word.str.to_lowercase(), is_capital=word.str.contains(r"^\p{Lu}"))
    classes = classify(tokens["lower"].unique()).select("word_class", "is_plural", "is_known", lower="word")
    tokens = tokens.join(classes, on="lower", how="left", maintain_order="left")
    is_content, previous = ~is_break & ~pl.col("is_function"), lower.shift(fill_value="")
    is_name = is_content & pl.col("is_capital") & (pl.col("word_class") == NAME)
    is_new_text = (pl.col("row") != pl.col("row").shift()).fill_null(True)
    tokens = tokens.with_columns(
        # A verb that ends a run of words is a noun there: "cake stand".
        is_noun=is_content & pl.col("word_class").is_in([NOUN, NAME, VERB]) & ~lower.is_in(word_list("qualities")),
        run=(~is_content).cum_sum(),
        opens=is_new_text | (is_new_text.shift(fill_value=False) & (previous == "the")),
        starts_field=is_new_text | (previous == "|"),
        ends_field=(word.shift(-1) == "|") | is_new_text.shift(-2, fill_value=True),
        after_break=is_break.shift(fill_value=True),
        before_break=is_break.shift(-1, fill_value=True),
        after_the=previous == "the",
        as_verb=previous.is_in(word_list("before_verbs")),
        after_name=is_name.shift(fill_value=False) & pl.col("is_capital"),
        before_name=is_name.shift(-1, fill_value=False) & pl.col("is_capital"),
        shows_case=~is_break.shift(fill_value=True)
        & (pl.col("is_capital").filter(~is_break).mean().over("row") < MOST_CAPITALS),
    )
    is_noun, place = pl.col("is_noun"), pl.int_range(pl.len())
    is_common = is_noun & (pl.col("word_class") != NAME) & pl.col("is_known")
    tokens = tokens.with_columns(place=pl.when(is_common).then(place), stem=lower.str.strip_suffix("s")).with_columns(
        after_a=pl.when(~is_content).then(lower.is_in(["a", "an"])).forward_fill().fill_null(False),
        closes=~is_noun.shift(-1, fill_value=False),
        ends_run=(pl.col("place") == pl.col("place").max().over("run")).fill_null(False),
    )
    tokens = tokens.with_columns(ending=pl.col("ends_run").sum().over("stem") / (pl.len().over("stem") + 1))
    ending, best = pl.col("ending"), pl.col("ending").max().over("run")
    return tokens.with_columns(is_head=(ending >= POSSIBLE_HEAD) & ((ending == best) | (best < SURE_HEAD)))


def _fragments(uses: pl.DataFrame) -> pl.DataFrame:
    uses = uses.select(pl.col("term").cast(pl.Categorical), "first", "last", n=pl.len().over("term"))
    longer = uses.filter(pl.col("last") > pl.col("first")).select("n", other="term", start="first", end="last")
    longer = longer.with_columns(at=pl.int_ranges("start", pl.col("end") + 1)).explode("at")
    pairs = uses.join(longer, left_on="first", right_on="at", suffix="_other").filter(pl.col("term") != pl.col("other"))
    within = pairs.filter(pl.col("end") >= pl.col("last")).group_by("term", "other", "n").len().drop("other")
    across = pairs.filter(
        pl.col("start") < pl.col("first"), pl.col("end") < pl.col("last"), pl.col("n_other") > pl.col("n")
    )
    across = across.group_by("term", "n").agg(len=pl.col("first").n_unique())
    shares = pl.concat([within, across]).group_by("term").agg(fragment=(pl.col("len") / pl.col("n")).max())
    return shares.cast({"term": pl.String})


def _compounds(uses: pl.DataFrame) -> pl.DataFrame:
    longer = uses.select("first", "is_head", compound="term", end="last")
    longer = longer.filter(pl.col("is_head").mean().over("compound") > 0.5)
    pairs = uses.select("term", "first", "last").join(longer, on="first").filter(pl.col("end") == pl.col("last") + 1)
    return pairs.select("term", "compound").unique().sort(pl.all())
