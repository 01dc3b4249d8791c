"""The common result of every test, so that later steps treat interests, habits and motives alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import polars as pl

CLAIMS = {
    "claim": pl.UInt64,
    "user": pl.Int64,
    "kind": pl.String,
    "trait": pl.String,
    "polarity": pl.String,
    "topic_ids": pl.List(pl.Int64),
    "weighted_p": pl.Float64,
    "q_value": pl.Float64,
    "effect": pl.Float64,
    "basis": pl.String,
    "onset": pl.Int64,
    "since": pl.Int64,
    "hour": pl.Int64,
}
"""`claim` is a hash of the user and of what is claimed.

`weighted_p` is a habit's or motive's p-value, divided by its test's share of the error budget. `onset` is the stretch
after which its test first passed, on the stretches from `since`. `hour` is when a daily rhythm begins.
"""

CITED = {"claim": pl.UInt64, "obs": pl.UInt32, "supports": pl.Boolean}

STRETCH_STATS = {
    "claim": pl.UInt64,
    "stretch": pl.Int64,
    "supported": pl.Boolean,
    "returns": pl.Float64,
    "residual": pl.Float64,
    "variance": pl.Float64,
}
"""A row for each claim and stretch with evidence.

`returns` is how often the subject came up, and `residual` is the support beyond what the user's usual rate predicts.
"""

LINKS = {"claim": pl.UInt64, "other": pl.UInt64, "relation": pl.String}


@dataclass(frozen=True)
class Findings:
    claims: pl.DataFrame
    cited: pl.DataFrame
    stretch_stats: pl.DataFrame
    links: pl.DataFrame

    def subset(self, claims: pl.DataFrame) -> "Findings":
        """Keeps these claims, and drops the evidence and links of the others."""
        if len(claims) == len(self.claims):
            return replace(self, claims=claims)
        gone = self.claims.join(claims, on="claim", how="anti")["claim"].implode()
        kept = ~pl.col("claim").is_in(gone)
        links = self.links.filter(kept, ~pl.col("other").is_in(gone))
        return Findings(claims, self.cited.filter(kept), self.stretch_stats.filter(kept), links)


def make_findings(
    claims: pl.DataFrame, cited: pl.DataFrame, stats: pl.DataFrame, links: pl.DataFrame | None = None
) -> Findings:
    """Casts each frame to its schema. Missing columns are null, and extra ones are dropped."""
    links = pl.DataFrame(schema=LINKS) if links is None else links
    claims, cited, stats = _conform(claims, CLAIMS), _conform(cited, CITED), _conform(stats, STRETCH_STATS)
    return Findings(claims, cited, stats, _conform(links, LINKS))


def concat_findings(findings: Sequence[Findings]) -> Findings:
    return Findings(*(pl.concat(getattr(each, field.name) for each in findings) for field in fields(Findings)))


def _conform(frame: pl.DataFrame, schema: Mapping[str, Any]) -> pl.DataFrame:
    absent = {name: pl.lit(None) for name in schema if name not in frame.columns}
    return frame.with_columns(**absent).select(pl.col(name).cast(dtype) for name, dtype in schema.items())
