import polars as pl
import pytest

from personaworlds import open_release
from tests import builds
from tests.needs import shared_data


@pytest.mark.slow
def test_movielens_builds_with_no_settings(tmp_path):
    folder = shared_data("movielens-small")
    result = builds.run("build", folder / "ratings.csv", "--items", folder / "movies.csv", "--out", tmp_path / "out")
    assert result.status == 0, result.err
    assert "explicit" in result.err
    release = open_release(tmp_path / "out")
    signals = dict(release.polars("events").filter(origin="observed")["signal"].value_counts().iter_rows())
    ratings = pl.read_csv(folder / "ratings.csv")["rating"]
    assert sum(signals.values()) == 100_836
    assert (signals["explicit_positive"], signals["explicit_negative"]) == ((ratings >= 4).sum(), (ratings <= 2).sum())
    assert release.polars("claims")["user_id"].n_unique() > 100


def test_the_gistbench_slice_builds_and_validates(tmp_path):
    result = builds.run("build", shared_data("gistbench-slice") / "interactions.csv", "--out", tmp_path / "out")
    assert result.status == 0, result.err
    assert open_release(tmp_path / "out").manifest["counts"]["rows_kept"] == 305
    assert builds.run("validate", tmp_path / "out").status == 0
