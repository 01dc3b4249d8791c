"""Finds full names, spaced or in a hashtag. A name's `term` is its letters in lower case and without accents."""

import polars as pl

from personaworlds.transforms.privacy.lexicon import look_up, word_lists
from personaworlds.transforms.privacy.segmentation import split_runs
from personaworlds.transforms.privacy.tokens import after, after_initial, before

usage, word, gap, letters = pl.col("usage"), pl.col("word"), pl.col("gap"), pl.col("letters")
given, family, capital = pl.col("given"), pl.col("family"), pl.col("capital")
common = pl.col("common_given") | pl.col("common_family")
name_like = usage.is_in(["proper", "unknown"])

# In a run of letters, an uncommon name needs this many letters to be no coincidence: in one part, and in both.
UNLISTED_LETTERS, RARE_NAME_LETTERS = 6, 9
# Pieces that are shorter than this on average are fragments, not real words.
FRAGMENT_LETTERS = 4
# Function words within this rank, such as "the" and "for", are short too, but show that the run is a phrase.
FUNCTION_WORD_RANK = 100


def find_full_names(words: pl.DataFrame) -> pl.DataFrame:
    """The full names in a `split_words` frame: `row`, `term`, and the row numbers of the `first` and `last` word."""
    written = pl.col("written")
    run_together = (letters == 0) | ((usage == "unknown") & written.str.contains(r"\p{Ll}{2}\p{Lu}\p{Ll}"))
    runs = words.with_row_index("at").filter(run_together, written.str.len_chars() > 1)
    inside = runs.join(names_in_runs(runs["written"].unique()), on="written")
    return pl.concat([_spaced_names(words), inside.select("row", first="at", last="at", term="term")])


def in_names(names: pl.DataFrame) -> pl.Expr:
    """Whether a row of `words` is part of one of the names."""
    positions = names.select(pl.int_ranges("first", pl.col("last") + 1).explode()).to_series()
    return pl.int_range(pl.len()).is_in(positions.drop_nulls().implode())


def names_in_runs(runs: pl.Series) -> pl.DataFrame:
    """Finds full names inside distinct hashtags and other run-together words. Returns `written` (the run), `term`."""
    if runs.is_empty():
        return pl.DataFrame(schema={"written": pl.String, "term": pl.String})
    words = look_up(split_runs(runs))
    candidates = words.filter((given | family) & (usage != "ordinary"))
    words = words.join(candidates, on="row", how="semi", maintain_order="left").with_columns(
        gap=pl.when(pl.col("row").is_first_distinct()).then(pl.lit("")).otherwise(pl.lit(" ")),
        # Without capitals to go by, a word must be set apart or be known as a name.
        capital=pl.col("part").is_unique() | common | name_like | (family & (usage != "ordinary")),
        letters=pl.when(word.str.contains(r"^\p{L}")).then(word.str.len_chars()).otherwise(0),
    )
    names = _spaced_names(words)
    names = names.filter(_not_coincidence(words[names["first"]], words[names["last"]], words)).drop("last")
    compounds = _compound_names(words)
    # "harriet brook field" is one name, and not also Harriet Brook.
    names = pl.concat([compounds, names.filter(~pl.col("first").is_in(compounds["first"].implode()))]).drop("first")
    names = pl.concat([names, _unlisted_names(words).join(names, on="row", how="anti")])
    return pl.DataFrame({"written": runs.gather(names["row"]), "term": names["term"]}).unique()


def _not_coincidence(first: pl.DataFrame, last: pl.DataFrame, words: pl.DataFrame) -> pl.Series:
    """Whether each name is credible. Any unknown word can be cut into two short names, as "omakase" into Oma Kase."""
    set_apart = first["part"] != last["part"]
    long = first["letters"] + last["letters"] >= RARE_NAME_LETTERS
    usual = first["common_given"] & last["common_family"]
    half_usual = (first["common_given"] | last["common_family"]) & (first["letters"] > 2) & (last["letters"] > 2)
    leaves_fragments = first["part"].is_in(words.filter(letters == 1, ~word.is_in(["s", "a", "i"]))["part"].implode())
    return set_apart | usual | ((long | half_usual) & ~leaves_fragments)


