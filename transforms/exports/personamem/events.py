"""A file per app: one element for each event of the release."""

from collections.abc import Iterator

import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS, CHATBOT
from personaworlds.schemas.vocabulary import Relation
from personaworlds.transforms.exports.enriched_events import ExportTables, Record
from personaworlds.transforms.exports.personamem.fields import APPS, epoch_seconds, format_time, hashtags, without_nulls
from personaworlds.transforms.exports.personamem.preferences import UserPreferences

DIRECT_MESSAGES = ("send_message", "receive_message")
SELF_AUTHORED = ("post", "send_message")


def app_events(tables: ExportTables, platform: str, preferences: UserPreferences) -> Iterator[Record]:
    chats = _chat_details(tables) if platform in CHAT_PLATFORMS else {}
    for event in tables["events"].filter(platform=platform).iter_rows(named=True):
        record = _common(event) | {"preferences": preferences.of_event(event)}
        if platform in CHAT_PLATFORMS:
            yield record | _chat(event, chats.get(event["seq"], {}))
        elif event["action"] in DIRECT_MESSAGES:
            yield record | _social(event) | _direct_message(event)
        else:
            yield record | _social(event)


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
        relationship = "self" if is_own else "public"
    text = event["text"]
    return without_nulls(
        author_id=event["user_id"] if is_own else event["contact_id"] or event["creator"],
        relationship=relationship,
        is_self_authored=is_own,
        is_dm=event["action"] in DIRECT_MESSAGES,
        is_ad=event["action"] == "see_ad",
        is_trending=event["action"] == "see_trending",
        content_type=event["content_type"],
        content=None if text is None else {"text" if event["content_type"] == "text" else "caption": text},
    )


def _direct_message(event: Record) -> Record:
    user, contact, turns = event["user_id"], event["contact_id"], event["messages"]
    return {
        "recipient_id": contact if event["action"] in SELF_AUTHORED else user,
        "content_type": "text",
        "content": {"text": "\n".join(turn["text"] for turn in turns)},
        "thread_id": event["thread_id"],
        "is_group_dm": False,
        "participants": [user, contact],
        "messages": [
            {
                "msg_id": f"{_event_id(event)}-{number}",
                "sender": user if turn["speaker"] == "user" else turn["speaker"],
                "timestamp": epoch_seconds(event["ts"]),
                "text": turn["text"],
            }
            for number, turn in enumerate(turns)
        ],
    }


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
