"""A user's `calendar.json`, `profile.json` and `test.json`."""

from collections import Counter
from collections.abc import Iterator

from personaworlds.schemas.tables.life import BIG_FIVE
from personaworlds.schemas.vocabulary import CalendarOp, Kind, Relation
from personaworlds.transforms.exports.personamem.fields import (
    APPS,
    Record,
    formatted,
    grouped,
    hashtags,
    known,
    seconds,
)
from personaworlds.transforms.exports.personamem.preferences import persona_label
from personaworlds.transforms.exports.scenes import Tables

LEVELS = ("low", "medium", "high")
VOICE = ("tone", "casing", "punctuation", "spelling", "emoji")
EVIDENCE_HASHTAGS = 10


def calendar(own: Tables) -> Record:
    statements = dict(own["claims"].select("claim_id", "statement").iter_rows())
    reasons = dict(own["calendar_entries"].select("entry_id", "claim_id").iter_rows())
    changes = own["calendar"].join(own["events"].select("seq", "ts"), on="seq").sort("seq")
    modifications, entries = [], dict[str, Record]()
    for change in changes.iter_rows(named=True):
        entry_id = change["entry_id"]
        was, now = entries.get(entry_id, {}), _entry(change, statements.get(reasons.get(entry_id)))
        entries[entry_id] = now
        modification = {
            "mod_id": f"{change['user_id']}-{change['seq']}",
            "ts": seconds(change["ts"]),
            "formatted_timestamp": formatted(change["ts"]),
            "action": change["op"],
        } | ({"entry": now} if change["op"] == CalendarOp.ADDED else {"entry_id": entry_id})
        if change["op"] == CalendarOp.UPDATED:
            modification["diff"] = {key: {"from": was[key], "to": now[key]} for key in was if was[key] != now[key]}
        modifications.append(modification)
    return {"modifications": modifications}


def _entry(change: Record, preference: str | None) -> Record:
    return {
        "entry_id": change["entry_id"],
        "title": change["title"],
        "start_ts": seconds(change["starts_at"]),
        "end_ts": seconds(change["ends_at"]),
        "location": change["city"],
        "type": change["kind"],
        "attendees": change["attendees"],
        "linked_preferences": [preference] if preference else [],
        "is_preference_driven": preference is not None,
    }


def profile(own: Tables) -> Record:
    traits = own["profiles"].row(0, named=True)
    support = grouped(own["evidence"].filter(relation=Relation.SUPPORTS).sort("seq"), "claim_id")
    claims = sorted(own["claims"].to_dicts(), key=lambda claim: support[claim["claim_id"]][-1]["seq"], reverse=True)
    companion = next(own["companions"].iter_rows(named=True), None)
    return known(
        user_id=traits["user_id"],
        name=own["users"]["name"].item(),
        career=traits["job"],
        education=traits["education"],
        bio=traits["bio"],
        big_five={trait: LEVELS[min(int(traits[trait] * len(LEVELS)), len(LEVELS) - 1)] for trait in BIG_FIVE},
        user_voice={trait: traits[trait] for trait in VOICE},
        app_personas={app: {"manner": manner} for key, app in APPS.items() if (manner := traits.get(f"{key}_manner"))},
        ai_studio_persona=companion
        and {"persona_archetype": companion["character"], "character_name": companion["name"]},
        hidden_personas=[_persona(c, support[c["claim_id"]]) for c in claims if c["kind"] == Kind.MOTIVE],
        mobility_class=traits["mobility"],
        geo_trip_arcs=[_trip(stay) for stay in own["stays"].filter("away").iter_rows(named=True)],
        friends=own["contacts"]
        .select(friend_id="contact_id", display_name="name", relationship_depth="closeness")
        .to_dicts(),
        preferences=[
            f"{formatted(support[claim['claim_id']][-1]['ts'])} : {claim['statement']}"
            for claim in claims
            if claim["kind"] != Kind.MOTIVE
        ],
    )


def _persona(motive: Record, support: list[Record]) -> Record:
    tags = Counter(tag for event in support for tag in event["tags"])
    return {
        "label": persona_label(motive),
        "type": motive["trait"],
        "description": motive["statement"],
        "evidence_hashtags": hashtags([tag for tag, _ in tags.most_common(EVIDENCE_HASHTAGS)]),
        "evidence_rows": len(support),
        "first_seen_ts": seconds(support[0]["ts"]),
        "last_seen_ts": seconds(support[-1]["ts"]),
        "is_synthetic": False,
    }


def _trip(stay: Record) -> Record:
    place = {name: stay[name] for name in ("city", "region", "country")}
    return known(**place, start_ts=seconds(stay["from_ts"]), end_ts=seconds(stay["to_ts"]))


def tests(own: Tables) -> Iterator[Record]:
    """Empty for a release without questions. `options` is ours: a question cannot be answered without them."""
    if "questions" not in own:
        return
    statements = dict(own["claims"].select("claim_id", "statement").iter_rows())
    tasks = own["questions"].join(own["answers"].select("task_id", "best", "claim_ids"), on="task_id")
    for task in tasks.sort("asked_at", "task_id").iter_rows(named=True):
        yield known(
            query_id=task["task_id"],
            task_family=task["family"],
            task_type=task["type"],
            ts=seconds(task["asked_at"]),
            ts_iso=task["asked_at"].isoformat(),
            user_query=task["prompt"],
            options=task["options"] or None,
            example_response=task["options"][task["best"]] if task["options"] and task["best"] is not None else None,
            groundtruth_preference=" ".join(statements[claim] for claim in task["claim_ids"] or ()) or None,
        )
