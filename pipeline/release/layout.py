"""The files that the program makes in a release's folder, and in the folder of versions."""

import json
from collections.abc import Container

from personaworlds.reader.files import PART_PATH
from personaworlds.reader.release import LATEST, MANIFEST, VERSION
from personaworlds.schemas.tables import TABLES
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, begins, contains, json_keys, parquet_columns

DOCUMENTS = {
    "README.md": contains(rb"(?s)\A---\n.*\n- personaworlds\n"),
    "croissant.json": contains(rb'"world/users/'),
    "views.sql": begins(rb"-- For plain DuckDB\. "),
    "fidelity.svg": contains(rb"(?s)<svg .*>Synthetic people<"),
    "expectations/suite.json": begins(rb'\{\s*"name": "personaworlds",'),
    "expectations/results.json": begins(rb'\{\s*"suite_name": "personaworlds",'),
}


def _listed_parts(folder: Location) -> Container[str]:
    try:
        return set(json.loads((folder / MANIFEST).read_bytes())["checksums"])
    except (OSError, ValueError, KeyError, TypeError):
        return ()


def _is_part(file: Location) -> bool:
    """For a part that no manifest lists, as after an interrupted upload. An older one may lack a column."""
    table, columns = TABLES.get(file.parent.name), set(parquet_columns(file))
    return table is not None and set(table.key) <= columns <= set(table.schema.names)


def _names_our_version(file: Location) -> bool:
    """Another program may keep a version number under this name too. Ours is the first, or has a version beside it."""
    if not begins(rb"(\xef\xbb\xbf)?\s*\d+\.\d+\.\d+\s*\Z")(file):
        return False
    versions = (folder for folder in file.parent.children() if VERSION.fullmatch(folder.name))
    return begins(rb"1\.0\.0\n")(file) or any(RELEASE.at(folder).paths() for folder in versions)


RELEASE = Layout(
    {
        PART_PATH: _is_part,
        **DOCUMENTS,
        # Last, as it is what shows a damaged part to be ours.
        MANIFEST: json_keys("format", "version", "created_at"),
    },
    _listed_parts,
)

OUT = Layout({LATEST: _names_our_version})
