import polars as pl

from personaworlds.transforms.writing.llm.phrasebook import chosen_topics, name_topics, write_phrasebook
from tests import lives
from tests.fake_models import says
from tests.fake_writers import filler_with, sound, sound_answers


def test_a_topic_takes_three_calls_and_a_sensitive_one_none():
    topics = lives.topics().tail(4)
    with filler_with(sound) as (filler, server):
        named = name_topics(filler, topics, topics["topic_id"])
        phrasebook = write_phrasebook(filler, named, topics["topic_id"], 2)
    assert named["label"].to_list() == ["vintage memes", "vintage law", "chemotherapy", "vintage zorbling"]
    assert len(server.received) == 9
    assert not any("chemotherapy" in str(sent.body) for sent in server.received)
    assert (len(phrasebook), filler.lines, filler.fallbacks) == (3 * 2 * 11, 3 + len(phrasebook), {})


def test_a_name_must_be_a_fresh_harmless_noun_phrase():
    names = {
        "the NBA": '"Basketball."',
        "Pilates": "sushi",
        "sushi": "Raw fish, I suppose?",
        "heavy metal": "basketball",
        "horror films": "depression",
    }
    with filler_with(lambda sent: says({"name": names[sent.data["label"]]})) as (filler, _):
        named = name_topics(filler, lives.topics().head(5), range(5))
    assert named["label"].to_list() == ["Basketball", *list(names)[1:]]
    assert (filler.lines, filler.fallbacks) == (1, {"repeated": 2, "not_a_name": 1, "sensitive": 1})


def test_a_name_that_only_changes_the_labels_number_or_capitals_is_ignored():
    with filler_with(lambda sent: says({"name": "Horror film"})) as (filler, _):
        assert name_topics(filler, lives.topics(), [4])["label"][4] == "horror films"


def test_a_flawed_line_takes_its_exchange_out_of_the_phrasebook():
    flawed = {
        "post_1": "Nothing to do with it.",
        "less_1": "All the sushi you have, please.",
        "ad_2": "Phrase ad_1 on sushi.",
        "share_closing_1": "Mail me at fish@example.com",
    }
    with filler_with(lambda sent: says(sound_answers(sent) | flawed)) as (filler, _):
        phrasebook = write_phrasebook(filler, lives.topics(), [lives.LABELS.index("sushi")], 2)
    assert filler.fallbacks == {"lost_detail": 1, "off_plan": 1, "repeated": 1, "contact_details": 3}
    assert phrasebook.filter(kind="share").select("nth", "part").rows() == [(0, 0), (0, 1), (0, 2)]
    assert phrasebook.filter(pl.col("kind").is_in(["post", "less", "ad"]))["text"].str.extract(
        r"(\w+_\d)"
    ).to_list() == [
        "post_2",
        "ad_1",
        "less_2",
    ]


def test_a_new_name_must_be_true_of_every_part():
    rows = [
        ("Laos and Vietnam", ["Laos", "Vietnam", "Hanoi"], "Indochina"),
        ("Spain, Italy and Malta", ["Spain", "Italy", "Malta"], "trips to Spain"),
        ("1990s comedies", ["1990s", "comedy"], "old favourites"),
        ("Peru, Chile and Bolivia", ["Peru", "Chile", "Bolivia"], "Peru, Chile and Bolivia"),
    ]
    labels, terms, names = zip(*rows, strict=True)
    topics = lives.topics().head(4).with_columns(label=pl.Series(labels), terms=pl.Series(terms))
    with filler_with(lambda sent: says({"name": names[labels.index(sent.data["label"])]})) as (filler, _):
        assert name_topics(filler, topics, range(4))["label"].to_list() == ["Indochina", *labels[1:]]
    assert filler.fallbacks == {"lost_detail": 2}


def test_a_tight_budget_goes_to_the_most_claimed_topic_and_then_the_busiest():
    topics = (
        lives.topics().head(5).with_columns(n_events=pl.Series([5, 90, 7, 99, 6]), claimable=pl.col("topic_id") != 3)
    )
    chosen = chosen_topics(topics, pl.DataFrame({"topic_ids": [[0], [], [0], [2]]}), 3)
    assert chosen == [0, 2, 1]
    with filler_with(sound, max_calls=2) as (filler, _):
        assert write_phrasebook(filler, topics, chosen, 1)["topic_id"].unique().to_list() == [0]
    assert filler.fallbacks == {"over_budget": 22}
