"""Checks files of scripts against docs/scripts.md: `python -m scripts.lint_library [FILE...]`."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from personaworlds.schemas.tables.conversations import Area, ChatKind
from personaworlds.schemas.tables.storylines import Asked, Role, Source
from personaworlds.schemas.tables.topics import ITEM_KINDS
from personaworlds.transforms.topics.taxonomy import load_taxonomy
from personaworlds.transforms.world.scripts import needs
from personaworlds.transforms.world.scripts.parser import ScriptError, parse
from personaworlds.transforms.world.scripts.script import CORRECTED, SLOT, Script, Step

LIBRARY = Path(__file__).parent.parent / "transforms/world/scripts/library"

HEADERS = {"kind", "area", "needs", "matter", "category", "items", "stage", "again", "summary", "waiting", "gist"}
SOURCES, ROLES = set(Source), set(Role)
SIDE_STORIES = (Source.CONFIDENCE, Source.ERRAND)
QUESTIONS = set(Asked)
OCCASIONS = {
    "chatbot": {"everyday", "away", "low", "like", "curious", "dislike", "forget", "seen", "passed", "typed"},
    "companion": {"everyday", "away", "low", "like", "seen", "passed", "typed"},
    "message": {"everyday", "away", "low", "like", "dislike"},
    "post": {"everyday", "away", "like"},
    "friend_post": {"everyday", "like"},
    "calendar": {"like", "seen"},
    "directive": {"like", "dislike"},
    "ad": {"everyday", "like"},
}
SPEAKERS = {
    "chatbot": "(UA){1,4}",
    "companion": "(UA){1,4}",
    "message": "(?=.{1,6}$)(U?(FU)*F?|U?(GU)*G?)",
    "post": "U",
    "friend_post": "[FG]",
    "calendar": "T",
    "directive": "U",
    "ad": "T",
}
CHATS = ("chatbot", "companion")
PEOPLE = {"friend", "friend2", "partner", "child", "flatmate", "pet", "boss", "colleague"}
KNOWN_SLOTS = PEOPLE | {"name", "companion", "sibling", "job", "home", "city", "shop"}
SUBJECT_SLOTS = {"topic", "title", "quote"}
REQUEST_KINDS = set(ChatKind) - {ChatKind.CONFIDING}
LAST_DAY, EARLIEST, LATEST = 20, 8 * 60, 21 * 60

# What the user's own words take for granted, and the fact that the script must then ask for.
ASSUMED = {
    r"my (partner|wife|husband|girlfriend|boyfriend|kids?|son|daughter|flatmates?)": "household",
    r"(my|our) (dog|cat|puppy|kitten)": "pet",
    r"(my|our) (car|bike)": "transport",
    r"(my|our) (garden|lawn|shed|garage|loft|flat|balcony)": "home",
    r"(my|our) (landlord|rent|mortgage|lease)": "tenure",
    r"my (sister|brother|niece|nephew)": "sibling",
    r"my (office|desk at work|shift|shifts|rota)": "work",
}
DATED = r"\b(tonight|tomorrow|yesterday|last night|this (morning|afternoon|evening|weekend)|next weekend)\b"
BOOKED = r"\b(I|we)('ve| have)? (just |already )?booked\b|\bin (my|the) calendar\b"
STOCK = (
    r"(?i)\b(great question|good question|happy to help|hope (this|that) helps|let me know if|feel free to|"
    r"you've got this|as an ai|i hear you|that makes (total |complete )?sense|delve)\b|"
    r"^(sure|certainly|absolutely|of course)[,!.]"
)
UNPUBLISHABLE = r"[<>\[\]\\—$£€*`]|(?<!\w)@(?!ai\b)\w|\w@\w|://|www\.|\w\.(com|org|net|io)\b|\d[\d .-]{7,}\d"
# As in the check `mentions_are_founded`, which takes the next name for a city that the user has been to.
TRAVELLED = r"\b(?i:back from|trip to|here in) (?:[A-Z]|\{(?!destination|city|home))"
RUN = 8


def faults_of(script: Script, categories: set[str]) -> Iterator[str]:
    yield from _header_faults(script, categories)
    for step in script.steps:
        yield from _text_faults(script, step)
    for steps in script.endings():
        yield from _knowledge_faults(script, steps)
        if script.source:
            yield from _plot_faults(script, steps)
    yield from _story_faults(script) if script.source else _single_faults(script)


def _header_faults(script: Script, categories: set[str]) -> Iterator[str]:
    known = {"matter": needs.MATTER_BITS, "category": categories, "items": ITEM_KINDS, "area": list(Area)}
    yield from (f"unknown header {header}" for header in script.headers.keys() - HEADERS)
    yield from (f"unknown {key} {name!r}" for key in known for name in script.listed(key) if name not in known[key])
    try:
        excluded = needs.ruled_out(needs.needs_of(script))
        if any(excluded & needs.bits_of_key(key) == needs.bits_of_key(key) for key in needs.VALUES):
            yield "its needs suit nobody"
    except KeyError as error:
        yield f"unknown need {error}"
    if any(step.place in CHATS and step.role != "typed" for step in script.steps) and not script.about:
        yield "say what it is about, after a colon"
    if any(step.place == "chatbot" and step.role != "typed" for step in script.steps) and "area" not in script.headers:
        yield "it needs an area"
    if re.search(SLOT, " ".join([script.about, *script.facts.values()])):
        yield "its subject and its facts' keys take no slot"
    used = needs.slots_of(script)
    for slot, values in script.values.items():
        if slot not in used or slot in KNOWN_SLOTS | SUBJECT_SLOTS or not slot or slot.startswith(CORRECTED):
            yield f"the slot {slot} is unused, or has a reserved name"
        if len({value.lower() for value in values}) < max(len(values), 3):
            yield f"{slot} needs three or more different values"
        if re.search(r"(?i)\b(my|me|I|you|your|our|we)\b|[{}?]|" + UNPUBLISHABLE, " | ".join(values)):
            yield f"the values of {slot} must suit any speaker: no pronoun, slot or symbol"
    yield from (f"the fact {slot} has no values" for slot in script.facts.keys() - script.values.keys())


def _text_faults(script: Script, step: Step) -> Iterator[str]:
    speakers = "".join(line.speaker for line in step.lines)
    wanted = "A" if step.role == "typed" else "" if step.role in ("change", "cancel") and step.changes else None
    if not re.fullmatch(SPEAKERS.get(step.place, "-") if wanted is None else wanted, speakers):
        yield f"a {step.place} {step.role} cannot have the speakers {speakers!r}"
    if (step.place == "chatbot" and step.role != "typed") != (step.chat_kind in REQUEST_KINDS):
        yield "a chatbot chat, and nothing else, takes a kind such as advice"
    constrained = {need.partition("=")[0].removesuffix("!") for need in needs.needs_of(script)}
    for speaker, text in step.lines:
        if found := re.search(UNPUBLISHABLE + "|[{}]", re.sub(SLOT, "x", text)):
            yield f"{found[0]!r} may not be written"
        if speaker == "A" and (found := re.search(STOCK, text)):
            yield f"stock phrase {found[0]!r}"
        unquoted = re.sub('"[^"]*"', "", text)
        if speaker == "U" and (found := re.search(TRAVELLED, unquoted)):
            yield f"{found[0]!r} must name the city of a trip"
        if "{quote}" in unquoted:
            yield "a {quote} stands in quotation marks"
        for pattern, key in ASSUMED.items() if speaker == "U" else ():
            if (found := re.search(rf"(?i)\b{pattern}\b", text)) and key not in constrained:
                yield f"{found[0]!r} needs a value of {key}"
        yield from (
            f"{{{slot}}} is not known here" for slot in re.findall(SLOT, text) if not _can_fill(script, step, slot)
        )


def _can_fill(script: Script, step: Step, slot: str) -> bool:
    if day := re.fullmatch(r"day(\d+)", slot):
        return bool(script.source) and abs(int(day[1]) - step.day) <= 6
    on_like = (script.source or "").endswith("like")
    allowed = {
        "destination": script.source == "trip",
        "category": on_like and "category" in script.headers,
        "topic": on_like if script.source else step.role not in ("everyday", "away", "low", "curious", "typed"),
        "title": not script.source and step.role in ("like", "seen", "passed") and step.place != "ad",
        "quote": not script.source and step.role in ("like", "seen", "passed") and step.place in CHATS,
        "shop": step.place == "ad",
        "friend2": bool(script.source),
    }
    return allowed.get(slot, slot in KNOWN_SLOTS or slot.removeprefix(CORRECTED) in script.values)


def _knowledge_faults(script: Script, steps: list[Step]) -> Iterator[str]:
    """The chatbot and the companion each know only what was said to them."""
    said: defaultdict[str, set[str]] = defaultdict(set)
    anywhere: set[str] = set()
    for step in steps:
        earlier, here, recalls = set(said[step.place]), set[str](), False
        for speaker, text in step.lines:
            for slot in re.findall(SLOT, text):
                base = slot.removeprefix(CORRECTED)
                is_own_idea = slot in script.values and slot not in script.facts and slot not in anywhere
                is_told = slot in said[step.place] or slot in ("name", "companion") or slot.startswith("day")
                if speaker == "A" and not is_told and not is_own_idea:
                    yield f"step {step.number}: the {step.place} has not been told {{{slot}}}"
                if slot != base and base not in anywhere:
                    yield f"step {step.number}: {{{slot}}} comes before {{{base}}}"
                if speaker == "A" and base in script.facts and slot in earlier - here:
                    recalls = True
                    if CORRECTED + slot in earlier:
                        yield f"step {step.number}: {{{slot}}} has been corrected"
                said[step.place].add(slot)
                here.add(slot)
                anywhere.add(slot)
        is_later = step.place in CHATS and any(other.place == step.place for other in steps[: steps.index(step)])
        must_recall = step.place == "chatbot" or script.source == "confidence"
        if is_later and must_recall and not recalls and script.source != "episode":
            yield f"step {step.number}: the {step.place} must bring up an earlier fact before the user does"
        if (
            script.source == "episode"
            and step.place in CHATS
            and "{cue}" not in " ".join(t for _, t in step.lines[::2])
        ):
            yield f"step {step.number}: the user must say the cue"


def _plot_faults(script: Script, steps: list[Step]) -> Iterator[str]:
    by_number = {step.number: step for step in steps}
    returns = [step.number for step in steps if step.place == "chatbot"][1:] if script.source != "episode" else []
    for before, step in pairwise(steps):
        if (step.day * 1440 + step.minute) - (before.day * 1440 + before.minute) < 30 or step.number <= before.number:
            yield f"step {step.number} must come at least 30 minutes after step {before.number}"
        if step.cause not in by_number or (step.cause or 0) >= step.number:
            yield f"step {step.number} needs `after N`, an earlier step of its own ending"
        if step.cause in returns and step.number not in returns:
            yield f"step {step.number} follows from a return to the chatbot, which not every user makes"
    starts: dict[int, tuple[int, int]] = {}
    weekdays = set(range(7))
    for step in steps:
        if not EARLIEST <= step.minute <= LATEST or step.day > LAST_DAY or step.role not in ROLES:
            yield f"step {step.number} needs a known role, a day up to {LAST_DAY} and a time from 08:00 to 21:00"
        if (step.number in returns and step.sets) or any(fact not in needs.BITS for fact in step.sets.items()):
            yield f"step {step.number} sets an unknown fact, or does so in a return to the chatbot"
        if step.days:
            day = step.entry.day if step.entry else step.day
            weekdays &= {first for first in range(7) if ((first + day) % 7 >= 5) == (step.days == "weekend")}
        if step.place == "calendar":
            yield from _entry_faults(step, starts)
        elif step.entry or step.changes:
            yield f"step {step.number} is not on the calendar"
        names_booking = any(re.search(BOOKED, text, re.IGNORECASE) for speaker, text in step.lines if speaker == "U")
        if names_booking and not starts:
            yield f"step {step.number} speaks of a booking before any calendar entry"
        written = {who for s in steps[: steps.index(step)] if s.place == "message" for who, _ in s.lines}
        for who, slot in (("F", "friend"), ("G", "friend2")):
            verbs = "asked|texted|messaged|wrote|replied|wrote to|heard from|replied to"
            mention = rf"\b({verbs}) \{{{slot}\}}|\{{{slot}\}} (has |just )?({verbs})\b"
            if step.place in CHATS and who not in written and any(re.search(mention, text) for _, text in step.lines):
                yield f"step {step.number} speaks of a message with {{{slot}}} before there is one"
    if not weekdays:
        yield "no day of the week lets it start"
    if len({step.place for step in steps if step.number not in returns} - {"post", "friend_post", "message"}) + any(
        step.place in ("post", "friend_post", "message") for step in steps
    ) < (1 if script.source in SIDE_STORIES else 3):
        yield "it must use three of the chatbot, the companion, the calendar and a feed"
    if (script.source == "trip") != (sum(bool(step.entry and step.entry.nights) for step in steps) == 1):
        yield "a trip, and no other story, has one entry of some nights"


def _entry_faults(step: Step, starts: dict[int, tuple[int, int]]) -> Iterator[str]:
    entry, now = step.entry, (step.day, step.minute + 60)
    if step.role == "plan" and entry and entry.kind and (entry.minutes or entry.nights) and not step.changes:
        starts[step.number] = (entry.day, entry.minute)
    elif step.role in ("change", "cancel") and step.changes in starts and (step.role == "change") == bool(entry):
        if starts[step.changes] < now:
            yield f"step {step.number} changes an entry that has begun, or was cancelled"
        starts[step.changes] = (entry.day, entry.minute) if entry else (0, 0)
    else:
        yield f"step {step.number} must be a plan (for, min, kind), a change (of, for) or a cancel (of)"
    if entry and ((entry.day, entry.minute) < now or entry.day > LAST_DAY + 30):
        yield f"step {step.number} must come an hour or more before its entry"


def _story_faults(script: Script) -> Iterator[str]:
    first, used = script.steps[0], needs.slots_of(script)
    if script.source not in SOURCES or "kind" not in script.headers:
        yield "a story needs a known source and a kind"
    if any(step.chat_kind == ChatKind.REMARK for step in script.steps):
        yield "a story's chat asks for something"
    if script.source in SIDE_STORIES and (
        any(step.days or step.sets or step.ending or step.place != first.place for step in script.steps)
        or used & {"friend", "friend2"}
    ):
        yield "a confidence or an errand keeps to one place and one ending, on any day, and has no friend"
    if first.day or first.cause or first.ending:
        yield "the first step is on day 0, in every ending, and has no cause"
    if script.source == "episode" and (script.facts or "cue" not in script.values or "summary" not in script.headers):
        yield "an episode has a cue and a summary, and no facts"
    if (script.source == "confidence") != (script.headers.get("stage") in ("1", "2", "3", "4")):
        yield "a confidence, and no other story, has a stage from 1 to 4"
    constrained = {need.partition("=")[0].removesuffix("!") for need in script.listed("needs")}
    yield from (
        f"it sets {key}, so it needs a value of it" for s in script.steps for key in s.sets.keys() - constrained
    )
    for kind, question, answer in script.questions:
        slots = re.findall(SLOT, answer)
        if kind not in QUESTIONS or not re.fullmatch(r"\{\w+\}( \+ \{\w+\})*", answer) or not used >= set(slots):
            yield f"the question {question!r} needs a known kind, and slots of the story as its answer"
        elif (kind == "sum") != (len(slots) > 1) or not used >= set(re.findall(SLOT, question)):
            yield f"the question {question!r} has an unknown slot, or is not the sum that it says"
        elif kind == "sum" and not all(value.isdigit() for slot in slots for value in script.values.get(slot, "x")):
            yield f"the question {question!r} adds values that are not digits"


def _single_faults(script: Script) -> Iterator[str]:
    step, used = script.steps[0], needs.slots_of(script)
    if step.role not in OCCASIONS.get(step.place, ()) or len(script.steps) > 1 or script.questions:
        yield f"there is no single script for {step.place} {step.role}"
    if "waiting" in script.headers or "gist" in script.headers:
        words = " ".join(text for _, text in step.lines).lower()
        if step.place != "message" or script.headers.get("waiting") not in ("yes", "no"):
            yield "only a message is `waiting`, yes or no"
        if not any(word.lower() in words for word in script.listed("gist")):
            yield "its gist needs a word that is said in it"
    if len(script.listed("matter")) > 1:
        yield "a single script has one matter at most"
    if len(used & {"title", "quote"}) > 1:
        yield "an item has a title or a quote, not both"
    if step.role in ("like", "dislike", "forget") and "category" not in script.headers and "topic" not in used:
        yield "without a category, it must name the {topic}"
    if step.role == "curious" and "category" not in script.headers:
        yield "it needs a category"
    for speaker, text in step.lines:
        if speaker != "A" and step.place != "friend_post" and (found := re.search(f"(?i){DATED}|{BOOKED}", text)):
            yield f"{found[0]!r} ties it to a day or a booking, which only a story has"
        if step.place in CHATS and "{friend}" in text:
            yield "only a story's chats name a friend"


def shared_wording(scripts: list[Script]) -> Iterator[tuple[Script, str]]:
    """Each script that has a run of words of an earlier one."""
    seen: dict[tuple[str, ...], Script] = {}
    for script in scripts:
        for line in (line for step in script.steps for line in step.lines):
            words = re.findall(r"[\w'{}]+", line.text.lower())
            size = min(RUN, max(len(words), 6))
            runs = (tuple(words[start : start + size]) for start in range(len(words) - size + 1))
            if run := next((run for run in runs if seen.setdefault(run, script) is not script), None):
                yield script, f"{' '.join(run)!r} is also in {seen[run].origin}"


def lint(paths: list[Path]) -> list[str]:
    scripts = [script for path in paths for script in parse(path.read_text("utf-8"), str(path))]
    categories = {category.name for category in load_taxonomy() if not category.sensitive}
    faults = [(script, fault) for script in scripts for fault in dict.fromkeys(faults_of(script, categories))]
    kinds = Counter(
        (script.origin.split("/stories/")[0], script.headers["kind"])
        for script in scripts
        if script.source and "kind" in script.headers
    )
    faults += [
        (script, "another story has its kind")
        for script in scripts
        if kinds[script.origin.split("/stories/")[0], script.headers.get("kind", "")] > 1
    ]
    return [f"{script.origin}: {fault}" for script, fault in (*faults, *shared_wording(scripts))]


if __name__ == "__main__":
    try:
        found = lint([Path(name) for name in sys.argv[1:]] or sorted(LIBRARY.rglob("*.txt")))
    except ScriptError as error:
        found = [str(error)]
    print("\n".join(found) or "No faults.")
    sys.exit(bool(found))
