import polars as pl
import pytest

from tests.corpora import items_of, learn, placed, sibling_feed
from tests.needs import shared_data


@pytest.fixture(scope="module")
def films():
    folder = shared_data("movielens-small")
    ratings = pl.read_csv(folder / "ratings.csv").group_by("movieId").len()
    movies = pl.read_csv(folder / "movies.csv").join(ratings, on="movieId").sort("movieId")
    return placed(items_of(movies["title"] + " | " + movies["genres"], n_events=movies["len"]))


def labels_of(films, title):
    return set(films.filter(pl.col("text").str.starts_with(title))["label"])


def test_a_film_is_on_the_topics_that_describe_it(films):
    assert {"1990s animated family films", "the Toy Story films"} <= labels_of(films, "Toy Story (1995)")
    assert "1990s romantic comedies" in labels_of(films, "Pretty Woman")
    assert {"pre-1970 dramas", "pre-1970 romances"} <= labels_of(films, "Casablanca")


def test_a_label_is_true_of_every_film(films):
    texts = films.filter(label="1990s romantic comedies")["text"]
    assert len(texts) > 100 and texts.str.contains(r"\(199\d\).*Comedy.*Romance").all()
    assert films.filter(label="the Star Wars films")["text"].str.starts_with("Star Wars").all()


def test_film_topics_are_of_the_screen(films):
    assert set(films["domain"]) == {"screen"}
    assert not films["sensitive"].any()


def test_a_catalogue_of_one_class_each_needs_no_years_and_numbered_titles_are_no_series():
    texts = [f"Song {number} | {genre}" for genre in ("jazz", "Heavy Metal", "zorbcore") for number in range(12)]
    found = placed(items_of(texts))
    assert found["label"].to_list() == ["jazz"] * 12 + ["heavy metal"] * 12 + ["zorbcore"] * 12
    assert set(found.select("label", "domain").rows()) == {
        ("jazz", "music"),
        ("heavy metal", "music"),
        ("zorbcore", "other"),
    }


def test_remakes_are_no_series():
    sequels = ["Zorb (1990)", "Zorb 2 (1992)", "Zorb III: The End (1994)"]
    remakes = ["Hamlet (1990)", "Hamlet (1996)", "Hamlet (1999)"]
    labels = learn(items_of([f"{title} | Drama" for title in sequels + remakes])).topics["label"]
    assert labels.to_list() == ["dramas", "the Zorb series"]


def test_a_field_of_free_tags_is_read_as_hashtags_are():
    feed = sibling_feed(600, 8)
    model = learn(items_of("Clip | " + feed["tags"].list.join("|")))
    assert len(model.topics) == 8 and model.genre_rules.is_empty()
