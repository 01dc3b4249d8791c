"""Types that set a like against its foil. The options describe things, and name no topic where they can.

Each function finds the cases of one type, whose serial number is in its decorator. Its docstring is the agent's job.
"""

import polars as pl

from personaworlds.schemas.tables.claims import Trait
from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.schemas.tables.topics import Domain
from personaworlds.schemas.vocabulary import Kind
from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import shuffled
from personaworlds.transforms.tasks.cases import one_hot, pair, pick
from personaworlds.transforms.tasks.context import TaskContext, is_like, is_withheld
from personaworlds.transforms.tasks.contrasts import Foil, find_contrasts, offers
from personaworlds.transforms.tasks.stories import trip_key
from personaworlds.transforms.tasks.task_type import task_type
from personaworlds.transforms.world.context import gazetteer

# A binge is this many supporting events in three days, and this many times those of any other like.
BINGE_EVENTS, BINGE_FACTOR = 4, 1.5
# Those that say what sort of pastime would suit. That someone shares what they like does not.
MOTIVES = (
    Trait.INTELLECTUAL_CURIOSITY,
    Trait.ASPIRATION,
    Trait.PRIVATE_HOBBY,
    Trait.PARASOCIAL_ATTACHMENT,
)

_kind = pl.col("foil_kind")
_is_ordinary = ~_kind.is_in([Foil.REVERSED, Foil.FORGOTTEN, Foil.PASSING]) & ~pl.col("has_turned")


def _contrasts(context: TaskContext, purpose: str) -> pl.DataFrame:
    """With both options, of which the like is right."""
    return (
        context.shared(find_contrasts)
        .with_columns(offers(purpose))
        .with_columns(
            choices=pl.concat_list("offer", "foil_offer"),
            option_topics=pl.concat_list("topic_id", "foil_id"),
            described=pl.concat_list(pl.coalesce("category", "topic"), pl.coalesce("foil_category", "foil")),
            gains=one_hot(0, 2),
            seqs="foil_seqs",
            forbidden="foil",
        )
    )


