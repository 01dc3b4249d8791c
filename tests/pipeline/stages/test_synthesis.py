"""The anonymous preset, on film lovers among whom one person stands out in every way."""

import json
import re
import shutil

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.schemas.synthesis import NOTICE
from personaworlds.transforms import keyed_random
from personaworlds.transforms.privacy.keys import pseudonyms
from personaworlds.transforms.synthesis.audit import Histories, audit
from personaworlds.transforms.synthesis.learning import HELD_OUT_SHARE
from tests import builds, crowds
from tests.browsing import page_data, report
from tests.crowds import ANONYMOUS, DAY, HOUR, QUICK, START

# Comedies and thrillers, which are nobody else's pair.
ODD_PAIR = [n for n in range(80) if n % 4 == 0]


def planted():
    films = [(f"f{n}", crowds.film(n)) for n in ODD_PAIR]
    rare = [(f"rare{n}", f"Xylophone tuning {n} | Campanology") for n in range(20)]
    rows = [
        ("odd", item, START + (200 + day) * DAY + 4 * HOUR, "like", text, "my xylophone")
        for day, (item, text) in enumerate(films + rare)
    ]
    return pl.DataFrame(rows, crowds.COLUMNS, orient="row")


def ids(raw, kind):
    return pseudonyms(pl.Series(raw), kind, builds.KEY.encode())


