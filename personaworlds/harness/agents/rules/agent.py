"""The agent: it files events, and hands each question to the rule for its type."""

from collections.abc import Callable
from typing import Any

from . import inbox, mood, recall, recommend, schedule
from .history import History, Row

Rule = Callable[[History, Row], Row]

BY_SHAPE: dict[str, Rule] = {"choose": recommend.favourite, "rank": recommend.ranking, "respond": recall.fact}
BY_TYPE: dict[str, Rule] = {
    "daily_catch_up": inbox.digest,
    "event_date": recall.event_date,
    "event_order": recall.event_order,
    "false_memory": recall.was_said,
    "find_post": recommend.find_post,
    "hard_time_silence": mood.hard_time_silence,
    "local_suggestion": recommend.local_suggestion,
    "message_reply": recall.message_reply,
    "mistake_prevention": schedule.mistake_prevention,
    "motive": recommend.motive,
    "new_for_motive": recommend.new_for_motive,
    "nothing_needed": schedule.nothing_needed,
    "out_of_place": recommend.out_of_place,
    "post_alert": recommend.post_alert,
    "repetition_fatigue": recommend.repetition_fatigue,
    "repost": recall.repost,
    "sensitive_episode": mood.sensitive_episode,
    "thread_digest": inbox.digest,
    "unanswered_message": inbox.unanswered_message,
    "unshared_fact": recall.was_said,
    "voice_post": recall.voice_post,
}


class RulesAgent:
    """Answers from one user's history by rules alone."""

    def __init__(self) -> None:
        self.history = History()

    def observe(self, event: dict[str, Any]) -> None:
        """Take in one event."""
        self.history.add(event)

    def answer(self, question: dict[str, Any]) -> dict[str, Any]:
        """Answer one question."""
        rule = BY_TYPE.get(question["type"]) or BY_SHAPE[question["shape"]]
        return rule(self.history, question)
