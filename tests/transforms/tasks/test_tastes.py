from types import SimpleNamespace

import polars as pl
import pytest

from personaworlds.transforms.tasks.types.tastes import _with_another


def contrast(number, like, foil):
    row = {"user": 1, "case": 7, "contrast": number, "claim_id": f"c{number}", "topic": like, "asked_at": 0}
    row |= {"choices": [like, foil], "described": [like, foil], "option_topics": [2 * number, 2 * number + 1]}
    return pl.DataFrame([row], schema_overrides=dict.fromkeys(("user", "case", "contrast"), pl.UInt64))


@pytest.mark.parametrize(("like", "foil", "n_cases"), [("jazz", "golf", 1), ("jazz", "horror", 0), ("noir", "golf", 0)])
def test_no_two_of_four_options_describe_one_category(like, foil, n_cases):
    context = SimpleNamespace(unrelated=lambda others, _: others)
    first = contrast(1, "noir", "horror").with_columns(dedup_key="contrast")
    assert len(_with_another(context, first, contrast(2, like, foil))) == n_cases
