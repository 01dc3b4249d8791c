"""The evidence rule: whatever its test says, a claim must cite enough distinct items and days before it starts."""

import polars as pl

from personaworlds.schemas.vocabulary import Kind, Link
from personaworlds.transforms.arrays import IntArray, is_group_start
from personaworlds.transforms.claims.findings import Findings
from personaworlds.transforms.claims.history import DAY, HistoryIndex
from personaworlds.transforms.frames import sort_rows, with_numbers

# A long-term claim needs support on this many distinct days. The release format fixes the number.
LONG_TERM_DAYS = 3
# A motive infers more than a like does, so it needs this many times the items, over more days.
MOTIVE_ITEMS_FACTOR, MOTIVE_DAYS = 3, 4


def supporting_rows(history: HistoryIndex, cited: pl.DataFrame) -> pl.DataFrame:
    """The cited rows that support their claim: `claim`, `obs`, `stretch`, `item`, `ts`, `day`."""
    support = cited.filter("supports").select("claim", "obs")
    rows = history.rows.select("stretch", "item", "ts")[support["obs"]]
    return support.hstack(rows).with_columns(day=pl.col("ts") // DAY)


def well_supported(history: HistoryIndex, findings: Findings, min_support: int) -> Findings:
    """Keeps the claims that cite enough distinct items and days, and delays each onset until it has enough."""
    support, kind = supporting_rows(history, findings.cited), pl.col("kind")
    needs = {
        "item": pl.when(kind == Kind.MOTIVE).then(MOTIVE_ITEMS_FACTOR * min_support).otherwise(min_support),
        "day": kind.replace_strict({Kind.MOTIVE.value: MOTIVE_DAYS, Kind.HABIT.value: LONG_TERM_DAYS}, default=1),
    }
    claims = findings.claims
    support = with_numbers(support, claims["claim"], "number")
    for distinct, needed in needs.items():
        rows = sort_rows(support.select("number", distinct, "stretch"), "number", distinct, "stretch")
        firsts = rows.filter(is_group_start(rows["number"].to_numpy(), rows[distinct].to_numpy()))
        reached = sort_rows(firsts, "number", "stretch").group_by("number").agg(reached="stretch")
        reached = reached.select("reached", findings.claims["claim"].gather(reached["number"]))
        claims = claims.join(reached, on="claim").filter(pl.col("reached").list.len() >= needed)
        onset = pl.max_horizontal("onset", pl.col("reached").list.get(needed - 1))
        claims = claims.with_columns(onset=onset).drop("reached")
    return findings.subset(without_overtaken(claims, findings.links, history.end))


def without_overtaken(claims: pl.DataFrame, links: pl.DataFrame, stretch_ends: IntArray) -> pl.DataFrame:
    """Drops a claim whose evidence is complete only once its opposite has started. It never held."""
    starts = claims.select("claim", start=stretch_ends[claims["onset"].to_numpy()])
    shifts = links.filter(relation=Link.SHIFTS_TO).join(starts, on="claim")
    shifts = shifts.join(starts.select(other="claim", other_start="start"), on="other")
    return claims.join(
        shifts.filter(pl.col("start") >= pl.col("other_start")), on="claim", how="anti", maintain_order="left"
    )
