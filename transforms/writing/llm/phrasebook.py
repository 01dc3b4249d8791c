"""The phrasebook writer: three calls a topic give it a name and a stock of lines, however many users there are."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from personaworlds.transforms.text.labels import named_terms
from personaworlds.transforms.writing.llm.forms import Form, SlotFiller
from personaworlds.transforms.writing.llm.vetting import RejectReason, Slot, cues, without_article
from personaworlds.transforms.writing.mentions import UNQUOTABLE, quotable_topics

TopicRow = dict[str, Any]

PHRASEBOOK = pl.Schema({"topic_id": pl.Int64, "kind": pl.String, "nth": pl.Int64, "part": pl.Int64, "text": pl.String})
"""`nth` counts a topic's passages of one `kind` from 0, and `part` the lines of a passage."""

# By prompt, each kind of passage and the keys of its lines.
KINDS: dict[str, dict[str, tuple[str, ...]]] = {
    "feed": {"post": ("post",), "ad": ("ad",), "more": ("more",), "less": ("less",)},
    "exchanges": {
        "like": ("like_ask", "like_answer"),
        "dislike": ("dislike_ask", "dislike_answer"),
        "share": ("share_opening", "share_reply", "share_closing"),
    },
}
NEGATIVE_KINDS = ("less", "dislike")

TERMS_SHOWN = 10
LONGEST_NAME, LONGEST_LINE = 40, 280
# A weak model answers with the name alone. "More ... please" adds this many characters.
MIN_EXTRA_CHARACTERS = 12
# A name goes into the middle of sentences.
NOUN_PHRASE = re.compile(r"[\w&'+-]+(?: [\w&'+-]+){0,4}")


def chosen_topics(topics: pl.DataFrame, claims: pl.DataFrame, limit: int) -> list[int]:
    """The topics worth a model's calls, in the order of spending: the most claimed in `claims`, then the busiest."""
    claimed = claims.select(topic_id=pl.col("topic_ids").cast(pl.List(pl.Int64))).explode("topic_id")
    counted = quotable_topics(topics).join(claimed.group_by("topic_id").len(), on="topic_id", how="left")
    ranked = counted.sort(pl.col("len").fill_null(0), "n_events", "topic_id", descending=[True, True, False])
    return ranked["topic_id"].head(limit).to_list()


def name_topics(filler: SlotFiller, topics: pl.DataFrame, chosen: Sequence[int]) -> pl.DataFrame:
    """The topics, with the model's labels for the chosen ones. No two end up with one name."""
    asked = _rows(topics, chosen)
    labels = dict(topics.select("topic_id", "label").iter_rows())
    taken = {_name_key(label) for label in labels.values()}
    for topic, answers in zip(asked, filler.fill([name_form(topic) for topic in asked]), strict=True):
        name = str(answers.get("name", topic["label"])).strip(' ."')
        # The label's own number and capitals are the ones that fit a sentence.
        if _name_key(name) == _name_key(topic["label"].strip(' ."')):
            continue
        if not NOUN_PHRASE.fullmatch(name) or re.search(UNQUOTABLE, name):
            filler.discard(RejectReason.NOT_A_NAME)
        elif _name_key(name) in taken:
            filler.discard(RejectReason.REPEATED)
        elif not _covers(name, topic):
            filler.discard(RejectReason.LOST_DETAIL)
        else:
            labels[topic["topic_id"]] = name
            taken.add(_name_key(name))
    return topics.with_columns(label=pl.Series(list(labels.values()), dtype=pl.String))


def _name_key(name: str) -> str:
    return without_article(name.lower()).removesuffix("s")


def _covers(name: str, topic: TopicRow) -> bool:
    """Whether a new name keeps the label's years, and names all the parts of a list or a mix, or none of them."""
    before, after = (named_terms(label, topic["terms"]) for label in (topic["label"], name))
    keeps_years = all(year in name for year in re.findall(r"[0-9]{4}", topic["label"]))
    return keeps_years and (len(before) < 2 or not after or before <= after)


def write_phrasebook(filler: SlotFiller, topics: pl.DataFrame, chosen: Sequence[int], n_lines: int) -> pl.DataFrame:
    asked = [(topic["topic_id"], form) for topic in _rows(topics, chosen) for form in phrasebook_forms(topic, n_lines)]
    rows: list[tuple[int, str, int, int, str]] = []
    for (topic_id, form), answers in zip(asked, filler.fill([form for _, form in asked]), strict=True):
        for kind, keys in KINDS[form.prompt].items():
            written = (tuple(answers.get(f"{key}_{n}", "") for key in keys) for n in range(1, n_lines + 1))
            for nth, passage in enumerate(_distinct(filler, filter(all, written))):
                rows += [(topic_id, kind, nth, part, text) for part, text in enumerate(passage)]
    return pl.DataFrame(rows, PHRASEBOOK, orient="row")


def name_form(topic: TopicRow) -> Form:
    data = {"label": topic["label"], "category": topic["category"], "terms": topic["terms"][:TERMS_SHOWN]}
    return Form("name", data, [[Slot("name", max(LONGEST_NAME, len(topic["label"])))]])


def phrasebook_forms(topic: TopicRow, n_lines: int) -> list[Form]:
    data = {"name": topic["label"], "category": topic["category"], "terms": topic["terms"][:TERMS_SHOWN]}
    return [
        Form(prompt, data, [_passage(topic, kind, keys, n + 1) for kind, keys in kinds.items() for n in range(n_lines)])
        for prompt, kinds in KINDS.items()
        if n_lines
    ]


def _passage(topic: TopicRow, kind: str, keys: tuple[str, ...], n: int) -> list[Slot]:
    """A passage's slots. The first line must name the topic with the right polarity, as the answer key says it does."""
    opening = Slot(
        f"{keys[0]}_{n}",
        LONGEST_LINE,
        shortest=len(topic["label"]) + MIN_EXTRA_CHARACTERS,
        keep=[without_article(topic["label"])],
        one_of=cues("negative") if kind in NEGATIVE_KINDS else (),
        avoid=cues("rejection") if kind == "more" else (),
    )
    return [opening, *(Slot(f"{key}_{n}", LONGEST_LINE) for key in keys[1:])]


def _rows(topics: pl.DataFrame, chosen: Sequence[int]) -> list[TopicRow]:
    quotable = {topic["topic_id"]: topic for topic in quotable_topics(topics).iter_rows(named=True)}
    return [quotable[topic_id] for topic_id in chosen if topic_id in quotable]


def _distinct(filler: SlotFiller, passages: Iterator[tuple[str, ...]]) -> list[tuple[str, ...]]:
    kept: dict[str, tuple[str, ...]] = {}
    for passage in passages:
        if kept.setdefault(passage[0].lower(), passage) is not passage:
            for _ in passage:
                filler.discard(RejectReason.REPEATED)
    return list(kept.values())