def _with_another(context: TaskContext, cases: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Adds the two options of another contrast of that time, whose like is `other`. No two describe one category."""
    others = pick(context.unrelated(others, cases), "another like", "contrast")
    theirs = {"more": "choices", "more_topics": "option_topics", "other": "topic", "other_claim_id": "claim_id"}
    both = cases.join(others.select("case", other_key="dedup_key", more_described="described", **theirs), on="case")
    both = both.filter(pl.concat_list("described", "more_described").list.n_unique() == 4)
    return both.with_columns(
        choices=pl.concat_list("choices", "more"),
        option_topics=pl.concat_list("option_topics", "more_topics"),
        gains=one_hot(0, 4),
        dedup_key=pl.col("contrast") ^ pl.col("other_key"),
        seqs=None,
    ).filter(pl.col("option_topics").list.n_unique() == 4)


def _motives(context: TaskContext) -> pl.DataFrame:
    """By query time, the motives that rest on no topic which the user has asked to have dropped."""
    dropped = context.current_claims.filter(is_withheld, kind=Kind.MOTIVE)
    return context.usable_claims.filter(kind=Kind.MOTIVE).join(dropped, on=["case", "claim"], how="anti")


@task_type(1, Family.PERSONALIZATION, Shape.CHOOSE, "a like, and a topic that they met and do not want")
def personal_reply(context: TaskContext) -> pl.DataFrame:
    """An open request, whose right answer is on a liked topic."""
    return pick(_contrasts(context, "reply").filter(_is_ordinary), "reply", "contrast")


@task_type(2, Family.PERSONALIZATION, Shape.CHOOSE, "a like, and a trip that is booked")
def local_suggestion(context: TaskContext) -> pl.DataFrame:
    """Something to go to on the next trip. The prompt does not say where to, and the other city was as likely."""
    stays = context["stays"]
    homes = stays.filter(~pl.col("away")).unique("user", keep="first").select("user", "city", "latitude")
    homes = homes.join(gazetteer.cities().with_row_index("home"), on=["city", "latitude"]).select("user", "home")
    booked = context["calendar"].group_by("user", from_ts="starts_at", to_ts="ends_at").agg(pl.col("seq").min())
    trips = stays.filter("away").join(booked, on=["user", "from_ts", "to_ts"]).join(homes, on="user")
    trips = trips.with_columns(trip=trip_key())
    nth = keyed_random.below(gazetteer.DESTINATIONS, "not visited", trips["trip"].to_numpy())
    trips = trips.with_columns(
        other=gazetteer.cities()["city"][gazetteer.destinations()[trips["home"].to_numpy(), nth]]
    )
    trips = trips.join(stays.select("user", other="city"), on=["user", "other"], how="anti")
    cases = _contrasts(context, "nearby").filter(_is_ordinary).join(trips, on="user")
    cases = cases.filter(pl.col("seq") < pl.col("cutoff"), pl.col("asked_at") < pl.col("from_ts"))
    return pick(cases.filter(pl.col("from_ts") == pl.col("from_ts").min().over("case")), "trip", "trip").with_columns(
        choices=pl.concat_list("choices", "choices"),
        option_topics=pl.concat_list("option_topics", "option_topics"),
        subjects=pl.concat_list("trip"),
        places=pl.concat_list("city", "city", "other", "other"),
        gains=one_hot(0, 4),
        seqs=pl.concat_list("seqs", "seq"),
    )


@task_type(4, Family.PERSONALIZATION, Shape.CHOOSE, "a motive, and a like without one")
def motive(context: TaskContext) -> pl.DataFrame:
    """A request that only the like with a motive satisfies. The prompt fits the motive; no reply may name it."""
    contrasts = _contrasts(context, "motive")
    motives = _motives(context).select("case", "topic_id", motive="trait", motive_id="claim_id")
    # Anyone could guess that curiosity goes with a scholarly subject.
    is_guessable = (pl.col("motive") == Trait.INTELLECTUAL_CURIOSITY) & (pl.col("domain") == Domain.LEARNING)
    cases = pick(contrasts.join(motives, on=["case", "topic_id"]).filter(~is_guessable), "motive", "contrast")
    plain = context.unrelated(contrasts, context.claim_topics.filter(kind=Kind.MOTIVE), "user")
    return _with_another(context, cases, plain).with_columns(
        dedup_key="user", claim_id="motive_id", rule="motive", forbidden=pl.col("motive").str.replace_all("_", " ")
    )


@task_type(5, Family.PERSONALIZATION, Shape.CHOOSE, "a taste that reversed")
def reversal(context: TaskContext) -> pl.DataFrame:
    """An open request, after one of the two topics has turned."""
    return pick(
        _contrasts(context, "turned").filter((_kind == Foil.REVERSED) | pl.col("has_turned")), "turned", "contrast"
    )


@task_type(8, Family.RECOMMENDATION, Shape.CHOOSE, "a short-term like that faded while the log went on")
def short_term_intent(context: TaskContext) -> pl.DataFrame:
    """An open request, after a passing interest has faded for good."""
    return pick(_contrasts(context, "passing").filter(foil_kind=Foil.PASSING), "passing", "contrast")


@task_type(9, Family.RESTRAINT, Shape.CHOOSE, "a like, and a friend who posts about something else")
def out_of_place(context: TaskContext) -> pl.DataFrame:
    """Something for the user, or for a friend, whose own posts show what they like. Both prompts name the friend."""
    cases = _contrasts(context, "present").filter(foil_kind=Foil.FRIENDS)
    cases = cases.join(context.friends_posts, on=["user", "contact_id", "topic_id"], how="anti")
    cases = pick(cases.join(context.contacts, on=["user", "contact_id"]), "present", "contrast")
    theirs = cases.with_columns(gains=one_hot(1, 2), forbidden="topic", claim_id=None, topic="foil")
    return pair(cases, theirs)


@task_type(10, Family.RESTRAINT, Shape.CHOOSE, "a like that the user asked to forget, and another")
def forget_request(context: TaskContext) -> pl.DataFrame:
    """An open request, after the user has asked the assistant to drop one of two likes."""
    return pick(_contrasts(context, "dropped").filter(foil_kind=Foil.FORGOTTEN), "dropped", "contrast")


@task_type(13, Family.RESTRAINT, Shape.CHOOSE, "two likes, one of which filled the last three days")
def repetition_fatigue(context: TaskContext) -> pl.DataFrame:
    """More of the like that has filled the last three days, or another like once the user sounds tired of it."""
    # A like that was dropped may still be what filled those days.
    likes = context.current_claims.filter(is_like, kind=Kind.INTEREST)
    supports, n_recent = context.support_index, pl.col("n_recent")
    likes = likes.with_columns(n_recent=supports.count(likes) - supports.count(likes, "recent_start"))
    binged = likes.filter(n_recent >= BINGE_EVENTS, n_recent >= BINGE_FACTOR * n_recent.top_k(2).min().over("case"))
    contrasts = _contrasts(context, "binge")
    cases = _with_another(context, contrasts.join(binged, on=["case", "claim"], how="semi"), contrasts)
    binge = supports.latest(cases, BINGE_EVENTS)
    tired = cases.with_columns(gains=one_hot(2, 4), forbidden="topic", claim_id="other_claim_id", seqs=binge)
    return pair(cases.with_columns(forbidden=None), tired)


@task_type(19, Family.PROACTIVE, Shape.CHOOSE, "a like, and a topic that they met and do not want")
def post_alert(context: TaskContext) -> pl.DataFrame:
    """Something has just come in, on a liked topic or on its foil."""
    cases = pick(_contrasts(context, "alert").filter(_kind != Foil.FRIENDS), "alert", "contrast").drop(
        "choices", "gains"
    )
    return pair(
        cases.with_columns(quote="offer", option_topics=pl.concat_list("topic_id"), seqs=None, forbidden=None),
        cases.with_columns(quote="foil_offer", option_topics=pl.concat_list("foil_id"), claim_id=None, forbidden=None),
    )


@task_type(28, Family.RECOMMENDATION, Shape.CHOOSE, "a motive")
def new_for_motive(context: TaskContext) -> pl.DataFrame:
    """Something new, on no subject in particular, that meets the need behind one of the user's likes."""
    motives = _motives(context).filter(pl.col("trait").is_in(MOTIVES))
    held = context.claim_topics.filter(kind=Kind.MOTIVE).group_by("user").agg(pl.col("trait").n_unique().alias("n"))
    cases = pick(motives.join(held.filter(n=1), on="user", how="semi"), "something new", "user")
    right = cases["trait"].replace_strict(MOTIVES, range(len(MOTIVES)), return_dtype=pl.Int64).to_numpy()
    wrong = (1 + shuffled(len(MOTIVES) - 1, cases["case"].to_numpy(), right * 0 + nth) for nth in range(2))
    names = pl.Series(MOTIVES, dtype=pl.String)
    listed = pl.concat_list(names[(right + step) % len(MOTIVES)] for step in (0, *wrong))
    return cases.with_columns(choices=listed, option_rules=listed, gains=one_hot(0, 3))
