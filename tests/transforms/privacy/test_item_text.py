import polars as pl
import pytest

from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.item_text import redact_items, restricted_terms
from personaworlds.transforms.privacy.sensitive import is_sensitive

SPELLINGS = [
    "#JaneDoe",
    "#janedoe",
    "#JANEDOE",
    "#jane_doe",
    "#happybirthdayjanedoe",
    "#Jane Doe",
    "Jane Doe",
    "Jane Q. Doe",
]


def items(texts, n_users=9):
    return pl.DataFrame({"text": texts}).with_row_index("item_id").with_columns(n_users=n_users)


def redact(texts, k_anonymous=(), n_users=9, **settings):
    return redact_items(items(texts, n_users), pl.Series(k_anonymous), PrivacySettings(**settings))


def test_every_spelling_of_a_name_is_one_term():
    assert restricted_terms(items(SPELLINGS), PrivacySettings())["term"].to_list() == ["janedoe"] * len(SPELLINGS)


def test_a_name_stays_only_if_k_anonymous():
    texts = [f"{name} #cake #TaylorSwift" for name in SPELLINGS]
    assert set(redact(texts, ["taylorswift"])["text"]) == {"<PERSON> #cake #TaylorSwift"}
    assert redact(texts, ["janedoe", "taylorswift"])["text"].to_list() == texts


def test_rare_and_foreign_names_are_removed():
    texts = [
        "#MarisolQuintero",
        "#priyaraman",
        "#HarrietThistlewood",
        "#thaddeuswinterbottom",
        "#JoséNúñez",
        "Ronan O'Neill",
        "#WillSmith",
        "Ludwig van der Berg",
        "Mohammed Al-Farsi",
        "Nguyen Van Minh",
        "𝐒𝐚𝐫𝐚𝐡 𝐌𝐢𝐥𝐥𝐞𝐫",
    ]
    assert set(redact(texts)["text"]) == {"<PERSON>"}


def test_ordinary_words_are_not_names():
    texts = [
        "#RoseGarden #summerlove #CrystalBall #omakase #HongKong #BrownRice",
        "Toy Story (1995) | Adventure",
        "Jane",
    ]
    assert redact(texts)["text"].to_list() == texts


def test_public_removes_no_name():
    assert restricted_terms(items(SPELLINGS), PrivacySettings(preset="public")).is_empty()
    assert redact(SPELLINGS, preset="public")["text"].to_list() == SPELLINGS


def test_strict_keeps_only_common_tags():
    texts = ["my cat #Pets #MrWhiskers #cats", "Heat (1995) | Crime|Action", "no tags"]
    assert {"#pets", "#mrwhiskers", "#crime"} < set(
        restricted_terms(items(texts), PrivacySettings(preset="strict"))["term"]
    )
    assert redact(texts, ["#pets", "#cats", "#crime"], preset="strict")["text"].to_list() == [
        "#cats #pets",
        "#crime",
        "",
    ]


@pytest.mark.parametrize(
    ("settings", "reasons"),
    [
        ({}, [None, None, None]),
        ({"sensitive": "drop"}, ["sensitive", None, None]),
        ({"preset": "strict"}, ["sensitive", "rare_item", None]),
    ],
)
def test_a_dropped_item_has_its_reason(settings, reasons):
    redacted = redact(["#chemo", "#cats", "#dogs"], n_users=pl.Series([9, 4, 5]), **settings)
    assert redacted["dropped"].to_list() == reasons
    assert redacted["sensitive"].to_list() == [True, False, False]


def test_sensitive_items_are_found_by_their_own_words():
    texts = pl.Series(
        [
            *(
                "#fyp #MentalHealthMatters",
                "#ivfjourney",
                "#type1diabetes",
                "#lgbtqia",
                "#dailybibleverse",
                "#VoteBlue",
            ),
            *("#debtfreejourney", "#griefsupport", "#soberlife", "#mental health", "Living with Crohn's disease"),
            *("I voted against it.", "Parliament should decide.", "#IVoted", "The government has no plan."),
        ]
    )
    assert texts.filter(~is_sensitive(texts)).to_list() == []


def test_ordinary_items_are_not_sensitive():
    texts = pl.Series(
        [
            *("#HealthyRecipes", "Dead Poets Society (1989)", "#Essex #transformation #grapes #history #method", None),
            *("#naturalselection #ChristmasParty #jewelry", "#RetailTherapy #foodporn", "Black Widow (2021)"),
            *("Vote for your favourite cake!", "#devoted #leftovers #partyideas #deportes", "A venture capitalist"),
        ]
    )
    assert texts.filter(is_sensitive(texts)).to_list() == []
