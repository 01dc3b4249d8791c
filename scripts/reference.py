"""The reference pages, written from the definitions: `make reference`."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from personaworlds.pipeline.config import fields
from personaworlds.pipeline.release.documents.markdown import column_reference, markdown_table
from personaworlds.pipeline.release.validation.results import AUDIT_CHECKS, RELEASE_CHECKS
from personaworlds.pipeline.release.validation.shard import FILE_CHECKS
from personaworlds.pipeline.runtime.job import Data, name_of
from personaworlds.pipeline.runtime.spill import Spill
from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.pipeline.stages import AUDIT, STAGES, SYNTHESIS
from personaworlds.schemas.checks import sql_checks
from personaworlds.schemas.expectations import expectations
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables import TABLES

GENERATED = "<!-- Written by `make reference` from the definitions in the code. -->"
LISTED_TABLES = 4
TYPE_NAMES: dict[Any, str] = {str: "text", int: "integer", float: "number", bool: "true or false", dict: "table"}


def pages() -> dict[str, str]:
    writers = {"settings.md": _settings, "tables.md": _tables, "checks.md": _checks, "stages.md": _stages}
    return {name: "\n\n".join([GENERATED, *write()]) + "\n" for name, write in writers.items()}


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Give settings in a TOML file (`--config FILE.toml`) or one at a time (`--set claims.fdr=0.01`), which wins "
        "over the file. An unknown name is an error. Paths are relative to the current folder."
    )
    sections: dict[str, list[list[str]]] = {}
    for dotted, field in fields():
        default = field.get_default(call_default_factory=True)
        shown = "" if default in (None, {}, (), []) else f"`{json.dumps(default, default=str)}`"
        row = [f"`{dotted}`", _setting_type(field.annotation), shown, field.description or ""]
        sections.setdefault(dotted.rpartition(".")[0], []).append(row)
    for name, rows in sections.items():
        if name in Settings.model_fields:
            yield f"## {name}\n\n{type(Settings.model_fields[name].default).__doc__}"
        yield markdown_table(("Setting", "Type", "Default", "Meaning"), rows)


def _setting_type(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    if origin is Annotated:
        return _setting_type(arguments[0])
    if origin in (Union, UnionType):
        return " or ".join(_setting_type(option) for option in arguments if option is not type(None))
    if origin in (list, tuple):
        return "list"
    return TYPE_NAMES.get(origin or annotation) or (
        "table" if hasattr(annotation, "model_fields") else annotation.__name__
    )


def _tables() -> Iterator[str]:
    yield "# Tables\n\nEvery column of every table. [format.md](format.md) has the layout and the shared rules."
    for table in sorted(TABLES.values(), key=lambda table: ("world", "tasks", "truth").index(table.folder)):
        yield f"## {table.folder}/{table.name}\n\n{column_reference(table)}"


def _checks() -> Iterator[str]:
    yield (
        "# Checks\n\nA build runs these on the files that it wrote, and publishes nothing if one fails. "
        "`personaworlds validate` runs those that a release's manifest lists. A failure names the check and a few "
        "offending keys. Most are DuckDB queries, in `schemas/checks/`."
    )
    checks = FILE_CHECKS | {check.name: check.description for check in sql_checks()} | RELEASE_CHECKS | AUDIT_CHECKS
    yield markdown_table(("Check", "What must hold"), ([f"`{name}`", text] for name, text in checks.items()))
    yield (
        "## Expectations\n\nGreat Expectations checks these distributions over the whole release, once it has enough "
        "users. A log can miss one honestly, so a miss only warns, unless `checks.binding` is set."
    )
    rows = ([f"`{e.name}`", e.description, f"{e.low:g} to {e.high:g}", str(e.min_users)] for e in expectations())
    yield markdown_table(("Expectation", "What should hold", "Bounds", "From users"), rows)
    yield (
        "### The suite and its results\n\nEach release keeps them in Great Expectations' own JSON, and `report` shows "
        "them as Data Docs, which load nothing from the network. The batch has a column for each expectation and a "
        "row for each group, such as a feed. The results give each column's observed minimum and maximum, and hold no "
        "row, path or time. `forget` runs the suite again. It is empty if the release has too few users for any "
        "expectation. Blind copies lack both files, as do releases from before they were kept.\n\n"
        "```python\nimport json\nfrom pathlib import Path\n\nimport great_expectations as gx\n"
        "from great_expectations.core import ExpectationSuiteValidationResultSchema\n\n"
        'folder = Path("out/worlds/1.0.0/expectations")\n'
        'suite = gx.ExpectationSuite(**json.loads((folder / "suite.json").read_text()))\n'
        'results = ExpectationSuiteValidationResultSchema().loads((folder / "results.json").read_text())\n```'
    )


def _stages() -> Iterator[str]:
    yield (
        "# Stages\n\nWhat each stage of a build reads and writes, as `pipeline/stages/__init__.py` declares it. "
        "[architecture.md](architecture.md) says how stages run. The diagram shows rows and tables; the list below it "
        "also has the small values, whose names are in `CamelCase`."
    )
    yield "\n".join(["```mermaid", "flowchart TD", *_edges(), "```"])
    yield _stage_table(STAGES)
    yield "With the [anonymous preset](anonymous.md), the first three of these replace `tidy`, and the last comes last."
    yield _stage_table([*SYNTHESIS, AUDIT])
    yield (
        "## Intermediate data\n\nIt is kept under `runs/` in the work folder: rows until their last reader is done, "
        "and values until the release is published."
    )
    stages = (*STAGES, *SYNTHESIS, AUDIT)
    written = dict.fromkeys(data for stage in stages for data in stage.writes if not isinstance(data, Table))
    rows = ([f"`{name_of(d)}`", d.description if isinstance(d, Spill) else d.__doc__ or ""] for d in written)
    yield markdown_table(("Name", "Holds"), rows)


def _stage_table(stages: Sequence[Stage]) -> str:
    rows = ([f"`{stage.name}`", stage.title, _listed(stage.reads), _listed(stage.writes)] for stage in stages)
    return markdown_table(("Stage", "Does", "Reads", "Writes"), rows)


def _edges() -> Iterator[str]:
    yield "    log[(log and catalogue)] --> ingest"
    writers: dict[str, str] = {}
    for stage in STAGES:
        sources = defaultdict(list)
        for data in stage.reads:
            if not isinstance(data, type) and name_of(data) in writers:
                sources[writers[name_of(data)]].append(data)
        yield from (f'    {source} -- "{_listed(read, quote="")}" --> {stage.name}' for source, read in sources.items())
        writers |= {name_of(data): stage.name for data in stage.writes}
    yield "    checks --> release[(release)]"


def _listed(data: Sequence[Data], quote: str = "`") -> str:
    tables = [each.name for each in data if isinstance(each, Table)]
    names = [f"{quote}{name_of(each)}{quote}" for each in data if not isinstance(each, Table)]
    if len(tables) > LISTED_TABLES:
        return ", ".join([*names, f"{len(tables)} tables"])
    return ", ".join([*names, *(f"table {quote}{name}{quote}" for name in tables)])


if __name__ == "__main__":
    for name, page in pages().items():
        (Path(sys.argv[1]) / name).write_text(page, "utf-8")
