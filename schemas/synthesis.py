"""The manifest's record of a synthetic release: its audit and its fidelity."""

from pydantic import BaseModel, Field

NOTICE = "These histories are synthetic: they were drawn from a model of a whole log, and none is anybody's own."
MEASURES = {
    "rows_per_user": "Engagements per user",
    "signals": "Signals",
    "rows_per_session": "Engagements per session",
    "session_hours": "Hour of a session's start, UTC",
    "interests_per_user": "Interest claims per user",
    "polarities": "Likes and dislikes",
    "dynamics": "Dynamics of the interests",
    "topic_shares": "Each common topic's share",
    "topic_pairs": "Correlation of each pair of topics",
}


class Estimate(BaseModel):
    """A figure with its 95% interval over users."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:z.3f} ({self.low:z.3f} to {self.high:z.3f})"


class Distances(BaseModel):
    """Percentiles of the Jaccard distance to the nearest user whom the model learned from."""

    p1: float
    p5: float
    median: float
    near_copies: float
    """The share at a distance of 0.4 or less."""


class Audit(BaseModel):
    members: int
    held_out: int
    published: int
    """How many people of each kind the attacks were run on."""
    known_items: int
    membership_auc: Estimate
    extra_revealed: Estimate
    near_copies: Estimate
    """The share of near copies among the published people, less that among the held-out users."""
    published_to_nearest: Distances
    held_out_to_nearest: Distances


class Comparison(BaseModel):
    labels: list[str]
    real: list[float]
    synthetic: list[float]
    distance: float | None = Field(None, exclude_if=lambda value: value is None)
    """For a distribution, the total variation distance: 0 if the two are the same, and 1 if they do not overlap."""
    correlation: float | None = Field(None, exclude_if=lambda value: value is None)


class Synthesis(BaseModel):
    notice: str = NOTICE
    rows: int
    """The synthetic engagements, which are the release's observed events."""
    audit: Audit
    fidelity: dict[str, Comparison]
