"""Find the notes that a question points at."""

import math
import re
from collections import Counter
from functools import cache

from .history import History, Note, days
from .scorecard import tally
from .text import cues, query, synonyms, words

KINDS = ("chatbot", "companion", "thread", "post", "entry", "see_friend_post")


class Index:
    """Word overlap weighted by rarity, with synonyms and links between the notes of one story."""

    def __init__(self, history: History) -> None:
        self.notes = history.of_kind(*KINDS)
        counts = Counter(term for note in self.notes for term in note.terms)
        self.rarity = {term: math.log((len(self.notes) + 20) / n) for term, n in counts.items()}
        self.link = cache(self._link)

    def overlap(self, terms: set[str], note: Note) -> float:
        """Score a note against a question's stems."""
        total = 0.0
        for term in sorted(terms):
            found = [(term, 1.0)] if term in note.terms else []
            found += [(other, 0.7) for other in synonyms().get(term, set()) & note.terms]
            total += max(
                (share * self.rarity[word] * (1 if word in note.human_terms else 0.65) for word, share in found),
                default=0,
            )
        return total / (0.8 + 0.2 * len(note.terms) / 40)

    def _link(self, one: Note, other: Note) -> float:
        """Say from 0 to 1 how surely two notes belong to one story."""
        if one is other or abs(days(one.ts, other.ts)) > 14:
            return 0.0
        shared = (one.human_terms & other.terms) | (one.terms & other.human_terms)
        weight = sum(max(0.0, self.rarity[term] - 2.2) * (1 + term[0].isdigit()) for term in sorted(shared))
        return min(1.0, weight / (len(one.terms) * len(other.terms) + 100) ** 0.25 / 1.6) ** 2

    def tie(self, note: Note, direction: int, *kinds: str) -> float:
        """Give a note's strongest link to an earlier (-1) or later (1) note of some kinds."""
        others = [n for n in self.notes if n.kind in kinds and days(note.ts, n.ts) * direction > 0]
        return max((self.link(note, other) for other in others), default=0)

    def fits(self, text: str, *kinds: str) -> list[tuple[float, float, Note]]:
        """List notes with their own overlap, and the best overlap of a note linked to them."""
        terms = query(text)
        own = [(self.overlap(terms, note), note) for note in self.notes]
        seeds = sorted(own, key=lambda pair: -pair[0])[:6]
        return [
            (score, max(s * self.link(seed, note) for s, seed in seeds), note)
            for score, note in own
            if not kinds or note.kind in kinds
        ]

    def rank(self, text: str, *kinds: str, spread: float = 0.5) -> list[tuple[float, Note]]:
        """Rank notes by their own overlap and that of the notes linked to them."""
        ranked = [(own + spread * linked, note) for own, linked, note in self.fits(text, *kinds)]
        return sorted(ranked, key=lambda pair: -pair[0])

    def opening(self, text: str) -> Note | None:
        """Find the first chat with the chatbot on a matter."""
        scored, terms = [], query(text)
        for own, linked, note in self.fits(text, "chatbot"):
            first = note.turns[0][1] if note.turns else ""
            score = tally(
                "opening",
                own=own,
                linked=linked,
                exact=len(terms & note.human_terms),
                number=bool(re.search(r"\d", first)),
                earlier=self.tie(note, -1, "chatbot"),
                later=self.tie(note, 1, "chatbot"),
                elsewhere=self.tie(note, 1, "thread", "post", "companion", "entry"),
                length=math.log1p(len(words(first))),
                forget=min(1, cues("forget", first)),
                fresh=days(note.ts, self.notes[-1].ts) < 1,
            )
            scored.append((score, note))
        return max(scored, key=lambda pair: pair[0])[1] if scored else None
