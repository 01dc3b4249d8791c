import polars as pl
import pytest

from personaworlds.transforms.topics.labels import list_label
from personaworlds.transforms.topics.word_classes import plural
from tests.corpora import items_of, labels_by_text, learn, placed
from tests.needs import default_embedder, shared_data


def labels(texts, kind, **columns):
    return set(learn(items_of(texts, **columns), item_kind=kind).topics["label"])


def in_questions(*subjects):
    asks = ["Is {} worth it?", "What do I need for {}?", "Where can I read about {} today?", "Who knows {} well?"]
    return [ask.format(subject) for subject in subjects for ask in asks]


def test_a_name_is_a_whole_phrase_in_its_own_capitals():
    texts = in_questions("Kuala Lumpur", "San Diego", "San Francisco", "New York", "a Schengen visa", "the UK", "B1")
    assert labels(texts, "questions") == {
        "Kuala Lumpur", "San Diego", "San Francisco", "New York", "Schengen visas", "the UK",
    }  # fmt: skip


def test_goods_are_named_by_what_they_are_or_by_a_theme_that_spans_them():
    colours, things = ("RED", "BLUE", "IVORY"), ("MUG", "WREATH", "CANDLE", "NAPKINS", "LANTERN")
    texts = [f"{colour} {thing}" for colour in colours for thing in ("BREAD BIN", "CAKE STAND", "FRZN BTL")]
    texts += [f"DRAWER KNOB CERAMIC {colour}" for colour in colours]
    texts += [f"{colour} CHRISTMAS {thing}" for colour in colours[:2] for thing in things]
    assert labels(texts, "products") == {"bread bins", "cake stands", "drawer knobs", "Christmas items"}


def test_a_word_that_is_mostly_a_piece_of_longer_names_is_no_topic():
    texts = in_questions("Lake Bled", "Lake Ohrid", "hand luggage", "hand luggage here") + in_questions("the Lake")[:3]
    texts += in_questions("my hand")
    assert labels(texts, "questions") == {"Lake Bled", "Lake Ohrid", "hand luggage"}


def test_two_words_for_one_thing_and_a_name_and_its_acronym_are_one_topic():
    texts = in_questions("bikes", "bikes now", "bicycles", "pork", "beef", "the Visa Waiver Program", "VWP")
    items = items_of(texts)
    found = placed(items, learn(items, default_embedder(), item_kind="questions"))
    sizes = dict(found.group_by("label").len().rows())
    assert (sizes["bikes"], sizes["the Visa Waiver Program"], sizes["pork"], sizes["beef"]) == (12, 8, 4, 4)
    assert not {"bicycles", "VWP"} & set(sizes)


def test_a_things_compound_is_another_thing():
    sorts = ("Crisp", "Sweet", "Local", "Fresh")
    texts = [f"{sort} {thing}" for sort in sorts for thing in ("apples", "apple juice", "grape juice", "pears")]
    found = labels_by_text(items_of(texts), item_kind="groceries")
    assert "apples" in found["Sweet apples"] and "apples" not in found["Sweet apple juice"]


def test_the_words_of_a_title_name_a_series_and_never_a_subject():
    series = ["Zorb Hunter (1990)", "Zorb Hunter 2 (1989)", "Zorb Hunter: The End (1974)"]
    others = ["Bob's Burgers Return (2001)", "Night of the Burgers Again (2002)", "Good Burgers Die Young (2003)"]
    assert labels(series + others, "films") == {"Zorb Hunter films", "2000s films"}


@pytest.mark.parametrize("written", ["#{}", "I am here for {} again", "{}"])
def test_a_first_name_is_never_a_topic(written):
    texts = [f"{written.format(name)} {'!' * row}" for name in ("Emma", "Priya", "Grace", "sushi") for row in range(5)]
    assert labels(texts, "posts", n_users=[500] * 20) == {"sushi"}


@pytest.mark.parametrize("name", ["baby Oliver", "Sarah and Tom", "Aunt Linda", "Priya Raman", "#EmmaTurnsFive"])
def test_a_phrase_with_a_private_name_is_no_topic_however_many_saw_it(name):
    assert labels(in_questions(name, "sushi"), "posts", n_users=[500] * 8) == {"sushi"}


def test_a_full_name_is_a_topic_only_if_many_users_saw_it():
    texts = [f"Volume {row} | {author}" for author in ("Agatha Christie", "Emma Kowalski") for row in range(4)]
    assert labels(texts, "books", n_users=[200] * 4 + [2] * 4) == {"Agatha Christie books"}


def test_other_languages_lose_their_function_words():
    frames = ["Derfor er {} ikke som det var før", "Nu skal de have mere {} til foråret", "Hvad sker der med {} nu"]
    found = labels([frame.format(subject) for subject in ("håndbold", "cykling") for frame in frames], "news")
    assert found == {"håndbold", "cykling"}


def test_chinese_is_read_in_whole_words():
    frames = ["今天教大家做{}", "这是我最喜欢的{}", "周末和朋友聊{}", "{}真的太好了"]
    assert labels([frame.format(subject) for subject in ("红烧肉", "世界杯") for frame in frames], "videos") == {
        "红烧肉",
        "世界杯",
    }


def test_a_hashtags_filler_is_dropped_where_the_rest_is_a_term():
    texts = ["#Fishing"] * 3 + ["#FishingLife"] * 3 + ["#VanLife"] * 3
    found = labels_by_text(items_of(texts))
    assert (found["#FishingLife"], found["#VanLife"]) == ({"fishing"}, {"van life"})


@pytest.mark.parametrize(
    ("noun", "is_counted", "name"),
    [("tractor", False, "tractors"), ("travel", True, "travel"), ("battery", True, "batteries"), ("bus", True, "buses"),
     ("camping", True, "camping"), ("luggage", True, "luggage")],
)  # fmt: skip
def test_a_counted_thing_is_named_in_the_plural(noun, is_counted, name):
    assert plural(noun, is_counted) == name


def test_a_list_says_a_shared_noun_once():
    assert list_label(["jumbo bags", "lunch bags"]) == "jumbo and lunch bags"
    assert list_label(["UK visas", "visitor visas"]) == "UK visas and visitor visas"
    assert list_label(["tea candles", "tea light candles"]) == "tea candles and tea light candles"
    assert list_label(["1990s films", "1980s films"]) == "1980s and 1990s films"
    assert list_label(["Laos", "Thailand", "the Philippines"]) == "Laos, Thailand and the Philippines"


@pytest.mark.parametrize("as_hashtags", [False, True])
def test_films_get_the_same_topics_from_a_catalogue_or_from_hashtags(as_hashtags):
    movies = pl.read_csv(shared_data("movielens-small") / "movies.csv").gather_every(3)
    genres = (
        " #" + movies["genres"].str.replace_all("|", " #", literal=True) if as_hashtags else " | " + movies["genres"]
    )
    films = placed(items_of(movies["title"] + genres))
    texts = films.filter(label="1990s comedies")["text"]
    assert len(texts) > 100 and texts.str.contains(r"\(199\d\).*Comedy").all()
    assert {"animated films", "children's comedies"} <= set(
        films.filter(pl.col("text").str.starts_with("Toy Story ("))["label"]
    )
    assert (set(films["item_kind"]), set(films["domain"]), films["sensitive"].any()) == ({"films"}, {"screen"}, False)