def _compound_names(words: pl.DataFrame) -> pl.DataFrame:
    """Finds a given name followed by a family name that the segmenter took for two words: "harriet thistle wood"."""
    one_run = pl.col("part") == pl.col("part").shift(-2)
    ending = word.is_in(word_lists("cues.txt")["family_endings"])
    found = given & name_like & (letters > 3) & one_run & after((letters > 2) & after(ending))
    joined = words.with_row_index("first").with_columns(term=word + word.shift(-1) + word.shift(-2))
    return joined.filter(found).select("row", "first", "term")


def _unlisted_names(words: pl.DataFrame) -> pl.DataFrame:
    """Finds a given name followed by a family name that the segmenter broke into fragments: "jane quack en bush"."""
    opens = given & name_like & (letters >= pl.when("common_given").then(4).otherwise(UNLISTED_LETTERS))
    rests = words.join(words.filter(opens), on="part", how="semi", maintain_order="left")
    function_word = (pl.col("rank") < FUNCTION_WORD_RANK) & (letters > 2)
    from_given_name = rests.filter(opens.cum_max().over("part"))
    found = from_given_name.group_by("row", "part").agg(word, rest=letters.slice(1), phrase=function_word.any())
    rest = pl.col("rest").list
    fragments = found.filter(~pl.col("phrase"), rest.sum() >= UNLISTED_LETTERS, rest.mean() < FRAGMENT_LETTERS)
    return fragments.select("row", term=word.list.join(""))


def _spaced_names(words: pl.DataFrame) -> pl.DataFrame:
    joined = pl.col("joined")
    link = (capital & (letters == 1)) | word.is_in(word_lists("cues.txt")["particles"])
    is_middle_link = link & joined & after(joined & (usage != "ordinary"))
    parts = (
        words.with_row_index("at")
        .with_columns(joined=(gap.is_in([" ", "  ", "\xa0", "-", "_", "."]) | after_initial()) & (letters > 0))
        .filter(~(is_middle_link | (link & joined & after(is_middle_link))))  # Two links in a row: "van der"
    )
    pairs = parts.with_columns(first=pl.col("at").shift(), term=word.shift()).filter(joined & _ends_name())
    names = pairs.select("row", "first", last="at", term=pl.col("term") + word)
    is_place_or_brand = look_up(names.select(word="term"))["usage"] == "thing"
    return names.filter(~is_place_or_brand)


def _ends_name() -> pl.Expr:
    """Whether a word and the one before it are a full name. The surer one part is, the less the other needs to be."""
    common_given, common_family = pl.col("common_given"), pl.col("common_family")
    sure_given = before(given & name_like)
    likely_given = before((given & (usage == "either")) | (common_given & (capital | (usage != "ordinary"))))
    usual_given = before(common_given & (usage != "ordinary") & capital)
    sure_family = family & name_like
    likely_family = (family & (usage != "ordinary")) | common_family
    unlisted = name_like & capital & (letters > 2)
    follows_link = pl.col("at") - pl.col("first") > 1
    return (
        (sure_given & (sure_family | unlisted | (likely_family & (capital | (usage == "either")))))
        | (before(common_given & name_like) & (common_family | (family & capital)))
        | (likely_given & sure_family)
        | (before(given & capital) & family & capital & (before(usage == "unknown") | (usage == "unknown")))
        | (usual_given & (unlisted | (common_family & (usage != "ordinary") & capital)))
        | (before(unlisted) & sure_family & capital)
        | (before(common_given & name_like) & follows_link & capital)
        | (before(common_family & name_like & capital) & follows_link & given & name_like & capital)
    )
