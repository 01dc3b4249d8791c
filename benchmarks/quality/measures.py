"""Each measure as a numerator and a denominator, so that several logs can be pooled."""

import polars as pl

from benchmarks.quality.methods import Claimed

Measures = dict[str, tuple[float, float]]

STANCE = ["user_id", "topic", "polarity"]
INTEREST = pl.col("kind") == "interest"


def matched(made: Claimed, truth: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Interest claims, with the planted `topic` that most of their support is on. It must hold over half of it."""
    support = made.cited.filter("supports").join(truth["item_topics"], on="item_id")
    commonest = (
        support.group_by("claim_id", "topic")
        .len()
        .sort("len", "topic")
        .group_by("claim_id")
        .agg(topic=pl.col("topic").last(), coherent=pl.col("len").last() * 2 > pl.col("len").sum())
    )
    claims = made.claims.filter(INTEREST).join(commonest, on="claim_id")
    planted = truth["tastes"].select(*STANCE, planted_dynamics="dynamics")
    return claims.join(planted, on=STANCE, how="left").with_columns(
        true=pl.col("coherent") & pl.col("planted_dynamics").is_not_null()
    )


def against_truth(made: Claimed, truth: dict[str, pl.DataFrame]) -> Measures:
    """Interests in sensitive topics are left out, since by default nothing may be claimed of them."""
    claimable = pl.col("topic").is_in(truth["topics"].filter(~pl.col("sensitive"))["topic"].implode())
    tastes, claims = truth["tastes"].filter(claimable), matched(made, truth)
    right = claims.filter("true")
    found = tastes.join(right, on=STANCE, how="semi")
    cited = made.cited.join(claims, on="claim_id").join(truth["item_topics"], on="item_id", suffix="_of_item")

    measures: Measures = {"Cited events on topic": ((cited["topic"] == cited["topic_of_item"]).sum(), len(cited))}
    for polarity in ("like", "dislike"):
        n_right, n_claims, n_found, n_planted = (
            len(rows.filter(polarity=polarity)) for rows in (right, claims, found, tastes)
        )
        measures[f"{polarity.title()}s: precision"] = n_right, n_claims
        measures[f"{polarity.title()}s: recall"] = n_found, n_planted
    measures["Claims per planted taste"] = len(right), len(right.unique(STANCE))

    reversals = tastes.filter(dynamics="reversed")
    shifted = made.shifts.join(right, on="claim_id").filter(pl.col("other_claim_id").is_in(right["claim_id"].implode()))
    measures["Reversals found"] = len(reversals.join(shifted, on=STANCE, how="semi")), len(reversals)
    measures["Reversals: precision"] = len(shifted.join(reversals, on=STANCE, how="semi")), len(made.shifts)
    correct = pl.col("dynamics") == pl.col("planted_dynamics")
    changing = right.filter(pl.col("planted_dynamics") != "reinforced")
    measures["Dynamics right"] = len(right.filter(correct)), len(right)
    measures["Dynamics right, changing tastes only"] = len(changing.filter(correct)), len(changing)
    return measures | _traits(made, truth["habits"], truth["motives"].filter(claimable))


def _traits(made: Claimed, habits: pl.DataFrame, motives: pl.DataFrame) -> Measures:
    measures: Measures = {}
    for kind, planted in (("habit", habits), ("motive", motives)):
        planted = planted.select("user_id", trait=kind).unique()
        claims = made.claims.filter(kind=kind)
        right = len(claims.join(planted, on=["user_id", "trait"], how="semi"))
        measures[f"{kind.title()}s: precision"] = right, len(claims)
        measures[f"{kind.title()}s: recall"] = right, len(planted)
    return measures


def per_user(made: Claimed, n_users: int, long_term: bool = False) -> tuple[float, float]:
    claims = made.claims.filter(INTEREST)
    return len(claims.filter(horizon="long_term") if long_term else claims), n_users


def against_later(made: Claimed, earlier: pl.DataFrame, later: pl.DataFrame, n_users: int) -> Measures:
    """How well likes predict the same users' later positives. Both frames are positives: `user_id`, `item_id`."""
    likes = made.claims.filter(polarity="like").select("user_id", subject="subjects").explode("subject")
    liked = likes.join(made.subjects, on="subject").select("user_id", "item_id").unique()
    hits = len(later.join(liked, on=["user_id", "item_id"]))

    def predicted(population: pl.DataFrame) -> float:
        shares = population.group_by("item_id").agg(share=pl.len() / len(population))
        rows = liked.join(shares, on="item_id").join(later.group_by("user_id").len(), on="user_id")
        return float((rows["share"] * rows["len"]).sum())

    return {
        "Lift on later positives": (hits, predicted(later)),
        "Lift, by the population's earlier shares": (hits, predicted(earlier)),
        "Users with a like": (likes["user_id"].n_unique(), n_users),
        "Later positives covered": (hits, len(later)),
    }
