import pytest

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms.topics import load_taxonomy
from personaworlds.transforms.topics.taxonomy import Category


def test_the_built_in_taxonomy_covers_every_domain_and_sensitive_subject():
    taxonomy = load_taxonomy()
    assert {category.domain for category in taxonomy} == set(Domain) - {Domain.OTHER}
    flagged = {category.name for category in taxonomy if category.sensitive}
    assert {
        "mental health",
        "sexuality",
        "Islam",
        "politics",
        "money trouble",
        "grief",
        "addiction recovery",
    } <= flagged


@pytest.mark.parametrize(
    "text",
    [
        "category\tdomain\tsensitive\tkeywords\ncurling\tsports\tno\tstones, brooms\n",
        '\ufeffKeywords,Category,Domain\r\n\r\n"stones, brooms",curling,Sports\r\n',
    ],
)
def test_tabs_and_commas_both_work(text):
    assert load_taxonomy(text) == (Category("curling", Domain.SPORTS, False, ("stones", "brooms")),)


def test_only_the_category_is_required():
    assert load_taxonomy("category\ncurling") == (Category("curling", Domain.OTHER, False, ()),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the header is empty"),
        ("name,domain\ncurling,sports", "line 1: the header is name, domain. Name the columns"),
        ("category\n", "line 1: no category follows"),
        ("category,domain\ncurling,sport", "line 2: 'sport' is no domain"),
        ("category,sensitive\ncurling,maybe", "line 2: sensitive is 'maybe'. Write yes or no"),
        ("category,keywords\ncurling,stones,brooms", "line 2: 3 cells stand under 2 columns"),
        ("category,domain\n,sports", "line 2: the category has no name"),
        ("category\ncurling\n\nCurling", "line 4: the category 'Curling' is listed twice"),
    ],
)
def test_a_bad_file_is_reported_with_its_line_and_fix(text, message):
    with pytest.raises(InputError, match=message):
        load_taxonomy(text)
