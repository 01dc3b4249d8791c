"""Motives: hypotheses about why a user keeps up some of their likes, read from how they engage with them."""

import re
import tomllib
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl

from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.vocabulary import Kind, Link
from personaworlds.transforms.arrays import group_cumsum, group_start, is_group_start
from personaworlds.transforms.claims.findings import Findings
from personaworlds.transforms.claims.history import History
from personaworlds.transforms.claims.ledger import Ledger
from personaworlds.transforms.claims.significance import MOTIVES_SHARE
from personaworlds.transforms.claims.trials import running_test, trait_findings

SHARE = MOTIVES_SHARE / 5
RATE, EXPECTED = pl.col("rate"), pl.col("expected_rate")

# A like shows a motive when this holds of its positives, against the user's other positives.
CUED = (RATE >= 0.25) & (RATE >= 2.5 * EXPECTED)
OPEN = (RATE >= 0.15) & (RATE >= 2 * EXPECTED)
QUIET = 1 - RATE <= (1 - EXPECTED) / 4
# A history with no skips is still a feed rather than ratings if at most this much of it is explicit.
RARELY_EXPLICIT = 0.2
# The p-value at which a like joins a motive. The motive's own test answers for having picked among the likes.
JOINING_P = 0.02
# Curiosity is about knowing things in general, so one subject does not show it.
CURIOUS_LIKES = 2
# A shorter cue could be the end of another word.
UNMISTAKABLE_LETTERS = 7


def find_motives(ledger: Ledger, likes: pl.DataFrame, fdr: float) -> list[Findings]:
    """`likes` has `claim`, `user`, `topic_id` and `onset`."""
    history = ledger.history
    positives = history.encounters.filter("positive", "citable", "fresh", pl.col("user").is_in(likes["user"].implode()))
    positives = positives.select("obs", "user", "stretch", "item", "explicit").with_row_index("nth")
    liked = positives.join(history.item_topics, on="item").join(
        likes.select("user", "topic_id", like="claim"), on=["user", "topic_id"]
    )
    liked = liked.select("like", "nth", "obs", "user", "stretch").sort("like", "obs")
    explicit = positives["explicit"].to_numpy()
    marks = {
        trait: (cued[positives["item"].to_numpy()], CUED) for trait, cued in _cued_items(history, positives).items()
    }
    scrolls = pl.col("user").is_in(_scrollers(history).implode())
    marks |= {Trait.IDENTITY_ANCHOR: (explicit, OPEN & scrolls), Trait.PRIVATE_HOBBY: (~explicit, QUIET & scrolls)}
    return [
        _motive(history, trait, _trials(positives, liked, mark), marked, likes, fdr)
        for trait, (mark, marked) in marks.items()
    ]


def _scrollers(history: History) -> pl.Series:
    """The users for whom an explicit signal is an open act, and not merely a higher rating."""
    skips = (~pl.col("positive") & ~pl.col("explicit")).any()
    users = history.encounters.group_by("user").agg(scrolls=skips | (pl.col("explicit").mean() <= RARELY_EXPLICIT))
    return users.filter("scrolls")["user"]


def _trials(positives: pl.DataFrame, liked: pl.DataFrame, mark: np.ndarray) -> pl.DataFrame:
    """Each like's positives, with the share of the user's other positives so far that had the mark."""
    nth, user_start = liked["nth"].to_numpy(), group_start(is_group_start(positives["user"].to_numpy()))
    like_start = group_start(is_group_start(liked["like"].to_numpy()))
    others = (nth - user_start[nth]) - (np.arange(len(liked)) - like_start)
    marked = group_cumsum(mark, user_start)[nth] - group_cumsum(mark[nth], like_start)
    # One imagined marked row keeps a short history from proving anything.
    return liked.with_columns(supports=mark[nth], chance=(marked + 1) / (others + 1))


def _motive(
    history: History, trait: Trait, trials: pl.DataFrame, marked: pl.Expr, likes: pl.DataFrame, fdr: float
) -> Findings:
    rates = trials.group_by("like", "user").agg(
        rate=pl.col("supports").mean(), expected_rate=pl.col("chance").mean().round(6)
    )
    trials = trials.join(rates.filter(marked), on="like", how="semi")
    joined = running_test(trials, "like").filter("last", marked, pl.col("p") <= JOINING_P)
    parts = (
        likes.with_columns(n_likes=pl.len().over("user"))
        .filter(pl.col("claim").is_in(joined["like"].implode()))
        .filter(pl.len().over("user") >= (CURIOUS_LIKES if trait == Trait.INTELLECTUAL_CURIOSITY else 1))
        .sort("user", "topic_id")
    )
    trials = trials.filter(pl.col("like").is_in(parts["claim"].implode())).filter(pl.col("obs").is_first_distinct())
    motive = trait_findings(history, Kind.MOTIVE, trait, trials, marked, SHARE, fdr)
    wholes = parts.group_by("user").agg(
        topics="topic_id", choices=pl.col("n_likes").first() ** pl.len().cast(pl.Float64), liked=pl.col("onset").min()
    )
    claims = motive.claims.join(wholes, on="user").with_columns(
        topic_ids="topics", cost=pl.col("cost") * pl.col("choices"), onset=pl.max_horizontal("onset", "liked")
    )
    links = parts.join(claims.select("user", other="claim"), on="user").select(
        "claim", "other", relation=pl.lit(Link.PART_OF.value)
    )
    return replace(motive, claims=claims.select(motive.claims.columns), links=links)


def _cued_items(history: History, positives: pl.DataFrame) -> dict[Trait, np.ndarray]:
    """For each motive that shows in text, whether each of the shard's items has one of its cues."""
    shard, rules = history.shard, _rules()
    items = shard.items.select("item", "text")[positives["item"].unique()]
    items = items.with_columns(pl.col("text").str.to_lowercase())
    items = items.filter(pl.col("text").str.contains("|".join(pattern for pattern, _ in rules.values())))
    domain = shard.population.topics["domain"].gather(history.item_topics["topic_id"])
    cued = {trait: np.zeros(len(shard.items), dtype=bool) for trait in rules}
    for trait, (pattern, domains) in rules.items():
        cued[trait][items.filter(pl.col("text").str.contains(pattern))["item"].to_numpy()] = True
        cued[trait][history.item_topics["item"].filter(domain.is_in(domains)).to_numpy()] = True
    return cued


@cache
def _rules() -> dict[Trait, tuple[str, list[str]]]:
    """Each cued motive's pattern and domains."""

    def pattern(cue: str) -> str:
        opening = "" if " " in cue and len(cue) > UNMISTAKABLE_LETTERS else r"(?-u:\b)"
        return opening + " ?".join(map(re.escape, cue.split())) + r"(?-u:\b)"

    rules = tomllib.loads((files(__package__) / "motives.toml").read_text(encoding="utf-8"))
    return {Trait(name): ("|".join(map(pattern, rule["cues"])), rule["domains"]) for name, rule in rules.items()}
