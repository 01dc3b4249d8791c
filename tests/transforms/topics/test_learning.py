import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.topics import TopicsSettings
from personaworlds.transforms.claims import find_claims
from personaworlds.transforms.engagements.shard import TIME
from personaworlds.transforms.in_memory import whole_log_as_shard
from personaworlds.transforms.topics import LogSample, TopicModel, assign_topics, learn_topics, load_taxonomy
from tests.corpora import LEXICAL, items_of, labels_by_text, learn, placed, sibling_feed
from tests.needs import shared_data


def assert_recovered(items, share):
    """Each planted topic is one learned topic, with few other items. Together they hold this share of all."""
    found = placed(items)
    counts = found.group_by("topic_id", "truth").len().with_columns(size=pl.col("len").sum().over("topic_id"))
    best = counts.filter(pl.col("len") >= 0.8 * pl.col("size")).sort("len").unique("truth", keep="last")
    assert best["len"].sum() >= share * len(items) and best["len"].sum() >= share * best["size"].sum()


@pytest.fixture(scope="module")
def feed():
    return sibling_feed(1500, 24)


@pytest.fixture(scope="module")
def model(feed):
    return learn(feed)


@pytest.mark.parametrize(
    ("n_items", "n_topics", "options", "share"),
    [
        (300, 8, {}, 0.93),
        (1500, 36, {"siblings": 12}, 0.93),
        (1500, 40, {"generic_tags": 5, "off_topic": 1}, 0.8),
    ],
    ids=["small", "large families", "noisy"],
)
def test_each_planted_topic_is_found_and_siblings_stay_apart(n_items, n_topics, options, share):
    assert_recovered(sibling_feed(n_items, n_topics, **options), share)


def test_a_family_is_the_parent_of_its_topics():
    texts = [f"#{tag} #sports #fyp" for tag in ("nba", "nfl", "golf") for _ in range(8)] + ["#sushi"] * 8
    topics = learn(items_of(texts)).topics
    parents = {label: topics["label"].gather(above).to_list() for label, above in topics["label", "parent_ids"].rows()}
    assert parents == {"sports": [], "NBA": ["sports"], "NFL": ["sports"], "golf": ["sports"], "sushi": []}


