"""`manifest.json`: what a release holds, how it was made and what was checked."""

from collections import Counter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from personaworlds.schemas.synthesis import Synthesis

FORMAT = 1
# A user with this many observed events is active. Fewer seldom show a taste.
ACTIVE_EVENTS = 30


class Record(BaseModel):
    model_config = ConfigDict(extra="allow")


class Fingerprints(Record):
    key: str
    embedder: str
    rows: str
    """A hash of the accepted rows' users, items, times and signals, in any order."""
    taxonomy: str | None = None
    """A hash of the file named by `topics.taxonomy`."""
    topics_from: str | None = None
    """A hash of the topic tables taken from an earlier release."""


class Counts(Record):
    rows_in: int
    rows_kept: int
    dropped: dict[str, int]
    users: int
    tombstones: int
    """Users who were forgotten; a later build must find at least as many tombstones."""


class Coverage(Record):
    """How many observed events have a topic, and how many users an interest claim."""

    topic_share: float
    """Of the events, those whose item has at least one topic."""
    interest_share: float | None
    """Of the active users, those with an interest. Null if nobody is active."""
    events: int = 0
    events_with_text: int = 0
    events_with_topic: int = 0
    sensitive_events: int | None = None
    """Null after `forget`, which cannot count them: a release does not say which items are sensitive."""
    users: int = 0
    users_with_interest: int = 0
    active_users: int = 0
    active_users_with_interest: int = 0

    @classmethod
    def of(cls, counts: Counter[str]) -> Self:
        active = counts["active_users"]
        return cls(
            topic_share=counts["events_with_topic"] / counts["events"],
            interest_share=counts["active_users_with_interest"] / active if active else None,
            **counts,
        )

    def without(self, counts: dict[str, int]) -> Self:
        """The coverage that is left when some users, but not all, are removed with their events."""
        return self.of(Counter({name: getattr(self, name) - count for name, count in counts.items()}))


class WriterCounts(Record):
    """What the build that made this version asked of a model."""

    calls: int
    retries: int
    cache_hits: int
    prompt_tokens: int
    reply_tokens: int
    failed_calls: dict[str, int]
    truncated_prompts: int = 0
    """Calls whose prompt the server read only in part."""
    uncached_calls: int = 0
    """Calls that the server failed or truncated. While there are any, the same build is not up to date."""
    bespoke_users: int
    lines: int
    """The model's lines that passed vetting."""
    fallbacks: dict[str, int]
    """The lines left to the built-in writer, by reason."""
    warnings: list[str] = Field(default=[], exclude=True)
    """For the person who runs the build. They quote the server, so they are not published."""


class TableEntry(Record):
    folder: str
    parts: int
    rows: int
    columns: dict[str, str]


class CheckResult(Record):
    name: str
    description: str
    passed: bool
    binding: bool = True
    """False for a distribution that only warns."""
    detail: str = ""
    gx_results: list[dict[str, Any]] = Field([], exclude_if=lambda value: not value)
    """For an expectation, what Great Expectations found of each bound, in its own JSON form."""


class Blind(Record):
    """The test split of a blind copy, which has its questions and no answers."""

    tasks: int
    types: list[str]
    left_out: list[str]
    """The types that the test split lacks, because the users' later events would answer them."""

    @property
    def scoring_command(self) -> str:
        """It names the types, or the tasks that were left out would count as unanswered."""
        return f"personaworlds eval FULL_RELEASE --answers FILE --out DIR --split test --types {','.join(self.types)}"


class Continued(Record):
    """The version whose people, past and topics a build carried on."""

    version: str
    checksum: str
    """A hash of that version's `checksums`."""


class Manifest(Record):
    format: int = FORMAT
    version: str
    created_at: str
    continues: Continued | None = Field(None, exclude_if=lambda value: value is None)
    shards: int
    software: dict[str, str]
    settings: dict[str, Any]
    detected: dict[str, Any]
    embedder: str
    dates_only: bool
    source: dict[str, str | None]
    fingerprints: Fingerprints
    counts: Counts
    coverage: Coverage | None = None
    languages: dict[str, float] = {}
    """Each language's share of the items' texts, by ISO 639-1 code, from a sample."""
    writer: WriterCounts | None = None
    tables: dict[str, TableEntry]
    checks: list[CheckResult]
    privacy: dict[str, Any]
    tasks: dict[str, Any] = {}
    """The cohort's size, and by type its tasks and their audit, or why there are none."""
    synthetic: Synthesis | None = Field(None, exclude_if=lambda value: value is None)
    """Present if the people were drawn from a model of the log. `counts.rows_kept` is then the log's size."""
    blind: Blind | None = Field(None, exclude_if=lambda value: value is None)
    checksums: dict[str, str]
    """SHA-256 of each Parquet file, by its path in the release."""

    @property
    def observed_events(self) -> int:
        return self.synthetic.rows if self.synthetic else self.counts.rows_kept

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"
