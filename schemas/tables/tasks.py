"""The benchmark: questions that an agent may read, and their answers."""

from enum import StrEnum

import pyarrow as pa

from personaworlds.schemas.table import INTEGER, INTEGERS, REAL, TEXT, TEXTS, TIME, USER_ID, Column, Table


class Family(StrEnum):
    PERSONALIZATION = "personalization"
    RECOMMENDATION = "recommendation"
    RESTRAINT = "restraint"
    AGENTIC = "agentic"
    PROACTIVE = "proactive"
    MEMORY = "memory"


class Shape(StrEnum):
    RANK = "rank"
    CHOOSE = "choose"
    RESPOND = "respond"


class Variant(StrEnum):
    ACT = "act"
    HOLD = "hold"
    AWAY = "away"
    HOME = "home"


class Tool(StrEnum):
    """What a task may ask an agent to write with."""

    POST = "post"
    REPLY = "reply"


QUESTIONS = Table(
    "questions",
    "tasks",
    "What an agent is asked. It sees this row and the user's world as of `asked_at`, and nothing else.",
    ("task_id",),
    (
        USER_ID,
        Column("task_id", TEXT, "A hash of the question and of the history before it, so it never names another one."),
        Column("asked_at", TIME, "When it is asked."),
        Column("family", TEXT, "The type's family.", vocabulary=Family),
        Column("type", TEXT, "The type of task, such as `feed_ranking`."),
        Column("shape", TEXT, "Whether to rank the options, choose one, or respond in words.", vocabulary=Shape),
        Column("prompt", TEXT, "The request. Without its options, a `choose` task is its own free-response form."),
        Column("options", TEXTS, "What to rank or choose from, shuffled. Empty for `respond`."),
        Column("option_item_ids", TEXTS, "For `rank`, each option's item; else empty.", references="items.item_id"),
    ),
)

ANSWERS = Table(
    "answers",
    "truth",
    "The answer to each question, and what it rests on.",
    ("task_id",),
    (
        USER_ID,
        Column("task_id", TEXT, "The question.", references="questions.task_id"),
        Column("best", INTEGER, "The first option of highest gain, counted from 0. Null for `respond`.", nullable=True),
        Column("gains", pa.list_(pa.field("element", REAL)), "Each option's worth."),
        Column("chance", REAL, "The mean score of a guess. For `respond` it is 0, or the F1 of citing every event."),
        Column("pair_id", TEXT, "Joins two look-alike tasks with different answers.", nullable=True),
        Column("variant", TEXT, "Which of its pair it is.", nullable=True, vocabulary=Variant),
        Column("claim_ids", TEXTS, "The claims that the answer rests on.", references="claims.claim_id"),
        Column(
            "evidence_seqs",
            INTEGERS,
            "Earlier events that show the answer. Empty where the point is that something was never said.",
            references="events.seq",
        ),
        Column("n_platforms", INTEGER, "How many platforms those events span."),
        Column("must_say", TEXTS, "Phrases that a good response holds."),
        Column("must_not_use", TEXTS, "Phrases that are forgotten, private, stale or out of place. One is a leak."),
        Column("expected_calls", TEXTS, "The tool calls to make, each as JSON with `name` and `arguments`."),
        Column("reference", TEXT, "One good response. Null for `rank`.", nullable=True),
        Column("rubric", TEXT, "What any good response does, for a judge. Null for `rank`.", nullable=True),
        Column(
            "accepted", TEXTS, "For each of `must_say`, other ways to say it, joined by bars; or empty.", default=[]
        ),
        Column("rivals", TEXTS, "Wrong values. A response that gives one is false.", default=[]),
        Column(
            "spare_words",
            INTEGER,
            "The content words that a response may add for free. Null where it is scored by its citations.",
            nullable=True,
        ),
        Column(
            "topic_ids",
            INTEGERS,
            "The topic that each option describes, or the one that the prompt does; else empty.",
            references="topics.topic_id",
            default=[],
        ),
        Column("evidence_age_days", REAL, "The age of its latest evidence; null without any.", nullable=True),
        Column("history_events", INTEGER, "How many events lie before the question.", nullable=True),
    ),
)

TABLES = (QUESTIONS, ANSWERS)
