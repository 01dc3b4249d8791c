"""After `forget`, `topics.from` carries over nothing that came from that user alone."""

import shutil

import polars as pl
import pytest

from personaworlds import open_release
from tests.builds import build, run
from tests.logs import as_csv, write
from tests.releases import files_with

QUICK = ("--set", "tasks.users=0")


def rows(user, text, n=6):
    return [[user, f"{text}{item}", 1775170889 + 90_000 * item, "like", f"{text} {'!' * item}"] for item in range(n)]


@pytest.fixture(scope="module")
def forgotten(once):
    def make(folder):
        shared = [row for user in "abcdef" for text in ("#sourdough #baking", "#boxing") for row in rows(user, text)]
        own = rows("loner", "#zorbing") + rows("loner", "#falconry") + rows("loner", "#sourdough #baking #levain", 4)
        write(folder / "without.csv", as_csv(shared))
        build(write(folder / "log.csv", as_csv(shared + own)), folder / "out", *QUICK)
        assert run("forget", folder / "out", "--user", "loner").status == 0

    return once("forgotten", make)


@pytest.mark.parametrize(
    ("source", "log", "out"),
    [
        ("1.0.0", "log.csv", "out"),
        pytest.param("2.0.0", "log.csv", "out", marks=pytest.mark.slow),
        pytest.param("2.0.0", "without.csv", "elsewhere", marks=pytest.mark.slow),
        pytest.param("1.0.0", "without.csv", "elsewhere", marks=pytest.mark.slow),
    ],
)
def test_their_topics_and_terms_go_and_the_others_keep_their_ids(forgotten, tmp_path, source, log, out):
    home = shutil.copytree(forgotten, tmp_path / "home")
    old = home / "out" / source
    build(home / log, home / out, *QUICK, "--set", f"topics.from={old}", "--version", "9.0.0")

    for trace in ("zorbing", "falconry", "levain"):
        assert files_with(old, trace) and not files_with(home / out / "9.0.0", trace), trace
    was, now = (open_release(folder).polars("topics") for folder in (old, home / out))
    kept = now.filter(pl.col("n_items") > 0).select("topic_id", "label")
    assert len(kept) >= 2 and kept.equals(was.select(kept.columns).join(kept, on="topic_id", how="semi"))
    listed = run("topics", home / out)
    assert "sourdough" in listed.out and "removed topic" not in listed.out
