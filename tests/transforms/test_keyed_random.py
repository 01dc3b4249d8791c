import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random


def test_the_algorithm_is_fixed():
    assert keyed_random.opaque_ids("x", [1, 2]).to_list() == ["f2c1d95802aed398", "4ee7d38a31e09695"]
    assert keyed_random.hash_text(pl.Series(["x"]))[0] == 5717441744405258058


def test_draws_are_even_and_differ_by_purpose():
    first, second = (keyed_random.uniform(purpose, np.arange(20_000)) for purpose in ("one", "other"))
    assert np.histogram(first, 10)[0].min() > 1_850
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03


def test_an_expression_draws_what_an_array_does():
    frame = pl.DataFrame({"key": [3, -1, 7]})
    assert (
        frame.select(keyed_random.uniform_expr("p", "key")).to_series().to_list()
        == keyed_random.uniform("p", frame["key"]).tolist()
    )
