"""Reads a finished run, of this version or an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from personaworlds.console import one_line
from personaworlds.harness.history import Row
from personaworlds.harness.run_folder import RESULTS, read_identity
from personaworlds.harness.scoring.results import OUTCOME, TASK_COLUMNS, missing_score
from personaworlds.harness.task_set import FREE
from personaworlds.schemas.errors import InputError

COMPARABLE_BY = ("release", "form")


@dataclass(frozen=True)
class FinishedRun:
    folder: Path
    identity: Row
    results: pl.DataFrame

    @staticmethod
    def read(folder: Path) -> "FinishedRun":
        identity = read_identity(folder) or {}
        if not {"agent", *COMPARABLE_BY} <= identity.keys() or not (folder / RESULTS).is_file():
            raise InputError(f"{folder} holds no finished run. Name the --out folder of one.")
        try:
            results = _with_new_columns(pl.read_parquet((folder / RESULTS).read_bytes()), identity["form"] == FREE)
        except pl.exceptions.PolarsError:
            raise InputError(f"{folder / RESULTS} is damaged. Move it away, and run its `eval` again.") from None
        return FinishedRun(folder, identity, results)

    def require_same_tasks(self, identity: Row, other: object) -> None:
        """Fails unless this run has the release and the form of `identity`, which is that of `other`."""
        if differing := [name for name in COMPARABLE_BY if self.identity[name] != identity[name]]:
            raise InputError(f"{self.folder} is a run on another {differing[0]} than {other}. Name one that matches.")


def run_names(runs: Sequence[FinishedRun]) -> list[str]:
    """The shortest endings of the folders' paths that tell them apart."""
    paths = [one.folder.parts for one in runs]
    for length in range(1, max(map(len, paths)) + 1):
        names = [one_line("/".join(parts[-length:])) for parts in paths]
        if len(set(names)) == len(names):
            return names
    twice = next(one.folder for one, name in zip(runs, names, strict=True) if names.count(name) > 1)
    raise InputError(f"{twice} is named twice. Name each run once.")


def _with_new_columns(results: pl.DataFrame, is_judged: bool) -> pl.DataFrame:
    """Adds what earlier versions did not write. They kept no `chance`, which is near 0 where it matters here."""
    if "counted" not in results:
        keys = results.select("shape", "variant", chance=0.0).iter_rows(named=True)
        missing = pl.Series([missing_score(key, is_judged) for key in keys], dtype=pl.Float64)
        results = results.with_columns(counted=pl.col("corrected").fill_null(missing), type_tasks=pl.len().over("type"))
    added = (pl.lit(None, dtype).alias(name) for name, dtype in OUTCOME.items() if name not in results)
    return results.with_columns(added).select(*TASK_COLUMNS, *OUTCOME)