def test_tags_that_keep_company_part_where_users_tell_them_apart():
    mixes = ["#zorb #quaffle", "#zorb #wibble", "#quaffle #wibble"]
    items = items_of([mixes[row % 3] for row in range(90)] + ["#sushi"] * 60)
    seen = items.head(90).join(pl.DataFrame({"user_id": range(30)}), how="cross")
    row, user = pl.col("item_id").cast(int), pl.col("user_id")
    alike, choosy = seen.filter(row // 3 % 3 == user % 3), seen.filter(row % 3 == user % 3)
    assert learn(items, events=alike).topics["terms"].list.len().sort().to_list() == [1, 3]
    assert {"zorb", "quaffle", "wibble"} <= set(learn(items, events=choosy).topics["label"])


def test_alike_topics_with_one_audience_make_a_list_that_holds_only_its_parts():
    names = ["zorblinga", "zorblingo", "snorkack", "quaffle", "wibble", "flumph"]
    items = items_of([f"#{name}" for name in names for _ in range(20)])
    seen = items.join(pl.DataFrame({"user_id": range(200)}), how="cross")
    row, user = pl.col("item_id").cast(int), pl.col("user_id")
    seen = seen.filter(pl.when(user % 2 == 0).then(row < 40).otherwise(row >= 40) & ((row * 7 + user * 3) % 5 < 2))
    found = placed(items, learn(items, events=seen)).filter(pl.col("label").str.contains(" and "))
    assert {"#zorblinga", "#zorblingo"} in [set(texts) for texts in found.group_by("label").agg("text")["text"]]
    assert all(text[1:] in label for text, label in found["text", "label"].rows())


@pytest.mark.parametrize("shuffled", [False, True])
def test_works_without_genres_are_grouped_by_audience_only_where_users_differ(shuffled):
    random = np.random.default_rng(0)
    items = items_of([f"Title{row}" for row in range(80)], truth=np.arange(80) % 4)
    user, row = np.nonzero(
        random.random((300, 80)) < np.where(np.arange(300)[:, None] % 4 == np.arange(80) % 4, 0.5, 0.1)
    )
    events = pl.DataFrame(
        {"user_id": user, "item_id": items["item_id"].gather(random.permutation(row) if shuffled else row)}
    )
    groups = placed(items, learn(items, events=events, item_kind="games")).group_by("label").agg("truth", "text")
    whole = groups.filter(pl.col("truth").list.len() == 20)["truth"]
    assert groups.is_empty() if shuffled else sorted(map(set, whole), key=min) == [{0}, {1}, {2}, {3}]
    for label, texts in groups["label", "text"].rows():
        assert set(label.removeprefix("games like ").split(" and ")) < set(texts)


def test_a_country_holds_its_cities():
    countries = ["Germany", "Japan", "Peru", "Kenya", "Canada", "Munich", "Osaka"]
    asks = ["Is it cold in {} in May?", "Where do I sleep in {}?", "Can I drive in {} at night?"]
    labels = labels_by_text(items_of([ask.format(place) for place in countries for ask in asks]))
    assert {"Munich", "Germany"} <= labels["Where do I sleep in Munich?"]
    assert "Japan" not in labels["Where do I sleep in Munich?"]


def test_items_that_fit_no_topic_stay_out(model):
    assert placed(items_of(["#fyp #viral", "#quux #xyzzy", "", "<PERSON>"]), model).is_empty()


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
    assert assign_topics(items, model).is_empty()


def test_the_order_of_the_sample_changes_nothing(feed, model):
    for name, table in learn(feed.reverse()).tables().items():
        assert_frame_equal(table, model.tables()[name], check_exact=True)


def test_an_items_place_does_not_depend_on_its_batch(feed, model):
    whole = assign_topics(feed, model)
    parts = pl.concat(assign_topics(part, model) for part in feed.reverse().iter_slices(400))
    assert len(whole) > len(feed) and whole["weight"].is_between(0, 1, closed="right").all()
    assert_frame_equal(whole, parts.sort("item_id", "topic_id"), check_exact=True)


def test_a_published_model_places_items_as_before(feed, model, tmp_path):
    for name, table in model.tables().items():
        table.reverse().with_columns(n_items=1).write_parquet(tmp_path / name)
    reused = TopicModel.from_tables({name: pl.read_parquet(tmp_path / name) for name in model.tables()})
    assert_frame_equal(assign_topics(feed, reused), assign_topics(feed, model), check_exact=True)


def test_one_off_tags_are_not_published(feed, model):
    one_offs = set(feed["tags"].list.last())
    assert not one_offs & {*model.terms["term"], *model.topics["terms"].explode().str.replace_all(" ", "")}


def test_min_items_counts_over_the_corpus_and_not_the_sample():
    items = items_of(["#boxing"] * 8 + ["#sushi"] * 4)

    def labels(n_items):
        sample = LogSample(items, items.select("item_id", user_id=1), n_items, [])
        return learn_topics(sample, LEXICAL, load_taxonomy(), TopicsSettings(min_items=8)).topics["label"].to_list()

    assert (labels(12), labels(24)) == (["boxing"], ["boxing", "sushi"])


def test_the_owners_categories_are_topics_with_their_paths_as_parents():
    paths = [["Home > Mugs"], ["Home > Accessories"], ["Garden > Accessories", "Sale"], ["Garden > Tools"]]
    items = items_of([f"X{row}" for row in range(8)], categories=[paths[row % 4] for row in range(8)])
    topics, labels = learn(items).topics, labels_by_text(items)
    assert labels["X0"] == {"Home", "Mugs"} and len(labels["X2"]) == 3
    assert len(labels["X1"] & labels["X2"]) == 0
    assert topics["label"].gather(topics.filter(label="Mugs")["parent_ids"].item()).to_list() == ["Home"]


def test_the_owners_embeddings_place_items_whose_text_says_nothing():
    texts = ["#sushi"] * 8 + ["a1", "a2", "a3", "a4"] + [f"b{row}" for row in range(12)]
    vectors = np.repeat(np.eye(2, 16), 12, axis=0) + np.random.default_rng(0).normal(0, 0.05, (24, 16))
    items = items_of(texts, embedding=pl.Series(vectors.tolist(), dtype=pl.List(pl.Float32)))
    found = placed(items)
    assert found.filter(label="sushi")["text"].to_list() == texts[:12]
    assert set(found.filter(~pl.col("claimable"))["text"]) == set(texts[12:])


def test_a_real_feed_of_300_rows_gives_its_main_topics():
    texts = pl.read_csv(shared_data("gistbench-slice") / "interactions.csv")["object_text"]
    found = placed(items_of(texts))
    assert {"boxing", "the NFL", "fishing", "comedy"} <= set(found["label"])
    assert found.filter(label="the NFL")["text"].str.contains("(?i)nfl|football|chiefs").all()


def test_real_statements_on_politics_give_sensitive_topics():
    topics = learn(items_of(pl.read_csv(shared_data("polis-brexit") / "comments.csv")["comment-body"])).topics
    assert topics.filter(pl.col("label").str.contains("(?i)referendum"))["sensitive"].any()


def test_in_a_small_shop_each_customer_likes_a_subject_and_not_its_single_goods():
    goods = {
        "fishing": ("rod", "reel", "net", "line", "float"),
        "piano": ("stool", "lamp", "cover", "pedal", "book"),
        "knitting": ("needle", "yarn", "bag", "chart", "loom"),
        "cat": ("flap", "tree", "brush", "basket", "toy"),
    }
    random, rows = np.random.default_rng(0), []
    for user in range(12):
        for place, (subject, things) in enumerate(goods.items()):
            liked = place == user % 4
            for item in random.choice(20, 10 if liked else 3, replace=False):
                thing = things[item % 5]
                text = f"{subject.title()} {thing}" + ("" if item < 10 else f" | A {thing} for {subject}.")
                signal = "explicit_positive" if liked else "explicit_negative"
                rows.append((f"u{user}", f"{subject}{item}", text, int(random.integers(10**7)), signal))
    log = pl.DataFrame(rows, ["user_id", "object_id", "object_text", "ts", "signal"], orient="row").with_columns(
        ts=((pl.col("ts") + 1_600_000_000) * 10**6).cast(TIME), user_text=pl.lit(None, str), platform=pl.lit(None, str)
    )
    shard, model = whole_log_as_shard(log, b"a key of sixteen", LEXICAL, Settings())
    likes = find_claims(shard, Settings()).claims.filter(polarity="like")["topic_ids"].explode()
    labels = model.topics["label"].gather(likes).str.strip_suffix("s")
    assert sorted(labels) == sorted([*goods] * 3)
