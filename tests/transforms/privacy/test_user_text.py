import polars as pl
import pytest

from benchmarks.pii import measure
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.spacy_ner import check_spacy_model
from personaworlds.transforms.privacy.user_text import scrub_user_text
from tests.needs import shared_data


def scrub(texts, **settings):
    return scrub_user_text(pl.Series(texts, dtype=pl.String), PrivacySettings(**settings)).to_list()


def test_names_are_removed_however_they_are_written():
    expected = {
        "Jane Doe's party, ask jane@example.org": "<PERSON>'s party, ask <EMAIL>",
        "lunch with priya and tom": "lunch with <PERSON> and <PERSON>",
        "Dr. Young saw Ludwig van Beethoven": "Dr. <PERSON> saw <PERSON>",
        "signed, Zebulon Q. Quackenbush.": "signed, <PERSON>.",
        "tell Will that I will come": "tell <PERSON> that I will come",
        "April met Francisco on 3 May": "<PERSON> met <PERSON> on 3 May",
        "Спасибо, Наталья": "<PERSON>, <PERSON>",
        "so proud #janedoe #graduation": "so proud <PERSON> #graduation",
    }
    assert scrub(list(expected)) == list(expected.values())


def test_ordinary_words_places_and_days_stay():
    texts = [
        "Thanks! I'm off to Spain on Monday, can't wait.",
        "Any tips for a sourdough starter? Mine smells like kombucha",
        "Watching Netflix and YouTube all weekend lol",
        "the bill is on the table, see the evidance #payforsubs",
        "From Hong Kong to New York on a Schengen visa",
        "It came out on 9 April 1991, or in June 1992, and uses Vue.js/Nuxt",
        "me gusta mucho cocinar para toda la familia",
        "",
        None,
    ]
    assert scrub(texts) == texts


def test_strict_drops_all_of_it():
    assert scrub(["hello", None], preset="strict") == [None, None]


def test_a_spacy_model_adds_the_people_that_it_finds(tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": word} for word in ("pumpkin", "EMAIL")])
    nlp.to_disk(tmp_path)
    texts = ["ask pumpkin or jane at a@example.org"]
    assert scrub(texts) == ["ask pumpkin or <PERSON> at <EMAIL>"]
    assert scrub(texts, spacy_model=str(tmp_path)) == ["ask <PERSON> or <PERSON> at <EMAIL>"]
    assert scrub(texts, spacy_model=str(tmp_path), keep_names=["Pumpkin"]) == ["ask pumpkin or <PERSON> at <EMAIL>"]


def test_a_missing_spacy_model_is_refused_by_its_setting():
    with pytest.raises(InputError, match=r"privacy\.spacy_model"):
        check_spacy_model(PrivacySettings(spacy_model="no_such_model"))


def test_the_labelled_samples_meet_their_targets():
    folders = [shared_data(name) for name in ("pii-presidio", "pii-wnut17", "movielens-small")]
    assert [figure for figure in measure(folders[0].parent) if not figure.met] == []
