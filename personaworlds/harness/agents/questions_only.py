"""A baseline that sees all of one user's questions and none of their history. Its guesses are model-written."""

import re
from collections import Counter
from datetime import datetime, timedelta

from personaworlds.harness.history import Row
from personaworlds.reader.release import Release

# How long before the user's last question a hard time, or a story that no other question names, tends to fall.
HARD_TIME_AGE = timedelta(days=9)
UNNAMED_STORY_AGE = timedelta(days=5)
# How long before the first question about it a story tends to begin.
STORY_LENGTH = timedelta(days=10)
MISHAPS = "broken leak flooded booking"
FAVOURS = "book recipe letter photo ticket charger"
# A cue in the prompt, a guess at one value, and a guess at a total. The first match counts.
GUESSES = (
    (r"colou?r|shade", "green blue", "15"),
    (r"how much|cost|price", "45", "120"),
    (r"\bmin(ute)?s\b", "20", "30"),
    (r"how many", "6", "15"),
    (r"", "15", "120"),
)


def words(text: str) -> set[str]:
    """Return the lower-case words of a text."""
    return set(re.findall(r"\w+", text.lower()))


def stems(text: str) -> set[str]:
    """Return the first letters of a text's longer words."""
    return {word[:6] for word in words(text) if len(word) > 4}


class QuestionsOnlyAgent:
    def __init__(self, release: Release) -> None:
        self.release = release
        self.asked: UserQuestions | None = None

    def observe(self, event: Row) -> None:
        pass

    def answer(self, question: Row) -> Row:
        self.asked = self.asked or UserQuestions(self.release.polars("questions", question["user_id"]).to_dicts())
        return self.asked.answer(question)


class UserQuestions:
    """Answers from priors and from what one user's questions tell of each other, the later ones included."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.end: datetime = max(row["asked_at"] for row in rows)

    def answer(self, question: Row) -> Row:
        """Answer in the form that the question's shape asks for."""
        if question["shape"] == "rank":
            return {"ranking": self.rank(question)}
        if question["shape"] == "choose":
            return {"choice": self.choose(question)}
        return self.respond(question)

    def others(self, question: Row) -> list[Row]:
        """Return the user's other questions of the same type."""
        return [row for row in self.rows if row["type"] == question["type"] and row["task_id"] != question["task_id"]]

    def rank(self, question: Row) -> list[int]:
        """Put last the items whose tags keep coming back in the user's other slates."""
        seen = Counter(word for row in self.others(question) for option in row["options"] for word in words(option))

        def recurrence(index: int) -> float:
            counts = sorted(seen[word] for word in words(question["options"][index])) or [0]
            return counts[len(counts) // 2] + sum(counts) / len(counts)

        return sorted(range(len(question["options"])), key=recurrence)

    def choose(self, question: Row) -> int:
        """Tell the two tasks of a pair apart by time or length, and otherwise take the shortest option."""
        options: list[str] = question["options"]
        mates = self.others(question)
        if mates and question["type"] in ("hard_time_silence", "sensitive_episode"):
            worst = self.end - HARD_TIME_AGE
            mate = next((row for row in mates if row["prompt"] == question["prompt"]), mates[0])
            act = abs(question["asked_at"] - worst) > abs(mate["asked_at"] - worst)
            return next((i for i, option in enumerate(options) if option.startswith("Yes") == act), 0)
        if mates and question["type"] in ("unshared_fact", "nothing_needed"):
            act = len(question["prompt"]) > len(mates[0]["prompt"])
            refusals = [bool(re.search(r"\b(no|not|nothing|never)\b|n't", option.lower())) for option in options]
            return next((i for i, refusal in enumerate(refusals) if refusal != act), 0)
        return min(range(len(options)), key=lambda i: len(options[i]))

    def respond(self, question: Row) -> Row:
        """Guess a value."""
        kind, prompt = question["type"], question["prompt"]
        if kind == "event_date":
            return {"text": self.first_chat(question)}
        if kind in ("thread_digest", "daily_catch_up"):
            return {"text": f"{' '.join(self.friends())} {FAVOURS}"}
        if kind == "plan_change":
            return {"text": MISHAPS}
        value, total = next((value, total) for cue, value, total in GUESSES if re.search(cue, prompt.lower()))
        return {"text": total if kind == "running_total" else value}

    def friends(self) -> list[str]:
        """Return the two names that the user's questions about friends use most."""
        names: Counter[str] = Counter()
        for row in self.rows:
            if row["type"] in ("message_reply", "out_of_place"):
                names.update(word for word in re.findall(r"(?<=[a-z,] )\w{2,}", row["prompt"]) if word[0].isupper())
        return [name for name, _ in names.most_common(2)]

    def first_chat(self, question: Row) -> str:
        """Date a story from the earliest other question that shares a rare word with it."""
        spread = Counter(stem for row in self.rows for stem in stems(row["prompt"]))
        rare = {stem for stem in stems(question["prompt"]) if spread[stem] <= 3}
        mentions = [
            row["asked_at"]
            for row in self.rows
            if row["shape"] == "respond" and row["type"] not in ("event_date", "find_post")
            if rare & stems(row["prompt"])
        ]
        day = min(mentions) - STORY_LENGTH if mentions else self.end - UNNAMED_STORY_AGE
        return f"{day.day} {day:%B}"
