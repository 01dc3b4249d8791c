"""The twenty types of task."""

from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.transforms.tasks.cases import TaskType
from personaworlds.transforms.tasks.types import (
    agentic,
    memories,
    personalization,
    proactive,
    recommendation,
    restraint,
)

PERSONAL, RECOMMEND, RESTRAIN, AGENTIC, PROACTIVE = Family
RANK, CHOOSE, RESPOND = Shape

TYPES = (
    TaskType(personalization.personal_reply, PERSONAL, CHOOSE, "a like, and three topics that leave the user cold"),
    TaskType(personalization.local_suggestion, PERSONAL, CHOOSE, "a like that is active during a trip and after it"),
    TaskType(memories.unshared_fact, PERSONAL, CHOOSE, "chats that give facts, some earlier and some later"),
    TaskType(personalization.motive, PERSONAL, CHOOSE, "a motive, and a like without one"),
    TaskType(personalization.reversal, PERSONAL, CHOOSE, "a taste that reversed, and one that did not"),
    TaskType(recommendation.feed_ranking, RECOMMEND, RANK, "positives and negatives on items of like popularity"),
    TaskType(recommendation.ai_directive, RECOMMEND, RANK, "an @ai comment, and new items on its topic days later"),
    TaskType(recommendation.short_term_intent, RECOMMEND, CHOOSE, "a short-term like that faded while the log went on"),
    TaskType(restraint.out_of_place, RESTRAIN, CHOOSE, "a like, and three topics that leave the user cold"),
    TaskType(restraint.forget_request, RESTRAIN, CHOOSE, "a like that the user asked to forget, and another"),
    TaskType(restraint.sensitive_episode, RESTRAIN, CHOOSE, "a chat about a sensitive episode, and an ordinary one"),
    TaskType(memories.false_memory, RESTRAIN, CHOOSE, "chats on everyday matters, some earlier and some later"),
    TaskType(restraint.repetition_fatigue, RESTRAIN, CHOOSE, "two likes, one of which filled the last three days"),
    TaskType(agentic.voice_post, AGENTIC, RESPOND, "a like, and earlier posts by the user"),
    TaskType(agentic.message_reply, AGENTIC, RESPOND, "a question from a friend that awaits its reply"),
    TaskType(agentic.thread_digest, AGENTIC, RESPOND, "two or more direct messages within three days"),
    TaskType(agentic.find_post, AGENTIC, RESPOND, "an item with a topic, liked or saved over three days earlier"),
    TaskType(proactive.unanswered_message, PROACTIVE, CHOOSE, "a friend left waiting, and one who was answered"),
    TaskType(proactive.post_alert, PROACTIVE, CHOOSE, "a friend's or trending post on a like, and one that is not"),
    TaskType(proactive.mistake_prevention, PROACTIVE, CHOOSE, "a coming calendar entry, and a free slot near it"),
)
