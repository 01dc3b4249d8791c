"""How the log and the catalogue are read."""

from datetime import UTC, date, datetime
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from personaworlds.schemas.settings.files import FileSettings
from personaworlds.schemas.settings.section import Section

SignalName = Literal["explicit_positive", "implicit_positive", "implicit_negative", "explicit_negative", "ignore"]
PlatformName = Literal["instagram", "facebook", "threads", "chatbot", "companion", "calendar", "any"]
TIME_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds", "excel")


class LogColumns(Section):
    """The log's header, or a DuckDB expression, for each standard column. Unset ones are found by name."""

    user_id: str | None = None
    """Who engaged."""
    object_id: str | None = None
    """The item they engaged with."""
    interaction_time: str | None = None
    """When."""
    interaction_type: str | None = None
    """How: a signal, an action word or a rating. A signal's own name here gives every row that signal."""
    object_text: str | tuple[str, ...] | None = None
    """The item's hashtags, title or description. Several columns are joined."""
    user_text: str | None = None
    """What the user typed."""
    platform: str | None = None
    """The platform where it happened. It is read only when set here, and overrides every routing rule.
    Names other than the six need `input.platforms`."""
    categories: str | tuple[str, ...] | None = None
    """As `items.columns.categories`, for a log that holds them itself."""
    embedding: str | None = None
    """As `items.columns.embedding`, for a log that holds it itself."""


class ItemColumns(Section):
    """The catalogue's header, or a DuckDB expression, for each standard column. Unset ones are found by name."""

    object_id: str | None = None
    """The item's id, as the log spells it."""
    object_text: str | tuple[str, ...] | None = None
    """The item's hashtags, title or description. Several columns are joined."""
    categories: str | tuple[str, ...] | None = None
    """The item's categories, which are taken as topics: one, a list, or paths such as `Home > Kitchen`. Several
    columns are pooled. It is read only when set here."""
    embedding: str | None = None
    """The item's vector, a list of numbers, which is used for learning topics. It is read only when set here."""


class Ratings(Section):
    """How numbers in `interaction_type` become signals. Ratings between the two are implicit positives."""

    like_from: float | None = None
    """The lowest rating that is an explicit positive. Unset, a five-star scale uses 4."""
    dislike_up_to: float | None = None
    """The highest rating that is an explicit negative. Unset, a five-star scale uses 2."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.like_from is not None and self.dislike_up_to is not None and self.like_from <= self.dislike_up_to:
            raise ValueError("like_from must be above dislike_up_to")
        return self


class InputSettings(FileSettings):
    """How the log is read."""

    preset: Literal["gistbench", "mind", "movielens", "netflix", "spotify", "youtube"] | None = None
    """A known data set or export, which supplies its layout and its credit. Other settings override it."""
    columns: LogColumns = LogColumns()
    signals: dict[str, SignalName] = Field(default_factory=dict)
    """The signal for each of the log's own values of `interaction_type`, or `ignore` to leave those rows out."""
    ratings: Ratings = Ratings()
    platforms: dict[str, PlatformName] = Field(default_factory=dict)
    """The platform for each of the log's own app names, or `any` to have one assigned. `events.app` keeps the name."""
    time_format: str | None = None
    """`seconds`, `milliseconds`, `microseconds`, `nanoseconds`, `excel` (serial days) or a strftime pattern.
    Unset, each value's own form decides."""
    day_first: bool | None = None
    """Whether 01/02/2024 is 1 February. Unset, a date in the log that can be read only one way decides."""
    timezone: str = "UTC"
    """The IANA zone of times that name none."""
    where: str | None = Field(None, json_schema_extra={"private": True})
    """A DuckDB condition on the file's columns. Other rows are counted as `filtered`."""
    since: datetime | date | None = None
    """Keep rows at or after this date or time (UTC unless it names a zone)."""
    until: datetime | date | None = None
    """Keep rows before this date or time."""
    sample: float = Field(1.0, gt=0, le=1)
    """The share of users to keep, chosen by a hash of their id. A larger sample contains a smaller one."""
    max_bad_share: float = Field(0.01, ge=0, le=1)
    """Stop when more than this share of rows, and more than 10, are bad. At 0, any bad row stops the build."""
    max_rows_per_user: int = Field(5_000_000, ge=1)
    """A user's latest rows beyond this many are counted as `too_many_rows`, since one user must fit in memory."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return name if name == "UTC" else ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("not an IANA time zone such as Europe/Paris") from None

    @field_validator("time_format")
    @classmethod
    def _unit_or_pattern(cls, form: str | None) -> str | None:
        if form is not None and form not in TIME_UNITS and "%" not in form:
            raise ValueError(f"must be one of {', '.join(TIME_UNITS)}, or a pattern such as %d/%m/%Y %H:%M")
        return form

    @field_validator("since", "until")
    @classmethod
    def _instant(cls, when: datetime | date | None) -> datetime | None:
        if when is None:
            return None
        moment = when if isinstance(when, datetime) else datetime(when.year, when.month, when.day)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

    @model_validator(mode="after")
    def _window_is_open(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since must be before until")
        return self


class ItemsSettings(FileSettings):
    """How the catalogue is read."""

    columns: ItemColumns = ItemColumns()
