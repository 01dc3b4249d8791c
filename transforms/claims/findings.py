"""What each kind of test hands on, so that interests, habits and motives are followed through time alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from personaworlds.schemas.vocabulary import Relation

CLAIMS = pl.Schema(
    {  # type: ignore[arg-type]
        "claim": pl.UInt64,
        "user": pl.Int64,
        "kind": pl.String,
        "trait": pl.String,
        "polarity": pl.String,
        "topic_ids": pl.List(pl.Int64),
        "cost": pl.Float64,
        "q_value": pl.Float64,
        "effect": pl.Float64,
        "basis": pl.String,
        "lasting": pl.Boolean,
        "onset": pl.Int64,
        "since": pl.Int64,
        "hour": pl.Int64,
    }
)
"""`claim` is a hash of the user and of what is claimed. `cost` is null where no test was run. `lasting` tells that no
one sitting explains it. `onset` is the stretch after which its test first held, on the stretches from `since`.
`hour` is when a daily rhythm begins."""

CITED = pl.Schema({"claim": pl.UInt64, "obs": pl.UInt32, "supports": pl.Boolean})

TRAIL = pl.Schema(
    {
        "claim": pl.UInt64,
        "stretch": pl.Int64,
        "supported": pl.Boolean,
        "returns": pl.Float64,
        "lean": pl.Float64,
        "variance": pl.Float64,
    }
)
"""A row per stretch with evidence. `returns` is how often the subject came up, and `lean` the support there beyond
what the user's usual rate gives."""

LINKS = pl.Schema({"claim": pl.UInt64, "other": pl.UInt64, "relation": pl.String})

RELATION = pl.when("supports").then(pl.lit(Relation.SUPPORTS.value)).otherwise(pl.lit(Relation.CONTRADICTS.value))


@dataclass(frozen=True)
class Findings:
    claims: pl.DataFrame
    cited: pl.DataFrame
    trail: pl.DataFrame
    links: pl.DataFrame

    def only(self, claims: pl.DataFrame) -> "Findings":
        """These claims, without anything that concerns the rest."""
        if len(claims) == len(self.claims):
            return replace(self, claims=claims)
        gone = self.claims.join(claims, on="claim", how="anti")["claim"].implode()
        kept = ~pl.col("claim").is_in(gone)
        links = self.links.filter(kept, ~pl.col("other").is_in(gone))
        return Findings(claims, self.cited.filter(kept), self.trail.filter(kept), links)


def found(
    claims: pl.DataFrame, cited: pl.DataFrame, trail: pl.DataFrame, links: pl.DataFrame | None = None
) -> Findings:
    links = pl.DataFrame(schema=LINKS) if links is None else links
    return Findings(_shaped(claims, CLAIMS), _shaped(cited, CITED), _shaped(trail, TRAIL), _shaped(links, LINKS))


def together(findings: Sequence[Findings]) -> Findings:
    return Findings(
        *(pl.concat(getattr(each, name) for each in findings) for name in ("claims", "cited", "trail", "links"))
    )


def _shaped(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    absent = {name: pl.lit(None) for name in schema if name not in frame.columns}
    return frame.with_columns(**absent).select(schema.names()).cast(schema)
