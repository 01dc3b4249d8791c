"""Delta, Iceberg and Hudi tables. Their folders keep deleted rows, so only their logs can say which files to read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

import pyarrow as pa

from personaworlds.pipeline.inputs.files import File
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

ICEBERG_METADATA = re.compile(r"v?([0-9]+)(-[0-9a-f-]{36})?(\.gz)?\.metadata\.json(\.gz)?")
# In the path of a file, what follows the table's own folder.
MARKER = re.compile(
    rf"/(?:(?P<Delta>_delta_log/)|(?P<Hudi>\.hoodie/)|(?P<Iceberg>metadata/{ICEBERG_METADATA.pattern}$))"
)
EXPORT = "Export its current rows as Parquet"

LiveFiles = Iterator[tuple[str, dict[str, str | None]]]
"""The URI and the partition values of each file that holds current rows."""


def tables_among(paths: list[str]) -> dict[str, str]:
    """The format of each table that these files belong to, by the table's folder."""
    found = ((path[: mark.start()], str(mark.lastgroup)) for path in paths if (mark := MARKER.search(path)))
    # A table may offer a second format's metadata as well. Hudi then comes first, and Delta before Iceberg.
    return dict(sorted(found, key=lambda table: ("Iceberg", "Delta", "Hudi").index(table[1])))


def refuse_parts_of_tables(places: list[Location]) -> None:
    """Fails if any of these files or folders lies inside a table."""
    folders: set[Location] = set()
    for place in places:
        while (place := place.parent).path != "/" and place not in folders:
            folders.add(place)
    for folder in sorted(folder for folder in folders if folder.is_local or "=" not in folder.name):
        with suppress(OSError):  # A user may be allowed to read a folder, and not those above it.
            logs = [f"{folder.path}/{name}/" for name in ("_delta_log", ".hoodie") if (folder / name).exists()]
            metadata = (folder / "metadata").children() if not logs else []
            for kind in tables_among([*logs, *(file.path for file in metadata)]).values():
                raise InputError(
                    f"The input is a part of the {kind} table {folder}, whose files may hold deleted rows. "
                    "Give the table's own folder, and choose rows with input.where."
                )


def table_files(table: Location, kind: str) -> list[File]:
    """The files with the table's current rows. An Iceberg table may also be given by its metadata file."""
    if kind == "Hudi":
        raise InputError(f"{table} is a Hudi table, whose files may hold deleted rows. {EXPORT}.")
    if table.query:
        raise InputError(f"{table}: a {kind} table's URI takes no login or options. Set them in the environment.")
    try:
        live = list(_delta(table) if kind == "Delta" else _iceberg(table))
    except ImportError:
        extra = f"pip install 'personaworlds[{kind.lower()}]'"
        raise InputError(f"{table}: a {kind} table is read by its log, which needs a library. Run: {extra}") from None
    except InputError:
        raise
    except Exception as error:  # The two libraries raise many kinds, with no common base.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"{table}: the log of this {kind} table cannot be read: {cause}. {EXPORT}.") from None
    if not live:
        raise InputError(f"{table}: this {kind} table has no rows. Check the table.")
    places = [Location.of(re.sub("^file:/+", "/", re.sub("^s3[an]:", "s3:", uri))) for uri, _ in live]
    infos = places[0].fs.get_file_info([place.path for place in places])
    for missing in (info.path for info in infos if not info.is_file):
        raise InputError(f"{table}: the table's log lists {missing}, which is missing. Restore it, or copy it all.")
    return [
        File(place, info.size, info.mtime_ns or 0, partitions=tuple(values.items()))
        for place, info, (_, values) in zip(places, infos, live, strict=True)
    ]


def _delta(folder: Location) -> LiveFiles:
    from deltalake import DeltaTable

    table = DeltaTable(str(folder))
    if table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
        raise InputError(f"{folder} is a Delta table with column mapping, which is not read. {EXPORT}.")
    may_mask = "deletionVectors" in (table.protocol().reader_features or ())
    if may_mask and any(batch.num_rows for batch in table.deletion_vectors()):
        raise InputError(f"{folder} is a Delta table whose deleted rows are only masked. {EXPORT}, or purge them.")
    actions = pa.table(table.get_add_actions(flatten=True))
    columns = {name: actions[f"partition.{name}"].cast(pa.string()) for name in table.metadata().partition_columns}
    for row, path in enumerate(map(unquote, actions["path"].to_pylist())):
        uri = path if re.match(r"\w+:/|/", path) else str(folder / path)
        yield uri, {name: values[row].as_py() for name, values in columns.items()}


def _iceberg(place: Location) -> LiveFiles:
    from pyiceberg.table import StaticTable

    if not ICEBERG_METADATA.fullmatch(place.name) and not (place / "metadata/version-hint.text").exists():
        names = (ICEBERG_METADATA.fullmatch(file.name) for file in (place / "metadata").children())
        newest = max(filter(None, names), key=lambda name: int(name[1]))[0]
        raise InputError(
            f"{place} is an Iceberg table, and only its catalog knows which version is current. "
            f"Give that version's metadata file as the input; the last one written is {place}/metadata/{newest}"
        )
    table = StaticTable.from_metadata(str(place))
    current = {(table.schema().find_column_name(number), number) for number in table.schema().field_ids}
    for schema in table.schemas().values():
        if not {(schema.find_column_name(number), number) for number in schema.field_ids} <= current:
            raise InputError(f"{place} is an Iceberg table with a renamed or dropped column. {EXPORT}.")
    for task in table.scan().plan_files():
        if task.delete_files:
            raise InputError(
                f"{place} is an Iceberg table whose deleted rows are only masked. {EXPORT}, or compact it."
            )
        yield task.file.file_path, {}
