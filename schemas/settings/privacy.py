"""What is hidden, and how."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from personaworlds.schemas.settings.section import Section

MIN_SYNTHETIC_CROWD = 5
PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "public": {"crowd": 1, "max_shift_minutes": 0},
    "strict": {
        "sensitive": "drop",
        "user_text": "drop",
        "rare_items": "drop",
        "item_text": "common_tags",
        "motives": False,
        "time_step": "week",
    },
    "anonymous": {"crowd": 10, "user_text": "drop", "max_shift_minutes": 0},
}


class PrivacySettings(Section):
    """What is hidden, and how."""

    preset: Literal["standard", "public", "strict", "anonymous"] = "standard"
    """Other defaults for the settings below; one that you give wins. `public` also uses a published key, and
    `anonymous` publishes synthetic people in place of the log's."""
    key_uri: str | None = Field(None, json_schema_extra={"private": True})
    """The file that holds the key, used when `PERSONAWORLDS_KEY` is unset."""
    crowd: int = Field(5, ge=1)
    """A full name stays in item text only when this many users met it. Also the bar for rare items and common tags."""
    sensitive: Literal["no_claims", "keep", "drop"] = "no_claims"
    """`no_claims` keeps sensitive engagements but claims nothing from them, `keep` makes and flags those claims,
    and `drop` removes the engagements."""
    user_text: Literal["scrub", "drop"] = "scrub"
    """`scrub` keeps what users typed, less contact details and names."""
    spacy_model: str | None = Field(None, json_schema_extra={"private": True})
    """The package name or folder of a spaCy model. The people it finds in `user_text` go too."""
    item_text: Literal["scrub", "common_tags", "public"] = "scrub"
    """`common_tags` reduces an item's text to the tags that at least `crowd` users met. `public` is for a catalogue
    that anyone can see: its names, addresses and short numbers stay. What users typed is scrubbed all the same."""
    remove_names: tuple[str, ...] = Field((), json_schema_extra={"private": True})
    """Names that go from all of the log's text, however many users met them: a list, or a file with one per line."""
    keep_names: tuple[str, ...] = Field((), json_schema_extra={"private": True})
    """Names that stay in all of the log's text, given in the same way. `remove_names` wins."""
    rare_items: Literal["keep", "drop"] = "keep"
    """`drop` removes the items that fewer than `crowd` users met, with their engagements."""
    motives: bool = True
    """Whether to claim motives."""
    max_shift_minutes: int = Field(60, ge=0, le=525_600)
    """Each user's times move by one keyed offset of at most this, earlier or later. Dates alone never move."""
    time_step: Literal["exact", "hour", "day", "week", "month"] = "exact"
    """Times are rounded down to the start of this, in UTC, after they move."""
    max_unique_share: float | None = Field(None, ge=0, le=1)
    """Fail the build when a greater share of users is unique given two known (item, day) pairs."""
    max_membership_auc: float = Field(0.55, ge=0, le=1)
    """Fail an `anonymous` build whose audit finds a membership AUC surely above this."""
    max_extra_revealed: float = Field(0.03, ge=-1, le=1)
    """Likewise for how much more of a member's history than of a stranger's the release reveals."""
    max_near_copies: float = Field(0.01, ge=-1, le=1)
    """Likewise for how much more often than held-out users its people are near copies of the log's."""

    @property
    def is_synthetic(self) -> bool:
        return self.preset == "anonymous"

    @model_validator(mode="after")
    def _require_a_crowd(self) -> Self:
        if self.is_synthetic and self.crowd < MIN_SYNTHETIC_CROWD:
            raise ValueError(f"the anonymous preset needs privacy.crowd to be {MIN_SYNTHETIC_CROWD} or more")
        return self

    @field_validator("remove_names", "keep_names")
    @classmethod
    def _sorted_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for number, name in enumerate(names, 1):
            if not any(map(str.isalpha, name)):
                raise ValueError(f"name {number} has no letter. Correct it or leave it out")
        return tuple(sorted(set(names)))

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return PRESETS.get(str(given.get("preset")), {}) | given
