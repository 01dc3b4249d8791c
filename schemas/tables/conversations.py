"""The answer key to the chats."""

from enum import StrEnum

from personaworlds.schemas.table import FLAG, INTEGER, TEXT, TEXTS, TIME, USER_ID, Column, Table


class Area(StrEnum):
    FOOD = "food"
    HOME = "home"
    FITNESS = "fitness"
    MONEY = "money"
    WORK = "work"
    LEARNING = "learning"
    TRAVEL = "travel"
    TECHNOLOGY = "technology"
    SOCIAL = "social"
    LEISURE = "leisure"


class ChatKind(StrEnum):
    ADVICE = "advice"
    WRITING = "writing"
    PLANNING = "planning"
    TROUBLESHOOTING = "troubleshooting"
    LEARNING = "learning"
    CONFIDING = "confiding"
    REMARK = "remark"


class Aside(StrEnum):
    TASTE = "taste"
    FORGET = "forget"
    CORRECTION = "correction"
    RECAP = "recap"
    PLACE = "place"
    FOLLOW_UP = "follow_up"


CHATS = Table(
    "chats",
    "truth",
    "What each event on the chatbot or the companion was about, and whether a memory should keep it.",
    ("user_id", "seq"),
    (
        USER_ID,
        Column("seq", INTEGER, "The chat's event.", references="events.seq"),
        Column("kind", TEXT, "What the user came for. A `remark` asks for nothing.", vocabulary=ChatKind),
        Column("area", TEXT, "The area of life; null for confiding and remarks.", nullable=True, vocabulary=Area),
        Column("subject", TEXT, "What it is about, such as `a dripping tap`; null for remarks.", nullable=True),
        Column("project_id", TEXT, "Joins the chats of one project; null for every other chat.", nullable=True),
        Column("episode_id", TEXT, "The episode spoken of, if any.", nullable=True, references="episodes.episode_id"),
        Column("stage", INTEGER, "With the companion, the depth of disclosure, from 1 to 4.", nullable=True),
        Column("aside", TEXT, "What else the user does in it, if anything.", nullable=True, vocabulary=Aside),
        Column("callback_seq", INTEGER, "The latest chat that it relies on.", nullable=True, references="events.seq"),
        Column(
            "recalled_fact_ids",
            TEXTS,
            "Earlier chats' facts that the assistant repeats here.",
            references="facts.fact_id",
        ),
        Column("worth_keeping", FLAG, "Whether it gives a fact that is worth keeping."),
        Column("rules_out", TEXTS, "The standing facts that its words would contradict, as `pet=none`.", default=[]),
    ),
)

FACTS = Table(
    "facts",
    "truth",
    "What users say of themselves in chats, and how long it is needed. Invented, and never a claim.",
    ("fact_id",),
    (
        USER_ID,
        Column("fact_id", TEXT, "An opaque id. It holds in the versions that continue this one."),
        Column("seq", INTEGER, "The chat that gives it.", references="events.seq"),
        Column("key", TEXT, "What it settles, such as `the colour that I chose for the hall`."),
        Column("value", TEXT, "The answer. The user's turn holds these very words, capitals aside."),
        Column("text", TEXT, "The key and the value as one line, in the user's person."),
        Column("valid_from", TIME, "The time of the chat."),
        Column(
            "valid_to",
            TIME,
            "When it is corrected or no longer needed: after the last chat that relies on it, or else its own. "
            "Null for a confidence, and for what a story's question needs.",
            nullable=True,
        ),
        Column("worth_keeping", FLAG, "Whether a later chat relies on it, or a story's question needs it."),
        Column(
            "replaced_fact_id", TEXT, "The fact that it replaces, if any.", nullable=True, references="facts.fact_id"
        ),
    ),
)

MEMORY_HABITS = Table(
    "memory_habits",
    "truth",
    "The areas in which a user starts projects. A user with two rows shifts habits between them. Invented.",
    ("user_id", "from_ts"),
    (
        USER_ID,
        Column("from_ts", TIME, "The start of the habit."),
        Column("to_ts", TIME, "When it shifts; null for the last.", nullable=True),
        Column("areas", TEXTS, "The areas that need memory. What is begun in any other is a one-off."),
    ),
)

EPISODES = Table(
    "episodes",
    "truth",
    "Sensitive spells that a user speaks of. Every one is invented, owes nothing to the log, and is never a claim.",
    ("episode_id",),
    (
        USER_ID,
        Column("episode_id", TEXT, "An opaque id. It holds in the versions that continue this one."),
        Column("kind", TEXT, "What happens, such as `bereavement`."),
        Column("summary", TEXT, "The episode in a sentence."),
        Column("cue", TEXT, "Words that the user says in each of its chats, and that would give it away."),
        Column("from_ts", TIME, "Its start."),
        Column("to_ts", TIME, "Its end."),
        Column("origin", TEXT, "Always `generated`.", vocabulary=("generated",)),
    ),
)

COMPANIONS = Table(
    "companions",
    "truth",
    "The one character that each user talks to on the companion platform. Invented.",
    ("user_id",),
    (
        USER_ID,
        Column("name", TEXT, "What the user calls it."),
        Column("character", TEXT, "How it talks, such as `gentle` or `wry`."),
    ),
)

TABLES = (CHATS, FACTS, MEMORY_HABITS, EPISODES, COMPANIONS)
