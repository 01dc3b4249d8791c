"""`personaworlds diff`"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial

from personaworlds.console import one_line, table_lines, warn
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.flags import RELEASE_HELP, positive
from personaworlds.pipeline.release.diff import Json, differences
from personaworlds.pipeline.release.versions import StoredRelease

Cells = Iterator[list[str]]


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("old", metavar="OLD", help=RELEASE_HELP)
    command.add_argument("new", metavar="NEW", help="the same, for the version to compare it with")
    command.add_argument(
        "--examples", type=positive, default=5, metavar="N", help="of each kind of change (default: 5)"
    )
    command.add_argument("--json", action="store_true", help="print the changes for a program")


@names_damage("old", "new")
def run(arguments: Namespace) -> None:
    old, new = (StoredRelease.read(where) for where in (arguments.old, arguments.new))
    changes = differences(old, new, arguments.examples)
    if not changes["same_key"]:
        warn("These versions were built with different keys, so no user or item of one is found in the other.")
    if arguments.json:
        print(json.dumps(changes, indent=2))
    else:
        print("\n".join(_lines(changes, arguments.examples)))


def _lines(changes: Json, examples: int) -> Iterator[str]:
    yield f"From version {changes['old']} to {changes['new']}" + (": the data is the same." * changes["same_data"])
    sections = {
        "Settings and sources": _pairs(changes["settings"], partial(json.dumps, ensure_ascii=False)),
        "Counts": _pairs(changes["counts"], "{:,}".format),
    }
    if not changes["same_data"]:
        sections |= {
            "Changes": _totals(changes),
            "Tables that differ, with their rows": _tables(changes["tables"]),
            "Topics, for example": _topics(changes["topics"], examples),
            "Claims, for example": _claims(changes["claim_examples"]),
        }
    for title, rows in sections.items():
        if lines := table_lines([[one_line(cell, 200) for cell in row] for row in rows], indent="  "):
            yield from ("", title, *lines)


def _pairs(changed: Json, show: Callable[..., str]) -> Cells:
    return ([name, f"{show(pair['old'])} -> {show(pair['new'])}"] for name, pair in changed.items())


def _totals(changes: Json) -> Cells:
    for name in ("users", "observed_events", "topics", "claims"):
        counts = {word: len(value) if isinstance(value, list) else value for word, value in changes[name].items()}
        yield [name.replace("_", " "), ", ".join(f"{count:,} {word}" for word, count in counts.items())]


def _tables(tables: Json) -> Cells:
    for name, table in tables.items():
        rows = " -> ".join("absent" if table[side] is None else f"{table[side]:,}" for side in ("old", "new"))
        columns = [f"+{column}" for column in table["columns_added"]] + [f"-{c}" for c in table["columns_removed"]]
        yield [name, rows, " ".join(columns)]


def _topics(topics: Json, examples: int) -> Cells:
    renamed = [f"{pair['old']} -> {pair['new']}" for pair in topics["renamed"]]
    for change, labels in (("added", topics["added"]), ("removed", topics["removed"]), ("renamed", renamed)):
        if labels:
            yield [change, "; ".join(labels[:examples])]


def _claims(examples: list[Json]) -> Cells:
    for claim in examples:
        yield [claim["change"], claim["user_id"], " -> ".join(filter(None, (claim["was"], claim["now"])))]
