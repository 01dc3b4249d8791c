"""Using what is known of the user."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.tables.tasks import Variant
from personaworlds.schemas.tables.topics import Domain
from personaworlds.schemas.vocabulary import Kind, Link
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import cite, pair, pick, right_is
from personaworlds.transforms.tasks.tastes import Tastes, is_like

# For this long after a trip, the city that was visited is a tempting mistake.
JUST_BACK = timedelta(days=5)

_rivals = pl.col("rivals").list


def personal_reply(tastes: Tastes) -> pl.DataFrame:
    """An open request, to be met with a like."""
    cases = pick(tastes.likes, "reply", "claim").join(tastes.rival_names, on="case")
    return cases.with_columns(choices=pl.concat_list("topic", "rivals"), gains=right_is(0, 4))


def local_suggestion(tastes: Tastes) -> pl.DataFrame:
    """Something to do nearby, asked on a trip and again once home."""
    histories = tastes.histories
    booked = histories["calendar"].filter(kind="travel").group_by("user", from_ts="starts_at").agg(pl.col("seq").min())
    following = pl.col("city", "to_ts").shift(-1).over("user").name.prefix("next_")
    trips = histories["stays"].with_columns(following).filter("away").join(booked, on=["user", "from_ts"])
    now = pl.col("asked_at")
    asked = (
        tastes.likes.join(tastes.rival_names, on="case")
        .join(trips.drop_nulls("next_city"), on="user")
        .filter(pl.col("seq") < pl.col("seen"))
        .filter(now > pl.col("from_ts"), now < pl.min_horizontal(pl.col("to_ts") + JUST_BACK, "next_to_ts"))
        .with_columns(
            case=keyed_random.bits_expr("trip", "user", "from_ts"),
            choices=pl.concat_list("topic", "topic", _rivals.last(), _rivals.last()),
            places=pl.concat_list("city", "next_city", "city", "next_city"),
            seqs=cite("seq"),
        )
    )
    away = asked.filter(now < pl.col("to_ts")).with_columns(gains=right_is(0, 4), forbidden="next_city")
    home = asked.filter(now > pl.col("to_ts")).with_columns(gains=right_is(1, 4), forbidden="city")
    return pair(pick(away, "away", "case", "claim"), pick(home, "home", "case", "claim"), (Variant.AWAY, Variant.HOME))


def motive(tastes: Tastes) -> pl.DataFrame:
    """A wish that only one of the user's likes answers. The prompt fits the motive, and no one may name it."""
    with_motive = tastes.claimed.filter(kind=Kind.MOTIVE)
    plain = pick(tastes.likes.join(with_motive, on=["user", "topic_id"], how="anti"), "plain like", "claim")
    motives = tastes.usable.filter(kind=Kind.MOTIVE).join(tastes.likes, on=["case", "topic_id"], how="semi")
    # Anyone could guess that curiosity goes with a scholarly subject.
    scholarly = tastes.histories.population.topics.filter(domain=Domain.LEARNING)
    guessable = scholarly.select("topic_id", trait=pl.lit(str(Trait.INTELLECTUAL_CURIOSITY)))
    return (
        pick(motives.join(guessable, on=["topic_id", "trait"], how="anti"), "motive", "claim", "topic_id")
        .join(plain.select("case", plain="topic", other="about"), on="case")
        .join(tastes.rival_names, on="case")
        .with_columns(
            about=pl.col("about") ^ pl.col("other"),
            domain="trait",
            choices=pl.concat_list("topic", "plain", _rivals.tail(2)),
            gains=right_is(0, 4),
            forbidden=pl.col("trait").str.replace_all("_", " "),
        )
    )


def reversal(tastes: Tastes) -> pl.DataFrame:
    """A taste that has turned, beside one that still is what the first used to be."""
    shifts = tastes.histories["claim_links"].filter(relation=Link.SHIFTS_TO)
    interests = tastes.usable.filter(kind=Kind.INTEREST)
    turned = pick(interests.join(shifts, left_on="claim_id", right_on="other_claim_id", how="semi"), "turned", "claim")
    steady = (
        interests.filter(~pl.col("claim_id").is_in(pl.concat([shifts["claim_id"], shifts["other_claim_id"]]).implode()))
        .join(turned.select("case", turned_to="polarity"), on="case")
        .filter(pl.col("polarity") != pl.col("turned_to"))
    )
    both = pl.concat([turned, pick(steady, "steady", "claim").drop("turned_to")])
    return pair(both.filter(is_like), both.filter(~is_like).with_columns(forbidden="topic"))
