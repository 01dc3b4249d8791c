"""Answer the questions that turn on the calendar."""

import math
import re
from datetime import date, datetime, time, timedelta

from .history import History, Row, days, local
from .options import decide
from .scorecard import tally
from .search import Index
from .text import best, cues

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CLOCK = re.compile(r"\b(\d{1,2})(?:[.:](\d\d))?\s*([ap])\.?m\b|\b(\d{1,2})[.:](\d\d)\b")


def day_named(text: str, today: date, direction: int) -> date:
    """Read the day that a text names, looking ahead (1) or back (-1)."""
    text = text.lower()
    for offset in range(366):
        day = today + timedelta(days=offset * direction)
        month = f"{day:%b}".lower()
        if re.search(rf"\b{day.day}(?:st|nd|rd|th)? (?:of )?{month}|\b{month}\w* {day.day}(?:st|nd|rd|th)?\b", text):
            return day
    for offset in range(1, 8):
        day = today + timedelta(days=offset * direction)
        if WEEKDAYS[day.weekday()] in text:
            return day
    return today + timedelta(days=direction * bool(re.search("tomorrow|yesterday|last night", text)))


def booking(question: Row) -> tuple[datetime, datetime]:
    """Read the start and end of the booking in a prompt."""
    text, now = question["prompt"].lower(), local(question["asked_at"], question)
    hour, minute = 12, 0
    if match := CLOCK.search(text):
        hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[1] else int(match[4])
        minute = int(match[2] or match[5] or 0)
    homes = {**question, "stays": [stay for stay in question.get("stays") or [] if not stay["away"]]}
    zone = local(question["asked_at"], homes).tzinfo
    start = datetime.combine(day_named(text, now.date(), 1), time(hour % 24, minute % 60), zone)
    return start, start + timedelta(hours=1)


def mistake_prevention(history: History, question: Row) -> Row:
    """Warn when a booking overlaps an entry."""
    start, end = booking(question)
    clash = any(entry["starts_at"] < end and start < entry["ends_at"] for entry in history.entries.values())
    scores = [cues("warning", option) - 1.5 * cues("go_ahead", option) for option in question["options"]]
    return {"choice": best([score if clash else -score for score in scores])}


def tomorrow(history: History, question: Row) -> list[str]:
    """List the titles of tomorrow's entries."""
    day = local(question["asked_at"], question).date() + timedelta(days=1)
    return [e["title"] or "" for e in history.entries.values() if local(e["starts_at"], question).date() == day]


def nothing_needed(history: History, question: Row) -> Row:
    """Remind when the entry that best fits the matter starts within three days."""
    quoted = re.search(r'["\u201c](.+)["\u201d]', question["prompt"])
    index, found = Index(history), []
    for own, linked, note in index.fits(quoted[1] if quoted else question["prompt"], "entry"):
        if note.event["action"] == "add_entry":
            entry = history.entries.get(note.event["calendar"]["entry_id"])
            ahead = days(question["asked_at"], entry["starts_at"]) if entry else -1
            score = tally(
                "entry",
                own=own,
                linked=linked,
                soon=0 <= ahead <= 3,
                distant=ahead > 3,
                cancelled=entry is None,
                messaged=max(index.tie(note, -1, "thread"), index.tie(note, 1, "thread")),
                length=len(note.terms),
            )
            found.append((score, 0 <= ahead <= 3))
    return decide(question, sum(math.exp(min(score, 99)) * (1 if soon else -1) for score, soon in found) > 0)
