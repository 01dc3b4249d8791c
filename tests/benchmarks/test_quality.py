import polars as pl

from benchmarks.quality.__main__ import movielens, planted
from benchmarks.quality.measures import against_later
from benchmarks.quality.methods import Claimed, evidence_rule, product
from benchmarks.quality.table import markdown
from personaworlds.transforms.simulation import FeedSpec
from personaworlds.transforms.topics import Embedder
from tests.needs import shared_data


def test_planted_tastes_are_found_in_unseen_words_where_the_evidence_rule_alone_fails():
    ((log, measure),) = planted(FeedSpec(users=150, made_up_words=True), [11], Embedder.lexical())
    ours, counted = (
        {name: part / max(whole, 1) for name, (part, whole) in measure(made(log)).items()}
        for made in (product, evidence_rule)
    )
    assert (
        min(ours[f"{side}: {measure}"] for side in ("Likes", "Dislikes") for measure in ("precision", "recall")) >= 0.95
    )
    assert ours["Cited events on topic"] >= 0.97 and ours["Claims per planted taste"] <= 1.15
    assert min(ours["Reversals found"], ours["Dynamics right"]) >= 0.85
    assert min(ours["Habits: precision"], ours["Motives: precision"]) >= 0.9
    assert min(ours["Habits: recall"], ours["Motives: recall"]) >= 0.6
    assert counted["Likes: precision"] < 0.2


def test_likes_predict_later_ratings():
    ((log, measure),) = movielens(shared_data("movielens-small").parent, Embedder.lexical())
    figures = {name: part / whole for name, (part, whole) in measure(product(log)).items()}
    assert figures["Lift on later positives"] >= 2 and figures["Users with a like"] >= 0.35


def test_lift_counts_an_item_once_however_many_liked_topics_it_is_on():
    claims = pl.DataFrame({"user_id": "a", "polarity": "like", "subjects": [[0], [1]]})
    subjects = pl.DataFrame({"item_id": ["x", "x", "y"], "subject": [0, 1, 2]})
    later = pl.DataFrame({"user_id": ["a", "a", "b", "b"], "item_id": ["x", "y", "y", "y"]})
    figures = against_later(Claimed(claims, pl.DataFrame(), pl.DataFrame(), subjects), later, later, n_users=2)
    assert figures["Lift on later positives"] == (1, 0.5) and figures["Users with a like"] == (1, 2)


def test_logs_are_pooled_and_a_miss_is_marked():
    results = [{"ours": {"Likes: recall": (9, 10)}}, {"ours": {"Likes: recall": (27, 30)}}]
    assert markdown("Feed", results, with_targets=True).endswith("| Likes: recall | ≥ 0.95, **missed** | 0.900 |")
