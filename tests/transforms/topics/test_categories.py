from itertools import combinations

from tests.corpora import items_of, learn, placed

BOXING = "boxing TitleFight jab uppercut southpaw"
NONSENSE = "zorbling quaffle snorkack wibble flumph"


def tagged(*topics):
    """Two items for every three tags of each topic."""
    return [" ".join(f"#{tag}" for tag in tags) for topic in topics for tags in [*combinations(topic.split(), 3)] * 2]


def named(*topics, **options):
    """Each topic's row, in the order given."""
    items = items_of(tagged(*topics))
    return placed(items, learn(items, **options)).unique("topic_id", keep="first", maintain_order=True).rows(named=True)


def test_a_group_takes_its_categorys_name_and_a_theme_as_its_detail():
    boxing, _ = named(BOXING, NONSENSE)
    assert (boxing["label"], boxing["detail"], boxing["domain"]) == ("boxing", "title fights", "sports")
    assert set(boxing["terms"]) == {"boxing", "title fight", "jab", "uppercut", "southpaw"}
    assert not boxing["sensitive"]


def test_without_a_category_a_topic_keeps_its_own_terms():
    _, nonsense = named(BOXING, NONSENSE)
    assert (nonsense["category"], nonsense["detail"], nonsense["domain"]) == (None, None, "other")
    assert nonsense["label"] in NONSENSE.split()


def test_one_keyword_makes_no_category():
    _, cartoon = named(BOXING, "burgers zorbling quaffle snorkack wibble")
    assert cartoon["category"] is None


def test_topics_of_one_category_have_labels_of_their_own():
    topics = named("karate judo taekwondo kata dojo", "bjj jiujitsu kickboxing muaythai armbar", NONSENSE)
    assert [topic["category"] for topic in topics].count("martial arts") == 2
    assert len({topic["label"] for topic in topics}) == 3


def test_a_flagged_category_makes_its_topic_sensitive():
    topics = named("sobriety rehab relapse sponsor twelvesteps", BOXING)
    assert {topic["category"]: topic["sensitive"] for topic in topics} == {"addiction recovery": True, "boxing": False}


def test_a_flagged_keyword_is_a_topic_even_where_it_makes_no_name():
    texts = ["Why I was grieving all year", "They are grieving for him", "She kept grieving in silence"]
    topics = learn(items_of(texts)).topics
    assert topics["sensitive", "claimable"].rows() == [(True, False)]


def test_flagged_items_make_their_topic_sensitive():
    texts = tagged(NONSENSE, BOXING)
    topics = learn(items_of(texts, sensitive=[row < 15 or row == 30 for row in range(len(texts))])).topics
    assert dict(topics.select("category", "sensitive").rows()) == {None: True, "boxing": False}


def test_a_users_taxonomy_replaces_ours():
    taxonomy = 'category,domain,sensitive,keywords\nwizard sports,games,yes,"zorbling, quaffles, snorkacks"'
    boxing, nonsense = named(BOXING, NONSENSE, taxonomy=taxonomy)
    assert boxing["category"] is None
    assert (nonsense["category"], nonsense["domain"], nonsense["sensitive"]) == ("wizard sports", "games", True)
