"""Where the log is from and on what terms, as the card and the Croissant file state it."""

import re
from dataclasses import dataclass, fields
from functools import cache
from typing import Self
from urllib.parse import quote

from personaworlds.console import one_line
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.package_data import read_toml


@dataclass(frozen=True)
class Source:
    """The `source` settings, each on one line, and empty where not given."""

    name: str
    license: str
    credit: str
    url: str
    terms: str
    redistribution: str
    release_url: str
    release_author: str
    release_organization: str

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        return cls(*(" ".join(one_line(manifest.source.get(field.name) or "").split()) for field in fields(cls)))

    @property
    def title(self) -> str:
        return f"Persona worlds from {self.name}" if self.name else "Persona worlds"

    @property
    def license_id(self) -> str | None:
        """Hugging Face's identifier, if the licence is one. The Hub refuses a card with any other."""
        spelling = self.license.lower().replace(" ", "-")
        return spelling if spelling in (*map(str.lower, _licenses()["spdx"]), *_licenses()["unversioned"]) else None

    @property
    def license_url(self) -> str | None:
        spdx = {name.lower(): f"https://spdx.org/licenses/{name}.html" for name in _licenses()["spdx"]}
        return spdx.get(self.license_id or "") or (None if " " in self.license else link(self.license))

    @property
    def sharing_ban(self) -> str | None:
        """A warning, if the source's terms forbid sharing what is derived from it."""
        stated = (self.license, self.terms)
        known = any(re.search(ban, text, re.IGNORECASE) for ban in _licenses()["no_redistribution"] for text in stated)
        if self.redistribution == "allowed" or not (known or self.redistribution == "forbidden"):
            return None
        return (
            f"Do not share this release or its exports: the terms of {self.name or 'its source'} forbid distributing "
            "data derived from it."
        )

    @property
    def missing_terms(self) -> str | None:
        """A warning, if the licence or the credit is missing."""
        words = {"license": "licence", "credit": "credit"}
        missing = [field for field in words if not getattr(self, field)]
        if not missing:
            return None
        return (
            f"This release states no {' or '.join(words[field] for field in missing)} for its source. Before "
            f"sharing it, check the log's terms and set {' and '.join(f'source.{field}' for field in missing)}."
        )


def link(url: str) -> str | None:
    """The text as a link, if it is a web address, with nothing in it that could end a link."""
    return quote(url, safe="%/:?#&=+,;@!$") if re.match(r"https?://\w", url) else None


@cache
def _licenses() -> dict[str, list[str]]:
    return read_toml(__package__, "licenses.toml")
