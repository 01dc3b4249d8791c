"""Pull the value that a question asks for out of the notes."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from .history import History, Note, days
from .scorecard import tally
from .search import Index
from .text import CUES, STOP, cues, query, stem, stems, synonyms, words

UNITS = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen"
)
NUMBERS = {word: n for n, word in enumerate(f"{UNITS} nineteen twenty".split(), 2)}
NUMBERS |= {word: 10 * n for n, word in enumerate(["thirty", "forty", "fifty", "sixty", "seventy", "eighty"], 3)}
NUMBER = re.compile(rf"\b\d+(?:[.,:]\d+)*|\b(?:twenty-\w+|{'|'.join(NUMBERS)})\b", re.IGNORECASE)
COUNT = re.compile(
    r"\bhow (?:many|much|long|old|far|big|tall|high|heavy|late|early|often|wide|deep|large)\b|"
    r"\b(?:what|which)\b(?: \w+){0,4}? "
    r"(?:time|number|percentage|price|cost|year|age|size|length|score|amount|figure|total|temperature|budget|fee|"
    r"headcount|sum|rate|distance|weight|limit|quote|mark)\b",
    re.IGNORECASE,
)
SPAN = re.compile(r" ?(?:min\w*|hours?|days?|weeks?|months?|years?|nights?|[ap]m)\b", re.IGNORECASE)
SOURCES = ("chatbot", "companion", "thread", "post", "see_friend_post")
ARTICLES = {"a": 1.6, "an": 1.6, "some": 0.8, "the": 0.7, "my": 0.4}


def sentences(index: Index, prompt: str) -> Iterator[tuple[dict[str, float], Note, str]]:
    """Yield what people said in the notes that fit a prompt, each sentence with its signs."""
    terms = query(prompt)
    wider = terms.union(*(synonyms().get(term, set()) for term in terms))
    fits = sorted(index.fits(prompt, *SOURCES), key=lambda row: -row[0] - row[1])[:20]
    for own, linked, note in fits:
        shared = {
            "own": own,
            "linked": linked,
            "top": float(note is fits[0][2]),
            "after_top": float(0 < days(fits[0][2].ts, note.ts) < 10),
            "earlier": index.tie(note, -1, "chatbot"),
            "later": index.tie(note, 1, "chatbot", "companion"),
            "childhood": float(bool(cues("childhood", prompt) and cues("childhood", note.said("user")))),
            note.kind: 1.0,
        }
        for turn, (speaker, text) in enumerate(note.turns):
            for sentence in re.split(r"(?<=[.?!])\s+|\n", text) if speaker != "bot" else []:
                signs = {
                    "exact": len(stems(sentence) & terms),
                    "near": min(2, len(stems(sentence) & wider)),
                    "first_turn": turn == 0,
                    "corrected": min(1, cues("corrected", sentence)),
                    "further": min(1, cues("further", sentence)),
                }
                yield shared | signs, note, sentence


def numbers(index: Index, prompt: str, card: str) -> list[tuple[float, Note, str]]:
    """List the numbers that may answer a prompt, each with its unit, best first."""
    terms = query(prompt)
    wider = terms.union(*(synonyms().get(term, set()) for term in terms))
    timed, priced, clock = cues("timed", prompt) > 0, cues("priced", prompt) > 0, "what time" in prompt.lower()
    found = []
    for signs, note, sentence in sentences(index, prompt):
        for match in NUMBER.finditer(sentence):
            unit, digits = SPAN.match(sentence, match.end()), match[0][0].isdigit()
            rest = words(sentence[match.end() :])
            score = tally(
                f"{card}_number",
                **signs,
                counted=bool(stems(" ".join(rest[:3])) & wider),
                span_fits=bool(unit) and timed,
                span_misfits=bool(unit) and not timed,
                digits=digits,
                price=priced and digits and (not rest or rest[0] in STOP),
                two=match[0].lower() == "two",
                clock_misfits=clock != bool(re.fullmatch(r"\d+[:.]\d\d", match[0])),
                echoed=any(match[0] in n.terms - n.human_terms for n in index.notes if index.link(note, n) > 0.3),
            )
            found.append((score, note, match[0] + (unit[0] if unit else "")))
    return sorted(found, key=lambda row: -row[0])


def phrases(sentence: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each run of content words, with the word before it."""
    run: list[str] = []
    before = ""
    for token in [*re.findall(r"[\w'-]+|[^\w\s]", sentence), "."]:
        parts = words(token)
        if parts and parts[0] not in STOP and not NUMBER.match(token):
            run.append(token)
        elif run and token == "of":
            continue
        else:
            if run:
                yield before, run
            run, before = [], token.lower()


