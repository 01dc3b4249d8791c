"""Collects each user's built-in wording from the world's tables, with what a rewording of each line must keep."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from personaworlds.schemas.tables.claims import Basis
from personaworlds.schemas.tables.life import BIG_FIVE
from personaworlds.schemas.vocabulary import Kind, Origin, Polarity, Relation
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.privacy.sensitive import is_sensitive
from personaworlds.transforms.text.tags import HASHTAG
from personaworlds.transforms.text.tokenizer import phrases_in
from personaworlds.transforms.writing.llm.drafts import DraftLine, Passage, UserPlan
from personaworlds.transforms.writing.llm.vetting import cues, without_article
from personaworlds.transforms.writing.mentions import mention
from personaworlds.transforms.writing.voice import TRAITS

Tables = Mapping[str, pl.DataFrame]

# Enough to tell whether a claim's evidence is about its subject.
ITEMS_SHOWN, ITEM_CHARACTERS = 5, 120
# A shorter title, such as "Up", is more often an ordinary word at the start of a sentence.
SHORTEST_TITLE = 4
# Kept verbatim: hashtags, `@ai`, times of day, and the hedge with which a motive starts.
MARKS, STATEMENT_MARKS = re.compile(rf"{HASHTAG}|@ai\b"), re.compile(r"\d\d:\d\d|UTC|^May\b")
EITHER_PERSON = {"my": "(?:my|your)", "I": "(?:I|you)", "me": "(?:me|you)"}


def plan_users(tables: Tables, shard: Shard) -> list[UserPlan]:
    """A plan for each user. It holds no id, no sensitive claim or item, and nothing that the user really typed."""
    items = shard.items.with_columns(mention(shard.items)).filter(~pl.col("sensitive"))
    labels = dict(shard.population.topics.select("topic_id", "label").iter_rows())
    tables = {**tables, "messages": tables["messages"].with_columns(is_sensitive(tables["messages"]["text"]))}
    plans = []
    for user_id in shard.users["user_id"]:
        own = {name: rows.filter(user_id=user_id) for name, rows in tables.items() if "user_id" in rows.columns}
        item_events = own["events"].join(items.select("item_id", "text", "title"), on="item_id").sort("seq")
        profile = own["profiles"].row(0, named=True)
        person = {trait: profile[trait] for trait in ("job", "education", *TRAITS, *BIG_FIVE)}
        subjects = _reserved_subjects(own, labels)
        passages = [_bio(profile, subjects), *_passages(own, item_events, subjects)]
        plans.append(UserPlan(user_id, person, list(_statements(own, item_events, labels)), passages))
    return plans


def _reserved_subjects(own: Tables, labels: Mapping[int, str]) -> list[str]:
    """The topics, cities and episode cues that a rewording may not add: the answer key says when each comes up."""
    topics = (without_article(labels[topic_id]) for topic_ids in own["claims"]["topic_ids"] for topic_id in topic_ids)
    return sorted({*topics, *own["stays"]["city"], *own["episodes"]["cue"]} - {""})


def _bio(profile: Mapping[str, Any], subjects: Sequence[str]) -> Passage:
    text = profile["bio"]
    keep = phrases_in(text, (profile["job"], profile["home_city"]))
    return Passage("profile bio", [DraftLine({}, text, keep=keep, avoid=_absent(subjects, text))])


def _absent(phrases: Iterable[str], text: str) -> list[str]:
    return [phrase for phrase in phrases if phrase.lower() not in text.lower()]


def _statements(own: Tables, item_events: pl.DataFrame, labels: Mapping[int, str]) -> Iterator[DraftLine]:
    support = own["evidence"].filter(relation=Relation.SUPPORTS).join(item_events, on="seq").sort("seq")
    support = support.filter(pl.col("text") != "").with_columns(pl.col("text").str.head(ITEM_CHARACTERS))
    for claim in own["claims"].filter(~pl.col("sensitive"), pl.col("basis") != Basis.LAPSED).iter_rows(named=True):
        text, is_interest = claim["statement"], claim["kind"] == Kind.INTEREST
        items = support.filter(claim_id=claim["claim_id"])["text"].unique(maintain_order=True).head(ITEMS_SHOWN)
        labels_used = (without_article(labels[topic]) for topic in claim["topic_ids"])
        yield DraftLine(
            {"claim_id": claim["claim_id"]},
            text,
            keep=[*phrases_in(text, labels_used), *STATEMENT_MARKS.findall(text)],
            one_of=cues("negative") if claim["polarity"] == Polarity.DISLIKE else (),
            avoid=cues("rejection") if is_interest and claim["polarity"] == Polarity.LIKE else (),
            evidence=items.to_list() if is_interest else (),
        )


def _passages(own: Tables, item_events: pl.DataFrame, subjects: Sequence[str]) -> Iterator[Passage]:
    """Each post, comment, chat and thread of direct messages, in order of time."""
    messages = (
        own["messages"]
        .join(own["events"].select("seq", "platform", "action", "thread_id"), on="seq")
        .with_columns(passage=pl.coalesce("thread_id", pl.col("seq").cast(pl.String)))
        .filter((pl.col("origin") == Origin.GENERATED).all().over("passage"))
        .sort("seq", "turn")
    )
    details, negative = _Details(own, item_events), _negative_events(own)
    for lines in messages.partition_by("passage", maintain_order=True):
        whole = "\n".join(lines["text"])
        named = phrases_in(whole, subjects)
        avoid = _absent([*subjects, *details.later_facts(lines["seq"][0])], whole)
        drafts = []
        for seq, turn, speaker, text in lines.select("seq", "turn", "speaker", "text").iter_rows():
            here = phrases_in(text, named)
            is_negative = speaker == "user" and seq in negative and here and phrases_in(text, cues("negative"))
            draft = DraftLine(
                {"seq": seq, "turn": turn},
                text,
                speaker if speaker in ("user", "assistant") else "friend",
                keep=list(dict.fromkeys([*here, *details.within(text, seq)])),
                one_of=cues("negative") if is_negative else (),
                avoid=avoid,
                sensitive=bool(lines["sensitive"].any()),
            )
            drafts.append(draft)
        yield Passage(f"{lines['platform'][0]} {lines['action'][0].rpartition('_')[2]}", drafts)


def _negative_events(own: Tables) -> set[int]:
    """The events that express a dislike or retract a claim."""
    cited = own["evidence"].join(own["claims"].select("claim_id", "polarity"), on="claim_id")
    is_negative = (pl.col("relation") == Relation.RETRACTS) | (pl.col("polarity") == Polarity.DISLIKE)
    return set(cited.filter(is_negative)["seq"])


class _Details:
    """The facts and names in one user's messages."""

    def __init__(self, own: Tables, item_events: pl.DataFrame) -> None:
        titles = item_events["title"].filter(item_events["title"].str.len_chars() >= SHORTEST_TITLE)
        friends = own["contacts"]["name"].str.extract(r"^(\S+)")
        everything = "\n".join(own["messages"]["text"])
        self.names = sorted(name for name in {*titles, *friends, *own["companions"]["name"]} if name in everything)
        self.facts = own["facts"].select("seq", "value").sort(pl.all()).rows()
        self.callbacks = dict(own["chats"].select("seq", "callback_seq").iter_rows())

    def within(self, text: str, seq: int) -> list[str]:
        """The facts that its chat gives or recalls, the titles and first names, and the `MARKS` that a line holds."""
        in_scope = (value for given, value in self.facts if given in (seq, self.callbacks.get(seq)))
        facts = [found[0] for value in in_scope if (found := re.search(_either_person(value), text, re.IGNORECASE))]
        return [*facts, *phrases_in(text, (name for name in self.names if name in text)), *MARKS.findall(text)]

    def later_facts(self, seq: int) -> list[str]:
        """Later chats' facts, which the model sees too and must not leak. One-word values are too common to count."""
        return [value for given, value in self.facts if given > seq and " " in value]


def _either_person(value: str) -> str:
    """A pattern for a fact's value, as the user gives it ("my aunt") or as the assistant repeats it ("your aunt")."""
    return " ".join(EITHER_PERSON.get(word, re.escape(word)) for word in value.split(" "))
