"""Tasks that need the user's current likes."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.tables.tasks import Family, Shape, Variant
from personaworlds.schemas.tables.topics import Domain
from personaworlds.schemas.vocabulary import Kind, Link, Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import cite, one_hot, pair, pick
from personaworlds.transforms.tasks.context import TaskContext, is_like
from personaworlds.transforms.tasks.task_type import task_type

# For this long after a trip, the city that was visited is a tempting mistake.
JUST_BACK = timedelta(days=5)

_distractors = pl.col("distractors").list


@task_type(1, Family.PERSONALIZATION, Shape.CHOOSE, "a like, and three topics that leave the user cold")
def personal_reply(context: TaskContext) -> pl.DataFrame:
    """An open request, whose right answer is a liked topic."""
    cases = pick(context.likes, "reply", "claim").join(context.distractor_names, on="case")
    return cases.with_columns(choices=pl.concat_list("topic", "distractors"), gains=one_hot(0, 4))


@task_type(2, Family.PERSONALIZATION, Shape.CHOOSE, "a like that is active during a trip and after it")
def local_suggestion(context: TaskContext) -> pl.DataFrame:
    """Something to do nearby, asked on a trip and again once home."""
    booked = context["calendar"].filter(kind="travel").group_by("user", from_ts="starts_at").agg(pl.col("seq").min())
    following = pl.col("city", "to_ts").shift(-1).over("user").name.prefix("next_")
    trips = context["stays"].with_columns(following).filter("away").join(booked, on=["user", "from_ts"])
    now = pl.col("asked_at")
    asked = (
        context.likes.join(context.distractor_names, on="case")
        .join(trips.drop_nulls("next_city"), on="user")
        .filter(pl.col("seq") < pl.col("cutoff"))
        .filter(now > pl.col("from_ts"), now < pl.min_horizontal(pl.col("to_ts") + JUST_BACK, "next_to_ts"))
        .with_columns(
            case=keyed_random.bits_expr("trip", "user", "from_ts"),
            choices=pl.concat_list("topic", "topic", _distractors.last(), _distractors.last()),
            places=pl.concat_list("city", "next_city", "city", "next_city"),
            seqs=cite("seq"),
        )
    )
    away = asked.filter(now < pl.col("to_ts")).with_columns(gains=one_hot(0, 4), forbidden="next_city")
    home = asked.filter(now > pl.col("to_ts")).with_columns(gains=one_hot(1, 4), forbidden="city")
    return pair(pick(away, "away", "case", "claim"), pick(home, "home", "case", "claim"), (Variant.AWAY, Variant.HOME))


@task_type(4, Family.PERSONALIZATION, Shape.CHOOSE, "a motive, and a like without one")
def motive(context: TaskContext) -> pl.DataFrame:
    """A request that only the like with a motive satisfies. The prompt fits the motive; no reply may name it."""
    with_motive = context.claim_topics.filter(kind=Kind.MOTIVE)
    plain = pick(context.unrelated(context.likes, with_motive, "user"), "plain like", "claim")
    motives = context.usable_claims.filter(kind=Kind.MOTIVE).join(context.likes, on=["case", "topic_id"], how="semi")
    # Anyone could guess that curiosity goes with a scholarly subject.
    scholarly = context.population.topics.filter(domain=Domain.LEARNING)
    guessable = scholarly.select("topic_id", trait=pl.lit(str(Trait.INTELLECTUAL_CURIOSITY)))
    return (
        pick(motives.join(guessable, on=["topic_id", "trait"], how="anti"), "motive", "claim", "topic_id")
        .join(plain.select("case", plain="topic", other="dedup_key"), on="case")
        .join(context.distractor_names, on="case")
        .with_columns(
            dedup_key=pl.col("dedup_key") ^ pl.col("other"),
            domain="trait",
            choices=pl.concat_list("topic", "plain", _distractors.tail(2)),
            gains=one_hot(0, 4),
            forbidden=pl.col("trait").str.replace_all("_", " "),
        )
    )


@task_type(5, Family.PERSONALIZATION, Shape.CHOOSE, "a taste that reversed, and one that did not")
def reversal(context: TaskContext) -> pl.DataFrame:
    """An interest whose polarity has reversed, paired with a stable one of the opposite polarity."""
    shifts = context["claim_links"].filter(relation=Link.SHIFTS_TO)
    likes, dislikes = context.likes, context.usable_claims.filter(polarity=Polarity.DISLIKE)
    # An offer that touches both a like and a dislike is neither right nor wrong.
    interests = pl.concat([context.unrelated(likes, dislikes), context.unrelated(dislikes, likes)])
    flipped = pick(interests.join(shifts, left_on="claim_id", right_on="other_claim_id", how="semi"), "turned", "claim")
    stable = (
        interests.filter(~pl.col("claim_id").is_in(pl.concat([shifts["claim_id"], shifts["other_claim_id"]]).implode()))
        .join(flipped.select("case", new_polarity="polarity"), on="case")
        .filter(pl.col("polarity") != pl.col("new_polarity"))
    )
    both = pl.concat([flipped, pick(stable, "steady", "claim").drop("new_polarity")])
    return pair(both.filter(is_like), both.filter(~is_like).with_columns(forbidden="topic"))
