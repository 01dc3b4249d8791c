"""The answer key to the plot of each life."""

from enum import StrEnum

from personaworlds.schemas.table import INTEGER, INTEGERS, TEXT, TEXTS, TIME, USER_ID, Column, Table


class Source(StrEnum):
    FRIEND = "friend"
    JOB = "job"
    HOME = "home"
    TRIP = "trip"
    EPISODE = "episode"
    CONFIDENCE = "confidence"
    ERRAND = "errand"
    LIKE = "like"
    NEW_LIKE = "new_like"
    ENDED_LIKE = "ended_like"


class Role(StrEnum):
    OPENING = "opening"
    QUESTION = "question"
    PLAN = "plan"
    CHANGE = "change"
    CANCEL = "cancel"
    ACTION = "action"
    OUTCOME = "outcome"
    FOLLOW_UP = "follow_up"
    REFLECTION = "reflection"


class Asked(StrEnum):
    DETAIL = "detail"
    LATEST = "latest"
    WHY = "why"
    SUM = "sum"
    ACROSS = "across"


STORYLINES = Table(
    "storylines",
    "truth",
    "The steps of each story. All but confidences and errands unfold across platforms. Invented.",
    ("user_id", "seq"),
    (
        USER_ID,
        Column("storyline_id", TEXT, "An opaque id. It holds in the versions that continue this one."),
        Column("seq", INTEGER, "The step's event; of direct messages, the first.", references="events.seq"),
        Column("role", TEXT, "What the step does in the story.", vocabulary=Role),
        Column(
            "cause_seq", INTEGER, "The step that caused it; null for the first.", nullable=True, references="events.seq"
        ),
        Column("kind", TEXT, "The kind of story, such as `dinner_party`."),
        Column("source", TEXT, "What the story grows from.", vocabulary=Source),
        Column("claim_id", TEXT, "The like that it grows from, if any.", nullable=True, references="claims.claim_id"),
    ),
)

STORY_QUESTIONS = Table(
    "story_questions",
    "truth",
    "What a user could ask about a story once it has run its course. The tasks draw on these.",
    ("user_id", "question_id"),
    (
        USER_ID,
        Column("question_id", TEXT, "An opaque id. It holds in the versions that continue this one."),
        Column("storyline_id", TEXT, "The story."),
        Column("seq", INTEGER, "The story's last step.", references="events.seq"),
        Column(
            "asks_for",
            TEXT,
            "A `detail`, a corrected value's `latest`, `why` a plan changed, a `sum`, or a link `across` platforms.",
            vocabulary=Asked,
        ),
        Column("text", TEXT, "The question, in the user's person."),
        Column("answer", TEXT, "A few words, or a number."),
        Column("wrong_answers", TEXTS, "What other tellings of the story have in its place."),
        Column("evidence_seqs", INTEGERS, "Where its answer and its premises are first said.", references="events.seq"),
        Column("fact_ids", TEXTS, "The facts that it needs.", references="facts.fact_id"),
    ),
)

STANDING = {
    "work": "Where they work: at a `desk`, in `shifts` or on `site`.",
    "expertise": "What their job makes them expert in, such as `cooking`, or `none`.",
    "household": "Whether they live `alone`, or with a `partner`, a `family` or `flatmates`.",
    "home": "A `flat` or a `house`.",
    "tenure": "Whether the user `rents` or `owns` it.",
    "pet": "A `dog`, a `cat` or `none`.",
    "transport": "A `car`, a `bike` or `transit`.",
    "money": "`tight`, `steady` or `comfortable`.",
    "cooking": "`beginner` or `confident`.",
    "fitness": "`low` or `active`.",
    "health": "`fine`, or a `bad_knee` or a `bad_back`.",
    "sibling": "A `sister`, a `brother` or `none`.",
    "parents": "Whether they live `near` or `far`.",
}

STANDING_FACTS = Table(
    "standing_facts",
    "truth",
    "Each user's circumstances, with a new row whenever a story changes one. Invented, and owing nothing to the log.",
    ("user_id", "valid_from"),
    (
        USER_ID,
        Column("valid_from", TIME, "The start of the life, or the time of the change."),
        Column("valid_to", TIME, "The next change; null for the last row.", nullable=True),
        Column("seq", INTEGER, "The step that made the change; null at first.", nullable=True, references="events.seq"),
        *(Column(key, TEXT, description) for key, description in STANDING.items()),
    ),
)

SCRIPTS_USED = Table(
    "scripts_used",
    "truth",
    "The scripts that each life has used, and the stories that are open at its end. `build --continue` reads it.",
    ("user_id", "script_key"),
    (
        USER_ID,
        Column("script_key", INTEGER, "A hash of a script of the library, with one of its endings."),
        Column("times", INTEGER, "How often the life has used it."),
        Column("storyline_id", TEXT, "Its story, if that has steps still to come; else null.", nullable=True),
        Column("cast_key", INTEGER, "The key of the open story's random choices.", nullable=True),
        Column("day_zero", INTEGER, "The local day on which the open story began, counted from 1970.", nullable=True),
        Column("nth", INTEGER, "The open story's number, which decides the friends in it.", nullable=True),
    ),
)

TABLES = (STORYLINES, STORY_QUESTIONS, STANDING_FACTS, SCRIPTS_USED)
