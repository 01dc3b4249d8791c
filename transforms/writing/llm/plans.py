"""A user's plan: the built-in wording of their world, with what any other wording of each line must keep."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from personaworlds.schemas.tables.life import BIG_FIVE
from personaworlds.schemas.vocabulary import Kind, Origin, Polarity, Relation
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.privacy import is_sensitive
from personaworlds.transforms.writing.grammar.mentions import mention
from personaworlds.transforms.writing.grammar.voice import TRAITS
from personaworlds.transforms.writing.llm.vetting import bare, cues, said

Tables = Mapping[str, pl.DataFrame]

# Enough to tell whether a claim's evidence is about its subject.
ITEMS_SHOWN, ITEM_CHARACTERS = 5, 120
# A shorter title, such as "Up", is more often an ordinary word at the start of a sentence.
SHORTEST_TITLE = 4
# Hashtags, the address to the feed, times of day, and the hedge with which a motive starts.
MARKS, STATEMENT_MARKS = re.compile(r"#\w+|@ai\b"), re.compile(r"\d\d:\d\d|UTC|^May\b")
ECHOES = {"my": "(?:my|your)", "I": "(?:I|you)", "me": "(?:me|you)"}

OWN_TABLES = (
    *("profiles", "events", "messages", "stays", "contacts"),
    *("claims", "evidence", "chats", "facts", "episodes", "companions"),
)


@dataclass(frozen=True)
class Draft:
    place: dict[str, Any]
    """Where its new text goes: `seq` and `turn`, or `claim_id`, or neither for the bio."""
    text: str
    speaker: str = "user"
    keep: Sequence[str] = ()
    one_of: Sequence[str] = ()
    avoid: Sequence[str] = ()
    sensitive: bool = False
    evidence: Sequence[str] = ()


@dataclass(frozen=True)
class Passage:
    where: str
    drafts: Sequence[Draft]


@dataclass(frozen=True)
class Plan:
    user_id: str
    person: dict[str, Any]
    statements: Sequence[Draft]
    passages: Sequence[Passage]


def plan_users(tables: Tables, shard: Shard) -> list[Plan]:
    """A plan for each user. It holds no id, no sensitive claim or item, and nothing that the user really typed."""
    items = shard.items.with_columns(mention(shard.items)).filter(~pl.col("sensitive"))
    labels = dict(shard.population.topics.select("topic_id", "label").iter_rows())
    tables = {**tables, "messages": tables["messages"].with_columns(is_sensitive(tables["messages"]["text"]))}
    plans = []
    for user_id in shard.users["user_id"]:
        own = {name: tables[name].filter(user_id=user_id) for name in OWN_TABLES}
        met = own["events"].join(items.select("item_id", "text", "title"), on="item_id").sort("seq")
        profile = own["profiles"].row(0, named=True)
        person = {trait: profile[trait] for trait in ("job", "education", *TRAITS, *BIG_FIVE)}
        subjects = _subjects(own, labels)
        bio = _bio(profile, subjects)
        plans.append(Plan(user_id, person, list(_statements(own, met, labels)), [bio, *_passages(own, met, subjects)]))
    return plans


def _subjects(own: Tables, labels: Mapping[int, str]) -> list[str]:
    """What only the plan may bring up: the answer key says when each taste, city and episode is spoken of."""
    topics = (bare(labels[topic_id]) for topic_ids in own["claims"]["topic_ids"] for topic_id in topic_ids)
    return sorted({*topics, *own["stays"]["city"], *own["episodes"]["cue"]} - {""})


def _bio(profile: Mapping[str, Any], subjects: Sequence[str]) -> Passage:
    text = profile["bio"]
    keep = said((profile["job"], profile["home_city"]), text)
    return Passage("profile bio", [Draft({}, text, keep=keep, avoid=_absent(subjects, text))])


def _absent(phrases: Iterable[str], text: str) -> list[str]:
    return [phrase for phrase in phrases if phrase.lower() not in text.lower()]


def _statements(own: Tables, met: pl.DataFrame, labels: Mapping[int, str]) -> Iterator[Draft]:
    support = own["evidence"].filter(relation=Relation.SUPPORTS).join(met, on="seq").sort("seq")
    support = support.filter(pl.col("text") != "").with_columns(pl.col("text").str.head(ITEM_CHARACTERS))
    for claim in own["claims"].filter(~pl.col("sensitive")).iter_rows(named=True):
        text, is_interest = claim["statement"], claim["kind"] == Kind.INTEREST
        items = support.filter(claim_id=claim["claim_id"])["text"].unique(maintain_order=True).head(ITEMS_SHOWN)
        yield Draft(
            {"claim_id": claim["claim_id"]},
            text,
            keep=[*said((bare(labels[topic]) for topic in claim["topic_ids"]), text), *STATEMENT_MARKS.findall(text)],
            one_of=cues("coolness") if claim["polarity"] == Polarity.DISLIKE else (),
            avoid=cues("rejection") if is_interest and claim["polarity"] == Polarity.LIKE else (),
            evidence=items.to_list() if is_interest else (),
        )


def _passages(own: Tables, met: pl.DataFrame, subjects: Sequence[str]) -> Iterator[Passage]:
    """Each post, comment, chat and thread of direct messages, in order of time."""
    messages = (
        own["messages"]
        .join(own["events"].select("seq", "platform", "action", "thread_id"), on="seq")
        .with_columns(passage=pl.coalesce("thread_id", pl.col("seq").cast(pl.String)))
        .filter((pl.col("origin") == Origin.GENERATED).all().over("passage"))
        .sort("seq", "turn")
    )
    details, turning_away = _Details.of(own, met), _turning_away(own)
    for lines in messages.partition_by("passage", maintain_order=True):
        whole = "\n".join(lines["text"])
        named = said(subjects, whole)
        avoid = _absent([*subjects, *details.still_untold(lines["seq"][0])], whole)
        drafts = []
        for seq, turn, speaker, text in lines.select("seq", "turn", "speaker", "text").iter_rows():
            here = said(named, text)
            is_cool = speaker == "user" and seq in turning_away and here and said(cues("coolness"), text)
            draft = Draft(
                {"seq": seq, "turn": turn},
                text,
                speaker if speaker in ("user", "assistant") else "friend",
                keep=list(dict.fromkeys([*here, *details.within(text, seq)])),
                one_of=cues("coolness") if is_cool else (),
                avoid=avoid,
                sensitive=bool(lines["sensitive"].any()),
            )
            drafts.append(draft)
        yield Passage(f"{lines['platform'][0]} {lines['action'][0].rpartition('_')[2]}", drafts)


def _turning_away(own: Tables) -> set[int]:
    """The events that voice a dislike or retract a claim."""
    cited = own["evidence"].join(own["claims"].select("claim_id", "polarity"), on="claim_id")
    return set(
        cited.filter((pl.col("relation") == Relation.RETRACTS) | (pl.col("polarity") == Polarity.DISLIKE))["seq"]
    )


@dataclass(frozen=True)
class _Details:
    facts: Sequence[tuple[int, str]]
    callbacks: Mapping[int, int]
    names: Sequence[str]

    @staticmethod
    def of(own: Tables, met: pl.DataFrame) -> "_Details":
        titles = met["title"].filter(met["title"].str.len_chars() >= SHORTEST_TITLE)
        friends = own["contacts"]["name"].str.extract(r"^(\S+)")
        everything = "\n".join(own["messages"]["text"])
        names = {name for name in {*titles, *friends, *own["companions"]["name"]} if name in everything}
        facts = own["facts"].select("seq", "value").sort(pl.all()).rows()
        return _Details(facts, dict(own["chats"].select("seq", "callback_seq").iter_rows()), sorted(names))

    def within(self, text: str, seq: int) -> list[str]:
        """The facts that its chat gives or recalls, the titles and first names, and the marks that a line holds."""
        at_hand = (value for given, value in self.facts if given in (seq, self.callbacks.get(seq)))
        facts = [found[0] for value in at_hand if (found := re.search(_or_echoed(value), text, re.IGNORECASE))]
        return [*facts, *said((name for name in self.names if name in text), text), *MARKS.findall(text)]

    def still_untold(self, seq: int) -> list[str]:
        """A call holds later chats too, whose facts must not slip back in time. One word alone may be chance."""
        return [value for given, value in self.facts if given > seq and " " in value]


def _or_echoed(value: str) -> str:
    """A pattern for a fact's value, as the user gives it ("my aunt") or as the assistant repeats it ("your aunt")."""
    return " ".join(ECHOES.get(word, re.escape(word)) for word in value.split(" "))
