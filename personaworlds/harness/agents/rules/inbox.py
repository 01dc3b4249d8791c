"""Answer the questions on who is waiting for a reply."""

from .history import History, Note, Row, days, first_name, named
from .options import decide
from .schedule import tomorrow
from .search import Index
from .text import CUES, STOP, cues, stem, stems, words


def waiting(thread: Note) -> float:
    """Score how likely it is that a thread leaves a friend waiting."""
    if thread.turns[0][0] != "friend":
        return -5.0
    first, (speaker, last) = thread.turns[0][1], thread.turns[-1]
    score = 0.6 * min(2, cues("request", first)) + 0.3 * ("?" in first) - 0.8
    if len(thread.turns) == 1:
        return score + 1.0 - 1.5 * cues("settled", last)
    if speaker == "friend":
        score += 0.7 * min(2, cues("pressing", last)) + 0.4 * ("?" in last) - 1.0 * cues("settled", last) - 0.4
        return score + 0.4 * bool(cues("deferral", thread.said("user")))
    answered = len(stems(thread.said("friend")) & stems(last))
    score += 1.3 * bool(cues("deferral", last)) + 0.5 * ("?" in last) - 0.2 * answered - 0.5
    return score - 1.0 * (words(last)[:1] in (["yes"], ["no"], ["sure"], ["not"]))


def recent(history: History, question: Row) -> list[Note]:
    """List the threads of the last seven days, the likeliest to be waiting first."""
    threads = [note for note in history.threads.values() if days(note.ts, question["asked_at"]) <= 7]
    return sorted(threads, key=lambda note: -waiting(note) + 0.1 * days(note.ts, question["asked_at"]))


def unanswered_message(history: History, question: Row) -> Row:
    """Flag the named friend if their latest thread leaves them waiting."""
    ids = {contact["contact_id"] for contact in named(question)}
    threads = [note for note in history.threads.values() if note.event["contact_id"] in ids]
    return decide(question, bool(threads) and waiting(threads[-1]) > 0)


def subject(index: Index, thread: Note, size: int) -> str:
    """Pick the rarest of the first words of a request."""
    tokens = [w for w in dict.fromkeys(words(CUES["request"].sub(" ", thread.turns[0][1]))) if w not in STOP]
    rare = sorted(tokens, key=lambda word: 0.25 * tokens.index(word) - index.rarity.get(stem(word), 0))[:size]
    return " ".join(word for word in tokens if word in rare)


def digest(history: History, question: Row) -> Row:
    """Say who is waiting and for what, after tomorrow's entries if those are asked for."""
    parts = tomorrow(history, question) if question["type"] == "daily_catch_up" else []
    index = Index(history)
    for place, thread in enumerate(recent(history, question)[:2]):
        if place == 0 or waiting(thread) > 0.7:
            parts.append(f"{first_name(thread.event['contact'])}: {subject(index, thread, 6)}")
    return {"text": "; ".join(parts)}
