from datetime import date

import polars as pl

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.privacy.item_text import restricted_terms


def events(*pairs):
    rows = [(item, user, date(2026, 1, 1), True) for item, users in pairs for user in users]
    return pl.DataFrame(rows, schema=["item_id", "user_id", "day", "positive"], orient="row")


def texts(*rows):
    return pl.DataFrame(rows, schema=["item_id", "text"], orient="row")


def test_an_item_takes_its_smallest_text_and_items_without_events_stay_out():
    items = catalogue.count_items(events(("a", "112"), ("b", "1")), texts(("a", "#z"), ("a", "#y"), ("c", "#unmet")))
    assert items.select("item_id", "text", "n_users", "n_events").rows() == [("a", "#y", 2, 3), ("b", "", 1, 1)]


def test_k_anonymity_is_counted_over_all_items_and_partitions():
    settings = PrivacySettings(crowd=3)
    partitions = [
        (events(("a", "12"), ("b", "11")), texts(("a", "#JaneSmith"), ("b", "#MariaGarcia"))),
        (events(("c", "23"), ("d", "12")), texts(("c", "#janesmith"), ("d", "#MariaGarcia"))),
    ]
    counted = [catalogue.count_items(who, text) for who, text in partitions]
    guarded = [restricted_terms(items, settings) for items in counted]
    term_users = (
        catalogue.term_users(terms, who, settings) for terms, (who, _) in zip(guarded, partitions, strict=True)
    )
    k_anonymous = catalogue.k_anonymous_terms(pl.concat(term_users), settings)
    kept, removed = catalogue.redact(counted[0], guarded[0], k_anonymous, settings)["text"]
    assert kept == "#JaneSmith" and "Garcia" not in removed


def test_an_item_on_a_sensitive_topic_can_be_dropped_with_its_rows():
    items = pl.DataFrame({"item_id": ["a", "b"], "sensitive": False, "n_events": [4, 1], "dropped": None})
    item_topics = pl.DataFrame({"item_id": ["a", "b"], "topic_id": [0, 1]})
    topics = pl.DataFrame({"topic_id": [0, 1], "sensitive": [True, False]})
    items = items.cast({"dropped": pl.String})
    screened = catalogue.screen_by_topic(items, item_topics, topics, PrivacySettings(sensitive="drop"))
    assert catalogue.dropped_rows(screened) == {"sensitive": 4}
    assert catalogue.kept(screened)["item_id"].to_list() == ["b"]
