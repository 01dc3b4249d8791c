"""A feed is one record: a copy of the package with a fourth feed builds, reports and exports with no other edit."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import personaworlds
from personaworlds import open_release
from personaworlds.schemas.platforms import PLATFORMS
from tests import builds
from tests.browsing import page_data

REPOSITORY = Path(__file__).parents[2]
FORMAT_1 = REPOSITORY / "tests/formats/1"
RECORD = """
[platforms.corkboard]
kind = "feed"
title = "CorkBoard"
actions.explicit_positive = { pin = 3, like = 1 }
actions.implicit_positive = { view = 1 }
actions.implicit_negative = { scroll_past = 1 }
actions.explicit_negative = { hide = 1 }
"""
RUN_COMMANDS = """
import json, sys
from tests import builds
for command in json.loads(sys.argv[1]):
    result = builds.run(*command)
    assert result.status == 0, (command, result.err)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_log):
    """What the copy wrote. The platforms are read on import, so it runs in a process of its own."""
    folder = tmp_path_factory.mktemp("fourth-feed")
    shutil.copytree(Path(personaworlds.__file__).parent, folder / "personaworlds")
    with (folder / "personaworlds/schemas/platforms.toml").open("a") as records:
        records.write(RECORD)
    commands = [
        ("build", small_log, "--out", "out", *builds.OFFLINE),
        ("report", "out", "--out", "report"),
        ("export", "out", "--format", "jsonl", "--out", "jsonl"),
        ("export", "out", "--format", "personamem-v3", "--out", "personamem"),
        ("validate", FORMAT_1),
        ("report", FORMAT_1, "--out", "earlier-report"),
    ]
    done = subprocess.run(
        [sys.executable, "-c", RUN_COMMANDS, json.dumps(commands, default=str)],
        cwd=folder,
        env=builds.environment() | {"PYTHONPATH": str(REPOSITORY)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return folder


def test_a_new_feed_gets_observed_and_generated_events_and_a_manner(folder):
    release = open_release(folder / "out")
    events = release.polars("events").filter(platform="corkboard")
    assert set(events["origin"]) == {"observed", "generated"}
    assert "pin" in events["action"]
    assert release.polars("profiles").select(pl.col("corkboard_manner").is_not_null().all()).item()


def test_the_report_shows_a_new_feed_only_for_a_release_that_has_it(folder):
    def titles(report):
        return [record["title"] for record in page_data(folder / report / "index.html")["platform_records"]]

    assert titles("report") == [*titles("earlier-report"), "CorkBoard"]


def test_the_exports_have_a_new_feed(folder):
    assert any('"corkboard"' in file.read_text() for file in (folder / "jsonl").glob("*.jsonl"))
    records = [
        record for file in folder.glob("personamem/*/*/corkboard.json") for record in json.loads(file.read_text())
    ]
    assert {record["interaction_format"]["app"] for record in records} == {"CorkBoard"}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"kind": "forum"}, "needs a kind"), ({"actions": {"explicit_positive": {"like": 1}}}, "needs actions")],
)
def test_a_malformed_record_is_refused(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        replace(PLATFORMS["threads"], **change)
