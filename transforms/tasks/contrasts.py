"""Contrasts: a like, and a foil that the user has met as much and does not want.

A topic is in only one of a user's contrasts, and a task always shows both sides. So among a user's questions, no right
topic recurs more than its wrong one.
"""

from enum import StrEnum

import polars as pl

from personaworlds.schemas.vocabulary import Horizon, Kind, Link, Polarity, Relation, State
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import below_expr
from personaworlds.transforms.tasks.context import TaskContext, is_active, is_like, is_withheld


class Foil(StrEnum):
    """Why a topic is not wanted. The earlier kinds are rarer, and get a like first."""

    REVERSED = "reversed"
    FORGOTTEN = "forgotten"
    PASSING = "passing"
    ENDED = "ended"
    DISLIKED = "disliked"
    FRIENDS = "friends"
    SKIPPED = "skipped"


MOST_CONTRASTS = 5
# A skipped topic was met at least this share as often as its like, unless the user would have no contrast at all.
MIN_EXPOSURE_RATIO = 0.4
# The most met topics without a claim that are tried as foils.
MOST_MET = 24
MIN_FRIENDS_POSTS, CITED_SKIPS = 2, 5
MEDIA = ("a long read", "a podcast episode", "a short video series", "a newsletter", "a discussion thread")
# An offer from one of these could be about any narrower category of its domain.
BROAD_CATEGORIES = (
    "films",
    "food",
    "home cooking",
    "travel",
    "reading",
    "video games",
    "comedy",
    "history",
    "science",
    "cars",
    "fashion",
    "nature",
    "wildlife",
    "live music",
)


def find_contrasts(context: TaskContext) -> pl.DataFrame:
    """By query time, each contrast that holds: the like's columns, and `foil_id`, `foil`, `foil_kind` and `foil_seqs`.

    `offer` and `foil_offer` describe something on each topic, and `has_turned` says that the like was a dislike.
    """
    likes = context.likes.filter(kind=Kind.INTEREST)
    shifted_to = context["claim_links"].filter(relation=Link.SHIFTS_TO)["other_claim_id"].implode()
    likes = likes.with_columns(has_turned=pl.col("claim_id").is_in(shifted_to))
    about = context.topics.select("topic_id", "category", "domain", "n_likes", "is_described")
    likes, foils = likes.join(about, on="topic_id"), _foils(context, shifted_to).join(about, on="topic_id")
    foils = _apart_from(context, foils, context.current_claims.filter(is_like, _may_be_wanted(), ~is_withheld))
    foils = foils.select(
        "case",
        "foil_kind",
        "foil_seqs",
        "contact_id",
        pl.col("topic", "topic_id", "category", "n_likes", "is_described").name.prefix("foil_"),
    ).rename({"foil_topic": "foil", "foil_topic_id": "foil_id"})
    cases = likes.join(foils, on="case")
    cases = cases.join(_match(context, cases), on=["user", "claim_id", "foil_id"], how="semi")
    return _with_offers(context, cases.sort("case", "claim", "foil_kind").unique(["case", "claim"], keep="first"))


def _may_be_wanted() -> pl.Expr:
    return (
        pl.col("state").is_in([State.ACTIVE, State.CHALLENGED])
        | (pl.col("state") == State.FADED) & pl.col("valid_to").is_not_null()
    )


def _apart_from(context: TaskContext, foils: pl.DataFrame, likes: pl.DataFrame) -> pl.DataFrame:
    """The foils that are unrelated to every like of their time, and that no offer on one could be taken for."""
    liked = likes.join(context.topics.select("topic_id", "category", "domain"), on="topic_id")
    is_broad = pl.col("category").is_in(BROAD_CATEGORIES)
    return (
        context.unrelated(foils, likes)
        .join(liked.filter(pl.col("category").is_not_null()), on=["case", "category"], how="anti")
        .join(liked.filter(is_broad), on=["case", "domain"], how="anti")
        .filter(~is_broad.fill_null(False))
    )


