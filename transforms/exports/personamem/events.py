"""The five apps' files: one element for each event of the release."""

from collections.abc import Iterator

import polars as pl

from personaworlds.schemas.vocabulary import Platform, Relation
from personaworlds.transforms.exports.personamem.fields import (
    APPS,
    Record,
    formatted,
    grouped,
    hashtags,
    known,
    seconds,
)
from personaworlds.transforms.exports.personamem.preferences import Preferences
from personaworlds.transforms.exports.scenes import CHATS, Tables

DIRECT_MESSAGES = ("send_message", "receive_message")
OWN_WORDS = ("post", "send_message")


def app_events(own: Tables, platform: Platform, preferences: Preferences) -> Iterator[Record]:
    events = own["events"].filter(platform=platform)
    messages = grouped(own["messages"].filter(pl.col("seq").is_in(events["seq"].implode())), "seq")
    chats = _chat_details(own) if platform in CHATS else {}
    for event in events.iter_rows(named=True):
        turns = messages.get(event["seq"], [])
        record = _common(event, turns) | {"preferences": preferences.of(event)}
        if platform in CHATS:
            yield record | _chat(event, turns, chats.get(event["seq"], {}))
        elif event["action"] in DIRECT_MESSAGES:
            yield record | _social(event) | _direct_message(event, turns)
        else:
            yield record | _social(event)


def _common(event: Record, turns: list[Record]) -> Record:
    typed = next((turn["text"] for turn in turns if turn["speaker"] == "user"), None)
    return {
        "source_object_id": event["item_id"] or _event_id(event),
        "source_timestamp": seconds(event["ts"]),
        "formatted_timestamp": formatted(event["ts"]),
        "source_hashtags": hashtags(event["tags"]),
        "source_interaction_type": event["signal"] or "feed_visible",
        "interaction_format": {
            "app": APPS[event["platform"]],
            "action": event["action"],
            "action_label": event["label"],
            "user_message": typed,
        },
        "event_location": known(
            city=event["city"],
            region=event["region"],
            country=event["country"],
            lat=event["latitude"],
            lon=event["longitude"],
            precision="city",
        ),
    }


def _event_id(event: Record) -> str:
    return f"{event['user_id']}-{event['seq']}"


def _social(event: Record) -> Record:
    is_own = event["action"] in OWN_WORDS
    if event["contact_id"]:
        relationship = "close_friend" if event["closeness"] == "close" else "friend"
    else:
        relationship = "self" if is_own else "public"
    text = event["text"]
    return known(
        author_id=event["user_id"] if is_own else event["contact_id"] or event["creator"],
        relationship=relationship,
        is_self_authored=is_own,
        is_dm=event["action"] in DIRECT_MESSAGES,
        is_ad=event["action"] == "see_ad",
        is_trending=event["action"] == "see_trending",
        content_type=event["content_type"],
        content=None if text is None else {"text" if event["content_type"] == "text" else "caption": text},
    )


def _direct_message(event: Record, turns: list[Record]) -> Record:
    user, contact = event["user_id"], event["contact_id"]
    return {
        "recipient_id": contact if event["action"] in OWN_WORDS else user,
        "content_type": "text",
        "content": {"text": "\n".join(turn["text"] for turn in turns)},
        "thread_id": event["thread_id"],
        "is_group_dm": False,
        "participants": [user, contact],
        "messages": [
            {
                "msg_id": f"{_event_id(event)}-{turn['turn']}",
                "sender": user if turn["speaker"] == "user" else turn["speaker"],
                "timestamp": seconds(event["ts"]),
                "text": turn["text"],
            }
            for turn in turns
        ],
    }


def _chat_details(own: Tables) -> dict[int, Record]:
    retractions = own["evidence"].filter(relation=Relation.RETRACTS)["seq"]
    chats = own["chats"].with_columns(
        retracts=pl.col("seq").is_in(retractions.implode()), character=pl.lit(own["companions"]["character"].first())
    )
    return {chat["seq"]: chat for chat in chats.iter_rows(named=True)}


def _chat(event: Record, turns: list[Record], details: Record) -> Record:
    record = known(
        conversation=[{"role": turn["speaker"], "content": turn["text"]} for turn in turns],
        conversation_type=details.get("kind"),
    )
    if event["platform"] == Platform.CHATBOT:
        return record | {"ask_to_forget": details.get("retracts", False)}
    stage = f"S{details['stage']}" if details.get("stage") else None
    about = known(archetype=details.get("character"), turn_count=len(turns), intimacy_stage_at_event=stage)
    return record | {"ai_studio_metadata": about}
