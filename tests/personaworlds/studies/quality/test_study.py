"""The command, on a built release."""

import re
import sys

import polars as pl
import pytest

from personaworlds.storage.location import Location
from personaworlds.studies.outputs import require_room_for
from personaworlds.studies.quality.dimensions import DIMENSIONS
from tests import builds, needs
from tests.corrupt import corrupted

# One user's first choice that rests on a claim, after two views on different days.
TINY = """
CREATE TABLE asked AS
SELECT user_id, task_id, asked_at FROM questions JOIN answers USING (user_id, task_id)
WHERE type = 'personal_reply' ORDER BY user_id, asked_at DESC LIMIT 1;
CREATE TABLE kept AS
SELECT user_id, unnest([min(seq), max(seq)]) AS seq FROM events JOIN asked USING (user_id)
WHERE action = 'view' AND ts < asked_at GROUP BY user_id;
DELETE FROM questions WHERE task_id NOT IN (SELECT task_id FROM asked);
DELETE FROM events WHERE (user_id, seq) NOT IN (SELECT (user_id, seq) FROM kept);
"""
FAULTY = """
class Mute:
    def add(self, event): pass
    def search(self, query, limit): return []

class Numbers(Mute):
    def snapshot(self): return [1]

class Crashes(Numbers):
    def add(self, event): raise KeyError("mood")
"""


@pytest.fixture(scope="module")
def tiny(simulated_out, tmp_path_factory):
    return corrupted(simulated_out / "1.0.0", tmp_path_factory.mktemp("tiny") / "release", TINY)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def study(release, out, *arguments, status=0):
    result = builds.run("study", "quality", release, "--out", out, *arguments)
    assert result.status == status, result.err
    require_room_for("quality", Location.of(out))  # The next run knows these files for its own.
    return result


def memories(out):
    return pl.read_csv(out / "memories.csv").rows_by_key("memory", named=True, unique=True)


def test_the_built_in_memories_and_the_documented_example_are_measured(simulated_out, here):
    page = (needs.REPOSITORY / "docs/studies/quality.md").read_text()
    (here / "my_memory.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    first_tasks = (
        "DELETE FROM questions WHERE type NOT IN ('personal_reply', 'reversal', 'post_alert', 'forget_request')"
    )
    release = corrupted(simulated_out / "1.0.0", here / "release", first_tasks)
    assert "no task score" in study(release, here / "out", "--users", 2, "--memory", "my_memory:Favourites").err
    found = memories(here / "out")
    own, flat, retrieval = (found[name] for name in ("my_memory:Favourites", "flat", "retrieval"))
    assert all(found["answer key"][dimension] > 0.9 for dimension in DIMENSIONS)
    assert own["completeness"] > 0.3 and own["score"] is None and flat["score"] > 0
    assert retrieval["completeness"] > 0.7 and retrieval["entries"] > found["recent"]["entries"] > flat["entries"]
    assert all(flat[dimension] > retrieval[dimension] for dimension in ("consistency", "conciseness", "relevance"))
    assert pl.read_csv(here / "out/groups.csv").filter(memory="graph")["users"].sum() == 2 * 2
    assert pl.read_csv(here / "out/prediction.csv")["dimension"].to_list() == list(DIMENSIONS)
    assert "timeliness" in (here / "out/plot.svg").read_text()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nowhere:Memory", "--memory nowhere:Memory: importing"),
        ("faulty:Mute", "no method snapshot"),
        ("faulty:Numbers", "a list of strings"),
        ("faulty:Crashes", "KeyError: 'mood'"),
    ],
)
def test_a_faulty_memory_is_refused(tiny, here, name, words):
    (here / "faulty.py").write_text(FAULTY)
    assert words in study(tiny, here / "out", "--memory", name, status=2).err


def test_a_release_whose_tasks_rest_on_no_claim_is_refused(tiny, tmp_path):
    release = corrupted(tiny, tmp_path / "release", "UPDATE answers SET claim_ids = []")
    assert "rests on a claim" in study(release, tmp_path / "out", status=2).err


def test_a_models_notes_are_measured_through_a_real_server(tiny, tmp_path):
    flags = "--model", "m", "--base-url", needs.llama_url(), "--set", "notes=1"
    study(tiny, tmp_path, *flags, "--set", "model.options.temperature=0", "--set", "model.options.repeat_penalty=1.5")
    notes = memories(tmp_path)["notes"]
    assert None not in (notes["score"], notes["completeness"], notes["conciseness"])
    # One reply wrote the first day's note, and one answered the question.
    assert len([file for file in (tmp_path / "cache").rglob("*") if file.is_file()]) == 2
