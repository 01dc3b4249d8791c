"""The field formats that PersonaMem's files share."""

from datetime import datetime
from typing import Any

from personaworlds.schemas.platforms import CALENDAR, PLATFORMS
from personaworlds.transforms.exports.enriched_events import Record

# Each platform's name as an app. The calendar is not one: its file has another form.
APPS = {name: platform.export_name for name, platform in PLATFORMS.items() if name != CALENDAR}


def without_nulls(**fields: Any) -> Record:
    return {name: value for name, value in fields.items() if value is not None}


def epoch_seconds(time: datetime | None) -> int | None:
    return None if time is None else int(time.timestamp())


def format_time(time: datetime) -> str:
    return f"{time:%H:%M, %m/%d/%Y}"


def hashtags(tags: list[str] | None) -> list[str]:
    return [f"#{tag}" for tag in tags or ()]
