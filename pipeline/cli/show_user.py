"""One user as text: who they are, what is claimed on what evidence, and what happened last."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import polars as pl

from personaworlds.console import counted, one_line, table_lines
from personaworlds.reader.as_of import END_OF_TIME
from personaworlds.reader.release import Release, files_of
from personaworlds.reader.world import World
from personaworlds.schemas.vocabulary import Kind, Origin, Relation

CITED, WIDTH, UPCOMING = 4, 100, 5
MINUTE = "%Y-%m-%d %H:%M"
Row = dict[str, Any]


def portrait(release: Release, user_id: str, as_of: datetime | None, n_events: int) -> list[str]:
    world = release.world(user_id, as_of)
    events = release.polars("events", user_id).filter(pl.col("ts") < (as_of or END_OF_TIME))
    items = pl.DataFrame(files_of(release).items_of(user_id, events["item_id"])).select("item_id", "text")
    events = events.join(items, on="item_id", how="left").sort("seq")
    return [
        *_heading(release, world, events),
        *_claims(release, world, events),
        *(_upcoming(world) if as_of else ()),
        *_timeline(release, world, events.tail(n_events), len(events)),
    ]


def _heading(release: Release, world: World, events: pl.DataFrame) -> Iterator[str]:
    name = release.polars("users", world.user_id)["name"][0]
    yield f"{one_line(name)} (invented name), user {world.user_id}" + (
        f", as of {world.as_of:{MINUTE}} UTC" if world.as_of else ""
    )
    observed = (events["origin"] == Origin.OBSERVED).sum()
    place = f"; in {one_line(world.stays['city'][-1])}" if len(world.stays) else ""
    yield f"{observed:,} observed and {len(events) - observed:,} generated events{place}"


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
        supports, against = (
            evidence.filter(relation=relation) for relation in (Relation.SUPPORTS, Relation.CONTRADICTS)
        )
        yield f"  {one_line(claim['statement'])}"
        yield f"    {', '.join(_standing(claim))}; {len(supports):,} supporting, {len(against):,} contradicting"
        spread = supports.gather_every(max(1, len(supports) // CITED)).head(CITED)
        rows = [[f"{e['ts']:{MINUTE}}", e["signal"], one_line(e["text"], WIDTH)] for e in spread.iter_rows(named=True)]
        yield from table_lines(rows, indent="      ")


def _standing(claim: Row) -> Iterator[str]:
    yield claim["polarity"] if claim["kind"] == Kind.INTEREST else claim["kind"]
    yield f"{claim['state']} since {claim['valid_from']:%Y-%m-%d}"
    yield from (
        claim[name].replace("_", " ") for name in ("dynamics", "horizon") if claim.get(name, "unknown") != "unknown"
    )
    if claim.get("q_value") is not None:
        yield f"q = {claim['q_value']:.1g}"
    if claim["withheld_from"]:
        yield f"withheld from {claim['withheld_from']:%Y-%m-%d}"


def _upcoming(world: World) -> Iterator[str]:
    entries = world.calendar.filter(pl.col("ends_at") > world.as_of)
    yield from ("", f"Calendar ({len(entries)} ahead, UTC)")
    rows = [
        [f"{e['starts_at']:{MINUTE}}", one_line(e["title"]), one_line(e["city"])]
        for e in entries.head(UPCOMING).iter_rows(named=True)
    ]
    yield from table_lines(rows, indent="  ")


def _timeline(release: Release, world: World, events: pl.DataFrame, total: int) -> Iterator[str]:
    titles = release.polars("calendar", world.user_id).select("seq", "title")
    events = events.join(titles, on="seq", how="left").sort("seq")
    names = dict(world.contacts.select("contact_id", "name").iter_rows())
    turns = world.messages.join(events, on="seq", how="semi").sort("seq", "turn").rows_by_key("seq", named=True)
    yield from ("", f"Timeline (the last {len(events):,} of {counted(total, 'event')}, UTC; * is generated)")
    rows = [
        [
            f"{'*' if event['origin'] == Origin.GENERATED else ' '} {event['ts']:{MINUTE}}",
            event["platform"],
            event["action"],
            one_line(event["title"] or _unless_said(event["text"], turns.get(event["seq"], [])), WIDTH),
        ]
        for event in events.iter_rows(named=True)
    ]
    for seq, line in zip(events["seq"], table_lines(rows), strict=True):
        yield line
        for turn in turns.get(seq, ()):
            yield f"{'':22}{one_line(names.get(turn['speaker'], turn['speaker']))}: {one_line(turn['text'])}"


def _unless_said(text: str | None, turns: list[Row]) -> str:
    """A user's own post is both an item and a message, and is printed once."""
    return "" if text is None or any(turn["text"] == text for turn in turns) else text
