import polars as pl
import pytest

from personaworlds.pipeline.inputs import simulated
from personaworlds.schemas.errors import InputError
from personaworlds.transforms.simulation import FeedSpec


@pytest.mark.parametrize(("name", "read"), [("feed.csv", pl.read_csv), ("feed.parquet", pl.read_parquet)])
def test_chunks_make_one_feed_over_one_catalogue(tmp_path, monkeypatch, name, read):
    monkeypatch.setattr(simulated, "CHUNK_USERS", 4)
    feed, *truth = simulated.write_feed(FeedSpec(users=10, rows_per_user=200, items=500), tmp_path / name)
    rows, tables = read(feed), {file.stem: pl.read_parquet(file) for file in truth}
    assert {file.parent.name for file in truth} == {"feed.truth"}
    assert rows["user_id"].n_unique() == tables["tastes"]["user_id"].n_unique() == 10
    assert len(rows.unique(["object_id", "object_text"])) == rows["object_id"].n_unique()
    assert sorted(tables["item_topics"]["object_id"]) == sorted(rows["object_id"].unique())
    assert tables["topics"]["topic"].is_unique().all()


@pytest.mark.parametrize(("name", "message"), [("feed.txt", "CSV or Parquet"), ("file/feed.csv", "cannot be written")])
def test_a_bad_destination_is_refused(tmp_path, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        simulated.write_feed(FeedSpec(users=1), tmp_path / name)
