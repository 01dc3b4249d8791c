"""A rule-based agent that searches a memory for each option, and answers from the results that fit a token budget.

Like the `evidence` agent, it never reads a task's type. Unlike that agent, it keeps no history outside the memory.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest

from wordfreq import zipf_frequency

from personaworlds.harness.agents.baselines import answer_by_value
from personaworlds.harness.agents.options import CITED, DECISIVE, OFFER_THRESHOLD, city_terms, only_offer, quotes
from personaworlds.harness.agents.stance_parser import EVENT, stance_score, was_said
from personaworlds.harness.history import Row
from personaworlds.harness.memories.base import Memory, MemoryEntry
from personaworlds.harness.settings import CHARACTERS_PER_TOKEN
from personaworlds.harness.terms import terms
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.transforms.text.tokenizer import tokenize

# About thirty lines from a feed, or five chats.
DEFAULT_BUDGET = 1000
# Entries per search: as many as could fit the default budget.
RETRIEVED = 30
# Enough characters for an event from a feed, so that one is never truncated.
FEED_LINE_CHARACTERS = 200
# Words as common in English as "video" and "know" name no subject, and would fill the budget with chats.
COMMON_ZIPF = 5.0


class BudgetedReader:
    def __init__(self, memory: Memory, tokens: int = DEFAULT_BUDGET) -> None:
        self.memory, self.tokens = memory, tokens

    def observe(self, event: Row) -> None:
        self.memory.add(event)

    def answer(self, question: Row) -> Row:
        return answer_from(question, fit_budget(retrieve(question, self.memory.search), self.tokens))


def retrieve(question: Row, search: Callable[[str, int], list[MemoryEntry]]) -> list[list[MemoryEntry]]:
    """Searches the memory once for each option's subject, or once for the prompt if the task has a free response."""
    queries = [question["prompt"]] if question["shape"] == Shape.RESPOND else filter(None, _subjects(question))
    return [search(query, RETRIEVED) for query in dict.fromkeys(queries)]


def fit_budget(found: Sequence[Sequence[MemoryEntry]], tokens: int) -> list[MemoryEntry]:
    """Takes the subjects' results round-robin, skipping what does not fit. A chat is cut to its subject's share."""
    kept, characters_left = [], tokens * CHARACTERS_PER_TOKEN
    share = max(characters_left // max(len(found), 1), FEED_LINE_CHARACTERS)
    for entry in dict.fromkeys(entry for turn in zip_longest(*found) for entry in turn if entry):
        if len(entry.text) > share and EVENT.match(entry.text):
            entry = MemoryEntry(entry.text[:share], entry.seqs)
        if len(entry.text) <= characters_left:
            kept.append(entry)
            characters_left -= len(entry.text)
    return kept


def answer_from(question: Row, entries: Sequence[MemoryEntry]) -> Row:
    if question["shape"] == Shape.RESPOND:
        cited = entries[:CITED]
        return {"text": "\n".join(entry.text for entry in cited), "cites": [entry.seqs[-1] for entry in cited]}
    options, lines = question["options"], [entry.text for entry in entries]
    stances = [stance_score(subject, lines) for subject in _subjects(question)]
    if offer := only_offer(question):
        support = DECISIVE * was_said(" ".join(quotes(offer, question)), lines) + sum(stances)
        return answer_by_value(question, [support if option == offer else OFFER_THRESHOLD for option in options])
    here = city_terms(question)
    is_here = [question["shape"] == Shape.CHOOSE and bool(here & {*terms(option)}) for option in options]
    return answer_by_value(question, [value + DECISIVE * near for value, near in zip(stances, is_here, strict=True)])


def _subjects(question: Row) -> list[str]:
    """A search query for each option: its item, an offer's quote, or its distinguishing words. Empty if it declines."""
    options = question["options"]
    if question["shape"] == Shape.RANK:
        return list(options)
    if offer := only_offer(question):
        subject = _informative_query(tokenize(" ".join(quotes(offer, question)) or offer, keep_hash_signs=True))
        return [subject if option == offer else "" for option in options]
    words = [tokenize(option, keep_hash_signs=True) for option in options]
    shared = set.intersection(*map(set, words))
    distinct = [[word for word in own if word not in shared] for own in words]
    return [_with_joined_bigrams(own, own) for own in distinct]


def _informative_query(words: list[str]) -> str:
    """A search query of the hashtags, names and rare words among `words`, or of them all if there are none."""
    names = {word for word in words[1:] if word.istitle() and len(word) > 1}
    rare = [word for word in words if word in names or word[0] == "#" or zipf_frequency(word, "en") < COMMON_ZIPF]
    return _with_joined_bigrams(rare or words, words)


def _with_joined_bigrams(kept: list[str], words: list[str]) -> str:
    """The kept words, and each joined to its neighbours: `nail art` may be `#nailart`."""
    return " ".join(kept + [a + b for a, b in pairwise(words) if (a in kept or b in kept) and "#" not in a + b])
