"""A reader with no model. It looks up what each option is about, and answers from as much as fits its budget.

Like `evidence`, it never reads a task's type. Unlike it, it keeps nothing of the history itself.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest

from wordfreq import zipf_frequency

from personaworlds.harness.agents.baselines import best_first
from personaworlds.harness.agents.evidence import CITED, DECLINING, QUOTED
from personaworlds.harness.agents.verdicts import EVENT, verdict, was_said
from personaworlds.harness.history import Row
from personaworlds.harness.memories import Entry, Memory
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN
from personaworlds.harness.terms import TOKEN, terms
from personaworlds.schemas.tables.tasks import Shape

Search = Callable[[str, int], list[Entry]]

# About thirty lines from a feed, or five chats.
TOKENS = 1000
# Entries asked for at each look-up: as many as could fit.
RETRIEVED = 30
# So many characters hold an event from a feed, which is never cut.
WHOLE_LINE = 200
# Words as common in English as "video" and "know" name no subject, and would fill the budget with chats.
COMMON_ZIPF = 5.0
# The verdict from which it makes an offer, and the one that it gives to the user's own words or city.
SURE, CERTAIN = 1.0, 100.0


class BudgetedReader:
    def __init__(self, memory: Memory, tokens: int = TOKENS) -> None:
        self.memory, self.tokens = memory, tokens

    def observe(self, event: Row) -> None:
        self.memory.add(event)

    def answer(self, question: Row) -> Row:
        return read(question, within(look_up(question, self.memory.search), self.tokens))


def look_up(question: Row, search: Search) -> list[list[Entry]]:
    """What is found for each subject."""
    queries = [question["prompt"]] if question["shape"] == Shape.RESPOND else filter(None, _subjects(question))
    return [search(query, RETRIEVED) for query in dict.fromkeys(queries)]


def within(found: Sequence[Sequence[Entry]], tokens: int) -> list[Entry]:
    """The subjects take turns. What does not fit is passed over, and no chat may take more than its subject's share."""
    kept, room = [], tokens * CHARACTERS_PER_TOKEN
    share = max(room // max(len(found), 1), WHOLE_LINE)
    for entry in dict.fromkeys(entry for turn in zip_longest(*found) for entry in turn if entry):
        if len(entry.text) > share and EVENT.match(entry.text):
            entry = Entry(entry.text[:share], entry.seqs)
        if len(entry.text) <= room:
            kept.append(entry)
            room -= len(entry.text)
    return kept


def read(question: Row, entries: Sequence[Entry]) -> Row:
    if question["shape"] == Shape.RESPOND:
        cited = entries[:CITED]
        return {"text": "\n".join(entry.text for entry in cited), "cites": [entry.seqs[-1] for entry in cited]}
    lines = [entry.text for entry in entries]
    verdicts = [verdict(subject, lines) for subject in _subjects(question)]
    if offer := _lone_offer(question):
        grounds = CERTAIN * was_said(_quoted(offer, question), lines) + sum(verdicts)
        return best_first(question, [grounds if option == offer else SURE for option in question["options"]])
    here = {term for stay in question["stays"][-1:] for term in terms(stay["city"])}
    is_here = [question["shape"] == Shape.CHOOSE and bool(here & {*terms(option)}) for option in question["options"]]
    return best_first(question, [value + CERTAIN * near for value, near in zip(verdicts, is_here, strict=True)])


def _subjects(question: Row) -> list[str]:
    """What each option is about: an item, what an offer quotes, or the words that set it apart. Declining has none."""
    options = question["options"]
    if question["shape"] == Shape.RANK:
        return list(options)
    if offer := _lone_offer(question):
        return [_telling(TOKEN.findall(_quoted(offer, question) or offer)) * (option == offer) for option in options]
    words = [TOKEN.findall(option) for option in options]
    shared = set.intersection(*map(set, words))
    apart = [[word for word in own if word not in shared] for own in words]
    return [_as_tags(own, own) for own in apart]


def _lone_offer(question: Row) -> str | None:
    offers = [option for option in question["options"] if not DECLINING.match(option)]
    return offers[0] if question["shape"] == Shape.CHOOSE and len(offers) == 1 else None


def _quoted(offer: str, question: Row) -> str:
    return " ".join(QUOTED.findall(offer) or QUOTED.findall(question["prompt"]))


def _telling(words: list[str]) -> str:
    """Tags, names and the rarer words."""
    names = {word for word in words[1:] if word.istitle() and len(word) > 1}
    rare = [word for word in words if word in names or word[0] == "#" or zipf_frequency(word, "en") < COMMON_ZIPF]
    return _as_tags(rare or words, words)


def _as_tags(kept: list[str], words: list[str]) -> str:
    """The kept words, and each run together with its neighbours: `nail art` may be `#nailart`."""
    return " ".join(kept + [a + b for a, b in pairwise(words) if (a in kept or b in kept) and "#" not in a + b])
