import tomllib

import pytest

from tests.builds import OFFLINE, run
from tests.logs import HEADER, as_csv, write

START = 1_710_000_000


def plain_rows(n=40):
    return [
        [f"ann{row % 4}", f"clip{row}", START + 3600 * row, ("view", "skip")[row % 4 == 0], "#Cats"] for row in range(n)
    ]


def lines_by_heading(output):
    return {line[:13].strip(): line[13:] for line in output.splitlines() if line.startswith("  ")}


def test_it_shows_the_mapping_the_counts_and_scrubbed_rows_and_writes_nothing(tmp_path):
    rows = [[*row, "write to jo@example.com"] for row in plain_rows()]
    rows[0][4], rows[7][2] = "With Rebecca Holloway, call +44 20 7946 0958", "soon"
    log = write(tmp_path / "log.csv", as_csv(rows, ["uid", "video_id", "ts", "action", "title", "user_text"]))
    result = run("inspect", log)
    said = lines_by_heading(result.out)
    assert result.status == 0 and "object_id         video_id" in result.out
    assert result.out.count("write to <EMAIL>") == 10 and "With <PERSON>, call <PHONE>" in result.out
    assert "user 4  item 10" in result.out and "ann" not in result.out and "clip" not in result.out
    assert said["Signals"] == "29 implicit_positive, 10 implicit_negative"
    assert (said["Dates"], said["Bad rows"]) == ("2024-03-09 16:00 to 2024-03-11 07:00 UTC", "1 (2.5%)")
    assert f"1 row with bad_time, such as {log}, line 9" in result.err
    assert list(tmp_path.iterdir()) == [log]


def test_it_fails_where_a_build_would_for_bad_rows(tmp_path):
    rows = [[user, item, "soon" if ts % 7200 else ts, *rest] for user, item, ts, *rest in plain_rows()]
    result = run("inspect", write(tmp_path / "log.csv", as_csv(rows)))
    assert result.status == 2 and "20 (50.0%)" in result.out and "input.max_bad_share" in result.err


@pytest.fixture
def odd_log(tmp_path):
    actions = ("video_like", "unlike", "Watched to end", "scroll_past")
    rows = [[f"0{1 + row % 9}/03/2024", row % 5, f"K{row}", actions[row % 4], f"Green tea {row}"] for row in range(40)]
    return write(tmp_path / "log.csv", as_csv(rows, ["Day", "ShopperNo", "StockCode", "What", "Label"]))


STARTER = {
    "day_first": True,
    "columns": {
        "user_id": "ShopperNo",
        "object_id": "StockCode",
        "interaction_time": "Day",
        "interaction_type": "What",
        "object_text": "Label",
    },
    "signals": {"video_like": "explicit_positive", "unlike": "ignore", "Watched to end": "implicit_positive"},
}


@pytest.mark.parametrize("command", ["inspect", "build"])
def test_all_that_is_missing_is_listed_at_once_with_settings_that_work(odd_log, tmp_path, command):
    result = run(command, odd_log, *(["--out", tmp_path / "out"] if command == "build" else []))
    assert result.status == 2 and "7 settings are missing" in result.err and result.err.count("Its columns are") == 1
    starter = result.err[result.err.index("# Settings") :]
    assert tomllib.loads(starter) == {"input": STARTER}
    assert "30 usable" in run("inspect", odd_log, "--config", write(tmp_path / "log.toml", starter)).out


def test_a_draft_is_written_to_a_new_file_only(odd_log, tmp_path):
    draft = tmp_path / "log.toml"
    assert run("inspect", odd_log, "--draft", draft).status == 2
    assert tomllib.loads(draft.read_text()) == {"input": STARTER}
    draft.write_text("mine")
    assert "is not replaced" in run("inspect", odd_log, "--draft", draft).err and draft.read_text() == "mine"


def test_a_build_that_meets_unknown_values_late_lists_them_all(tmp_path):
    rows = [[*row, "instagram"] for row in plain_rows()]
    late = [["bo", "x", START, "wishlist", "", "instagram"], ["bo", "y", START, "view", "", "Snap"]]
    for name, some in (("a.csv", rows), ("b.csv", late)):
        write(tmp_path / "logs" / name, as_csv(some, [*HEADER, "app"]))
    result = run("build", tmp_path / "logs", "--out", tmp_path / "out", "--set", "input.columns.platform=app", *OFFLINE)
    assert tomllib.loads(result.err[result.err.index("# Settings") :])["input"] == {
        "signals": {"wishlist": "implicit_positive"},
        "platforms": {"Snap": "any"},
    }


@pytest.mark.parametrize(
    ("values", "guess"),
    [
        (range(1, 11), {"ratings": {"like_from": 8, "dislike_up_to": 4}}),
        ((0, 1), {"signals": {"0": "implicit_negative", "1": "implicit_positive"}}),
    ],
)
def test_numbers_get_thresholds_or_signals(tmp_path, values, guess):
    log = write(tmp_path / "log.csv", as_csv([["ann", f"i{value}", START, value, "tea"] for value in values]))
    error = run("inspect", log).err
    assert tomllib.loads(error[error.index("# Settings") :])["input"] == guess


def test_a_field_inside_a_list_is_offered(tmp_path):
    line = '{"user": "a", "ts": %d, "event": "view", "title": "Tea", "basket": [{"sku": "s%d", "qty": 1}]}\n'
    error = run("inspect", write(tmp_path / "log.jsonl", "".join(line % (START, row) for row in range(3)))).err
    assert 'object_id = "basket[1].sku"' in error


def test_a_build_prints_its_dates_and_remarks_on_odd_ones_and_on_markers(tmp_path):
    rows = [*plain_rows(), ["ann1", "old", "1985-01-01", "view", ""], ["ann1", "new", "2085-01-01", "view", ""]]
    rows += [["(not set)", f"clip{row}", START, "view", ""] for row in range(15)]
    result = run("build", write(tmp_path / "log.csv", as_csv(rows)), "--out", tmp_path / "out", *OFFLINE)
    assert result.status == 0 and "15 no_user" in result.out and "Left out 15 rows" in result.err
    assert "runs from 1985-01-01 00:00 to 2085-01-01 00:00 UTC" in result.err
    assert "span 100 years and reach into the future" in result.err
