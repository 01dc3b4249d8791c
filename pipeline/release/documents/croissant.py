"""A release's croissant.json: the same tables as the card, in MLCommons Croissant 1.1."""

import json
from typing import Any

import pyarrow as pa

from personaworlds.console import counted
from personaworlds.pipeline.release.documents.card import described_tables, file_pattern
from personaworlds.pipeline.release.documents.source import Source, link
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.package_data import read_text
from personaworlds.schemas.table import Column, Table

DATA_TYPES = {
    pa.types.is_string: "sc:Text",
    pa.types.is_integer: "sc:Integer",
    pa.types.is_floating: "sc:Float",
    pa.types.is_boolean: "sc:Boolean",
    pa.types.is_timestamp: "sc:DateTime",
    pa.types.is_date: "sc:Date",
}

Node = dict[str, Any]


def croissant(manifest: Manifest) -> str:
    source, tables = Source.of(manifest), described_tables(manifest)
    kind = "synthetic" if manifest.synthetic else "pseudonymized"
    dataset = {
        "@context": json.loads(read_text(__package__, "croissant-context.json")),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": source.title,
        "description": (
            f"The {kind} engagement histories of {counted(manifest.counts.users, 'user')}, with generated "
            "lives around them and claims that cite their evidence. README.md says what is observed and what invented."
        ),
        "version": manifest.version,
        "datePublished": manifest.created_at[:10],
        "url": link(source.release_url),
        "creator": _creators(source),
        "license": _licenses(source),
        "conditionsOfAccess": source.sharing_ban,
        "creditText": source.credit,
        "isBasedOn": link(source.url),
        "citeAs": f"{source.title}, version {manifest.version}. {source.credit}".strip(),
        "distribution": [_file_set(table) for table in tables],
        "recordSet": [_record_set(table) for table in tables],
    }
    return json.dumps({name: value for name, value in dataset.items() if value}, indent=2, ensure_ascii=False) + "\n"


def _creators(source: Source) -> list[Node]:
    """Who made the release. The source's makers did not, so they get only `creditText`."""
    names = {"sc:Person": source.release_author, "sc:Organization": source.release_organization}
    return [{"@type": kind, "name": name} for kind, name in names.items() if name]


def _licenses(source: Source) -> list[Node | str]:
    """Croissant takes a licence as a URL or as a work, not as bare text."""
    works: list[Node | str] = [source.license_url] if source.license_url else []
    if source.license and not works:
        works.append({"@type": "sc:CreativeWork", "name": source.license})
    if source.terms:
        works.append({"@type": "sc:CreativeWork", "name": "Further terms", "description": source.terms})
    return works


def _file_set(table: Table) -> Node:
    return {
        "@type": "cr:FileSet",
        "@id": f"{table.name}-files",
        "name": f"{table.name}-files",
        "encodingFormat": "application/x-parquet",
        "includes": file_pattern(table),
    }


def _record_set(table: Table) -> Node:
    return {
        "@type": "cr:RecordSet",
        "@id": table.name,
        "name": table.name,
        "description": table.description,
        "key": [{"@id": f"{table.name}/{column}"} for column in table.key],
        "field": [_field(table, column) for column in table.columns],
    }


def _field(table: Table, column: Column) -> Node:
    is_list = pa.types.is_list(column.type)
    element = column.type.value_type if is_list else column.type
    # A reader joins on Croissant's own `references`, which would multiply rows: most of ours hold only within a user.
    refers = f" Refers to {column.references}." if column.references else ""
    return {
        "@type": "cr:Field",
        "@id": f"{table.name}/{column.name}",
        "name": column.name,
        "description": column.description + refers,
        "dataType": next((name for is_kind, name in DATA_TYPES.items() if is_kind(element)), "sc:Text"),
        **({"isArray": True, "arrayShape": "-1"} if is_list else {}),
        "source": {"fileSet": {"@id": f"{table.name}-files"}, "extract": {"column": column.name}},
    }
