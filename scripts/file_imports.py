"""An import-linter contract for what its own contracts do not see: a package's `__init__`, and private names."""

import ast
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class FileImports(Contract):
    def check(self, graph: ImportGraph, verbose: bool, **kwargs: Any) -> ContractCheck:
        faults = [*_circle(graph), *_private_names(self.session_options["root_packages"][0])]
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for fault in check.metadata["faults"]:
            output.print_error(fault)


def _circle(graph: ImportGraph) -> Iterator[str]:
    try:
        TopologicalSorter({name: graph.find_modules_that_directly_import(name) for name in graph.modules}).prepare()
    except CycleError as error:
        yield "These files import each other: " + " -> ".join(error.args[1])


def _private_names(package: str) -> Iterator[str]:
    spec = find_spec(package)
    assert spec and spec.origin
    root = Path(spec.origin).parent
    for file in (*root.glob("*.py"), *root.glob("*/**/*.py")):  # The first step follows a link; `**` does not.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                for name in (alias.name for alias in node.names):
                    if name.startswith("_") and not name.endswith("__"):
                        yield f"{file}:{node.lineno} imports the private name {name}"
