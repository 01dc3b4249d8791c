"""What to check a release against: today's definitions for a build, its own manifest afterwards."""

from dataclasses import dataclass, replace
from typing import Any

from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.table import Table
from personaworlds.schemas.tables import TABLES


@dataclass(frozen=True)
class Scope:
    shards: int
    settings: dict[str, Any]
    dates_only: bool
    tables: dict[str, Table]
    listed: frozenset[str] | None = None
    """The checks and expectations to apply; None for all."""

    @classmethod
    def of(cls, manifest: Manifest) -> "Scope":
        """The scope that a manifest describes, without the tables, columns and checks added since it was written."""
        tables = {
            name: replace(table, columns=tuple(c for c in table.columns if c.name in manifest.tables[name].columns))
            for name, table in TABLES.items()
            if name in manifest.tables
        }
        listed = frozenset(check.name for check in manifest.checks)
        return cls(manifest.shards, manifest.settings, manifest.dates_only, tables, listed)

    def applies(self, name: str) -> bool:
        return self.listed is None or name in self.listed

    def variables(self, part: int) -> dict[str, Any]:
        """What SQL can read with `getvariable`."""
        dotted = {
            f"{section}.{name}": value
            for section, values in self.settings.items()
            if isinstance(values, dict)
            for name, value in values.items()
            if isinstance(value, str | int | float)
        }
        return dotted | {"shards": self.shards, "part": part, "dates_only": self.dates_only}
