"""The presets and the recipes in docs/recipes."""

import tomllib
import zipfile
from datetime import UTC, datetime

from tests.logs import read_log, write
from tests.needs import REPOSITORY, shared_data


def recipe(name):
    return tomllib.loads((REPOSITORY / "docs" / "recipes" / f"{name}.toml").read_text())


def test_movielens_needs_no_settings():
    folder = shared_data("movielens-small")
    log = read_log(folder / "ratings.csv", catalogue=folder / "movies.csv")
    assert (len(log.frame), log.dropped, len(log.items)) == (100_836, {}, 9_742)
    assert log.items[0] == ("1", "Toy Story (1995) | Adventure|Animation|Children|Comedy|Fantasy")
    assert log.plan.source.name == "MovieLens"


def test_gistbench_is_credited_when_named():
    path = shared_data("gistbench-slice") / "interactions.csv"
    assert read_log(path).plan.source.name is None
    log = read_log(path, preset="gistbench")
    assert (len(log.frame), log.dropped, log.plan.source.license) == (305, {}, "cc-by-nc-4.0")


def test_polis():
    folder = shared_data("polis-brexit")
    log = read_log(folder / "votes.csv", catalogue=folder / "comments.csv", settings=recipe("polis"))
    assert dict(log.frame["signal"].value_counts().rows()) == {"explicit_positive": 2689, "explicit_negative": 1957}
    assert (log.dropped, len(log.items), set(log.frame["ts"].dt.year())) == ({"ignored": 666}, 50, {2017})


def test_mind(tmp_path):
    behaviors = "1\tU1\t11/12/2019 1:05:58 PM\tN8 N9\tN1-1 N2-0\n2\tU2\t11/11/2019 12:00:01 AM\t\tN2-1\n"
    news = 'N1\tsports\tgolf\t"Open title\t\tu\t[]\t[]\nN2\ttv\tdrama\tClosed"\tAbout\tu\t[{"Label": "x"}]\t[]\n'
    log = read_log(
        write(tmp_path / "behaviors.tsv", behaviors), catalogue=write(tmp_path / "news.tsv", news), preset="mind"
    )
    shown = datetime(2019, 11, 12, 13, 5, 58, tzinfo=UTC)
    assert log.rows == [
        ("U1", "N1", shown, "implicit_positive", None),
        ("U1", "N2", shown, "implicit_negative", None),
        ("U2", "N2", datetime(2019, 11, 11, 0, 0, 1, tzinfo=UTC), "implicit_positive", None),
    ]
    assert log.items == [("N1", '"Open title | sports | golf'), ("N2", 'Closed" | tv | drama')]


def test_kuairec(tmp_path):
    matrix = (
        "user_id,video_id,play_duration,video_duration,time,date,timestamp,watch_ratio\n"
        "0,5,12000,10000,2020-07-05 08:00:00.250,20200705,1593907200.25,1.2\n"
        "0,6,900,10000,2020-07-05 08:00:20,20200705,1593907220.0,0.09\n"
        "0,7,5000,10000,2020-07-05 08:00:30,20200705,1593907230.0,0.5\n"
        "0,8,5000,10000,,,,0.5\n"
    )
    captions = 'video_id,manual_cover_text,caption,topic_tag,first_level_category_name\n5,,小猫,"[猫,宠物]",动物\n'
    log = read_log(
        write(tmp_path / "m.csv", matrix), catalogue=write(tmp_path / "c.csv", captions), settings=recipe("kuairec")
    )
    assert log.rows[0][2:4] == (datetime(2020, 7, 5, 0, 0, 0, 250_000, tzinfo=UTC), "implicit_positive")
    assert (log.rows[1][3], log.dropped) == ("implicit_negative", {"filtered": 1, "ignored": 1})
    assert log.items == [("5", "小猫 | [猫,宠物] | 动物")]


def test_movietweetings_needs_no_settings():
    folder = shared_data("movietweetings")
    log = read_log(folder / "ratings.dat", catalogue=folder / "movies.dat")
    assert (len(log.frame), log.dropped, log.plan.source.name) == (100_000, {}, "MovieTweetings")
    assert set(log.frame["object_id"]) <= {item for item, _ in log.items}


def test_movielens_1m_from_its_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "ml-1m.zip", "w") as archive:
        archive.writestr("ml-1m/ratings.dat", "1::10::5::978300760\n1::11::2::978302109\n")
        movies = '10::Harbour: A Story (1995)::Comedy|Drama|War\n11::"Crème", La (1994)::Drama\n'
        archive.writestr("ml-1m/movies.dat", movies.encode("latin-1"))
        archive.writestr("ml-1m/users.dat", "1::F::1::10::48067\n")
    log = read_log(tmp_path / "ml-1m.zip/ratings.dat", catalogue=tmp_path / "ml-1m.zip/movies.dat")
    assert log.frame["signal"].to_list() == ["explicit_positive", "explicit_negative"]
    assert log.items == [("10", "Harbour: A Story (1995) | Comedy|Drama|War"), ("11", '"Crème", La (1994) | Drama')]
    assert log.plan.source.name == "MovieLens"
