"""What is true of each user, when, and on what evidence. Only observed rows count, and no model is asked."""

from dataclasses import dataclass, replace

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.claims.dynamics import with_course
from personaworlds.transforms.claims.findings import RELATION, Findings, together
from personaworlds.transforms.claims.habits import find_habits
from personaworlds.transforms.claims.history import History, read_history
from personaworlds.transforms.claims.interests import find_interests
from personaworlds.transforms.claims.ledger import open_ledger
from personaworlds.transforms.claims.motives import find_motives
from personaworlds.transforms.claims.rule import well_supported
from personaworlds.transforms.claims.significance import q_values
from personaworlds.transforms.claims.statements import with_statements
from personaworlds.transforms.claims.states import follow, superseded_at, with_counts
from personaworlds.transforms.engagements.shard import TIME, Shard

# The tails of the tests are approximations, and mean nothing beyond this.
SMALLEST_Q = 1e-12


@dataclass(frozen=True)
class Claims:
    """The four tables, with `user` for `user_id` and, in `evidence`, the row `obs` for `seq`."""

    claims: pl.DataFrame
    evidence: pl.DataFrame
    states: pl.DataFrame
    links: pl.DataFrame


def find_claims(shard: Shard, settings: Settings) -> Claims:
    rule = settings.claims
    history = read_history(shard, keep_sensitive=settings.privacy.sensitive == "keep")
    ledger, edges = open_ledger(history), history.period_edges()

    interests = well_supported(history, find_interests(ledger, edges, rule), rule.min_support)
    likes = interests.claims.filter(pl.col("polarity") == Polarity.LIKE)
    likes = likes.select("claim", "user", "onset", topic_id=pl.col("topic_ids").list.first())
    traits = find_habits(ledger, likes.select("user", "topic_id"), rule.fdr)
    if settings.privacy.motives:
        traits += find_motives(ledger, likes, rule.fdr)
    findings = together([interests, well_supported(history, together(traits), rule.min_support)])
    findings = _closed(history, _discoveries(findings, rule.fdr))

    claims = with_statements(shard, with_course(history, findings, edges), findings.cited)
    return _tables(claims, findings, with_counts(history, follow(history, findings), findings.cited))


def _discoveries(findings: Findings, fdr: float) -> Findings:
    """Ranks the habits and motives with the interests, which have passed already and keep the better of two rates."""
    claims = findings.claims.with_columns(q_value=pl.min_horizontal("q_value", q_values()))
    return findings.only(claims.filter((pl.col("q_value") <= fdr).fill_null(True)))


def _closed(history: History, findings: Findings) -> Findings:
    """A superseded claim cites nothing later."""
    cited = findings.cited.with_columns(ts=history.rows["ts"].gather(findings.cited["obs"]))
    cited = cited.join(superseded_at(history, findings), on="claim", how="left")
    return replace(findings, cited=cited.filter((pl.col("ts") < pl.col("until")).fill_null(True)).drop("ts", "until"))


def _tables(claims: pl.DataFrame, findings: Findings, states: pl.DataFrame) -> Claims:
    claims = claims.with_columns(
        pl.col("user").cast(pl.UInt32), claim_id=keyed_random.opaque_ids("claim", claims["claim"].to_numpy())
    )
    claims = claims.sort("user", "claim_id")
    ids = claims.select("claim", "user", "claim_id").with_row_index("order")
    links = findings.links.join(ids, on="claim").join(ids.select(other="claim", other_claim_id="claim_id"), on="other")
    return Claims(
        claims=claims.select(
            *("user", "claim_id", "kind", "trait", "polarity", "statement", "topic_ids"),
            *("dynamics", "horizon", "expected_end", "sensitive", "basis"),
            pl.col("effect").round(3),
            pl.col("q_value").clip(lower_bound=SMALLEST_Q).round_sig_figs(3),
            withheld_from=pl.lit(None, TIME),
        ),
        evidence=findings.cited.join(ids, on="claim")
        .sort("order", "obs")
        .select("user", "claim_id", "obs", relation=RELATION),
        states=states.join(ids, on="claim")
        .sort("order", "valid_from")
        .select(
            "user", "claim_id", "valid_from", "valid_to", "state", pl.col("n_support", "n_contradict").cast(pl.Int64)
        ),
        links=links.select("user", "claim_id", "other_claim_id", "relation").sort(pl.all()),
    )
