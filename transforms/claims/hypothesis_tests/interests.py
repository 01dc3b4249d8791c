"""Finds likes and dislikes: keeps the significant ones, and adds their evidence, onsets and reversals."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings.claims import ClaimsSettings
from personaworlds.schemas.tables.claims import Basis
from personaworlds.schemas.vocabulary import Kind, Link, Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray, expand_ranges
from personaworlds.transforms.claims.findings import Findings, make_findings
from personaworlds.transforms.claims.hypothesis_tests.onset import first_held, turning_point
from personaworlds.transforms.claims.hypothesis_tests.overlap import set_apart
from personaworlds.transforms.claims.hypothesis_tests.scan import weigh_interests
from personaworlds.transforms.claims.hypothesis_tests.significance import q_values
from personaworlds.transforms.claims.hypothesis_tests.small_logs import basis_of, untested_likes
from personaworlds.transforms.claims.hypothesis_tests.stances import like_p
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.volume import Volume
from personaworlds.transforms.claims.hypothesis_tests.windows import Window

# A like is lasting if it still shows, at this p-value, in returns, which no binge can inflate.
LASTING_P = 0.002


def find_interests(counts: UserTopicCounts, edges: IntArray, rule: ClaimsSettings) -> Findings:
    tested = weigh_interests(counts, edges, rule.min_support).with_columns(q_value=q_values())
    tested = tested.filter(pl.col("q_value") <= rule.fdr)
    stances = pl.concat([tested, untested_likes(counts, tested, rule)], how="diagonal")
    stances = _named(counts, stances.sort("pair", "start", "like"))
    cited = _cited(counts, stances)
    support = _support(cited, rule.min_support)
    stances, refinements = set_apart(stances.filter(pl.col("claim").is_in(support["claim"].implode())), support)
    stances = _measured(counts, _timed(counts, stances, rule.fdr))

    # A stance that follows its opposite starts with a clean slate.
    slate = stances.select("claim", opened=pl.when(pl.col("before").is_not_null()).then("since").otherwise(0))
    cited = cited.join(slate, on="claim").filter(pl.col("stretch") >= pl.col("opened"))
    shifts = stances.drop_nulls("before").select(claim="before", other="claim", relation=pl.lit(Link.SHIFTS_TO.value))
    return make_findings(stances, cited, _stretch_stats(counts, stances), pl.concat([shifts, refinements]))


def _named(counts: UserTopicCounts, stances: pl.DataFrame) -> pl.DataFrame:
    topic = counts.topic[stances["pair"].to_numpy()]
    owner = counts.history.user_keys[stances["user"].to_numpy()]
    return stances.with_columns(
        claim=pl.Series(keyed_random.bits("interest", owner, topic, stances["like"].to_numpy())),
        kind=pl.lit(Kind.INTEREST.value),
        polarity=pl.when("like").then(pl.lit(Polarity.LIKE.value)).otherwise(pl.lit(Polarity.DISLIKE.value)),
        topic_id=topic,
    ).with_columns(topic_ids=pl.concat_list("topic_id"))


def _cited(counts: UserTopicCounts, stances: pl.DataFrame) -> pl.DataFrame:
    """Every row on the topic, on one side or the other."""
    rows = counts.history.rows.select("obs", "user", "item", "stretch", "positive")
    return (
        rows.join(counts.history.item_topics, on="item")
        .join(stances.select("claim", "user", "topic_id", "like", "start", "stop"), on=["user", "topic_id"])
        .with_columns(supports=pl.col("positive") == pl.col("like"))
    )


def _support(cited: pl.DataFrame, min_support: int) -> pl.DataFrame:
    """The supporting rows in the window where each stance was found, if they meet the evidence rule."""
    support = cited.filter("supports", pl.col("stretch").is_between(pl.col("start"), pl.col("stop"), closed="left"))
    return support.filter(pl.col("item").n_unique().over("claim") >= min_support)


def _timed(counts: UserTopicCounts, stances: pl.DataFrame, fdr: float) -> pl.DataFrame:
    """Adds `onset`, `since` and, where a stance follows its opposite, the claim `before` it."""
    history = counts.history
    follows = (pl.col("pair") == pl.col("pair").shift()).fill_null(False)
    stances = stances.with_columns(before=pl.when(follows).then(pl.col("claim").shift()))
    old, new = stances.filter(pl.col("before").is_null()), stances.drop_nulls("before")
    onset, since = first_held(counts, old, history.first[old["user"].to_numpy()], fdr)
    # With no test to wait for, the evidence rule alone sets the onset.
    old = old.with_columns(onset=np.where(old["weighted_p"].is_null(), old["start"], onset), since=since)

    old_onset = new.join(old.select(before="claim", onset="onset"), on="before", maintain_order="left")["onset"]
    later = np.flatnonzero(history.starts_session)
    onset, _ = first_held(counts, new, later[np.searchsorted(later, old_onset.to_numpy(), side="right")], fdr)
    return pl.concat([old, new.with_columns(onset=onset, since=turning_point(counts, new, onset))])


def _measured(counts: UserTopicCounts, stances: pl.DataFrame) -> pl.DataFrame:
    """Adds `effect`, `lasting` and `basis`, from the window in which each stance was found."""
    window = Window(counts, *(stances[name].to_numpy() for name in ("pair", "start", "stop")))
    like = stances["like"].to_numpy()
    observed, expected = (
        np.where(like, rate, 1 - rate) * window.n_encounters for rate in (window.rate, window.expected_rate)
    )
    expected = np.where(like, expected / np.maximum(Volume(window).lift, 1), expected)
    basis = pl.Series(basis_of(counts.history, window.user))
    return stances.with_columns(
        effect=np.log((observed + 0.5) / (expected + 0.5)),
        lasting=pl.Series(~like | (like_p(window, by_returns=True) <= LASTING_P)),
        basis=pl.when(pl.col("weighted_p").is_null()).then(pl.lit(Basis.EVIDENCE_RULE.value)).otherwise(basis),
    )


def _stretch_stats(counts: UserTopicCounts, stances: pl.DataFrame) -> pl.DataFrame:
    pair = stances["pair"].to_numpy()
    stance, visit = expand_ranges(counts.first[pair], counts.first[pair + 1])
    like, span = stances["like"].to_numpy()[stance], (visit, visit + 1)
    return pl.DataFrame(
        {
            "claim": stances["claim"].gather(stance),
            "stretch": counts.stretch[visit],
            "supported": np.where(
                like, counts.n_positive(*span) > 0, counts.n_positive(*span) < counts.n_encounters(*span)
            ),
            "returns": counts.n_returns(*span),
            "residual": np.where(like, 1, -1) * counts.responses.residual[visit],
            "variance": counts.responses.variance(*span),
        }
    )
