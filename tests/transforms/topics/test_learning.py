import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.topics import TopicModel, assign_topics, learn_topics, load_taxonomy
from tests.corpora import LEXICAL, items_of, learn, placed, sibling_feed
from tests.needs import shared_data


def assert_recovered(items, n_topics):
    found = placed(items)
    counts = found.group_by("topic_id", "truth").len()
    assert found["topic_id"].n_unique() == n_topics
    assert counts.group_by("topic_id").max()["len"].sum() >= 0.98 * len(found)
    assert counts.group_by("truth").max()["len"].sum() >= 0.97 * len(items)


@pytest.fixture(scope="module")
def feed():
    return sibling_feed(1500, 24)


@pytest.fixture(scope="module")
def model(feed):
    return learn(feed)


@pytest.mark.parametrize(
    ("n_items", "n_topics", "options"),
    [
        (300, 2, {}),
        (300, 8, {}),
        (1500, 36, {"siblings": 12}),
        (1200, 8, {"siblings": 2, "shared_tags": 2}),
        (1500, 40, {"generic_tags": 5, "off_topic": 1}),
    ],
    ids=["two", "small", "large families", "siblings that share tags", "noisy"],
)
def test_each_planted_topic_is_found_once_and_siblings_stay_apart(n_items, n_topics, options):
    assert_recovered(sibling_feed(n_items, n_topics, **options), n_topics)


def test_stock_phrases_make_no_topics():
    feed = sibling_feed(400, 8)
    phrases = [
        "Weekly roundup, news plus opinions:",
        "Beginner guide explained simply:",
        "Honest review, unboxing yesterday:",
    ]
    texts = [f"{phrases[row % 3]} {' and '.join(tags)}" for row, tags in enumerate(feed["tags"])]
    assert_recovered(items_of(texts, truth=feed["truth"]), 8)


def test_a_parent_tag_does_not_join_two_topics_of_one_tag():
    texts = [f"#{tag} #sports #fyp" for tag in ("nba", "nfl") for _ in range(8)] + ["#sushi #nigiri"] * 8
    assert placed(items_of(texts))["label"].to_list() == ["the NBA"] * 8 + ["the NFL"] * 8 + ["sushi"] * 8


def test_prose_in_another_language_is_grouped_by_its_words():
    random = np.random.default_rng(0)
    subjects = (
        ["boxeo", "combate", "guantes", "asalto"],
        ["pan", "horno", "levadura", "harina"],
        ["gato", "gatito", "mascota", "ronroneo"],
    )
    small_words = ["el", "la", "de", "que", "un", "con", "para", "muy"]
    texts = [
        " ".join([*random.permutation(subjects[row % 3])[:3], *random.choice(small_words, 3)]) for row in range(150)
    ]
    assert_recovered(items_of(texts, truth=np.arange(150) % 3), 3)


def test_items_that_fit_no_topic_stay_out(feed, model):
    parent, own = feed["tags"].explode().mode().min(), feed["tags"][0][0]
    strangers = items_of(
        ["#fyp #viral", f"#{parent} #quux #xyzzy", f"#{own} #quux #xyzzy #plugh #thud", "", "<PERSON>"]
    )
    assert placed(strangers, model).is_empty()


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["#boxing #knockout"],
        ["", None, " "],
        ["<PERSON> #<PERSON>"] * 9,
        ["#fyp #viral"] * 9,
        ["Up (2009) | Drama"],
    ],
)
def test_nothing_to_learn_gives_no_topics(texts):
    items = items_of(texts)
    model = learn(items)
    assert model.topics.is_empty()
    assert assign_topics(items, model, LEXICAL).is_empty()


def test_the_order_of_the_sample_changes_nothing(feed, model):
    for name, table in learn(feed.reverse()).tables().items():
        assert_frame_equal(table, model.tables()[name], check_exact=True)


def test_an_items_place_does_not_depend_on_its_batch(feed, model):
    one_tag_each = items_of([f"#{feed['tags'][row % 9][0]} #{feed['tags'][row][-1]}" for row in range(200)])
    for items, learned in ((feed, model), (one_tag_each, learn(one_tag_each))):
        whole = assign_topics(items, learned, LEXICAL)
        parts = pl.concat(
            assign_topics(part, learned, LEXICAL) for part in items.reverse().iter_slices(len(items) // 4)
        )
        assert len(whole) > 150 and whole["weight"].is_between(0, 1, closed="right").all()
        assert_frame_equal(whole, parts.sort("item_id"), check_exact=True)


def test_a_published_model_places_items_as_before(feed, model, tmp_path):
    for name, table in model.tables().items():
        table.reverse().with_columns(n_items=1).write_parquet(tmp_path / name)
    reused = TopicModel.from_tables({name: pl.read_parquet(tmp_path / name) for name in model.tables()})
    assert_frame_equal(assign_topics(feed, reused, LEXICAL), assign_topics(feed, model, LEXICAL), check_exact=True)


def test_one_off_tags_are_not_published(feed, model):
    one_offs = set(feed["tags"].list.last())
    assert not one_offs & {*model.terms["term"], *model.topics["terms"].explode().str.replace_all(" ", "")}


def test_min_items_counts_over_the_corpus_and_not_the_sample():
    items = items_of(["#boxing #knockout"] * 8 + ["#sushi #nigiri"] * 4)
    settings = TopicsSettings(min_items=8)
    assert learn_topics(items, 12, LEXICAL, load_taxonomy(), settings).topics["label"].to_list() == ["boxing"]
    assert learn_topics(items, 24, LEXICAL, load_taxonomy(), settings).topics["label"].to_list() == ["boxing", "sushi"]


def test_a_real_feed_of_300_rows_gives_its_main_topics():
    texts = pl.read_csv(shared_data("gistbench-slice") / "interactions.csv")["object_text"]
    found = placed(items_of(texts))
    assert {"boxing", "the NFL", "fishing", "comedy"} <= set(found["category"])
    assert found.filter(category="the NFL")["text"].str.contains("(?i)nfl|football|chiefs").all()


def test_real_statements_on_politics_give_sensitive_topics():
    topics = learn(items_of(pl.read_csv(shared_data("polis-brexit") / "comments.csv")["comment-body"])).topics
    assert topics.filter(pl.col("terms").list.contains("referendum"))["sensitive"].any()
