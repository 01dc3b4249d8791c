"""Users who must stay out of every later build, known by a hash under a key of its own."""

import json
import secrets
from dataclasses import dataclass, field

import polars as pl

from personaworlds.pipeline.workdir.folders import TOMBSTONES_FILE
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.transforms.privacy.keys import pseudonyms


@dataclass(frozen=True)
class Tombstones:
    """Hashes of forgotten users' ids. They have their own key, so they match no pseudonym and outlive a key change."""

    key: bytes = field(default=b"", repr=False)
    marks: tuple[str, ...] = ()

    @staticmethod
    def file(work: Location) -> Location:
        return work / TOMBSTONES_FILE

    @classmethod
    def load(cls, work: Location, at_least: int) -> "Tombstones":
        """Reads the tombstones. Fails if there are fewer than `at_least`, the count in the newest manifest."""
        file, found = cls.file(work), cls()
        if file.exists():
            try:
                saved = json.loads(file.read_bytes())
                found = cls(bytes.fromhex(saved["key"]), tuple(saved["marks"]))
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{file} is damaged, or is not ours. Restore it, or name another --work.") from None
        if len(found.marks) < at_least:
            raise InputError(
                f"The newest version counts {at_least} tombstone(s) of forgotten users, but {file} has "
                f"{len(found.marks)}. Going on would bring those users back. Restore that file, or name the work "
                "folder that has it with --work."
            )
        return found

    def save(self, work: Location) -> None:
        file = self.file(work).resolved  # The user may keep it elsewhere, behind a link.
        file.write_bytes(json.dumps({"key": self.key.hex(), "marks": self.marks}, indent=1).encode())

    def plus(self, raw_ids: pl.Series) -> "Tombstones":
        key = self.key or secrets.token_bytes(32)
        return Tombstones(key, tuple(sorted({*self.marks, *pseudonyms(raw_ids, "user", key)})))

    def cover(self, raw_ids: pl.Series) -> pl.Series:
        """Whether each of these users has a tombstone."""
        return pseudonyms(raw_ids, "user", self.key).is_in(pl.Series(self.marks, dtype=pl.String).implode())

    def without_forgotten(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(~self.cover(rows["user_id"])) if self.marks else rows