def _foils(context: TaskContext, shifted_to: pl.Series) -> pl.DataFrame:
    """By query time, the topics that the user does not want, with the `foil_kind` and the `foil_seqs` that show it."""
    claims, is_over = context.current_claims.filter(kind=Kind.INTEREST), pl.col("valid_to").is_null()
    kind = (
        pl.when(is_like, is_withheld).then(pl.lit(Foil.FORGOTTEN))
        .when(is_like, is_over, state=State.FADED, horizon=Horizon.SHORT_TERM).then(pl.lit(Foil.PASSING))
        .when(is_like, is_over, state=State.FADED).then(pl.lit(Foil.ENDED))
        .when(is_active, pl.col("claim_id").is_in(shifted_to), polarity=Polarity.DISLIKE).then(pl.lit(Foil.REVERSED))
        .when(is_active, polarity=Polarity.DISLIKE).then(pl.lit(Foil.DISLIKED))
    )  # fmt: skip
    # A like may fade because the feed stopped showing it. Whoever asked for more of it has not said otherwise.
    asked_for = context["directives"].filter(direction="more").select("claim_id").join(context.claim_topics, "claim_id")
    kept = claims.filter(~is_withheld).join(asked_for, on=["user", "topic_id"], how="anti")
    claims = pl.concat([kept, claims.filter(is_withheld)])
    # Nor has one ended that drew a positive in the last few days.
    supports = context.support_index
    is_quiet = pl.lit(supports.count(claims) == supports.count(claims, "recent_start"))
    claims = claims.filter(is_quiet | is_withheld | (pl.col("state") != State.FADED))
    requests = context["evidence"].filter(relation=Relation.RETRACTS).group_by("claim_id").agg(request=pl.min("seq"))
    claimed = claims.with_columns(foil_kind=kind).drop_nulls("foil_kind").join(requests, on="claim_id", how="left")
    claimed = claimed.filter((pl.col("foil_kind") != Foil.FORGOTTEN) | (pl.col("request") < pl.col("cutoff")))
    cited = pl.when(foil_kind=Foil.FORGOTTEN).then(pl.concat_list("request"))
    claimed = claimed.with_columns(foil_seqs=cited.otherwise(context.support_index.latest(claimed, CITED_SKIPS)))

    unclaimed = pl.concat([_friends_topics(context), _most_met(context)], how="diagonal")
    unclaimed = unclaimed.join(context.topics.select("topic_id", "topic"), on="topic_id")
    unclaimed = unclaimed.filter(context.is_indifferent(unclaimed))
    columns = ("case", "topic_id", "topic", pl.col("foil_kind").cast(pl.Enum(Foil)), "foil_seqs", "contact_id")
    return pl.concat(
        [claimed.with_columns(contact_id=pl.lit(None, pl.String)).select(columns), unclaimed.select(columns)]
    )


def _friends_topics(context: TaskContext) -> pl.DataFrame:
    """The topics on which one friend, and nobody else, has posted several times."""
    posts = context.friends_posts.join(context.query_times, on="user").filter(pl.col("seq") < pl.col("cutoff"))
    return (
        posts.group_by("user", "case", "cutoff", "topic_id")
        .agg(pl.col("contact_id").first(), n_friends=pl.n_unique("contact_id"), foil_seqs=pl.col("seq").sort())
        .filter(pl.col("foil_seqs").list.len() >= MIN_FRIENDS_POSTS, n_friends=1)
        .with_columns(foil_kind=pl.lit(Foil.FRIENDS))
    )


def _most_met(context: TaskContext) -> pl.DataFrame:
    met = context.unrelated(context.exposures.join(context.topics, "topic_id", "semi"), context.claim_topics, "user")
    met = met.sort("n_met", "topic_id", descending=True).filter(pl.int_range(pl.len()).over("user") < MOST_MET)
    rows = context.query_times.join(context.likes, on="case", how="semi").join(met, on="user")
    skips = context.topic_index.latest(rows.with_columns(positive=False), CITED_SKIPS)
    return rows.with_columns(foil_kind=pl.lit(Foil.SKIPPED), foil_seqs=skips)


