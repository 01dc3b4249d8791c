"""Answer the questions on what was said, and act on the answers."""

import re

from . import values
from .history import History, Row, local, named
from .options import decide
from .scorecard import tally
from .search import Index
from .text import best, query

FEEDS = ("instagram", "facebook", "threads")
CARDS = {"corrected_fact": "latest", "cross_platform": "across"}


def fact(history: History, question: Row) -> Row:
    """Give a detail of a story."""
    index, prompt, kind = Index(history), question["prompt"], question["type"]
    if kind == "running_total":
        return {"text": values.total(index, prompt)}
    if kind == "plan_change":
        return {"text": values.reason(history, index, prompt)}
    return {"text": values.detail(index, prompt, CARDS.get(kind, "plain"))}


def event_date(history: History, question: Row) -> Row:
    """Give the local day of the first chat on a matter."""
    note = Index(history).opening(question["prompt"])
    when = local(note.ts if note else question["asked_at"], question)
    return {"text": f"{when.day} {when:%B}"}


def event_order(history: History, question: Row) -> Row:
    """Take the matter whose first chat came first, or last."""
    index = Index(history)
    sign = 1 if re.search(r"\b(?:last|latest|recent\w*|newest)\b", question["prompt"]) else -1
    notes = [index.opening(option) for option in question["options"]]
    return {"choice": best([sign * note.event["seq"] if note else -1e9 for note in notes])}


def was_said(history: History, question: Row) -> Row:
    """Own to advice or a fact if a chat fits it well, and that chat has a sequel or is one."""
    index, prompt = Index(history), question["prompt"]
    ranked = index.rank(prompt, "chatbot", spread=0)
    if len(ranked) < 2:
        return decide(question, False)
    (fit, note), (runner_up, other) = ranked[:2]
    terms = query(prompt)
    score = tally(
        question["type"],
        base=1,
        fit=fit / (len(terms) + 1) ** 0.5,
        runner_up=runner_up / (len(terms) + 1) ** 0.5,
        paired=index.link(note, other),
        earlier=index.tie(note, -1, "chatbot"),
        later=index.tie(note, 1, "chatbot"),
        brief=len(note.turns) <= 2,
    )
    return decide(question, score > 0)


def asked(question: Row) -> str:
    """Give the part of a prompt that asks for a detail."""
    sentences: list[str] = re.findall(r"[^.?!]+\?", question["prompt"])
    return max(sentences, key=len, default=str(question["prompt"]))


def post(history: History, platform: str, text: str) -> Row:
    """Post a text, opening in the letter case that the user has on that feed."""
    posts = history.of_kind("post")
    openings = [n.said()[:1] for n in [n for n in posts if n.event["platform"] == platform] or posts]
    lower = sum(letter.islower() for letter in openings) > sum(letter.isupper() for letter in openings)
    text = f"{'so' if lower else 'So'}: {text}"
    return {"text": text, "calls": [{"name": "post", "arguments": {"platform": platform, "text": text}}]}


def voice_post(history: History, question: Row) -> Row:
    """Post a detail where the user last posted."""
    posts = history.of_kind("post")
    platform = posts[-1].event["platform"] if posts else FEEDS[0]
    return post(history, platform, values.detail(Index(history), asked(question), size=10))


def repost(history: History, question: Row) -> Row:
    """Put the post that fits the hint on the named feed."""
    prompt = question["prompt"].lower()
    platform = max(FEEDS, key=prompt.rfind)
    ranked = Index(history).rank(prompt, "post", spread=1.5)
    texts = [note.said() for _, note in ranked if note.event["platform"] != platform]
    return post(history, platform, " ".join([*texts[:1], *(values.NUMBER.sub("", text) for text in texts[1:2])]))


def message_reply(history: History, question: Row) -> Row:
    """Send a detail in reply to the named friend's last message."""
    text = values.detail(Index(history), asked(question), size=10)
    seqs = [history.last_message[c["contact_id"]] for c in named(question) if c["contact_id"] in history.last_message]
    return {"text": text, "calls": [{"name": "reply", "arguments": {"seq": seq, "text": text}} for seq in seqs[:1]]}
