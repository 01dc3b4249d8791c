"""A Delta or Iceberg table gives its current rows or is refused, however it is named."""

import json
import shutil
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io import load_file_io
from pyiceberg.io.pyarrow import pyarrow_to_schema
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.serializers import ToOutputFile
from pyiceberg.table import CommitTableResponse, Table
from pyiceberg.table.metadata import new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.table.update import update_table_metadata

from personaworlds.schemas.errors import InputError
from tests.logs import HEADER, read_log, write

ROWS = [[user, "i", "1710411721", word, "x"] for user in ("ann", "gone") for word in ("like", "not interested")]
TABLE = pa.table(dict(zip(HEADER, zip(*ROWS, strict=True), strict=True)))
CURRENT = [("ann", "explicit_negative"), ("ann", "explicit_positive")]


def signals(*paths, **settings):
    return sorted(read_log(*paths, **settings).frame.select("user_id", "signal").rows())


@pytest.fixture
def delta(tmp_path):
    folder = tmp_path / "lake" / "my events"
    write_deltalake(folder, TABLE, partition_by="interaction_type")
    DeltaTable(folder).delete("user_id = 'gone'")
    assert len(list(folder.rglob("*.parquet"))) == 4
    return folder


def commit(table, *actions):
    write(table / "_delta_log" / f"{2:020}.json", "\n".join(map(json.dumps, actions)))


@pytest.mark.parametrize("name", ["my events", "", "my*"])
def test_a_user_who_was_deleted_from_a_delta_table_stays_deleted(delta, name):
    assert signals(delta.parent / name) == CURRENT


def test_after_a_checkpoint(delta):
    DeltaTable(delta).create_checkpoint()
    assert signals(delta) == CURRENT


def test_a_delete_changes_the_fingerprint(delta):
    before = read_log(delta).plan.fingerprint
    DeltaTable(delta).delete("interaction_type = 'like'")
    assert read_log(delta).plan.fingerprint != before


@pytest.mark.parametrize("name", ["**/*.parquet", "*", "interaction_type=like", "interaction_type=like/*.parquet"])
def test_parts_of_a_table_are_refused(delta, name):
    with pytest.raises(InputError, match="part of the Delta table"):
        read_log(delta / name)


def test_so_is_a_link_to_a_part(delta, tmp_path):
    (tmp_path / "link").symlink_to(delta / "interaction_type=like")
    with pytest.raises(InputError, match="part of the Delta table"):
        read_log(tmp_path / "link")


def test_so_is_a_table_in_an_archive(delta, tmp_path):
    with pytest.raises(InputError, match=r"Delta table.*Unpack"):
        read_log(shutil.make_archive(tmp_path / "lake", "zip", delta), members="*.parquet")


def test_a_delta_table_with_masked_rows_is_refused(delta):
    actions = map(json.loads, (delta / "_delta_log" / f"{1:020}.json").read_text().splitlines())
    added = next(action["add"] for action in actions if "add" in action)
    features = {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors"]}
    mask = {"storageType": "u", "pathOrInlineDv": "ab^-aqEH.-t@S}K{vb[*k^", "sizeInBytes": 40, "cardinality": 1}
    commit(
        delta,
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": mask}},
    )
    with pytest.raises(InputError, match=r"Delta table.*Export its current rows"):
        read_log(delta)


def test_a_broken_log_is_refused(delta):
    write(delta / "_delta_log" / f"{2:020}.json", "{broken")
    with pytest.raises(InputError, match="log of this Delta table cannot be read"):
        read_log(delta)


def test_a_missing_file_is_named(delta):
    shutil.rmtree(delta / "interaction_type=like")
    with pytest.raises(InputError, match=r"interaction_type=like/.* is missing"):
        read_log(delta)


def test_without_the_library_the_table_is_refused(delta, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(InputError, match=r"personaworlds\[delta\]"):
        read_log(delta)


class FolderCatalog(NoopCatalog):
    """Writes each version's metadata into the table's folder, as Hadoop's catalog does."""

    version = 0

    def commit_table(self, table, requirements, updates):
        self.version += 1
        metadata = update_table_metadata(table.metadata, updates)
        location = f"{metadata.location}/metadata/v{self.version}.metadata.json"
        ToOutputFile.table_metadata(metadata, table.io.new_output(location))
        return CommitTableResponse(metadata=metadata, metadata_location=location)


@pytest.fixture
def iceberg(tmp_path):
    numbered = pa.schema(field.with_metadata({"PARQUET:field_id": str(n)}) for n, field in enumerate(TABLE.schema, 1))
    metadata = new_table_metadata(
        pyarrow_to_schema(numbered), UNPARTITIONED_PARTITION_SPEC, UNSORTED_SORT_ORDER, f"file://{tmp_path}/events"
    )
    table = Table(("lake", "events"), metadata, "", load_file_io({}, metadata.location), FolderCatalog("test"))
    table.append(TABLE)
    table.delete("user_id = 'gone'")
    assert len(list(tmp_path.rglob("*.parquet"))) == 2
    return table


def test_an_iceberg_table_is_read_at_a_known_version(iceberg, tmp_path):
    with pytest.raises(InputError, match=r"only its catalog knows.*v2\.metadata\.json"):
        read_log(tmp_path / "events")
    assert signals(tmp_path / "events/metadata/v2.metadata.json") == CURRENT
    write(tmp_path / "events/metadata/version-hint.text", "2")
    assert signals(tmp_path / "events") == signals(tmp_path) == CURRENT


@pytest.mark.parametrize("name", ["data", "**/*.parquet"])
def test_parts_of_an_iceberg_table_are_refused(iceberg, tmp_path, name):
    with pytest.raises(InputError, match="part of the Iceberg table"):
        read_log(tmp_path / "events" / name)


def test_an_iceberg_table_with_a_dropped_column_is_refused(iceberg, tmp_path):
    iceberg.update_schema().delete_column("object_text").commit()
    with pytest.raises(InputError, match="renamed or dropped column"):
        read_log(tmp_path / "events/metadata/v3.metadata.json")


@pytest.mark.parametrize("name", ["", "*.parquet"])
def test_a_hudi_table_is_refused(tmp_path, name):
    write(tmp_path / ".hoodie" / "hoodie.properties", "hoodie.table.name=events")
    pq.write_table(TABLE, tmp_path / "file_0-1-0_20240314.parquet")
    with pytest.raises(InputError, match="Hudi table"):
        read_log(tmp_path / name)
