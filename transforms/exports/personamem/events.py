"""A file per app: one element for each event of the release, but one for a whole thread of direct messages."""

from collections.abc import Iterator

import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS, CHATBOT
from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms.exports.enriched_events import ExportTables, Record
from personaworlds.transforms.exports.personamem.fields import APPS, epoch_seconds, format_time, hashtags, without_nulls
from personaworlds.transforms.exports.personamem.preferences import UserPreferences, group_rows

DIRECT_MESSAGES = ("send_message", "receive_message")
SELF_AUTHORED = ("post", "send_message")
# What PersonaMem calls the user wherever it names an author, a sender or a participant.
SELF = "self"


def app_events(tables: ExportTables, platform: str, preferences: UserPreferences) -> Iterator[Record]:
    chats = _chat_details(tables) if platform in CHAT_PLATFORMS else {}
    events = tables["events"].filter(platform=platform)
    threads = group_rows(events.filter(pl.col("action").is_in(DIRECT_MESSAGES)), "thread_id")
    for event in events.iter_rows(named=True):
        if event["action"] not in DIRECT_MESSAGES:
            details = _chat(event, chats.get(event["seq"], {})) if platform in CHAT_PLATFORMS else _social(event)
            yield _common(event) | {"preferences": preferences.of_events([event])} | details
        elif (thread := threads[event["thread_id"]])[-1]["seq"] == event["seq"]:
            yield _thread(thread) | {"preferences": preferences.of_events(thread)}


def _common(event: Record) -> Record:
    typed = next((turn["text"] for turn in event["messages"] if turn["speaker"] == "user"), None)
    place = {name: event[name] for name in ("city", "region", "country")}
    return {
        "source_object_id": event["item_id"] or _event_id(event),
        "source_timestamp": epoch_seconds(event["ts"]),
        "formatted_timestamp": format_time(event["ts"]),
        "source_hashtags": hashtags(event["tags"]),
        "source_interaction_type": event["signal"] or "feed_visible",
        "interaction_format": {
            "app": APPS[event["platform"]],
            "action": event["action"],
            "action_label": event["label"],
            "user_message": typed,
        },
        "event_location": without_nulls(**place, lat=event["latitude"], lon=event["longitude"], precision="city"),
    }


def _event_id(event: Record) -> str:
    return f"{event['user_id']}-{event['seq']}"


def _social(event: Record) -> Record:
    is_own = event["action"] in SELF_AUTHORED
    if event["contact_id"]:
        relationship = "close_friend" if event["closeness"] == "close" else "friend"
    else:
        relationship = SELF if is_own else "public"
    return without_nulls(
        author_id=SELF if is_own else event["contact_id"] or event["creator"],
        relationship=relationship,
        is_self_authored=is_own,
        is_dm=event["action"] in DIRECT_MESSAGES,
        is_ad=event["action"] == "see_ad",
        is_trending=event["action"] == "see_trending",
        content_type=event["content_type"],
        content=_content(event["text"], event["content_type"]),
    )


def _content(text: str | None, content_type: str | None) -> Record | None:
    """PersonaMem's feed and search read `caption`, even of a post that is only text."""
    return None if text is None else {"caption": text} | ({"text": text} if content_type == "text" else {})


def _thread(events: list[Record]) -> Record:
    """A thread has its opener's author and action, and the time of its last message, so that it shows no later one."""
    first, contact = events[0], events[0]["contact_id"]
    turns = [turn for event in events for turn in event["messages"]]
    tags = list(dict.fromkeys(tag for event in events for tag in event["tags"] or ()))
    whole = events[-1] | {"action": first["action"], "label": first["label"], "messages": turns, "tags": tags}
    details = {
        "recipient_id": contact if first["action"] in SELF_AUTHORED else SELF,
        "content_type": "text",
        "content": _content("\n".join(turn["text"] for turn in turns), "text"),
        "thread_id": first["thread_id"],
        "is_group_dm": False,
        "participants": [SELF, contact],
        "messages": [
            {
                "msg_id": f"{_event_id(event)}-{number}",
                "sender": SELF if turn["speaker"] == "user" else turn["speaker"],
                "timestamp": epoch_seconds(event["ts"]),
                "text": turn["text"],
            }
            for event in events
            for number, turn in enumerate(event["messages"])
        ],
    }
    return _common(whole) | _social(whole) | details


def _chat_details(tables: ExportTables) -> dict[int, Record]:
    retractions = tables["evidence"].filter(relation=Relation.RETRACTS)["seq"]
    chats = tables["chats"].with_columns(
        retracts=pl.col("seq").is_in(retractions.implode()), character=pl.lit(tables["companions"]["character"].first())
    )
    return {chat["seq"]: chat for chat in chats.iter_rows(named=True)}


def _chat(event: Record, details: Record) -> Record:
    turns = event["messages"]
    record = without_nulls(
        conversation=[{"role": turn["speaker"], "content": turn["text"]} for turn in turns],
        conversation_type=details.get("kind"),
    )
    if event["platform"] == CHATBOT:
        return record | {"ask_to_forget": details.get("retracts", False)}
    stage = f"S{details['stage']}" if details.get("stage") else None
    metadata = without_nulls(archetype=details.get("character"), turn_count=len(turns), intimacy_stage_at_event=stage)
    return record | {"ai_studio_metadata": metadata}
