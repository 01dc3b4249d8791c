"""Finds likes and dislikes: keeps the significant ones, and adds their evidence, onsets and reversals."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings.claims import ClaimsSettings
from personaworlds.schemas.tables.claims import Basis
from personaworlds.schemas.vocabulary import Kind, Link, Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray, IntArray, expand_ranges
from personaworlds.transforms.claims.findings import Findings, make_findings
from personaworlds.transforms.claims.hypothesis_tests.narrowing import narrowed
from personaworlds.transforms.claims.hypothesis_tests.onset import first_held, turning_point
from personaworlds.transforms.claims.hypothesis_tests.overlap import set_apart
from personaworlds.transforms.claims.hypothesis_tests.scan import REVERSAL_BONUS, weigh_interests
from personaworlds.transforms.claims.hypothesis_tests.significance import posterior_q_values
from personaworlds.transforms.claims.hypothesis_tests.small_logs import basis_of, untested_likes
from personaworlds.transforms.claims.hypothesis_tests.stances import PART_PENALTY, StanceTest, least_log_odds
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts
from personaworlds.transforms.claims.hypothesis_tests.windows import Window


def choose_stances(
    counts: UserTopicCounts, test: StanceTest, edges: IntArray, rule: ClaimsSettings
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The likely stances that no other explains, with their `log_odds`; the rows that they cite; and their links."""
    tested = weigh_interests(counts, test, edges, rule.min_support)
    tested = tested.filter(pl.col("log_odds") >= least_log_odds(tested["like"].to_numpy(), rule.fdr))
    tested = narrowed(counts, tested)
    stances = pl.concat([tested, untested_likes(counts, tested, rule)], how="diagonal")
    stances = _measured(counts, _named(counts, stances.sort("pair", "start", "like")))
    cited = _cited(counts, stances)
    support = _support(cited, rule.min_support)
    stances, refinements = set_apart(stances.filter(pl.col("claim").is_in(support["claim"].implode())), support)
    nth = pl.struct(-pl.col("log_odds"), "pair").rank("ordinal").over("user", "like")
    stances = stances.with_columns(nth=nth)
    needed = least_log_odds(stances["like"].to_numpy(), rule.fdr, stances["nth"].to_numpy())
    return stances.filter((pl.col("log_odds") >= needed).fill_null(True)), cited, refinements


def find_interests(
    counts: UserTopicCounts, test: StanceTest, sampled_odds: FloatArray, edges: IntArray, rule: ClaimsSettings
) -> Findings:
    """`sampled_odds` are those of the stances chosen in a sample of the users, and set the q-values."""
    stances, cited, refinements = choose_stances(counts, test, edges, rule)
    q_values = pl.Series(posterior_q_values(stances["log_odds"].to_numpy(), sampled_odds)).fill_nan(None)
    stances = stances.with_columns(q_value=q_values).filter((pl.col("q_value") <= rule.fdr).fill_null(True))
    stances = _timed(counts, test, stances, rule.fdr)
    kept = stances["claim"].implode()
    refinements = refinements.filter(pl.col("claim").is_in(kept), pl.col("other").is_in(kept))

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
        breadth=counts.history.shard.population.topics["n_events"].gather(topic),
    ).with_columns(topic_ids=pl.concat_list("topic_id"))


def _cited(counts: UserTopicCounts, stances: pl.DataFrame) -> pl.DataFrame:
    """Every row on the topic, on one side or the other."""
    rows = counts.history.rows.select("obs", "user", "item", "stretch", "positive")
    cited = counts.history.on_topics(rows, stances.select("claim", "user", "topic_id", "like", "start", "stop"))
    return cited.with_columns(supports=pl.col("positive") == pl.col("like"))


def _support(cited: pl.DataFrame, min_support: int) -> pl.DataFrame:
    """The supporting rows in the window where each stance was found, if they meet the evidence rule."""
    support = cited.filter("supports", pl.col("stretch").is_between(pl.col("start"), pl.col("stop"), closed="left"))
    return support.filter(pl.col("item").n_unique().over("claim") >= min_support)


def _timed(counts: UserTopicCounts, test: StanceTest, stances: pl.DataFrame, fdr: float) -> pl.DataFrame:
    """Adds `onset`, `since` and, where a stance follows its opposite, the claim `before` it."""
    history = counts.history
    follows = (pl.col("pair") == pl.col("pair").shift()).fill_null(False)
    stances = stances.with_columns(before=pl.when(follows).then(pl.col("claim").shift()))
    old, new = stances.filter(pl.col("before").is_null()), stances.drop_nulls("before")
    onset, since = first_held(counts, test, old, history.first[old["user"].to_numpy()], fdr, PART_PENALTY)
    # With no test to wait for, the evidence rule alone sets the onset.
    old = old.with_columns(onset=np.where(old["log_odds"].is_null(), old["start"], onset), since=since)

    old_onset = new.join(old.select(before="claim", onset="onset"), on="before", maintain_order="left")["onset"]
    later = np.flatnonzero(history.starts_session)
    onset, _ = first_held(
        counts, test, new, later[np.searchsorted(later, old_onset.to_numpy(), side="right")], fdr, -REVERSAL_BONUS
    )
    return pl.concat([old, new.with_columns(onset=onset, since=turning_point(counts, new, onset))])


def _measured(counts: UserTopicCounts, stances: pl.DataFrame) -> pl.DataFrame:
    """Adds the `observed` and `expected` support, `effect` and `basis`, from the window where each was found."""
    window = Window(counts, *(stances[name].to_numpy() for name in ("pair", "start", "stop")))
    like = stances["like"].to_numpy()
    observed, expected = (
        np.where(like, rate, 1 - rate) * window.n_encounters for rate in (window.rate, window.expected_rate)
    )
    expected = np.where(like, expected / np.maximum(window.lift, 1), expected)
    basis = pl.Series(basis_of(counts.history, window.user))
    return stances.with_columns(
        effect=np.log((observed + 0.5) / (expected + 0.5)),
        observed=observed,
        expected=expected,
        basis=pl.when(pl.col("log_odds").is_null()).then(pl.lit(Basis.EVIDENCE_RULE.value)).otherwise(basis),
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
