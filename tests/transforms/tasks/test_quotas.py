import polars as pl
import pytest

from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.quotas import within_quotas


def kept(n_types, per_user, n_cases=10):
    """One user's cases within the limits. The even types come in pairs."""
    rows = [
        (0, kind, nth)
        for kind in range(1, n_types + 1)
        for nth in range(n_cases // (2 - kind % 2))
        for _ in range(2 - kind % 2)
    ]
    cases = pl.DataFrame(rows, ["user", "type_number", "dedup_key"], orient="row")
    cases = cases.with_columns(case=keyed_random.bits_expr("test", "type_number", "dedup_key"))
    return within_quotas(cases, per_user).sort("case")


@pytest.mark.parametrize("per_user", [2, 15, 40, 43, 200, 215])
@pytest.mark.parametrize("n_types", [32, 33])
def test_one_more_type_displaces_nothing_where_the_limit_binds(n_types, per_user):
    before, after = kept(n_types, per_user), kept(n_types + 1, per_user)
    assert after.filter(pl.col("type_number") <= n_types).equals(before)
    assert len(after) <= per_user


def test_later_types_get_the_room_that_is_left_in_their_order_with_pairs_whole():
    counts = dict(kept(35, 335)["type_number"].value_counts().iter_rows())
    assert counts == dict.fromkeys(range(1, 33), 10) | {33: 10, 34: 4}
