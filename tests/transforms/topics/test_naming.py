from itertools import combinations

import pytest

from personaworlds.transforms.topics.spelling import as_subject
from tests.corpora import items_of, learn, placed


def tagged(*topics):
    """Two items for every three tags of each topic."""
    return [" ".join(f"#{tag}" for tag in tags) for topic in topics for tags in [*combinations(topic.split(), 3)] * 2]


BOXING = "boxing TitleFight jab uppercut southpaw"
NONSENSE = "zorbling quaffle snorkack wibble flumph"


def named(*topics, **options):
    """Each topic's row, in the order given."""
    items = items_of(tagged(*topics))
    found = placed(items, learn(items, **options))
    return found.unique("topic_id", keep="first", maintain_order=True).rows(named=True)


def test_a_topic_takes_its_categorys_name_and_a_theme_as_its_detail():
    boxing, _ = named(BOXING, NONSENSE)
    assert (boxing["label"], boxing["detail"], boxing["domain"]) == ("boxing", "title fights", "sports")
    assert set(boxing["terms"]) == {"boxing", "title fight", "jab", "uppercut", "southpaw"}
    assert not boxing["sensitive"]


def test_jargon_is_no_detail():
    rugby, _ = named("rugby scrum lineout ruck maul", NONSENSE)
    assert (rugby["label"], rugby["detail"]) == ("rugby", None)


@pytest.mark.parametrize(
    ("term", "subject"),
    [("tractor", "tractors"), ("circus", "circus"), ("travel", "travel"), ("street fighter", "street fighter")],
)
def test_a_counted_thing_is_named_in_the_plural(term, subject):
    assert as_subject(term) == subject


def test_without_a_category_a_topic_keeps_its_own_terms():
    _, nonsense = named(BOXING, NONSENSE)
    assert (nonsense["category"], nonsense["detail"], nonsense["domain"]) == (None, None, "other")
    assert nonsense["label"] in NONSENSE.split()


def test_topics_of_one_category_have_labels_of_their_own():
    topics = named("karate judo taekwondo kata dojo", "bjj jiujitsu kickboxing muaythai armbar", NONSENSE)
    assert [topic["category"] for topic in topics].count("martial arts") == 2
    assert len({topic["label"] for topic in topics}) == 3
    assert {topic["label"] for topic in topics if topic["detail"]} == {"martial arts"}


def test_a_flagged_category_makes_its_topic_sensitive():
    topics = named("sobriety rehab relapse sponsor twelvesteps", BOXING)
    assert {topic["category"]: topic["sensitive"] for topic in topics} == {"addiction recovery": True, "boxing": False}


def test_flagged_items_make_their_topic_sensitive():
    texts = tagged(NONSENSE, BOXING)
    topics = learn(items_of(texts, sensitive=[row < 15 or row == 30 for row in range(len(texts))])).topics
    assert dict(topics.select("category", "sensitive").rows()) == {None: True, "boxing": False}


def test_a_users_taxonomy_replaces_ours():
    taxonomy = 'category,domain,sensitive,keywords\nwizard sports,games,yes,"zorbling, quaffles, snorkacks"'
    boxing, nonsense = named(BOXING, NONSENSE, taxonomy=taxonomy)
    assert boxing["category"] is None
    assert (nonsense["category"], nonsense["domain"], nonsense["sensitive"]) == ("wizard sports", "games", True)


def test_acronyms_places_and_peoples_keep_their_capitals():
    _, topic = named(BOXING, "ZQX iceland BlueLagoon Fjords norsemyths")
    assert set(topic["terms"]) == {"ZQX", "Iceland", "blue lagoon", "fjords", "Norse myths"}
