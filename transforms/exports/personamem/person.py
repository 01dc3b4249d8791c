"""A user's `calendar.json`, `profile.json` and `test.json`."""

from collections import Counter
from collections.abc import Iterator

from personaworlds.schemas.platforms import manner_column
from personaworlds.schemas.tables.life import BIG_FIVE
from personaworlds.schemas.vocabulary import CalendarOp, Kind, Relation
from personaworlds.transforms.exports.enriched_events import ExportTables, Record
from personaworlds.transforms.exports.personamem.fields import APPS, epoch_seconds, format_time, hashtags, without_nulls
from personaworlds.transforms.exports.personamem.preferences import group_rows, persona_label

LEVELS = ("low", "medium", "high")
VOICE = ("tone", "casing", "punctuation", "spelling", "emoji")
EVIDENCE_HASHTAGS = 10


def calendar(tables: ExportTables) -> Record:
    statements = dict(tables["claims"].select("claim_id", "statement").iter_rows())
    entry_claims = dict(tables["calendar_entries"].select("entry_id", "claim_id").iter_rows())
    changes = tables["calendar"].join(tables["events"].select("seq", "ts"), on="seq").sort("seq")
    modifications, entries = [], dict[str, Record]()
    for change in changes.iter_rows(named=True):
        entry_id = change["entry_id"]
        old, new = entries.get(entry_id, {}), _entry(change, statements.get(entry_claims.get(entry_id)))
        entries[entry_id] = new
        modification = {
            "mod_id": f"{change['user_id']}-{change['seq']}",
            "ts": epoch_seconds(change["ts"]),
            "formatted_timestamp": format_time(change["ts"]),
            "action": change["op"],
        } | ({"entry": new} if change["op"] == CalendarOp.ADDED else {"entry_id": entry_id})
        if change["op"] == CalendarOp.UPDATED:
            modification["diff"] = {key: {"from": old[key], "to": new[key]} for key in old if old[key] != new[key]}
        modifications.append(modification)
    return {"modifications": modifications}


def _entry(change: Record, preference: str | None) -> Record:
    return {
        "entry_id": change["entry_id"],
        "title": change["title"],
        "start_ts": epoch_seconds(change["starts_at"]),
        "end_ts": epoch_seconds(change["ends_at"]),
        "location": change["city"],
        "type": change["kind"],
        "attendees": change["attendees"],
        "linked_preferences": [preference] if preference else [],
        "is_preference_driven": preference is not None,
    }


def profile(tables: ExportTables) -> Record:
    traits = tables["profiles"].row(0, named=True)
    support = group_rows(tables["evidence"].filter(relation=Relation.SUPPORTS).sort("seq"), "claim_id")
    claims = sorted(tables["claims"].to_dicts(), key=lambda claim: support[claim["claim_id"]][-1]["seq"], reverse=True)
    manners = {app: traits.get(manner_column(platform)) for platform, app in APPS.items()}
    companions = tables["companions"].select(persona_archetype="character", character_name="name")
    friends = tables["contacts"].select(friend_id="contact_id", display_name="name", relationship_depth="closeness")
    preferences = [claim for claim in claims if claim["kind"] != Kind.MOTIVE]
    return without_nulls(
        user_id=traits["user_id"],
        name=tables["users"]["name"].item(),
        career=traits["job"],
        education=traits["education"],
        bio=traits["bio"],
        big_five={trait: LEVELS[min(int(traits[trait] * len(LEVELS)), len(LEVELS) - 1)] for trait in BIG_FIVE},
        user_voice={trait: traits[trait] for trait in VOICE},
        app_personas={app: {"manner": manner} for app, manner in manners.items() if manner},
        ai_studio_persona=next(companions.iter_rows(named=True), None),
        hidden_personas=[_persona(c, support[c["claim_id"]]) for c in claims if c["kind"] == Kind.MOTIVE],
        mobility_class=traits["mobility"],
        geo_trip_arcs=[_trip(stay) for stay in tables["stays"].filter("away").iter_rows(named=True)],
        friends=friends.to_dicts(),
        preferences=[f"{format_time(support[c['claim_id']][-1]['ts'])} : {c['statement']}" for c in preferences],
    )


def _persona(motive: Record, support: list[Record]) -> Record:
    tags = Counter(tag for event in support for tag in event["tags"])
    return {
        "label": persona_label(motive),
        "type": motive["trait"],
        "description": motive["statement"],
        "evidence_hashtags": hashtags([tag for tag, _ in tags.most_common(EVIDENCE_HASHTAGS)]),
        "evidence_rows": len(support),
        "first_seen_ts": epoch_seconds(support[0]["ts"]),
        "last_seen_ts": epoch_seconds(support[-1]["ts"]),
        "is_synthetic": False,
    }


def _trip(stay: Record) -> Record:
    place = {name: stay[name] for name in ("city", "region", "country")}
    return without_nulls(**place, start_ts=epoch_seconds(stay["from_ts"]), end_ts=epoch_seconds(stay["to_ts"]))


def queries(tables: ExportTables) -> Iterator[Record]:
    """The records of `test.json`, if there are questions. We add `options`, without which they cannot be answered."""
    if "questions" not in tables:
        return
    statements = dict(tables["claims"].select("claim_id", "statement").iter_rows())
    tasks = tables["questions"].join(tables["answers"].select("task_id", "best", "claim_ids"), on="task_id")
    for task in tasks.sort("asked_at", "task_id").iter_rows(named=True):
        yield without_nulls(
            query_id=task["task_id"],
            task_family=task["family"],
            task_type=task["type"],
            ts=epoch_seconds(task["asked_at"]),
            ts_iso=task["asked_at"].isoformat(),
            user_query=task["prompt"],
            options=task["options"] or None,
            example_response=task["options"][task["best"]] if task["options"] and task["best"] is not None else None,
            groundtruth_preference=" ".join(statements[claim] for claim in task["claim_ids"] or ()) or None,
        )
