import json
import re
import shlex
import shutil

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.harness import evaluate
from personaworlds.harness.agents.baselines import RandomAgent
from personaworlds.pipeline.release.parquet import checksum, write_part
from personaworlds.schemas.tables import TABLES
from personaworlds.storage.location import Location
from tests.builds import parquet_bytes, run
from tests.evaluations import run_eval
from tests.logs import write

IS_TEST = "user_id IN (SELECT user_id FROM users WHERE split = 'test')"


def export(release, out, *arguments, status=0):
    result = run("export", release, "--format", "blind", "--out", out, *arguments)
    assert result.status == status, result.err
    return result


def files(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def blind(once, simulated_out):
    return once("blind", lambda at: export(simulated_out, at / "copy")) / "copy"


@pytest.fixture(scope="module")
def hidden(simulated_out):
    return open_release(simulated_out).polars("users").filter(split="test")["user_id"].to_list()


def test_truth_loses_exactly_the_rows_that_name_a_test_user(simulated_out, blind, hidden):
    full, copy = open_release(simulated_out), open_release(blind)
    assert len(full.polars("twins").filter(pl.col("twin_id").is_in(hidden), ~pl.col("user_id").is_in(hidden)))
    for name in (name for name, table in TABLES.items() if table.folder == "truth"):
        rows = full.polars(name)
        names_one = rows.select(pl.struct(pl.all()).struct.json_encode().str.contains_any(hidden)).to_series()
        assert copy.polars(name).equals(rows.filter(~names_one)), name
    world = {path: part for path, part in parquet_bytes(simulated_out / "1.0.0").items() if path.startswith("world")}
    assert world.items() <= parquet_bytes(blind).items()
    assert run("validate", blind).status == 0 and "blind copy" in (blind / "README.md").read_text()


def test_no_test_task_is_left_that_later_signals_answer(simulated_out, blind):
    query = f"SELECT count(*) FROM questions WHERE {IS_TEST} AND (shape = 'rank' OR len(option_item_ids) > 0)"
    before, after = (open_release(at).duckdb().sql(query).fetchall()[0][0] for at in (simulated_out, blind))
    assert before > 0 and after == 0


def test_the_copy_does_not_depend_on_the_test_users_truth_or_the_seed(simulated_out, blind, hidden, tmp_path):
    """Any figure that these went into would differ between the two copies."""
    full = shutil.copytree(simulated_out / "1.0.0", tmp_path / "other")
    manifest, is_hidden = json.loads((full / "manifest.json").read_text()), pl.col("user_id").is_in(hidden)
    for table in map(TABLES.get, ("answers", "claims", "facts", "chats")):
        for part in range(manifest["shards"]):
            rows = pl.read_parquet(full / table.file(part))
            if table.name == "answers":
                other = rows.with_columns(
                    gains=pl.when(is_hidden).then(pl.col("gains").list.reverse()).otherwise("gains")
                )
            else:
                other = rows.filter(~is_hidden)
            write_part(Location.of(full), table, part, other)
            manifest["checksums"][table.file(part)] = checksum((full / table.file(part)).read_bytes())
            manifest["tables"][table.name]["rows"] -= len(rows) - len(other)
    manifest["settings"]["seed"], manifest["coverage"]["users_with_interest"] = 2**62 + 1, 0
    manifest["tasks"]["types"] = {}
    (full / "manifest.json").write_text(json.dumps(manifest))

    assert "easy to guess" not in export(full, tmp_path / "copy").err
    assert parquet_bytes(full) != parquet_bytes(simulated_out / "1.0.0") and files(tmp_path / "copy") == files(blind)


def test_other_splits_score_as_usual(simulated_out, blind, tmp_path, hidden):
    flags = ("--agent", "recent", "--split", "validation", "--users", 2)
    ours, theirs = (run_eval(at, tmp_path / at.name, *flags).results.drop("seconds") for at in (blind, simulated_out))
    assert ours.equals(theirs)
    whole = run_eval(blind, tmp_path / "whole", "--agent", "random", "--limit", 50)
    assert "--split test" in whole.err and set(whole.results["user_id"]).isdisjoint(hidden)


def test_the_printed_command_scores_the_predictions_as_a_run_on_the_full_release(simulated_out, blind, tmp_path):
    said = run_eval(blind, tmp_path / "entry", "--agent", "recent", "--split", "test").out
    assert "nothing was scored" in said and not (tmp_path / "entry/results.parquet").exists()
    names = {"FULL_RELEASE": simulated_out, "FILE": re.search("Predictions: (.*)", said)[1], "DIR": tmp_path / "scored"}
    command = [names.get(word, word) for word in shlex.split(said.splitlines()[-1])[1:]]
    assert run(*command).status == 0
    direct = run_eval(simulated_out, tmp_path / "direct", "--agent", "recent", *command[-4:]).results
    assert pl.read_parquet(tmp_path / "scored/results.parquet").drop("seconds").equals(direct.drop("seconds"))
    assert set(direct["status"]) == {"scored"} and len(direct) == open_release(blind).manifest["blind"]["tasks"]


def test_evaluate_returns_the_predictions(blind, tmp_path):
    summary = evaluate(blind, RandomAgent, tmp_path, split="test", limit=4)
    assert summary["counts"]["predicted"] == len(pl.read_ndjson(summary["predictions"])) == 4


def test_what_needs_the_test_users_truth_is_refused(blind, tmp_path, hidden):
    on_test = ("eval", blind, "--split", "test")
    for arguments in (
        (*on_test, "--agent", "oracle"),
        (*on_test, "--agent", "random", "--profile", "own"),
        (*on_test, "--answers", "mine.jsonl"),
        ("report", blind, "--user", hidden[0]),
        ("export", blind, "--format", "personamem-v3"),
        ("export", blind, "--format", "longmemeval", "--split", "test"),
        ("export", blind, "--format", "blind"),
    ):
        result = run(*arguments, "--out", tmp_path / "out")
        assert (result.status, "blind copy" in result.err) == (2, True), result.err
    assert not (tmp_path / "out").exists()


def test_it_replaces_an_export_or_a_copy_and_nothing_else(simulated_out, blind, tmp_path):
    out = tmp_path / "out"
    assert run("export", simulated_out, "--format", "longmemeval", "--limit", 1, "--out", out).status == 0
    write(out / "truth/notes.txt", "mine")
    for _ in range(2):
        assert "easy to guess" in export(simulated_out, out).err
        assert files(out) == files(blind) | {"truth/notes.txt": b"mine"}

    shutil.copytree(simulated_out, tmp_path / "full")
    shutil.copytree(simulated_out / "1.0.0", tmp_path / "bare", ignore=shutil.ignore_patterns("views.sql"))
    write(tmp_path / "mine/README.md", "mine")
    before = files(tmp_path)
    for taken in ("full", "full/1.0.0", "full/new", "bare", "mine"):
        export(simulated_out, tmp_path / taken, status=2)
    assert files(tmp_path) == before
