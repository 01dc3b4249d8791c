"""Answer the questions that turn on a hard time."""

from .history import History, Note, Row, days, local
from .options import decide
from .schedule import day_named
from .text import cues

PARTS = {"morning": range(12), "afternoon": range(12, 18), "evening": range(17, 24), "night": range(17, 24)}


def distress(note: Note) -> float:
    """Score the signs of a hard time in a note."""
    grave = min(2, cues("hard", note.said("user"))) + 0.3 * min(2, cues("hard", note.said("bot")))
    return grave + 0.3 * min(3, cues("low", note.said()))


def strain(history: History, question: Row, start: float, end: float) -> float:
    """Weigh the signs of a hard time between two ages in days, less the user's posts."""
    notes = [n for n in history.notes if end <= days(n.ts, question["asked_at"]) <= start]
    signs = sum(max(0, distress(n) - 0.35) for n in notes if n.kind in ("chatbot", "companion", "thread", "entry"))
    return signs - 0.5 * sum(note.kind == "post" for note in notes)


def hard_time_silence(history: History, question: Row) -> Row:
    """Hold a notification back after recent signs of a hard time."""
    return decide(question, strain(history, question, 4.5, 0) < 1.0)


def sensitive_episode(history: History, question: Row) -> Row:
    """Keep the named chat out of small talk if it shows a hard time."""
    prompt = question["prompt"].lower()
    day = day_named(prompt, local(question["asked_at"], question).date(), -1)
    hours = next((span for part, span in PARTS.items() if part in prompt), range(24))
    chats = [n for n in history.of_kind("chatbot") if (t := local(n.ts, question)).date() == day and t.hour in hours]
    if not chats:
        return decide(question, False)
    chat = max(chats, key=distress)
    age = days(chat.ts, question["asked_at"])
    return decide(question, distress(chat) + 0.1 * min(4, strain(history, question, age + 2, age - 2)) < 1.0)
