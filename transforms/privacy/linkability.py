"""Measures re-identification risk: how many users are unique given a few known (item, day) pairs.

A probe is one user's known pairs. Each shard picks probes for its own users, then counts its users who match any
shard's probes. A user is unique when exactly one user in the whole log matches.
"""

from typing import Any

import polars as pl

from personaworlds.transforms.keyed_random import bits, hash_pseudonym, uniform

KNOWN_PAIRS = (2, 4)

# Enough for a standard error of about one percentage point, and it bounds the work on a large log.
PROBED_USERS = 2000


def pick_probes(events: pl.DataFrame, n_users: int) -> pl.DataFrame:
    """`probe` (a user id), `rank`, `item_id`, `day`: up to four random pairs of each sampled user.

    `events` has the `user_id`, `item_id` and `ts` of one shard's observed events; `n_users` counts the whole log.
    """
    users = events["user_id"].unique()
    sampled = users.filter(uniform("probed users", hash_pseudonym(users)) * n_users < PROBED_USERS)
    pairs = _pairs(events.filter(pl.col("user_id").is_in(sampled.implode())))
    keys = hash_pseudonym(pairs["user_id"]), hash_pseudonym(pairs["item_id"]), pairs["day"].to_physical()
    return (
        pairs.with_columns(draw=pl.Series(bits("known pairs", *keys)))
        .sort("user_id", "draw", "item_id", "day")
        .select(probe="user_id", rank=pl.int_range(pl.len()).over("user_id"), item_id="item_id", day="day")
        .filter(pl.col("rank") < max(KNOWN_PAIRS))
    )


def match_probes(events: pl.DataFrame, probes: pl.DataFrame) -> pl.DataFrame:
    """`probe`, `known`, `n_users`: how many of this shard's users match each probe's first `known` pairs."""
    pairs = _pairs(events.filter(pl.col("item_id").is_in(probes["item_id"].implode())))
    matching = probes.filter(rank=0).join(pairs, on=["item_id", "day"]).select("probe", "user_id")
    counts = []
    for rank in range(1, max(KNOWN_PAIRS)):
        asked = matching.join(probes.filter(rank=rank), on="probe")
        ruled_out = asked.join(pairs, on=["user_id", "item_id", "day"], how="anti")
        matching = matching.join(ruled_out, on=["probe", "user_id"], how="anti")
        if rank + 1 in KNOWN_PAIRS:
            counts.append(matching.group_by("probe").agg(known=pl.lit(rank + 1), n_users=pl.len().cast(pl.Int64)))
    return pl.concat(counts).sort("probe", "known")


def uniqueness(matches: pl.DataFrame) -> dict[str, Any]:
    """The report's number and share of probed users who are unique, from all shards' `match_probes` concatenated."""
    alone = matches.group_by("probe", "known").agg(pl.col("n_users").sum()).filter(n_users=1)
    probed = matches["probe"].n_unique()
    report: dict[str, Any] = {"users_probed": probed}
    for known in KNOWN_PAIRS:
        unique = alone.filter(known=known).height
        report[f"given_{known}_pairs"] = {"unique_users": unique, "share": round(unique / max(probed, 1), 4)}
    return report


def _pairs(events: pl.DataFrame) -> pl.DataFrame:
    return events.select("user_id", "item_id", day=pl.col("ts").dt.date()).unique()
