"""What is true of each user, when, and on what evidence."""

from enum import StrEnum

from personaworlds.schemas.table import FLAG, INTEGER, INTEGERS, REAL, TEXT, TIME, USER_ID, AsOfView, Column, Table
from personaworlds.schemas.vocabulary import Dynamics, Horizon, Kind, Link, Polarity, Relation, State


class Trait(StrEnum):
    """The habits, then the motives."""

    DAILY_RHYTHM = "daily_rhythm"
    EXPLORER = "explorer"
    LOYALIST = "loyalist"
    PRIVATE_HOBBY = "private_hobby"
    INTELLECTUAL_CURIOSITY = "intellectual_curiosity"
    ASPIRATION = "aspiration"
    IDENTITY_ANCHOR = "identity_anchor"
    PARASOCIAL_ATTACHMENT = "parasocial_attachment"


class Basis(StrEnum):
    COHORT = "cohort"
    SMALL_COHORT = "small_cohort"
    OWN_HISTORY = "own_history"
    EVIDENCE_RULE = "evidence_rule"
    LAPSED = "lapsed"


CLAIMS = Table(
    "claims",
    "truth",
    "Statements about a user, each resting on observed events.",
    ("claim_id",),
    (
        USER_ID,
        Column("claim_id", TEXT, "An opaque id. It holds in later versions that keep the topics."),
        Column("kind", TEXT, "The kind of claim.", vocabulary=Kind),
        Column("trait", TEXT, "Which habit or motive it is; null for an interest.", nullable=True, vocabulary=Trait),
        Column("polarity", TEXT, "Null where it has no meaning.", nullable=True, vocabulary=Polarity),
        Column("statement", TEXT, "The claim in words."),
        Column("topic_ids", INTEGERS, "The topics that it is about.", references="topics.topic_id"),
        Column("dynamics", TEXT, "Its course over the whole history.", vocabulary=Dynamics),
        Column("horizon", TEXT, "Whether it lasts.", vocabulary=Horizon),
        Column(
            "expected_end",
            TIME,
            "When a short-term claim is expected to lapse, judged from the whole history; null for the others.",
            nullable=True,
        ),
        Column("sensitive", FLAG, "Whether it rests on a sensitive topic."),
        Column(
            "basis",
            TEXT,
            "What it was tested against: the `cohort`, a `small_cohort` of under ten users, or `own_history` alone. "
            "`evidence_rule` is the weakest: the log was too small to test it. A `lapsed` one passed only in an "
            "earlier version that this one continues.",
            vocabulary=Basis,
        ),
        Column(
            "effect",
            REAL,
            "Its strength over the whole history: the natural log of its supporting events over the number expected.",
            nullable=True,
        ),
        Column(
            "q_value",
            REAL,
            "For an interest, the expected share of false ones among the release's interests at least as sure. "
            "For a habit or a motive, the false discovery rate among the user's. Null if untested or lapsed.",
            nullable=True,
        ),
        Column("withheld_from", TIME, "When the user asked that it not be used.", nullable=True),
        Column(
            "flagged",
            FLAG,
            "Whether the bespoke writer's model found that the first supporting items do not fit the claim, "
            "which stands either way. Null where no model looked.",
            nullable=True,
        ),
    ),
    AsOfView(
        "The answer key at t: each claim's state then, less whatever describes the whole history.",
        """
        SELECT claims.* EXCLUDE (dynamics, horizon, effect, q_value, expected_end, flagged)
            REPLACE (CASE WHEN withheld_from < t::TIMESTAMPTZ THEN withheld_from END AS withheld_from),
            state, valid_from, n_support, n_contradict
        FROM claims JOIN claim_states USING (user_id, claim_id)
        WHERE valid_from <= t::TIMESTAMPTZ AND (valid_to IS NULL OR t::TIMESTAMPTZ < valid_to)
        """,
        order=("valid_from", "claim_id"),
    ),
)

CLAIM_ID = Column("claim_id", TEXT, "The claim.", references="claims.claim_id")

EVIDENCE = Table(
    "evidence",
    "truth",
    "The events that each claim cites.",
    ("claim_id", "seq", "relation"),
    (
        USER_ID,
        CLAIM_ID,
        Column("seq", INTEGER, "The event.", references="events.seq"),
        Column("relation", TEXT, "Only `supports` and `contradicts`, both observed, count.", vocabulary=Relation),
    ),
    AsOfView(
        "The events before t that those claims cite.",
        """
        SELECT evidence.*, events.ts
        FROM evidence JOIN events USING (user_id, seq) SEMI JOIN claims_as_of(t) USING (user_id, claim_id)
        WHERE events.ts < t::TIMESTAMPTZ
        """,
    ),
)

CLAIM_STATES = Table(
    "claim_states",
    "truth",
    "What was true when, from earlier events alone.",
    ("claim_id", "valid_from"),
    (
        USER_ID,
        CLAIM_ID,
        Column("valid_from", TIME, "The start of the state. It counts only events before this time."),
        Column("valid_to", TIME, "The start of the next state; null for the last.", nullable=True),
        Column("state", TEXT, "The claim's standing.", vocabulary=State),
        Column("n_support", INTEGER, "Supporting events before `valid_from`."),
        Column("n_contradict", INTEGER, "Contradicting events before `valid_from`."),
    ),
)

CLAIM_LINKS = Table(
    "claim_links",
    "truth",
    "How one user's claims relate.",
    ("claim_id", "other_claim_id", "relation"),
    (
        USER_ID,
        CLAIM_ID,
        Column("other_claim_id", TEXT, "The claim that it points to.", references="claims.claim_id"),
        Column("relation", TEXT, "`shifts_to` runs from old to new.", vocabulary=Link),
    ),
)

TABLES = (CLAIMS, EVIDENCE, CLAIM_STATES, CLAIM_LINKS)
