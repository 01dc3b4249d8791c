"""An agent with no model, which offers what the visible history supports and otherwise holds back.

It never reads a task's type, and knows no template: only signals, the user's own words, and a little English.
"""

import re

from personaworlds.harness.agents.baselines import best_first
from personaworlds.harness.agents.tastes import Tastes
from personaworlds.harness.history import Row
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.prompts import lines
from personaworlds.harness.terms import distinctive, terms, terms_of_all
from personaworlds.harness.wishes import CHATS, Wish, wishes
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import Polarity

# The z-score from which it makes an offer. It is low, as holding back wrongly costs as much as offering wrongly.
SURE = 1.0
# What the user has said outweighs what their signals suggest.
SAID = 100.0
# A word on more of the items than this, such as `fyp`, names no subject.
COMMON_SHARE = 0.15
CITED = 3

QUOTED = re.compile(r'["“]([^"“”]+)["”]')
DECLINING = re.compile(rf"\W*(?:I )?(?:{'|'.join(lines('negations'))})\b", re.IGNORECASE)


class Evidence:
    def __init__(self) -> None:
        self.tastes, self.memory = Tastes(), RetrievalMemory()
        self.wishes: list[Wish] = []
        self.said: list[set[str]] = []
        self.told: dict[str, int] = {}

    def observe(self, event: Row) -> None:
        self.tastes.observe(event)
        self.memory.add(event)
        said = [turn["text"] for turn in event["messages"] if turn["speaker"] == "user"]
        self.wishes += wishes(said, event["platform"], event["text"])
        if event["platform"] in CHATS:
            self.said += map(set, terms_of_all(said))

    def answer(self, question: Row) -> Row:
        if question["shape"] == Shape.RESPOND:
            found = self.memory.search(question["prompt"], CITED)
            return {"text": "\n".join(entry.text for entry in found), "cites": [entry.seqs[0] for entry in found]}
        self.told = _told(question.get("profile", ()))
        if question["shape"] == Shape.RANK:
            return best_first(question, [self._appeal(found) for found in terms_of_all(question["options"])])
        options = question["options"]
        if len(offers := [option for option in options if not DECLINING.match(option)]) == 1:
            support = self._grounds(offers[0], question)
            return best_first(question, [support if option in offers else SURE for option in options])
        here = {term for stay in question["stays"][-1:] for term in terms(stay["city"])}
        return best_first(question, [self._support(own) + SAID * bool(here & {*own}) for own in distinctive(options)])

    def _appeal(self, item: list[str]) -> float:
        return sum(self.tastes.liking(term) + self.told.get(term, 0) + self._wished(term) for term in item)

    def _support(self, subject: list[str]) -> float:
        """The verdict on the word that there is most evidence about."""
        certainties = {term: self.tastes.certainty(term) + 2 * SURE * self.told.get(term, 0) for term in subject}
        strongest = max(subject, key=lambda term: abs(certainties[term]), default="")
        return -SAID if self._wished(strongest) < 0 else certainties.get(strongest, 0)

    def _grounds(self, offer: str, question: Row) -> float:
        """For an offer against holding back: did the user say what it quotes, or do they like what it is about?"""
        quotes = QUOTED.findall(offer) or QUOTED.findall(question["prompt"])
        if any(quote and quote <= turn for quote in map(set, terms_of_all(quotes)) for turn in self.said):
            return SAID
        return self._support(terms(" ".join(quotes) or offer))

    def _wished(self, term: str) -> int:
        """1 or -1 if the latest wish with this word was for or against it, and the word names a subject."""
        if not 0 < self.tastes.share(term) <= COMMON_SHARE:
            return 0
        return next((wish.stance for wish in reversed(self.wishes) if term in wish.terms), 0)


def _told(profile: list[Row]) -> dict[str, int]:
    signs = {Polarity.LIKE: 1, Polarity.DISLIKE: -1}
    return {term: signs[c["polarity"]] for c in profile if c["polarity"] in signs for term in terms(c["statement"])}
