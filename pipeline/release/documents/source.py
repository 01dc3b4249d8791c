"""Where the log is from and on what terms, as the card and the Croissant file state it."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from personaworlds.console import one_line
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.package_data import read_text


@dataclass(frozen=True)
class Source:
    """The `source` settings, each on one line, and empty where not given."""

    name: str
    license: str
    credit: str
    url: str

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        fields = ("name", "license", "credit", "url")
        return cls(*(" ".join(one_line(manifest.source.get(field) or "").split()) for field in fields))

    @property
    def title(self) -> str:
        return f"Persona worlds from {self.name}" if self.name else "Persona worlds"

    @property
    def link(self) -> str | None:
        """The home page, if it is a web address, with nothing in it that could end a link."""
        return quote(self.url, safe="%/:?#&=+,;@!$") if re.match(r"https?://\w", self.url) else None

    @property
    def license_id(self) -> str | None:
        """Hugging Face's identifier, if the licence is one. The Hub refuses a card with any other."""
        known = read_text(__package__, "licenses.txt").partition("\n")[2].split()
        spelling = self.license.lower().replace(" ", "-")
        return spelling if spelling in known else None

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
