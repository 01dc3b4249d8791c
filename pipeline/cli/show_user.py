"""One user as text: who they are, what is claimed on what evidence, and what happened last."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import polars as pl

from personaworlds.console import counted, one_line, table_lines
from personaworlds.reader.as_of import END_OF_TIME
from personaworlds.reader.release import Release, files_of
from personaworlds.reader.world import World
from personaworlds.schemas.synthesis import NOTICE
from personaworlds.schemas.vocabulary import Kind, Origin, Relation
from personaworlds.transforms.event_text import MINUTE, event_content, timeline

EVIDENCE_SHOWN, ENTRIES_SHOWN, TEXT_WIDTH = 4, 5, 100
Row = dict[str, Any]


def user_lines(release: Release, user_id: str, as_of: datetime | None, n_events: int) -> list[str]:
    world = release.world(user_id, as_of)
    events = release.polars("events", user_id).filter(pl.col("ts") < (as_of or END_OF_TIME))
    items = pl.DataFrame(files_of(release).items_of(user_id, events["item_id"])).select("item_id", "text")
    tables = {"events": events, "items": items, "contacts": world.contacts, "messages": world.messages}
    events = timeline(tables | {"calendar": release.polars("calendar", user_id)})
    return [
        *_heading(release, world, events),
        *_claims(release, world, events),
        *(_upcoming(world) if as_of else ()),
        *_last_events(events.tail(n_events), len(events)),
    ]


def _heading(release: Release, world: World, events: pl.DataFrame) -> Iterator[str]:
    name = release.polars("users", world.user_id)["name"][0]
    when = f", as of {world.as_of:{MINUTE}} UTC" if world.as_of else ""
    yield f"{one_line(name)} (invented name), user {world.user_id}{when}"
    observed = (events["origin"] == Origin.OBSERVED).sum()
    place = f"; in {one_line(world.stays['city'][-1])}" if len(world.stays) else ""
    is_synthetic = "synthetic" in release.manifest
    kind = "synthetic" if is_synthetic else "observed"
    yield f"{observed:,} {kind} and {len(events) - observed:,} generated events{place}"
    if is_synthetic:
        yield NOTICE


def _claims(release: Release, world: World, events: pl.DataFrame) -> Iterator[str]:
    claims = world.claims
    if world.as_of is None:
        hindsight = release.polars("claims", world.user_id).select("claim_id", "dynamics", "horizon", "q_value")
        claims = claims.join(hindsight, on="claim_id")
    kinds = pl.col("kind").replace_strict(list(Kind), range(len(Kind)), default=len(Kind))
    claims = claims.sort(kinds, "polarity", "statement", descending=[False, True, False])
    cited = world.evidence.drop("ts").join(events, on="seq").sort("seq")
    yield from ("", f"Claims ({len(claims)})")
    for claim in claims.iter_rows(named=True):
        evidence = cited.filter(pl.col("claim_id") == claim["claim_id"])
        supports, against = evidence.filter(relation=Relation.SUPPORTS), evidence.filter(relation=Relation.CONTRADICTS)
        yield f"  {one_line(claim['statement'])}"
        yield f"    {', '.join(_claim_details(claim))}; {len(supports):,} supporting, {len(against):,} contradicting"
        examples = supports.gather_every(max(1, len(supports) // EVIDENCE_SHOWN)).head(EVIDENCE_SHOWN)
        rows = [[f"{e['ts']:{MINUTE}}", e["signal"], one_line(e["text"], TEXT_WIDTH)] for e in examples.to_dicts()]
        yield from table_lines(rows, indent="      ")


def _claim_details(claim: Row) -> Iterator[str]:
    yield claim["polarity"] if claim["kind"] == Kind.INTEREST else claim["kind"]
    yield f"{claim['state']} since {claim['valid_from']:%Y-%m-%d}"
    course = (claim.get(name, "unknown") for name in ("dynamics", "horizon"))
    yield from (word.replace("_", " ") for word in course if word != "unknown")
    if claim.get("q_value") is not None:
        yield f"q = {claim['q_value']:.1g}"
    if claim["withheld_from"]:
        yield f"withheld from {claim['withheld_from']:%Y-%m-%d}"


def _upcoming(world: World) -> Iterator[str]:
    entries = world.calendar.filter(pl.col("ends_at") > world.as_of)
    yield from ("", f"Calendar ({len(entries)} ahead, UTC)")
    shown = entries.head(ENTRIES_SHOWN).select("starts_at", "title", "city").iter_rows()
    rows = [[f"{start:{MINUTE}}", one_line(title), one_line(city)] for start, title, city in shown]
    yield from table_lines(rows, indent="  ")


def _last_events(events: pl.DataFrame, total: int) -> Iterator[str]:
    yield from ("", f"Timeline (the last {len(events):,} of {counted(total, 'event')}, UTC; * is generated)")
    contents = [event_content(event, entry_layout="{title}") for event in events.iter_rows(named=True)]
    rows = [
        [
            f"{'*' if event['origin'] == Origin.GENERATED else ' '} {event['ts']:{MINUTE}}",
            event["platform"],
            event["action"],
            one_line(content.calendar_change or content.item_text or "", TEXT_WIDTH),
        ]
        for event, content in zip(events.iter_rows(named=True), contents, strict=True)
    ]
    for line, content in zip(table_lines(rows), contents, strict=True):
        yield line
        yield from (f"{'':22}{one_line(turn.speaker)}: {one_line(turn.text)}" for turn in content.turns)
