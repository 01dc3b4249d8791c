import polars as pl

from personaworlds.transforms.privacy.contacts import has_contact_details
from personaworlds.transforms.privacy.derived_text import is_safe_to_respell, without_unsafe_forms


def test_a_clean_form_that_would_fail_once_respelled_is_not_safe():
    forms = pl.Series(
        ["Pay 25000-31000", "ZX-9100-RED-558120", "Robot.Net", "ISBN 9783161484100", "sizes 34 36 38 40 42"]
    )
    assert not has_contact_details(forms).any()
    assert not is_safe_to_respell(forms).any()


def test_ordinary_forms_are_safe():
    assert is_safe_to_respell(pl.Series(["sci-fi", "Formula 1", "2019-2020 season", "U.S. Open", "钓鱼", None])).all()


def test_a_list_loses_only_its_unsafe_forms():
    assert without_unsafe_forms(pl.Series([["welding", "pay 25000-31000"], []])).to_list() == [["welding"], []]