def engagements(out):
    return open_release(out).polars("events").filter(origin="observed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("anonymous")
    pl.concat([crowds.evening_viewers(), planted()]).write_parquet(folder / "log.parquet")
    builds.build(folder / "log.parquet", folder / "out", *ANONYMOUS)
    return folder


@pytest.fixture(scope="module")
def without_them(once):
    return crowds.anonymous_out(once)


def test_a_planted_person_leaves_no_trace(folder, without_them):
    assert keyed_random.uniform("held out", keyed_random.hash_pseudonym(ids(["odd"], "user")))[0] >= HELD_OUT_SHARE
    release, rows = open_release(folder / "out"), engagements(folder / "out")
    assert not rows["item_id"].is_in(ids([f"rare{n}" for n in range(20)], "item").implode()).any()
    everything = str([release.polars(name).rows() for name in ("items", "topics", "topic_terms", "messages")])
    assert not re.search("xylophone|campanology|zeppelin", everything + json.dumps(release.manifest), re.IGNORECASE)
    assert rows["ts"].dt.hour().min() >= 18 and rows["ts"].dt.epoch("s").max() < START + 61 * DAY

    def most_of_their_films(out):
        theirs = engagements(out).filter(pl.col("item_id").is_in(ids([f"f{n}" for n in ODD_PAIR], "item").implode()))
        return theirs.group_by("user_id").agg(pl.n_unique("item_id"))["item_id"].top_k(5).mean()

    assert most_of_their_films(folder / "out") < most_of_their_films(without_them) + 1.5


def test_no_id_or_row_of_the_log_is_published_and_tastes_remain(folder):
    log, rows = pl.read_parquet(folder / "log.parquet"), engagements(folder / "out")
    assert not rows["user_id"].is_in(ids(log["user_id"], "user").implode()).any()
    real = log.select(item_id=ids(log["object_id"], "item"), time="interaction_time")
    assert len(rows.with_columns(time=pl.col("ts").dt.epoch("s")).join(real, on=["item_id", "time"])) <= 2
    likes = open_release(folder / "out").polars("claims").filter(polarity="like")
    assert likes["user_id"].n_unique() > 0.8 * rows["user_id"].n_unique()


@pytest.mark.slow
def test_the_attacks_succeed_on_a_standard_release_and_fail_on_this_one(folder):
    builds.build(folder / "log.parquet", folder / "standard", *QUICK)
    log = crowds.evening_viewers(2 * crowds.N_USERS)
    people = log.select(user_id=ids(log["user_id"], "user"), thing=ids(log["object_id"], "item"))
    real = Histories(people.head(len(people) // 2), people.tail(len(people) // 2))
    standard, anonymous = (
        audit(real, engagements(folder / out).select("user_id", thing="item_id").unique())
        for out in ("standard", "out")
    )
    assert standard.membership_auc.low > 0.95 and standard.extra_revealed.low > 0.5 and standard.near_copies.low > 0.9
    assert anonymous.membership_auc.low < 0.55 and anonymous.extra_revealed.high < 0.03
    assert anonymous.near_copies.value == 0

    refused = builds.run(
        *("build", folder / "log.parquet", "--out", folder / "reused", *builds.OFFLINE, *ANONYMOUS),
        *("--set", f"topics.from={folder / 'standard'}"),
    )
    assert refused.status == 2 and "only the topics of an anonymous release" in refused.err


@pytest.mark.slow
def test_the_same_rows_in_any_order_and_files_give_the_same_bytes(folder, tmp_path):
    (tmp_path / "log").mkdir()
    for n, rows in enumerate(
        pl.read_parquet(folder / "log.parquet").sample(fraction=1, shuffle=True, seed=1).iter_slices(3000)
    ):
        rows.write_csv(tmp_path / f"log/{n}.csv")
    builds.build(tmp_path / "log", tmp_path / "out", *ANONYMOUS)
    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == builds.parquet_bytes(folder / "out/1.0.0")
    assert open_release(tmp_path / "out").manifest["synthetic"] == open_release(folder / "out").manifest["synthetic"]


def test_everything_says_that_it_is_synthetic(folder, tmp_path):
    out = folder / "out"
    user, card = open_release(out).polars("users")["user_id"][0], (out / "1.0.0/README.md").read_text("utf-8")
    site = report(out, tmp_path, "--user", user)
    assert (
        open_release(out).manifest["synthetic"]["notice"] == NOTICE == page_data(site / f"users/{user}.html")["notice"]
    )
    assert page_data(site / "index.html")["synthetic"]["notice"] == NOTICE
    assert all(NOTICE in text for text in (card, builds.run("show", out).out, builds.run("show", out, user).out))
    assert "measured, not proven" in card and not re.search(r"\breal\b|pseudonymized", card)
    assert "Engagements per session" in (out / "1.0.0/fidelity.svg").read_text("utf-8")
    assert builds.run("validate", out).status == 0


@pytest.mark.slow
def test_forget_removes_nobody_and_keeps_the_user_out_of_later_builds(folder, without_them, tmp_path):
    for name in ("out", "out.work"):
        shutil.copytree(folder / name, tmp_path / name)
    result = builds.run("forget", tmp_path / "out", "--user", "odd")
    assert result.status == 0 and "nobody to remove" in result.out
    assert open_release(tmp_path / "out").version == "1.0.0"
    builds.build(folder / "log.parquet", tmp_path / "out", *ANONYMOUS)
    assert builds.parquet_bytes(tmp_path / "out/2.0.0") == builds.parquet_bytes(without_them / "1.0.0")


@pytest.mark.slow
def test_a_ceiling_fails_the_build(folder, tmp_path):
    lower = ("--set", "privacy.max_membership_auc=0.1")
    result = builds.run("build", folder / "log.parquet", "--out", tmp_path / "o", *builds.OFFLINE, *ANONYMOUS, *lower)
    assert result.status == 1 and "is above privacy.max_membership_auc, 0.1" in result.err
    assert not (tmp_path / "o/LATEST").exists()


def test_the_logs_own_histories_are_not_put_beside_synthetic_ones(folder):
    result = builds.run("build", folder / "log.parquet", "--out", folder / "out", *builds.OFFLINE)
    assert result.status == 2 and "holds synthetic histories" in result.err


def test_a_log_too_small_to_hide_in_is_refused_with_the_size_that_it_needs(tmp_path):
    crowds.evening_viewers(40).write_parquet(tmp_path / "log.parquet")
    result = builds.run("build", tmp_path / "log.parquet", "--out", tmp_path / "out", *builds.OFFLINE, *ANONYMOUS)
    assert (
        result.status == 2 and "it has 40 users with 5 or more items, and the anonymous preset needs 100" in result.err
    )


@pytest.mark.parametrize("text", ["#{0} #{0}life #item{1}", "{0}? Booking {1}"])
@pytest.mark.slow
def test_items_that_are_met_once_are_made_anew_from_what_many_share(text, tmp_path):
    subjects = [
        *("Japan", "Peru", "Kenya", "Norway", "Nepal", "Egypt", "Brazil", "Canada", "Iceland", "Morocco", "Vietnam"),
        *("Poland", "Mexico", "Ghana", "Cuba", "Spain", "Italy", "Greece", "Laos", "Bolivia", "Fiji", "Oman", "Malta"),
    ]
    log = crowds.evening_viewers().with_row_index("n")
    about = log["object_id"].str.slice(1).cast(int) % 8 * 3 + log["n"] % 3
    texts = [text.format(subjects[subject % len(subjects)], n) for n, subject in enumerate(about)]
    log.with_columns(object_id="n", object_text=pl.Series(texts)).drop("n").write_parquet(tmp_path / "log.parquet")
    builds.build(tmp_path / "log.parquet", tmp_path / "out", *ANONYMOUS, "--set", "topics.item_kind=questions")
    release = open_release(tmp_path / "out")
    items = release.polars("items").filter(origin="observed")
    assert not items["item_id"].is_in(ids(log["n"].cast(str), "item").implode()).any()
    assert items["text"].str.starts_with("#").all() and not items["text"].str.contains(r"\d").any()
    assert release.polars("claims").filter(polarity="like")["user_id"].n_unique() > crowds.N_USERS / 2
