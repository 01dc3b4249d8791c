import polars as pl
import pytest

from personaworlds.transforms.text.tags import extract_tags, hashtags, lowercase_hashtags_expr, split_tags


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#NBAFinals #boxing #Boxing", ["nbafinals", "boxing"]),
        ("#funny moments #hot tub", ["funny moments", "hot tub"]),
        ("Loving #boxing tonight", ["boxing"]),
        ("#boxing is what I watch on most nights", ["boxing"]),
        ("#a1#b2,#c3", ["a1", "b2", "c3"]),
        ("#ボクシング ＃бокс #मुक्केबाज़ी", ["ボクシング", "бокс", "मुक्केबाज़ी"]),
        ("#<PERSON> #RIP<PERSON> #1", ["rip"]),
        ("Toy Story (1995) | Adventure|Sci-Fi", ["adventure", "sci-fi"]),
        ("Kind of Blue | jazz, modal jazz | 1959", ["jazz", "modal jazz"]),
        ("Untitled (2016) | (no genres listed)", []),
        ("Kettle | It boils water, and does so very quickly indeed", []),
        ("Memoir | <PERSON>", []),
        ("", []),
        (None, []),
    ],
)
def test_tags_are_found(text, tags):
    assert extract_tags(pl.Series(["#before", text, "#after"])).to_list() == [["before"], tags, ["after"]]


def test_no_texts_give_an_empty_series_of_lists():
    assert extract_tags(pl.Series([], dtype=pl.String)).dtype == pl.List(pl.String)


def test_tags_split_into_words_in_their_own_case():
    words = {
        "NBAFinals": ["NBA", "Finals"],
        "Bassfishing": ["Bass", "fishing"],
        "funny_bones": ["funny", "bones"],
        "Emmys2025": ["Emmys", "2025"],
        "woodworking": ["woodworking"],
        "ボクシング": ["ボクシング"],
        "_": [],
    }
    assert split_tags(pl.Series([*words, *words])).to_list() == [*words.values()] * 2


def test_a_cautious_split_leaves_rare_words_whole():
    tags = pl.Series(["sagufo", "momlife"])
    assert split_tags(tags).to_list() == [["sag", "ufo"], ["mom", "life"]]
    assert split_tags(tags, cautious=True).to_list() == [["sagufo"], ["mom", "life"]]


def test_hashtags_are_the_same_in_python_and_in_polars():
    text = "#NBAFinals, ＃бокс#a_1 and # nothing"
    assert hashtags(text) == ["NBAFinals", "бокс", "a_1"]
    assert pl.select(lowercase_hashtags_expr(pl.lit(text))).item().to_list() == ["nbafinals", "бокс", "a_1"]
