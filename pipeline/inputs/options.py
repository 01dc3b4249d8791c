"""What the settings and the preset say about a log's or a catalogue's files."""

from dataclasses import dataclass

from personaworlds.schemas.settings.files import FileSettings
from personaworlds.transforms.engagements.field_parsing.headers import HeaderFinder


@dataclass(frozen=True)
class ReadOptions:
    finder: HeaderFinder
    settings: FileSettings
    impressions: str | None = None
    """The column that lists several `item-clicked` pairs in each row."""
    sometimes: tuple[str, ...] = ()
    """Columns that expressions may use even if the input lacks them."""
