"""A release is read by other people's tools, from its folder alone."""

import contextlib
import json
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
from personaworlds.schemas.settings.release import SourceSettings
from personaworlds.schemas.tables import TABLES
from tests import builds, releases
from tests.needs import REPOSITORY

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


def croissant(manifest, **source):
    return json.loads(documents(manifest.model_copy(update={"source": source}))["croissant.json"])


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


def test_the_cards_python_runs_from_the_releases_folder(version, manifest, tmp_path):
    import datasets

    (sample,), names = re.findall(r"```python\n(.*?)```", (version / "README.md").read_text("utf-8"), re.S), {}
    with (
        contextlib.chdir(version),
        mock.patch.multiple(datasets.config, HF_HUB_OFFLINE=True, HF_DATASETS_CACHE=tmp_path),
    ):
        exec(sample, names)
    assert [len(names[table]) for table in ("events", "claims")] == [
        manifest.tables[table].rows for table in ("events", "claims")
    ]


def test_croissant_has_the_releases_own_url_and_creator_or_none(manifest, tmp_path):
    import mlcroissant

    source = {"name": "A log", "url": "https://example.org/log", "credit": "Ada et al.", "license": "CC BY 4.0"}
    assert not {"url", "creator"} & set(croissant(manifest, **source))
    assert "`url` (`source.release_url`), `creator`" in card(manifest, **source)[1]

    source |= {
        "release_url": "https://example.org/ours",
        "release_author": "Bo",
        "release_organization": "Our lab",
        "terms": "Benchmarks only.",
    }
    (tmp_path / "croissant.json").write_text(json.dumps(croissant(manifest, **source)))
    metadata = mlcroissant.Dataset(tmp_path / "croissant.json").metadata
    assert not metadata.issues.errors and not metadata.issues.warnings
    assert metadata.url == "https://example.org/ours"
    assert {(type(creator).__name__, creator.name) for creator in metadata.creators} == {
        ("Person", "Bo"),
        ("Organization", "Our lab"),
    }
    assert {getattr(work, "description", work) for work in metadata.license} == {
        "https://spdx.org/licenses/CC-BY-4.0.html",
        "Benchmarks only.",
    }
    body = card(manifest, **source)[1]
    assert "Croissant requires" not in body and "**Further terms:** Benchmarks only." in body


@pytest.mark.parametrize(
    ("given", "stated"),
    [
        ("https://example.org/terms", ["https://example.org/terms"]),
        ("Research use only.", [{"@type": "sc:CreativeWork", "name": "Research use only."}]),
        (None, None),
    ],
)
def test_croissants_licence_is_a_url_or_a_work(manifest, given, stated):
    assert croissant(manifest, license=given).get("license") == stated


@pytest.mark.parametrize(
    ("source", "forbidden"),
    [
        ({"license": "Microsoft Research License Terms"}, True),
        ({"license": "CC BY-NC-ND 4.0"}, True),
        ({"license": "Ours", "terms": "You may not redistribute the data."}, True),
        ({"license": "Ours", "redistribution": "forbidden"}, True),
        ({"license": "cc-by-nd-4.0", "redistribution": "allowed"}, False),
        ({"license": "cc-by-nc-4.0"}, False),
    ],
)
def test_the_card_opens_with_a_ban_on_sharing(manifest, source, forbidden):
    assert card(manifest, **source)[1].split("\n\n")[1].startswith("> **Warning.** Do not share") == forbidden
    assert ("conditionsOfAccess" in croissant(manifest, **source)) == forbidden


def test_a_build_says_that_its_release_may_not_be_shared(small_log, tmp_path):
    terms = ("--set", "source.name=MIND", "--set", "source.license=Microsoft Research License Terms")
    result = builds.build(small_log, tmp_path / "out", *terms, "--set", "tasks.users=1")
    for text in (result.err, (tmp_path / "out/1.0.0/README.md").read_text("utf-8")):
        assert "Do not share this release or its exports: the terms of MIND forbid" in text


def test_an_unchanged_source_is_the_same_as_in_a_released_manifest():
    released = StoredRelease.read(str(REPOSITORY / "tests/formats/1")).manifest.source
    assert SourceSettings(**released).model_dump() == released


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
