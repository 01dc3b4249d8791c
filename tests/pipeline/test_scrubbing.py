"""Whole builds under the owner's privacy settings, and the sheet that helps to choose them."""

import io

import polars as pl
import pytest

from personaworlds.pipeline.release.review_sheet import review_sheet
from personaworlds.pipeline.release.versions import StoredRelease
from tests import builds
from tests.pipeline.test_canaries import contents, found

SUBJECTS = [
    "#Welding #Pay 25000-31000 #ZX-9100-RED-558120",
    "#Pottery #RainFields",
    "#Diabetes #Insulin",
    '=HYPERLINK("x") with Marisol Quintero;=A1 #Sailing',
]
RARE_TITLE = "Harriet Thistlewood at 48 Goldcrest Avenue"


def write_log(folder):
    """Eight users who each like one subject and skip the rest, and a catalogue that has one rare item too."""
    rows = [
        (f"u{user}", f"{subject}-{item}", 1_710_000_000 + 90_000 * item + subject, signal, None)
        for user in range(8)
        for subject in range(len(SUBJECTS))
        for item in range(8)
        for signal in ["like" if user % len(SUBJECTS) == subject else "skip"]
    ]
    rows.append(("u0", "rare", 1_711_000_000, "comment", "ask Ada Lovelace or Odalys Quackenbush at 9 Linnet Road"))
    columns = ["user_id", "object_id", "interaction_time", "interaction_type", "user_text"]
    pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row").write_csv(folder / "log.csv")
    items = [(f"{subject}-{item}", text) for subject, text in enumerate(SUBJECTS) for item in range(8)]
    pl.DataFrame([*items, ("rare", RARE_TITLE)], ["object_id", "title"], orient="row").write_csv(folder / "items.csv")


def arguments(folder, *settings):
    return "--items", folder / "items.csv", *(word for setting in settings for word in ("--set", setting))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scrubbing")
    write_log(folder)
    builds.build(folder / "log.csv", folder / "out", *arguments(folder, "privacy.keep_names=['Ada Lovelace']"))
    return folder


def test_numbered_tags_stay_in_the_text_and_make_no_term(folder):
    release = StoredRelease.read(folder / "out").files
    assert SUBJECTS[0] in release.dataset("items").to_table()["text"].to_pylist()
    terms = release.dataset("topic_terms").to_table()["term"].to_pylist()
    assert "welding" in terms and not [term for term in terms if "31000" in term or "558120" in term]


def test_a_public_catalogue_keeps_its_names_while_typed_text_and_listed_names_go(folder, tmp_path):
    words = [RARE_TITLE, "thistlewood", "rainfield", "rain field", "lovelace", "quackenbush", "linnet"]
    assert found(words, contents(folder / "out")) == ["rainfield", "rain field", "lovelace"]
    settings = arguments(folder, "privacy.item_text=public", "privacy.remove_names=['Rain Fields']")
    builds.build(folder / "log.csv", tmp_path / "out", *settings)
    assert found(words, contents(tmp_path / "out")) == words[:2]


def test_reused_topics_cannot_bring_back_a_removed_name(folder, tmp_path):
    def build(name):
        settings = arguments(folder, f"topics.from={folder / 'out'}", f"privacy.remove_names=['{name}']")
        return builds.run("build", folder / "log.csv", "--out", tmp_path / "out", *builds.OFFLINE, *settings)

    refused = build("Rain Fields")
    assert refused.status and "Build without topics.from" in refused.err
    assert build("Jane Doe").status == 0


def test_the_sheet_lists_what_stayed_and_runs_no_formula(folder):
    written = review_sheet(StoredRelease.read(folder / "out"))
    assert written.startswith(b"\xef\xbb\xbf")
    sheet = pl.read_csv(io.BytesIO(written))
    names = sheet.filter(kind="name", why="reads as a full name")
    assert names.select("name", "items", "typed_texts").rows() == [("Ada Lovelace", 0, 1), ("Marisol Quintero", 8, 0)]
    assert names["example"][1] == "'" + SUBJECTS[3].replace(";", ";'")
    topics = sheet.filter(kind="topic")
    assert len(topics) and set(topics["example"]) == {SUBJECTS[2]}


def test_a_staged_build_leaves_the_sheet_in_the_work_folder_until_it_is_published(folder, tmp_path):
    staged = builds.build(folder / "log.csv", tmp_path / "out", *arguments(folder), "--stage")
    sheet = tmp_path / "out.work/review.csv"
    assert str(sheet) in staged.out and "Marisol Quintero" in pl.read_csv(sheet)["name"]
    assert builds.run("publish", tmp_path / "out").status == 0
    assert not list(tmp_path.rglob("review.csv"))
