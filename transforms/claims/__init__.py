"""Claims about each user's interests, habits and motives, from observed rows alone and without a language model.

`history` indexes the rows, `hypothesis_tests` finds the claims, and `evidence_rule` keeps those that cite enough items.
`states` and `dynamics` then follow each claim through time, and `statements` words it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.vocabulary import Polarity, Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.claims.dynamics import with_dynamics
from personaworlds.transforms.claims.evidence_rule import well_supported
from personaworlds.transforms.claims.findings import Findings, concat_findings
from personaworlds.transforms.claims.history import HistoryIndex, index_histories
from personaworlds.transforms.claims.hypothesis_tests.habits import find_habits
from personaworlds.transforms.claims.hypothesis_tests.interests import choose_stances, find_interests
from personaworlds.transforms.claims.hypothesis_tests.motives import find_motives
from personaworlds.transforms.claims.hypothesis_tests.priors import fit_priors
from personaworlds.transforms.claims.hypothesis_tests.significance import q_values
from personaworlds.transforms.claims.hypothesis_tests.stances import StanceTest
from personaworlds.transforms.claims.hypothesis_tests.user_topic_counts import UserTopicCounts, count_user_topics
from personaworlds.transforms.claims.statements import with_statements
from personaworlds.transforms.claims.states import claim_states, superseded_at, with_counts
from personaworlds.transforms.engagements.shard import TIME, PopulationStats, Shard
from personaworlds.transforms.frames import sort_rows

# The tests' tail probabilities are approximations, and are not reliable below this.
SMALLEST_Q = 1e-12


@dataclass(frozen=True)
class Claims:
    """The four claim tables, with `user` in place of `user_id` and, in `evidence`, the row `obs` in place of `seq`."""

    claims: pl.DataFrame
    evidence: pl.DataFrame
    states: pl.DataFrame
    links: pl.DataFrame


def with_interest_model(
    sample: Shard, settings: Settings, fit: Callable[[UserTopicCounts], StanceTest] = fit_priors
) -> PopulationStats:
    """The sample's population, with the model that `find_claims` needs fitted to the sample's users."""
    counts = _count(sample, settings)
    test = fit(counts)
    stances, *_ = choose_stances(counts, test, counts.history.period_edges(), settings.claims)
    return replace(sample.population, interest_model=(test, stances["log_odds"].drop_nulls().to_numpy()))


def find_claims(shard: Shard, settings: Settings) -> Claims:
    rule, counts = settings.claims, _count(shard, settings)
    history, edges = counts.history, counts.history.period_edges()
    test, sampled_odds = shard.population.interest_model

    interests = well_supported(history, find_interests(counts, test, sampled_odds, edges, rule), rule.min_support)
    likes = interests.claims.filter(pl.col("polarity") == Polarity.LIKE)
    likes = likes.select("claim", "user", "onset", topic_id=pl.col("topic_ids").list.first())
    traits = find_habits(counts, likes.select("user", "topic_id"), rule.fdr)
    if settings.privacy.motives:
        traits += find_motives(counts, likes, rule.fdr)
    findings = concat_findings([interests, well_supported(history, concat_findings(traits), rule.min_support)])
    findings = _without_later_evidence(history, _significant(findings, rule.fdr))

    claims = with_statements(shard, with_dynamics(history, findings, edges), findings.cited)
    return _tables(claims, findings, with_counts(history.rows["ts"], claim_states(history, findings), findings.cited))


def _count(shard: Shard, settings: Settings) -> UserTopicCounts:
    history = index_histories(shard, keep_sensitive=settings.privacy.sensitive == "keep")
    return count_user_topics(history, settings.claims.min_support)


def _significant(findings: Findings, fdr: float) -> Findings:
    """Keeps the habits and motives within each user's false discovery rate. Interests have their q-values already."""
    claims = findings.claims.with_columns(q_value=pl.coalesce("q_value", q_values()))
    return findings.subset(claims.filter((pl.col("q_value") <= fdr).fill_null(True)))


def _without_later_evidence(history: HistoryIndex, findings: Findings) -> Findings:
    """Drops the evidence that comes after a claim was superseded."""
    cited = findings.cited.with_columns(ts=history.rows["ts"].gather(findings.cited["obs"]))
    cited = cited.join(superseded_at(history, findings), on="claim", how="left")
    return replace(findings, cited=cited.filter((pl.col("ts") < pl.col("until")).fill_null(True)).drop("ts", "until"))


def _tables(claims: pl.DataFrame, findings: Findings, states: pl.DataFrame) -> Claims:
    claim_id = keyed_random.opaque_ids("claim", claims["claim"].to_numpy())
    claims = claims.with_columns(pl.col("user").cast(pl.UInt32), claim_id=claim_id).sort("user", "claim_id")
    ids = claims.select("claim", "user", "claim_id").with_row_index("order")
    links = findings.links.join(ids, on="claim").join(ids.select(other="claim", other_claim_id="claim_id"), on="other")
    cited = sort_rows(findings.cited.join(ids, on="claim"), "order", "obs")
    relation = pl.when("supports").then(pl.lit(Relation.SUPPORTS.value)).otherwise(pl.lit(Relation.CONTRADICTS.value))
    states = states.join(ids, on="claim").sort("order", "valid_from")
    counts = pl.col("n_support", "n_contradict").cast(pl.Int64)
    return Claims(
        claims=claims.select(
            *("user", "claim_id", "kind", "trait", "polarity", "statement", "topic_ids"),
            *("dynamics", "horizon", "expected_end", "sensitive", "basis"),
            pl.col("effect").round(3),
            pl.col("q_value").clip(lower_bound=SMALLEST_Q).round_sig_figs(3),
            withheld_from=pl.lit(None, TIME),
        ),
        evidence=cited.select("user", "claim_id", "obs", relation=relation),
        states=states.select("user", "claim_id", "valid_from", "valid_to", "state", counts),
        links=links.select("user", "claim_id", "other_claim_id", "relation").sort(pl.all()),
    )