def wording(index: Index, prompt: str, card: str) -> list[tuple[float, str]]:
    """List the phrases that may answer a prompt."""
    terms = stems(prompt)
    found = []
    for signs, note, sentence in sentences(index, prompt):
        echoes = {term for n in index.notes if n.ts > note.ts and index.link(note, n) > 0.15 for term in n.terms}
        for before, run in phrases(sentence):
            fresh = [word for word in run if not stems(word) <= terms][-3:]
            if not fresh:
                continue
            phrase = " ".join(fresh)
            score = tally(
                f"{card}_phrase",
                **signs,
                indefinite=before in ("a", "an"),
                definite=before in ("the", "my", "some"),
                linking=before in ("is", "was", "of", "with", "about", "for", "on", "in"),
                opens=not before,
                closes=sentence.rstrip(".!?").endswith(run[-1]),
                rarity=sum(index.rarity.get(stem(word.lower()), 4) for word in fresh) / len(fresh),
                several=len(fresh) > 1,
                name=bool(cues("naming", prompt) and before and fresh[-1].istitle()),
                colour=bool(re.search("colour|shade|hue", prompt) and cues("colour", phrase)),
                verb=fresh[-1].endswith(("ed", "ly", "day")),
                echoed=stems(phrase) <= echoes,
            )
            found.append((score, phrase))
    return found


def shortlist(found: list[tuple[float, str]], size: int) -> str:
    """Join the best phrases, up to a number of words."""
    totals: dict[str, float] = defaultdict(float)
    for score, phrase in found:
        totals[phrase] += math.exp(min(score, 100))
    chosen: list[str] = []
    for phrase in sorted(totals, key=lambda key: -totals[key])[:7]:
        if len(words(" ".join([*chosen, phrase]))) <= size or not chosen:
            chosen.append(phrase)
    return ", ".join(chosen)


def detail(index: Index, prompt: str, card: str = "plain", size: int = 6) -> str:
    """Give the number or the words that a prompt asks for."""
    if COUNT.search(prompt) and (found := numbers(index, prompt, card)):
        return found[0][2]
    return shortlist(wording(index, prompt, card), size)


def amount(text: str) -> float:
    """Read the number at the start of a text."""
    if match := re.match(r"\d+(?:\.\d+)?", text.replace(",", "")):
        return float(match[0])
    return sum(NUMBERS.get(word, 0) for word in words(text))


def total(index: Index, prompt: str) -> str:
    """Add up the best two numbers of like form from different notes."""
    found = numbers(index, prompt, "sum")[:20]
    pairs = []
    for i, (score, note, text) in enumerate(found):
        for other_score, other, other_text in found[:i]:
            if note is not other and amount(text) != amount(other_text):
                alike = (text[0].isdigit() == other_text[0].isdigit()) + (text.isalnum() == other_text.isalnum())
                fit = score + other_score + 1.2 * alike + 4 * index.link(note, other)
                fit -= abs(math.log1p(amount(text)) - math.log1p(amount(other_text)))
                pairs.append((fit - 0.25 * abs(days(note.ts, other.ts)), amount(text) + amount(other_text)))
    return f"{max(pairs)[1]:.10g}" if pairs else ""


def reason(history: History, index: Index, prompt: str) -> str:
    """Give the cause named where a plan moved, looking near the changes to the calendar."""
    ranked = index.rank(prompt, spread=0.8)
    fits = {note.event["seq"]: score for score, note in ranked}
    found = []
    for score, note in ranked:
        if note.kind not in SOURCES:
            continue
        near = [3 + 0.3 * fits.get(e["seq"], 0) for e in history.moves if abs(days(e["ts"], note.ts)) < 0.25]
        for speaker, text in note.turns:
            if speaker == "bot":
                continue
            base = 0.25 * score + max(near, default=0) + 2.0 * min(1, cues("moved", text))
            for before, run in phrases(text):
                lead = text[: text.find(run[0])]
                caused = bool(re.search(rf"{CUES['because'].pattern}\W+(?:(?:an?|the|some) )?$", lead, re.IGNORECASE))
                fresh = [word for word in run if not cues("moved", word) and not word.endswith("day")][:4]
                if fresh:
                    fit = ARTICLES.get(before, 0) + 1.5 * caused + 0.7 * (len(fresh) > 1)
                    found.append((base + fit, " ".join(fresh)))
    return shortlist(found, 4)