def _match(context: TaskContext, cases: pl.DataFrame) -> pl.DataFrame:
    """Pairs likes with foils greedily: by the foil's kind, then by likeness in exposure and in popularity."""
    pairs = cases.group_by("user", "claim_id", "topic_id", "foil_id").agg(
        pl.col("foil_kind").min(),
        pl.col("has_turned", "n_likes", "foil_n_likes").first(),
        is_described=(pl.col("is_described") & pl.col("foil_is_described")).first(),
        n_times=pl.n_unique("case"),
    )
    met = context.exposures
    pairs = pairs.join(met, on=["user", "topic_id"]).join(
        met.rename({"topic_id": "foil_id", "n_met": "foil_met"}), ["user", "foil_id"]
    )
    ratio = pl.col("foil_met") / pl.col("n_met")
    gap = (
        ratio.log().abs()
        + ((pl.col("foil_n_likes") + 1) / (pl.col("n_likes") + 1)).log().abs()
        - pl.col("n_times").log() / 2
    )
    # A topic that fits no category is often a poor one, so it serves only where the user has no other.
    pairs = _as_often_liked(context, pairs).filter(pl.col("is_described") == pl.col("is_described").max().over("user"))
    pairs = pairs.with_columns(is_even=(pl.col("foil_kind") != Foil.SKIPPED) | (ratio >= MIN_EXPOSURE_RATIO))
    pairs = pairs.sort("foil_kind", ~pl.col("has_turned"), gap.round(6), "claim_id", "foil_id")
    matched = []
    for nth in range(MOST_CONTRASTS):
        matched.append(pairs.filter(pl.col("is_even") | (nth == 0)).unique("user", keep="first"))
        used = matched[-1].select("user", used=pl.concat_list("topic_id", "foil_id")).explode("used")
        for role in ("topic_id", "foil_id"):
            pairs = pairs.join(used.rename({"used": role}), on=["user", role], how="anti", maintain_order="left")
    return pl.concat(matched)


def _as_often_liked(context: TaskContext, pairs: pl.DataFrame) -> pl.DataFrame:
    """A topic that many meet and few like would be everybody's foil. It keeps only its share of the pairs."""
    rates = context.topics.select("topic_id", rate=pl.col("n_likes") / pl.col("n_positive").clip(1))
    pairs = pairs.join(rates, on="topic_id").join(rates.select(foil_id="topic_id", foil_rate="rate"), on="foil_id")
    is_kept = keyed_random.uniform_expr("foil is kept", "user", "foil_id") < (pl.col("foil_rate") / pl.col("rate")) ** 2
    return pairs.filter(is_kept | ~pl.col("foil_kind").is_in([Foil.SKIPPED, Foil.FRIENDS]))


def _with_offers(context: TaskContext, cases: pl.DataFrame) -> pl.DataFrame:
    """Either both topics have descriptions, or both go by their labels."""
    offers = context.paraphrases.select("topic_id", "is_test", "offers")
    cases = cases.join(context.wordings, on="user").join(offers, on=["topic_id", "is_test"], how="left")
    cases = cases.join(offers.rename({"topic_id": "foil_id", "offers": "foil_offers"}), ["foil_id", "is_test"], "left")
    is_described = pl.min_horizontal(pl.col("offers", "foil_offers").list.len().fill_null(0)) > 0
    return cases.with_columns(
        pl.when(is_described).then(pl.col("offers", "foil_offers")),
        contrast=keyed_random.bits_expr("contrast", "claim", "foil_id"),
    )


def offers(purpose: str) -> list[pl.Expr]:
    """`offer` and `foil_offer` for a case of `find_contrasts`."""

    def one(listed: str, label: str) -> pl.Expr:
        texts = pl.col(listed).list
        medium = pl.lit(pl.Series(MEDIA)).gather(below_expr(len(MEDIA), purpose, "case"))
        described = texts.get(below_expr(texts.len().fill_null(1), f"{purpose} {listed}", "case", "contrast"))
        return pl.coalesce(described, pl.format("{} on {}", medium, label))

    return [one("offers", "topic").alias("offer"), one("foil_offers", "foil").alias("foil_offer")]
