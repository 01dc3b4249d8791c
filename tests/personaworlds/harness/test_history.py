"""A newly declared table reaches agents with no change to the harness."""

import json
import shutil
from datetime import timedelta

import polars as pl

from personaworlds import open_release
from personaworlds.harness.history import load_histories
from personaworlds.schemas.table import INTEGER, TEXT, TIME, USER_ID, AsOfView, Column, Table
from personaworlds.schemas.tables import TABLES
from tests import needs

TYPES = {"seq": INTEGER, "name": TEXT, "since": TIME, "read_at": TIME, "secret": TEXT}
WITH_EVENT = "FROM {} JOIN (SELECT user_id, seq FROM events_as_of(t)) USING (user_id, seq)"


def add_table(release, monkeypatch, name, key, query, rows, folder="world"):
    columns = (USER_ID, *(Column(column, TYPES[column], "") for column in rows.columns[1:]))
    table = Table(name, folder, "", ("user_id", *key), columns, AsOfView("", query.format(name)))
    monkeypatch.setitem(TABLES, name, table)
    manifest = json.loads((release / "manifest.json").read_text())
    manifest["tables"][name] = {"folder": folder, "parts": manifest["shards"]}
    (release / "manifest.json").write_text(json.dumps(manifest))
    for part in range(manifest["shards"]):
        rows.write_parquet(release / table.file(part), mkdir=True)


def test_new_world_tables_are_shown_through_their_views_without_hindsight(tmp_path, monkeypatch):
    frozen = open_release(needs.REPOSITORY / "tests/formats/1")
    release = shutil.copytree(str(frozen._files.folder.path), tmp_path / "release")
    user, first = frozen.polars("events").row(0, named=True)["user_id"], frozen.polars("events")["ts"][0]
    early, late = first + timedelta(seconds=1), first + timedelta(days=2)

    def rows(**columns):
        return pl.DataFrame({"user_id": user, **columns})

    masked = f"SELECT user_id, seq, name, CASE WHEN read_at < t::TIMESTAMPTZ THEN read_at END AS read_at {WITH_EVENT}"
    add_table(release, monkeypatch, "receipts", ["seq"], masked, rows(seq=[0], name="r", read_at=early, secret="s"))
    add_table(release, monkeypatch, "photos", ["seq", "name"], WITH_EVENT, rows(seq=[0, 0], name=["b", "a"]))
    since = "FROM {} WHERE since < t::TIMESTAMPTZ"
    pets = rows(name=["cat", "dog"], since=[first, early])
    add_table(release, monkeypatch, "pets", ["name"], since, pets)
    add_table(release, monkeypatch, "motives", ["name"], since, pets, folder="truth")

    (history,) = load_histories(open_release(release), {user: [early, late]})
    assert history.timeline.select("receipts", "photos").head(2).rows() == [
        ({"name": "r", "read_at": None}, [{"name": "a"}, {"name": "b"}]),
        (None, []),
    ]
    assert history.situation(early)["pets"] == [{"name": "cat", "since": first}]
    assert [pet["name"] for pet in history.situation(late)["pets"]] == ["cat", "dog"]
    assert list(history.situation(late)) == ["stays", "contacts", "pets"]
