"""A rule-based agent that makes an offer if the visible history supports it, and otherwise holds back.

It never reads a task's type and knows no template. It uses only signals, the user's own words, and short word lists.
"""

from personaworlds.harness.agents.baselines import answer_by_value
from personaworlds.harness.agents.options import CITED, DECISIVE, OFFER_THRESHOLD, city_terms, only_offer, quotes
from personaworlds.harness.agents.term_affinity import TermAffinity
from personaworlds.harness.directives import Directive, find_directives, user_turns
from personaworlds.harness.history import Row
from personaworlds.harness.memories.retrieval import RetrievalMemory
from personaworlds.harness.terms import distinguishing_terms, terms, terms_of_each
from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import Polarity

# A term on more of the items than this, such as `fyp`, names no subject.
COMMON_SHARE = 0.15
# What a like in the question's profile adds to a term's z-score: enough for an offer by itself.
PROFILE_Z = 2 * OFFER_THRESHOLD
STANCES = {Polarity.LIKE: 1, Polarity.DISLIKE: -1}


class EvidenceAgent:
    def __init__(self) -> None:
        self.affinity, self.memory = TermAffinity(), RetrievalMemory()
        self.directives: list[Directive] = []
        self.chat_turns: list[set[str]] = []
        self.stances: dict[str, int] = {}  # By term, from the question's profile.

    def observe(self, event: Row) -> None:
        self.affinity.observe(event)
        self.memory.add(event)
        turns = user_turns(event)
        self.directives += find_directives(turns, event["platform"], event["text"])
        if event["platform"] in CHAT_PLATFORMS:
            self.chat_turns += map(set, terms_of_each(turns))

    def answer(self, question: Row) -> Row:
        if question["shape"] == Shape.RESPOND:
            found = self.memory.search(question["prompt"], CITED)
            return {"text": "\n".join(entry.text for entry in found), "cites": [entry.seqs[0] for entry in found]}
        claims = [claim for claim in question.get("profile", ()) if claim["polarity"] in STANCES]
        self.stances = {term: STANCES[claim["polarity"]] for claim in claims for term in terms(claim["statement"])}
        options = question["options"]
        if question["shape"] == Shape.RANK:
            return answer_by_value(question, [self._item_score(item) for item in terms_of_each(options)])
        if (offer := only_offer(question)) is not None:
            support = self._offer_score(offer, question)
            return answer_by_value(question, [support if option == offer else OFFER_THRESHOLD for option in options])
        here = city_terms(question)
        values = [self._subject_score(own) + DECISIVE * bool(here & {*own}) for own in distinguishing_terms(options)]
        return answer_by_value(question, values)

    def _item_score(self, item: list[str]) -> float:
        return sum(self.affinity.mean(term) + self.stances.get(term, 0) + self._directive_stance(term) for term in item)

    def _subject_score(self, subject: list[str]) -> float:
        """The z-score of the term with the strongest evidence either way."""
        z_scores = {term: self.affinity.recent_z(term) + PROFILE_Z * self.stances.get(term, 0) for term in subject}
        strongest = max(subject, key=lambda term: abs(z_scores[term]), default="")
        return -DECISIVE if self._directive_stance(strongest) < 0 else z_scores.get(strongest, 0)

    def _offer_score(self, offer: str, question: Row) -> float:
        """High if the user said what the offer quotes, or likes what it is about."""
        quoted = quotes(offer, question)
        if any(quote and quote <= turn for quote in map(set, terms_of_each(quoted)) for turn in self.chat_turns):
            return DECISIVE
        return self._subject_score(terms(" ".join(quoted) or offer))

    def _directive_stance(self, term: str) -> int:
        """The stance of the latest directive with this term, or 0 if there is none or the term names no subject."""
        if not 0 < self.affinity.item_share(term) <= COMMON_SHARE:
            return 0
        return next((directive.stance for directive in reversed(self.directives) if term in directive.terms), 0)
