"""What holds for any text. Each example is a whole column, as the scrubber works on columns."""

import random
import re

import polars as pl
import pytest
from faker import Faker
from hypothesis import given, settings
from hypothesis import strategies as st

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy import presidio
from personaworlds.transforms.privacy.contact_patterns import PARTS, PATTERNS
from personaworlds.transforms.privacy.contacts import has_contact_details, scrub_contacts
from personaworlds.transforms.privacy.item_text import redact_items, restricted_terms
from personaworlds.transforms.privacy.tokens import join_words, split_words
from personaworlds.transforms.privacy.user_text import scrub_user_text
from tests.transforms.privacy.test_secrets_and_numbers import IN_ANY_TEXT, IN_TYPED_TEXT, MARK

GLUE = [*" \n.,:;/-_+()@#<>'x0٣é\u200b\xa0＠", "", "", " ", " ", " at ", "::", ".de", "<URL>", "1999", "Jane", " Road "]
RARE_DETAILS = [
    *("AB 12 34 56 C", "12345678Z", "X1234567L", "S1234567D", "131052-308T", "::1", "+49 30 901820", "a!@b.c"),
    *("jane at example dot com", "insta: jane_92", "PO Box 12", "the corner of Elm and Oak", "lives at 4 Kesk"),
    *("Hauptstraße 5", "12 elm street", "<ADDRESS>, Leeds", "u/jane", "www.example.de"),
    *("<ADDRESS>, 04109 leipzig", "<CARD> 09/27 123"),
    *("jane%40example.com", "jane&#64;example.com", "RSSMRA85T10A562S", "GODE561231HDFRRN09", "ABCPE1234F"),
]
CUED_DETAILS = [re.sub(MARK, r"\2", example) for some in (*IN_ANY_TEXT.values(), IN_TYPED_TEXT) for example in some]


@pytest.fixture(scope="module")
def garbled():
    """Contact details, whole, cut and garbled, glued together in every way."""
    fake, rng = Faker(["en_US", "en_GB", "de_DE"]), random.Random(0)
    fake.seed_instance(0)
    makers = "email phone_number url domain_name credit_card_number iban ipv4 ipv6 ssn address name"

    def piece():
        listed = rng.choice(rng.choice([RARE_DETAILS, RARE_DETAILS, CUED_DETAILS]))
        text = listed if rng.random() < 0.5 else getattr(fake, rng.choice(makers.split()))()
        cut = rng.randrange(len(text))
        return rng.choice([text, text, text.lower(), text[:cut], text[:cut] + rng.choice(GLUE) + text[cut:]])

    return pl.Series(["".join(piece() + rng.choice(GLUE) for _ in range(rng.randint(1, 3))) for _ in range(1500)])


@pytest.mark.parametrize("name", presidio.RECOGNIZERS)
def test_the_screen_hides_nothing_that_presidio_would_find(garbled, name):
    passed = presidio.prefilter(garbled)[name]
    assert any(any(presidio.recognize(text, name)) for text in garbled.filter(passed))
    assert [text for text in garbled.filter(~passed) if any(presidio.recognize(text, name))] == []


@pytest.mark.parametrize("entry", PATTERNS, ids=lambda entry: entry.kind)
def test_a_hint_hides_nothing_that_its_pattern_would_find(garbled, entry):
    texts = pl.concat([garbled, pl.Series(RARE_DETAILS + CUED_DETAILS)])
    found = texts.filter(texts.str.contains(f"(?x){entry.pattern}"))
    assert len(found)
    hidden = found.filter(~found.str.contains(entry.hint) | ~found.str.contains(entry.cue or ""))
    if PARTS["number_break"] in entry.hint:  # A number that is not split is left to the other patterns.
        scrubbed = scrub_contacts(hidden)
        hidden = hidden.filter((scrubbed == hidden) & (entry.replace(hidden) != hidden))
    assert hidden.to_list() == []


def scrubbed_every_way(texts):
    items = scrub_contacts(texts).to_frame("text").with_row_index("item_id").with_columns(n_users=1)
    strict = PrivacySettings(preset="strict")
    return [
        items["text"],
        scrub_user_text(texts, PrivacySettings()),
        redact_items(items, pl.Series([]), PrivacySettings())["text"],
        redact_items(items, restricted_terms(items, strict)["term"], strict)["text"],
    ]


def test_the_rescan_never_fires_on_scrubbed_text(garbled):
    assert has_contact_details(garbled).mean() > 0.5
    for texts in scrubbed_every_way(garbled):
        assert not has_contact_details(texts).any()
        assert (texts == "<REDACTED>").mean() < 0.01


def test_a_text_is_scrubbed_the_same_whatever_comes_with_it(garbled):
    texts = garbled.head(300)
    for together, apart in zip(scrubbed_every_way(texts), scrubbed_every_way(texts[::-2]), strict=True):
        assert together[::-2].to_list() == apart.to_list()


@settings(max_examples=5, derandomize=True, deadline=None, database=None)
@given(st.lists(st.none() | st.text() | st.lists(st.sampled_from(GLUE)).map("".join), min_size=40, max_size=60))
def test_any_text_gives_a_result(column):
    texts = pl.Series(column, dtype=pl.String)
    assert join_words(split_words(texts), pl.lit(False))["text"].to_list() == texts.drop_nulls().to_list()
    for scrubbed in scrubbed_every_way(texts):
        assert len(scrubbed) == len(texts)
        assert not has_contact_details(scrubbed).any()


def test_long_repetitive_text_gives_a_result():
    texts = pl.Series([unit * (6000 // len(unit)) for unit in ("a", "1 ", "a.", "@a", "A ", "1:", "#a", "Jane ")])
    scrubbed = scrub_user_text(texts, PrivacySettings())
    assert not has_contact_details(scrubbed).any()
    assert not re.search("Jane", scrubbed[-1])
