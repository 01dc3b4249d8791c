import polars as pl
import pytest

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.categories import redact_categories
from personaworlds.transforms.privacy.user_text import scrub_user_text
from tests.transforms.privacy.test_item_text import redact


def typed(texts, **settings):
    return scrub_user_text(pl.Series(texts), PrivacySettings(**settings)).to_list()


def of_items(texts, **settings):
    return redact(texts, **settings)["text"].to_list()


def of_public_items(texts, **settings):
    return of_items(texts, item_text="public", **settings)


@pytest.mark.parametrize("scrub", [typed, of_items, of_public_items])
def test_a_name_to_remove_goes_in_any_spelling(scrub):
    spellings = [
        "Rain Fields",
        "rain fields",
        "RAIN  FIELDS",
        "Fields, Rain",
        "rain_fields",
        "RainFields",
        "Räin Fields",
    ]
    spellings += ["#rainfields", "#happybirthdayrainfields", "rain\nfields", "Rain Q. Fields", "ｒａｉｎ ｆｉｅｌｄｓ"]
    texts = [f"see {spelling}'s boat" for spelling in spellings]
    assert scrub(texts, remove_names=["Rain Fields"]) == ["see <PERSON>'s boat"] * len(texts)


@pytest.mark.parametrize("scrub", [typed, of_items])
def test_a_name_to_remove_takes_no_part_of_another_word(scrub):
    texts = ["a pipe in the pipeline #piping", "pip it", "今天和王小明吃饭", "ip and p ip"]
    expected = [texts[0], "<PERSON> it", "今天和<PERSON>吃饭", texts[3]]
    assert scrub(texts, remove_names=["Pip", "王小明"]) == expected


def test_a_name_to_remove_goes_however_many_saw_it():
    texts, crowd = ["#JaneDoe #cake"], ["janedoe", "#janedoe", "#cake"]
    assert of_items(texts, k_anonymous=crowd, remove_names=["Jane Doe"]) == ["<PERSON> #cake"]
    assert of_items(texts, k_anonymous=crowd, remove_names=["Jane Doe"], item_text="common_tags") == ["#cake"]
    assert of_items(texts, remove_names=["Jane Doe"], preset="public") == ["<PERSON> #cake"]


@pytest.mark.parametrize("scrub", [typed, of_items])
def test_a_name_to_keep_stays_and_spares_no_other(scrub):
    texts = ["Ada Lovelace met Jane Doe", "#AdaLovelace", "ada lovelace", "with Ada Quintero"]
    assert scrub(texts, keep_names=["Ada Lovelace"]) == ["Ada Lovelace met <PERSON>", *texts[1:3], "with <PERSON>"]


@pytest.mark.parametrize("scrub", [typed, of_items])
def test_removing_wins(scrub):
    assert scrub(["by Jane Doe"], keep_names=["Jane Doe"], remove_names=["jane doe"]) == ["by <PERSON>"]


def test_a_kept_name_does_not_keep_an_address():
    assert typed(["Ada, ada@example.org"], keep_names=["Ada"]) == ["Ada, <EMAIL>"]


def test_categories_follow_the_lists():
    items = pl.DataFrame(
        {"categories": [["Rain Fields", "Jane Doe", "Ada Lovelace"]], "sensitive": False, "n_users": 9}
    )
    privacy = PrivacySettings(remove_names=["Rain Fields"], keep_names=["Ada Lovelace"])
    assert redact_categories(items, pl.Series([], dtype=pl.String), privacy)["categories"].to_list() == [
        ["Ada Lovelace"]
    ]
