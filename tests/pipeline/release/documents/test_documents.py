"""A release is read by other people's tools, from its folder alone."""

import contextlib
import re
import shutil
from unittest import mock

import duckdb
import pandas as pd
import polars as pl
import pytest
import yaml
from markdown_it import MarkdownIt

from personaworlds.pipeline.release.documents import documents
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.tables import TABLES
from tests import releases

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword", "ignore:ConjunctiveGraph")

HOSTILE = "x\n---\nlicense: mit\n# <img src=x onerror=alert(1)> [a](javascript:b) `c` *d* $version \\ &lt; |"


@pytest.fixture
def version(once, small_log):
    return releases.small_out(once, small_log) / "1.0.0"


@pytest.fixture
def manifest(version):
    return StoredRelease.read(version).manifest


def card(manifest, **source):
    _, front, body = re.split(
        "^---\n", documents(manifest.model_copy(update={"source": source}))["README.md"], flags=re.M
    )
    return yaml.safe_load(front), body


def load(folder, name, cache):
    import datasets

    with mock.patch.object(datasets.config, "HF_HUB_OFFLINE", True):
        return datasets.load_dataset(str(folder), name, split="train", cache_dir=cache)


def test_hugging_face_loads_each_config_and_tells_two_releases_apart(version, manifest, simulated_out, tmp_path):
    filled = {name: entry for name, entry in manifest.tables.items() if entry.rows}
    assert {config["config_name"] for config in card(manifest)[0]["configs"]} == set(filled)
    for name, entry in filled.items():
        table = load(version, name, tmp_path)
        assert (table.num_rows, table.column_names) == (entry.rows, list(entry.columns)), name
    assert load(simulated_out / version.name, "users", tmp_path).num_rows == 30


def test_hugging_face_loads_a_table_with_an_empty_part(version, tmp_path):
    copy = shutil.copytree(version, tmp_path / "copy")
    releases.put_table(copy, TABLES["users"], pl.read_parquet(copy / "world/users").head(1))
    assert load(copy, "users", tmp_path).num_rows == 1


def test_mlcroissant_validates_the_metadata_and_reads_records(version, manifest):
    import mlcroissant

    dataset = mlcroissant.Dataset(version / "croissant.json")
    assert [records.id for records in dataset.metadata.record_sets if records.id not in manifest.tables] == []
    for name, entry in manifest.tables.items():
        assert sum(1 for _ in dataset.records(name)) == entry.rows, name
    first = pl.read_parquet(version / "world/calendar/*.parquet").row(0, named=True)
    record = next(iter(dataset.records("calendar")))
    assert (record["calendar/title"].decode(), record["calendar/seq"]) == (first["title"], first["seq"])
    assert record["calendar/starts_at"] == first["starts_at"]
    assert [guest.decode() for guest in record["calendar/attendees"]] == first["attendees"]


def test_pandas_polars_and_duckdb_read_every_table(version, manifest):
    for name, entry in manifest.tables.items():
        folder = version / entry.folder / name
        frames = pd.read_parquet(folder), pl.read_parquet(folder), duckdb.sql(f"FROM '{folder}/*.parquet'")
        assert {frame.shape for frame in frames} == {(entry.rows, len(entry.columns))}, name


def test_views_answer_the_cards_queries_in_any_time_zone(simulated_out):
    version = simulated_out / "1.0.0"
    queries = re.findall(r"```sql\n(.*?)```", (version / "README.md").read_text("utf-8"), re.S)

    def answers(zone, setup):
        database = duckdb.connect()
        database.execute(f"SET TimeZone = '{zone}'; {setup}")
        database.execute((version / "views.sql").read_text())
        return [database.execute(query).fetchall() for query in queries]

    with contextlib.chdir(version):
        in_utc = answers("UTC", "")
    assert len(in_utc) == 5
    assert all(in_utc)
    for zone in ("Pacific/Kiritimati", "America/St_Johns"):
        assert answers(zone, f"SET VARIABLE release = '{version}'") == in_utc


def test_the_card_has_the_counts_checks_and_columns(manifest):
    _, body = card(manifest)
    assert f"| `world/events` | {manifest.tables['events'].rows:,} |" in body
    assert f"{manifest.privacy['uniqueness']['given_2_pairs']['share']:.1%}" in body
    columns = [column for entry in manifest.tables.values() for column in entry.columns]
    assert [
        name for name in (*columns, *(check.name for check in manifest.checks)) if f"| `{name}` |" not in body
    ] == []


@pytest.mark.parametrize(
    ("given", "stated"), [("CC BY 4.0", "cc-by-4.0"), ("Research use only.", "other"), (None, "unknown")]
)
def test_the_licence_is_one_that_the_hub_accepts(manifest, given, stated):
    front, body = card(manifest, license=given, credit="Ada et al.")
    assert front["license"] == stated
    assert "**Credit:** Ada et al." in body
    assert ("states no licence" in body) == (given is None)


def test_the_owners_words_stay_words(manifest):
    front, body = card(manifest, name=HOSTILE, license=HOSTILE, credit=HOSTILE, url="https://example.org/><script>")
    words = " ".join(HOSTILE.split())
    assert (front["license"], front["license_details"]) == ("other", words)
    page = MarkdownIt().render(body)
    assert not re.search('<img|<script|href="javascript', page)
    assert page.count(words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")) == 4
