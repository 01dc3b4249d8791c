"""One user's life as it stood at one time."""

from datetime import datetime

import polars as pl

from personaworlds.reader.as_of import AsOfViews, in_utc
from personaworlds.reader.files import ReleaseFiles


class World:
    """Made by `Release.world`. Each as-of view is an attribute: a polars frame, read when first used.

    `events`, `messages`, `items`, `calendar`, `stays` and `contacts` may be shown to an agent under test.
    `claims` and `evidence` are the answer key.
    """

    def __init__(self, files: ReleaseFiles, user_id: str, as_of: datetime | str | None) -> None:
        self.user_id = user_id
        self.as_of = None if as_of is None else in_utc(as_of)
        self._views = AsOfViews(files, [user_id], self.as_of)

    def __getattr__(self, name: str) -> pl.DataFrame:
        if name.startswith("_") or name not in self._views.macros:
            raise AttributeError(f"A world has no {name!r}.")
        setattr(self, name, rows := self._views.view(name))
        return rows

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._views.macros})
