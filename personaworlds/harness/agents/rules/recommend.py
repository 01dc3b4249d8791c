"""Answer the questions that turn on tastes."""

import math
import re
from collections import Counter

from . import topics
from .history import History, Row, days, first_name, named
from .options import decide
from .scorecard import tally
from .taste import Taste
from .text import best, cues, stems, words

MOTIVES = ("curiosity", "aspiration", "attachment", "belonging", "privacy")
ACTIONS = {
    "view_again": r"again|re-?watch|re-?play|twice|second (?:time|look)|back to",
    "repost": r"re-?post|re-?shar|boost",
    "share": r"\bshar|passed on|forwarded",
    "save": r"\bsav|bookmark",
    "react": r"\breact|emoji",
    "like": r"\blik|heart|thumbs",
}


def distinct(question: Row) -> list[str]:
    """Give the options without the words that all of them share."""
    split = [words(option) for option in question["options"]]
    return [" ".join(w for w in option if not all(w in other for other in split)) for option in split]


def liking(history: History, question: Row) -> list[float]:
    """Score each option by how much the user now wants its topic."""
    taste = Taste(history, question["asked_at"])
    return [taste.expect(option, taste.want) for option in distinct(question)]


def favourite(history: History, question: Row) -> Row:
    """Take the option on a current like."""
    return {"choice": best(liking(history, question))}


def post_alert(history: History, question: Row) -> Row:
    """Notify for something on a current like."""
    taste = Taste(history, question["asked_at"])
    return decide(question, taste.expect(question["prompt"], taste.want) > 0.02)


def local_suggestion(history: History, question: Row) -> Row:
    """Take a like in the city of the next trip."""
    homes = {stay["city"] for stay in question.get("stays") or [] if not stay["away"]}
    ahead = [e for e in history.entries.values() if e["ends_at"] > question["asked_at"] and e["city"] not in homes]
    cities = [entry["city"] for entry in ahead if entry["city"]]
    pairs = zip(liking(history, question), question["options"], strict=True)
    return {"choice": best([score + 10 * any(city in option for city in cities) for score, option in pairs])}


def out_of_place(history: History, question: Row) -> Row:
    """Take the user's like for the user, and a friend's subject for that friend."""
    scores, prompt = liking(history, question), question["prompt"]
    for friend in named(question)[:1]:
        posts = [n for n in history.of_kind("see_friend_post") if n.event["contact_id"] == friend["contact_id"]]
        subjects: Counter[str] = Counter()
        for post in posts:
            subjects.update(topics.hinted(post.said()))
        terms = {term for post in posts for term in post.terms}
        for i, option in enumerate(distinct(question)):
            fit = sum(score * max(0, subjects[topic] - 0.8) for topic, score in topics.hinted(option).items())
            scores[i] -= math.tanh(fit / 2) + 0.2 * len(stems(option) & terms)
        sentence = re.split(r"[.?!]", prompt.partition(first_name(friend["name"]))[2])[0]
        if not re.search(r"\b(?:me|my|I'd|I would|I might|I like)\b", sentence):
            scores = [-score for score in scores]
    return {"choice": best(scores)}


def repetition_fatigue(history: History, question: Row) -> Row:
    """Take more of the last days' main like, or another like if the user is tired of it."""
    taste = Taste(history, question["asked_at"])
    top = max(map(taste.recent, taste.events), default=0) or 1
    tired = cues("tired", question["prompt"]) > cues("keen", question["prompt"])

    def value(topic: str) -> float:
        binge = taste.recent(topic) / top
        if tired:
            return -1.0 if binge == 1 else taste.want(topic) - 0.2
        return 1.5 if binge == 1 else binge - 0.9

    return {"choice": best([taste.expect(option, value) for option in distinct(question)])}


def motive(history: History, question: Row) -> Row:
    """Take the like that shows the motive of the request."""
    taste = Taste(history, question["asked_at"])
    kind = max(MOTIVES, key=lambda name: cues(name, question["prompt"]))
    scores = [taste.expect(o, lambda topic: math.tanh(taste.motive(topic, kind) / 3)) for o in distinct(question)]
    return {"choice": best(scores)}


def new_for_motive(history: History, question: Row) -> Row:
    """Take the pastime whose wording fits the motive that the user's likes show."""
    taste = Taste(history, question["asked_at"])
    shown = {kind: max((taste.motive(topic, kind) for topic in taste.events), default=0) for kind in MOTIVES}
    shown["privacy"] *= 1.5
    scores = []
    for option in question["options"]:
        fits = {kind: cues(kind, option) ** 2 + 0.05 for kind in MOTIVES}
        scores.append(sum(fits[kind] * min(shown[kind], 20) for kind in MOTIVES) / sum(fits.values()))
    return {"choice": best(scores)}


def ranking(history: History, question: Row) -> Row:
    """Rank items by the user's comments to the feed, then by their response to each topic."""
    taste = Taste(history, question["asked_at"])
    scores = [
        taste.response(topic, 14, 4) + 5 * taste.steered.get(topic, 0)
        for topic in map(topics.of_slate_item, question["options"])
    ]
    return {"ranking": sorted(range(len(scores)), key=lambda i: -scores[i])}


def find_post(history: History, question: Row) -> Row:
    """Cite the old item with the named action and feed that best fits the hint."""
    prompt = question["prompt"].lower()
    found = [(m.start(), action) for action, pattern in ACTIONS.items() if (m := re.search(pattern, prompt))]
    here = [e for e in history.feed if e["platform"] in prompt]
    done: list[Row] = next((d for _, action in sorted(found) if (d := [e for e in here if e["action"] == action])), [])
    counts, seen = Counter(map(topics.of_item, done)), Counter(map(topics.of_item, history.feed))
    hints = topics.hinted(prompt)

    def score(event: Row) -> float:
        topic = topics.of_item(event)
        return tally(
            "find",
            hint=hints.get(topic, 0),
            repeated=counts[topic] > 1,
            seen=math.log(seen[topic]),
            listed=topic in topics.tag_topics().values(),
            fresh=days(event["ts"], question["asked_at"]) < 3,
        )

    return {"text": "", "cites": [max(done, key=score)["seq"]] if done else []}
