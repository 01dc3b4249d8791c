"""Chooses among a user's interests in overlapping topics. Nothing is merged, so nothing chains."""

import polars as pl

from personaworlds.schemas.vocabulary import Link

# A stance with this much of its support inside stronger ones is the same taste under another name.
EXPLAINED = 0.6
# One with this much of its support inside a larger stance is a part of that one.
CONTAINED = 0.7
# Only parts with these log-odds, which are sure to be claimed, take the place of their whole.
SURE_PART = 6.0
# A part stands out from the rest of its whole when its lift is this many times as high, by this z-score.
DISTINCT_RATIO, DISTINCT_Z = 2.0, 2.5
# What is left of a stance, once others have explained their part, must still be this many times what was expected.
LEAST_REST_LIFT = 1.5
# A whole adds nothing to this few parts if they make up this much of it, as they do of a list.
FEW_PARTS, MADE_UP = 3, 0.85
# Parts are never taken for more of their whole than this, so that something is left to compare with.
NEARLY_ALL = 0.99


def set_apart(stances: pl.DataFrame, support: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The stances to claim, and `refines` links among them.

    `stances` has `claim`, `user`, `pair`, `like`, `log_odds`, its topic's `breadth`, and the `observed` and `expected`
    support. `support` is `claim`, `obs`.
    """
    strength = pl.struct(-pl.col("log_odds").fill_null(0), -pl.col("observed"), "pair", "like").rank("ordinal")
    sizes = support.group_by("claim").agg(size=pl.len())
    ranked = stances.select("claim", "user", "observed", "expected", "log_odds", "breadth", rank=strength).join(
        sizes, on="claim"
    )
    support = support.select("claim", "obs").filter(pl.col("obs").is_duplicated())
    parts = (
        support.join(support.rename({"claim": "other"}), on="obs")
        .group_by("claim", "other")
        .len()
        .join(ranked, on="claim")
        .join(ranked.rename({"claim": "other"}), on="other", suffix="_whole")
        .filter(pl.col("len") >= CONTAINED * pl.col("size"), pl.col("breadth") < pl.col("breadth_whole"))
    )
    parts = parts.with_columns(pl.col("observed", "expected") * pl.col("len") / pl.col("size"))
    parts = parts.with_columns(pl.col("expected").clip(upper_bound=NEARLY_ALL * pl.col("expected_whole")))
    ranked = ranked.join(_only_in_parts(support, parts.filter(pl.col("log_odds") >= SURE_PART)), on="claim", how="anti")
    chosen = _unexplained(ranked, support)
    # A part that stands out from a chosen whole is a taste of its own, unless another such part explains it.
    distinct = parts.filter(pl.col("other").is_in(chosen.implode()), _stands_out())
    refining = _unexplained(ranked.join(distinct, on="claim", how="semi"), support)
    kept = pl.concat([chosen, refining]).implode()
    links = parts.filter(pl.col("claim").is_in(kept), pl.col("other").is_in(kept))
    links = links.select("claim", "other", relation=pl.lit(Link.REFINES.value))
    return stances.filter(pl.col("claim").is_in(kept)), links


def _stands_out() -> pl.Expr:
    """Whether a part has a clearly higher lift than the rest of its whole."""
    n, share = pl.col("observed_whole"), pl.col("expected") / pl.col("expected_whole")
    inside = pl.min_horizontal("observed", n)
    z = (inside - n * share) / (n * share * (1 - share)).sqrt()
    return (z >= DISTINCT_Z) & (inside * (1 - share) >= DISTINCT_RATIO * (n - inside) * share)


def _only_in_parts(support: pl.DataFrame, parts: pl.DataFrame) -> pl.DataFrame:
    """The broad stances that their parts account for: outside those, there is little of the topic, or of the taste."""
    inside = parts.select("claim", "other").join(support, on="claim")
    inside = inside.join(support, left_on=["other", "obs"], right_on=["claim", "obs"])
    covered = inside.group_by("other").agg(covered=pl.col("obs").n_unique())
    # A whole that is liked by response expects few positives, which would make its parts look larger than they are.
    by_breadth = pl.col("breadth") / pl.col("breadth_whole") * pl.col("len") / pl.col("size")
    share = pl.min_horizontal(pl.col("expected") / pl.col("expected_whole"), by_breadth)
    wholes = (
        parts.sort("other", "claim")
        .group_by("other")
        .agg(
            pl.col("observed_whole", "expected_whole", "size_whole").first(),
            few=pl.len() <= FEW_PARTS,
            share=share.sum() / pl.col("len").sum(),
        )
        .join(covered, on="other")
        # Parts are taken to overlap among all items as they do in the support.
        .with_columns(share=(pl.col("share") * pl.col("covered")).clip(upper_bound=NEARLY_ALL))
        .with_columns(
            observed=pl.col("observed_whole") * pl.col("covered") / pl.col("size_whole"),
            in_few=pl.col("few") & (pl.col("covered") >= MADE_UP * pl.col("size_whole")),
            expected=pl.col("expected_whole") * pl.col("share"),
        )
    )
    rest_lift = (pl.col("observed_whole") - pl.col("observed")) / (pl.col("expected_whole") - pl.col("expected"))
    is_made_up = pl.col("share") >= MADE_UP
    is_missing_outside = ~is_made_up & (rest_lift < LEAST_REST_LIFT) & (_stands_out() | pl.col("in_few"))
    is_narrow = (pl.col("few") & is_made_up) | is_missing_outside
    return wholes.filter(is_narrow).select(claim="other")


def _unexplained(ranked: pl.DataFrame, support: pl.DataFrame) -> pl.Series:
    """Takes each user's strongest stance, drops those that the ones taken explain, and repeats."""
    chosen = [ranked["claim"].clear()]
    spare = pl.min_horizontal(EXPLAINED, 1 - LEAST_REST_LIFT * pl.col("expected") / pl.col("observed")).clip(0)
    waiting = ranked.select("claim", "user", "rank", spare=spare * pl.col("size"))
    while len(waiting):
        is_best = pl.col("rank") == pl.col("rank").min().over("user")
        chosen.append(waiting.filter(is_best)["claim"])
        support = support.join(waiting, on="claim", how="semi")
        is_taken = pl.col("obs").is_in(support.filter(pl.col("claim").is_in(chosen[-1].implode()))["obs"].implode())
        waiting = (
            waiting.filter(~is_best)
            .join(support.filter(is_taken).group_by("claim").len(), on="claim", how="left")
            .select("claim", "user", "rank", spare=pl.col("spare") - pl.col("len").fill_null(0))
            .filter(pl.col("spare") >= 0)
        )
        support = support.filter(~is_taken)
    return pl.concat(chosen)
