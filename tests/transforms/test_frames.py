from datetime import UTC, datetime

import polars as pl
import pytest

from personaworlds.transforms.frames import matching_rows, sort_rows, with_numbers

ROWS = pl.DataFrame(
    {
        "user": [2, 1, 2, 1, 2],
        "ts": [datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2021, 1960, 2021, 2020)],
        "size": pl.Series(["small", "large", "large", "small", "small"], dtype=pl.Enum(["small", "large"])),
        "text": ["b", "a", "a", "c", "b"],
        "gap": [3, None, 1, 1, None],
        "row": range(5),
    }
)


@pytest.mark.parametrize("keys", [["user", "ts"], ["size"], [-pl.col("user")], ["text"], ["gap", "user"]])
@pytest.mark.parametrize("rows", [ROWS, ROWS.clear(), pl.concat([ROWS, ROWS], rechunk=False)], ids=len)
def test_rows_are_sorted_as_polars_sorts_them(rows, keys):
    assert sort_rows(rows, *keys).equals(rows.sort(keys, maintain_order=True))


def test_each_number_matches_all_rows_of_its_group():
    wanted, found = matching_rows(pl.Series([0, 2, 2, 3]), pl.Series([2, 9, 1, 0]))
    assert list(zip(wanted, found, strict=True)) == [(0, 1), (0, 2), (3, 0)]


@pytest.mark.parametrize("hashes_collide", [False, True])
def test_ids_become_their_positions_and_unknown_ones_are_left_out(monkeypatch, hashes_collide):
    if hashes_collide:
        monkeypatch.setattr(pl.Series, "hash", lambda ids: pl.zeros(len(ids), pl.UInt64, eager=True))
    numbered = with_numbers(ROWS.select("row", "text"), pl.Series("text", ["c", "z", "b"]), "number")
    assert numbered.sort("row").to_dict(as_series=False) == {"row": [0, 3, 4], "number": [2, 0, 2]}
