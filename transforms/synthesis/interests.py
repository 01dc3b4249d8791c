"""How likes and dislikes run their course, pooled over the real users' claims, and new ones drawn from that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit

from personaworlds.schemas.vocabulary import Dynamics, Kind, Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.random_choice import weighted_choice
from personaworlds.transforms.synthesis.copula import Copula

LIKE, DISLIKE, TURN = STANCES = ("like", "dislike", "turn")
# A course is given in shares of the user's rows. It runs from `onset` to `end`, and pauses or turns in between.
TIMES = ("onset", "pause", "resume", "end")
RATES = ("positive_before", "positive_after", "explicit")
COURSE = ("logit_share", *TIMES, *RATES)
GIVEN = ("log_rows", "log_topic_share", "positive", "explicit_positive")
# How strongly a person's tastes steer which topics they take a stance on.
AFFINITY = 2.0
# People are drawn for in batches, as each needs a number for every topic.
BATCH = 2000


def stances_held(claims: pl.DataFrame) -> pl.DataFrame:
    """By `user`, on how many topics they take each of the `STANCES`."""
    by_topic = claims.filter(kind=Kind.INTEREST).group_by("user", pl.col("topic_ids").list.first())
    stances = by_topic.agg(stance=pl.when(pl.len() > 1).then(pl.lit(TURN)).otherwise(pl.first("polarity")))
    return stances.group_by("user").agg((pl.col("stance") == stance).sum().alias(stance) for stance in STANCES)


def real_interests(real: Shard, found: Claims) -> tuple[pl.DataFrame, pl.Series]:
    """A row per user and claimed topic, with its `stance`, `pattern` and `COURSE`; and the `obs` within them."""
    claims = found.claims.filter(kind=Kind.INTEREST).with_columns(topic_id=pl.col("topic_ids").list.first())
    rows = real.observed.select("obs", "user", "item", "positive", "explicit", n=pl.len().over("user"))
    rows = rows.with_columns(at=(pl.int_range(pl.len()).over("user") + 0.5) / pl.col("n"))
    cited = found.evidence.filter(relation=Relation.SUPPORTS).join(rows.select("obs", "at"), on="obs")
    spans = cited.sort("obs").group_by("claim_id").agg(
        onset=pl.first("at"),
        end=pl.last("at"),
        resume=pl.col("at").get(pl.col("at").diff().fill_null(0).arg_max()),
        gap=pl.col("at").diff().max().fill_null(0),
        n_cited=pl.len(),
    )  # fmt: skip
    turns = pl.len() > 1
    courses = claims.join(spans, on="claim_id").sort("onset", "claim_id").group_by("user", "topic_id").agg(
        stance=pl.when(turns).then(pl.lit(TURN)).otherwise(pl.first("polarity")),
        pattern=pl.when(turns).then(pl.first("polarity")).otherwise(pl.first("dynamics")),
        onset=pl.first("onset"),
        pause=pl.when(turns).then(pl.last("onset")).otherwise(pl.first("resume") - pl.first("gap")),
        resume=pl.when(turns).then(pl.last("onset")).otherwise(pl.first("resume")),
        end=pl.max("end"),
        n_cited=pl.sum("n_cited"),
    )  # fmt: skip
    # The first and last of n events lie inside their window, by one n-th of it on average.
    margin = (pl.col("end") - pl.col("onset")) / pl.col("n_cited")
    courses = courses.with_columns(onset=(pl.col("onset") - margin).clip(0), end=(pl.col("end") + margin).clip(0, 1))
    on_topic = rows.join(real.item_topics.select("item", pl.col("topic_id").cast(pl.Int64)), on="item")
    inside = on_topic.join(courses, on=["user", "topic_id"]).filter(pl.col("at").is_between("onset", "end"))
    is_after = (pl.col("stance") == TURN) & (pl.col("at") >= pl.col("resume"))
    measured = inside.group_by("user", "topic_id").agg(
        share=pl.len() / pl.first("n"),
        positive_before=pl.col("positive").filter(~is_after).mean(),
        positive_after=pl.col("positive").filter(is_after).mean(),
        explicit=pl.col("explicit").filter("positive").mean().fill_null(0),
    )
    share = (pl.col("share") / _length()).clip(0.001, 0.95)
    courses = courses.join(measured, on=["user", "topic_id"]).with_columns(
        positive_before=pl.coalesce("positive_before", "positive_after"),
        positive_after=pl.coalesce("positive_after", "positive_before"),
        logit_share=(share / (1 - share)).log(),
    )
    return courses.sort("user", "topic_id"), inside["obs"]


def _length() -> pl.Expr:
    paused = pl.when(pattern=Dynamics.VARIED).then(pl.col("resume") - pl.col("pause")).otherwise(0)
    return (pl.col("end") - pl.col("onset") - paused).clip(0.01)


@dataclass(frozen=True)
class Pattern:
    """The courses of one kind: a linear regression on `GIVEN`, and a copula of what it leaves."""

    share: float
    slopes: FloatArray
    residuals: Copula

    @classmethod
    def fit(cls, courses: pl.DataFrame, share: float, crowd: int) -> Self:
        given, course = courses.select(GIVEN).to_numpy(), courses.select(COURSE).to_numpy()
        from sklearn.linear_model import Ridge

        slopes = Ridge(alpha=1).fit(given, course).coef_
        return cls(share, slopes, Copula.fit(pl.DataFrame(course - given @ slopes.T, list(COURSE)), crowd // 2))

    def draw(self, interests: pl.DataFrame) -> pl.DataFrame:
        expected = np.einsum("ig,cg->ic", interests.select(GIVEN).to_numpy(), self.slopes)
        course = self.residuals.draw("course", interests["key"].to_numpy()).to_numpy() + expected
        times = np.sort(course[:, 1 : 1 + len(TIMES)].clip(0, 1), axis=1)
        columns = np.c_[expit(course[:, 0]), times, course[:, -len(RATES) :].clip(0, 1)]
        return interests.hstack(pl.DataFrame(columns, ["share", *TIMES, *RATES], orient="row"))


@dataclass(frozen=True)
class Interests:
    patterns: dict[str, dict[str, Pattern]]
    """By stance. A pattern that fewer than `crowd` users have is left out."""
    fans: dict[str, FloatArray]
    """By stance, each topic's weight. Topics with fewer than `crowd` users share one."""
    taste_topics: FloatArray
    """Tastes by topics: the share of a taste's rows that are on the topic."""
    mean_mix: FloatArray
    related: sparse.csr_array
    """Topics by topics: whether they are too close to stand for different tastes."""

    @property
    def topic_shares(self) -> FloatArray:
        return self.mean_mix @ self.taste_topics

    @classmethod
    def fit(
        cls,
        courses: pl.DataFrame,
        users: pl.DataFrame,
        taste_topics: FloatArray,
        mean_mix: FloatArray,
        related: pl.DataFrame,
        crowd: int,
    ) -> Self:
        """`users` has the features of each user, in order."""
        shares = mean_mix @ taste_topics
        courses = courses.filter(shares[courses["topic_id"]] > 0)
        courses = courses.hstack(users.select("log_rows", "positive", "explicit_positive")[courses["user"]])
        courses = courses.with_columns(log_topic_share=np.log(shares[courses["topic_id"]]))
        common = courses.filter(pl.n_unique("user").over("stance", "pattern") >= crowd)
        patterns, fans = {}, {}
        for (stance,), own in common.sort("stance", maintain_order=True).group_by("stance", maintain_order=True):
            groups = sorted(own.partition_by("pattern", as_dict=True).items())
            patterns[stance] = {name: Pattern.fit(rows, len(rows) / len(own), crowd) for (name,), rows in groups}
            counts = np.bincount(own["topic_id"], minlength=len(shares)).astype(np.float64)
            is_rare = (counts < crowd) & (shares > 0)
            # Among those, the commoner topics get more.
            pooled = np.sqrt(shares) * is_rare
            fans[stance] = np.where(is_rare, counts[is_rare].sum() * pooled / max(pooled.sum(), 1e-12), counts)
        pairs = sparse.csr_array((np.ones(len(related), bool), tuple(related.to_numpy().T)), shape=(len(shares),) * 2)
        return cls(patterns, fans, taste_topics, mean_mix, pairs)

    def draw(self, people: pl.DataFrame, mixes: FloatArray) -> pl.DataFrame:
        """A row per interest: `person`, `topic_id`, `pattern`, `share`, `TIMES` and `RATES`."""
        starts = range(0, len(people), BATCH)
        chosen = pl.concat(
            self._topics(people.with_row_index("person")[at : at + BATCH], mixes[at : at + BATCH]) for at in starts
        )
        chosen = chosen.hstack(people.select("log_rows", "positive", "explicit_positive")[chosen["person"]])
        chosen = chosen.with_columns(log_topic_share=np.log(self.topic_shares[chosen["topic_id"]]))
        empty = dict.fromkeys(("share", *TIMES, *RATES), pl.Float64) | {"pattern": pl.String}
        drawn = [chosen.clear().hstack(pl.DataFrame(schema=empty))]
        for stance, patterns in self.patterns.items():
            own = chosen.filter(stance=stance)
            shares = {name: pattern.share for name, pattern in patterns.items()}
            own = own.with_columns(pattern=weighted_choice(shares, "pattern", own["key"].to_numpy()))
            drawn += [pattern.draw(own.filter(pattern=name)) for name, pattern in patterns.items()]
        return pl.concat(drawn, how="diagonal").sort("person", "topic_id")

    def _topics(self, people: pl.DataFrame, mixes: FloatArray) -> pl.DataFrame:
        """Samples each person's topics by the Gumbel trick. No two are related, or they would make one claim."""
        keys, topics = people["key"].to_numpy(), np.arange(len(self.topic_shares))
        lift = (mixes @ self.taste_topics + 1e-12) / (self.topic_shares + 1e-12)
        noise = -np.log(1 - keyed_random.uniform("topic", keys[:, None], topics)) + 1e-300
        weights = lift**AFFINITY / noise
        schema = pl.Schema({"person": pl.Int64, "topic_id": pl.Int64, "key": pl.UInt64, "stance": pl.String})
        chosen = [pl.DataFrame(schema=schema)]
        for stance, fans in self.fans.items():
            n = (people[stance].to_numpy() + keyed_random.uniform(stance, keys)).astype(np.int64)
            for nth in range(n.max(initial=0)):
                row = np.flatnonzero(n > nth)
                own = weights[row] * fans
                row, topic = row[own.max(axis=1) > 0], own.argmax(axis=1)[own.max(axis=1) > 0]
                weights[row] *= ~self.related[topic].toarray()
                columns = people["person"].gather(row), topic, keyed_random.bits("interest", keys[row], topic)
                drawn = pl.DataFrame(dict(zip(schema, columns, strict=False)))
                chosen.append(drawn.with_columns(stance=pl.lit(stance)).cast(schema))
        return pl.concat(chosen)
