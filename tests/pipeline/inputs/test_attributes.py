import json

import numpy as np
import polars as pl
import pytest

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.engagements.field_parsing.attributes import read_categories, read_embeddings
from tests.logs import HEADER, ROWS, as_csv, read_log, write

BOTH = {"items": {"columns": {"categories": "genres", "embedding": "Vector"}}}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (" Toys, Games & Puzzles ", ["Toys, Games & Puzzles"]),
        ("a|b", ["a", "b"]),
        ("R&D; Toys &amp; Games;", ["R&D", "Toys & Games"]),
        ('["a; b", "Caf\\u00e9", null]', ["a; b", "Café"]),
        ("""['Toys, Games', "Kids' books"]""", ["Toys, Games", "Kids' books"]),
        ("['a' 'b c'\n 'd']", ["a", "b c", "d"]),
        ("[Drama, 'Toys, Games']", ["Drama", "Toys, Games"]),
        ('{Drama,"Toys, Games"}', ["Drama", "Toys, Games"]),
        ("Home>Kitchen  › Mugs|AC/DC", ["Home > Kitchen > Mugs", "AC/DC"]),
        ("[['Home', 'Kitchen'], ['Gifts']]", ["Home > Kitchen", "Gifts"]),
        ("[{'id': 16, 'name': 'Animation'}]", ["Animation"]),
        ("[Old] toys [boxed]", ["[Old] toys [boxed]"]),
        ("[]", []),
        ("(no genres listed)", []),
        (None, []),
        ("['a', 'b", None),
        ('[{"id": 16}]', None),
    ],
)
def test_categories_as_people_save_them(cell, expected):
    assert read_categories(pl.Series(["z", cell], dtype=pl.String)).to_list() == [["z"], expected]


@pytest.mark.parametrize(
    "cell", ["[0.5, -2]", "[ 5.e-01\n -2.e+00]", repr(np.float32([0.5, -2])), str([*np.float32([0.5, -2])]), "0.5,-2"]
)
def test_embeddings_as_people_save_them(cell):
    vectors = read_embeddings(pl.Series([cell, "", "NaN", "[]", "[0, 0]", None]))
    assert vectors.dtype == pl.List(pl.Float32) and vectors.to_list() == [[0.5, -2], *[None] * 5]


@pytest.mark.parametrize("form", ["parquet", "array", "jsonl", "csv"])
def test_every_format_gives_the_same_attributes(tmp_path, form):
    rows = [
        {"id": "a1", "title": "Mug", "genres": ["Home>Mugs", "Toys; Games"], "vector": [0.5, -2.0]},
        {"id": "a2", "title": None, "genres": None, "vector": None},
    ]
    file = tmp_path / "items"
    if form == "jsonl":
        write(file, "".join(json.dumps(row) + "\n" for row in rows))
    elif form == "csv":
        write(file, as_csv([row.values() for row in rows], list(rows[0])))
    elif form == "array":
        pl.DataFrame(rows).with_columns(pl.col("vector").fill_null([0, 0]).list.to_array(2)).write_parquet(file)
    else:
        pl.DataFrame(rows).write_parquet(file)
    first, second = read_log(write(tmp_path / "log.csv", as_csv()), catalogue=file, settings=BOTH).items
    assert first[2:] == (["Home > Mugs", "Toys; Games"], [0.5, -2]) and second == ("a2", None, [], None)
    assert first[1] == read_log(tmp_path / "log.csv", catalogue=file).items[0][1]


def test_a_log_may_hold_them_in_several_columns_or_an_expression(tmp_path):
    log = write(tmp_path / "log.csv", as_csv([[*ROWS[0], "Home", "Mugs", "Acme"]], [*HEADER, "dept", "aisle", "make"]))
    rows = read_log(log, columns={"categories": ["concat_ws(' > ', dept, aisle)", "make"]}).frame
    assert rows["categories"].to_list() == [["Home > Mugs", "Acme"]] and "embedding" not in rows


@pytest.mark.parametrize(
    ("genres", "vector", "problem"),
    [
        ("a", "[1, 2, 3]", "embedding does not have 2 numbers"),
        ("a", "[1, NaN]", "embedding is not a list of finite numbers"),
        ("a", "[1, 1e99]", "embedding is not a list of finite numbers"),
        ("a", "[1 ... 2]", "embedding is not a list of finite numbers"),
        ("['a', 'b", "[1, 2]", "categories is a list that is cut short"),
    ],
)
def test_a_broken_cell_is_refused_with_its_line(tmp_path, genres, vector, problem):
    items = as_csv([["a1", "a", "[1, 2]"], ["a2", genres, vector]], ["id", "genres", "vector"])
    with pytest.raises(InputError, match=f"items.csv, line 3: items.columns.{problem}"):
        read_log(write(tmp_path / "log.csv", as_csv()), catalogue=write(tmp_path / "items.csv", items), settings=BOTH)


def test_a_setting_that_would_do_nothing_is_refused(tmp_path):
    log, items = write(tmp_path / "log.csv", as_csv()), write(tmp_path / "items.csv", "id,genres,vector\na1,a,\n")
    with pytest.raises(InputError, match="categories needs a catalogue"):
        read_log(log, settings=BOTH)
    with pytest.raises(InputError, match="has no vector"):
        read_log(log, catalogue=items, settings=BOTH)
