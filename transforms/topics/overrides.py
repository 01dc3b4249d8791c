"""Reads the owner's CSV file of overrides, and applies it to the `topics` table and to each part of `item_topics`.

Every topic keeps its row and its id. The `topic_overrides` table records what was done, so that it still holds when
a later build reuses the topics, and so that applying the same file again changes nothing.
"""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.transforms.privacy.contacts import has_contact_details
from personaworlds.transforms.text.labels import named_terms

COLUMNS = ("topic", "rename_to", "merge_into", "block", "sensitive")
# A draft has these for the owner to read. They are ignored, while any other column is taken for a slip.
INFO_COLUMNS = ("parents", "items", "claims", "samples", "notes")
FLAGS = {"yes": True, "y": True, "x": True, "true": True, "1": True, "no": False, "false": False, "0": False, "": False}
# The apostrophe that `guard_formulas` puts before a label such as "+size".
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
EDITED_COLUMNS = ("label", "sensitive", "parent_ids", "claimable")


@dataclass(frozen=True)
class Override:
    line: int
    topic: str
    rename_to: str = ""
    merge_into: str = ""
    block: bool = False
    sensitive: bool = False


class OverriddenTopics(NamedTuple):
    topics: pl.DataFrame
    record: pl.DataFrame
    """The `topic_overrides` table."""
    warnings: list[str]
    """Why a line had no effect, starting with its number."""


@dataclass
class _Topic:
    topic_id: int
    label: str
    sensitive: bool
    learned_label: str
    parent_ids: list[int]
    claimable: bool
    renamed: bool = False
    merged_into: int | None = None
    blocked: bool = False
    flagged: bool = False

    @property
    def is_removed(self) -> bool:
        return self.blocked or self.merged_into is not None


def _label_key(label: str) -> str:
    """A label as it is matched: whatever its case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def parse_overrides(text: str, file: str) -> tuple[Override, ...]:
    """The lines that ask for something. `file` names the file in errors."""
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    overrides: dict[str, Override] = {}
    line = 1
    try:
        header = _header(next(reader, []))
        line = reader.line_num + 1
        for cells in reader:
            new = _override(line, header, cells)
            if new and (first := overrides.setdefault(_label_key(new.topic), new)) is not new:
                raise ValueError(f"{new.topic!r} is also on line {first.line}. Join the two lines")
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{file}, line {line}: a quote is not closed at the end of its cell. Close it.") from None
    except ValueError as error:
        raise InputError(f"{file}, line {line}: {error}.") from None
    return tuple(overrides.values())


def _header(cells: list[str]) -> list[str]:
    header = ["_".join(cell.lower().split()) for cell in cells]
    names = [name for name in header if name]
    if "topic" not in names or not set(names) <= {*COLUMNS, *INFO_COLUMNS} or len(set(names)) < len(names):
        raise ValueError(
            f"the header is {', '.join(names)!r}. Use topic and any of {', '.join(COLUMNS[1:])} and notes, once each"
        )
    return header


def _override(line: int, header: list[str], cells: list[str]) -> Override | None:
    if any(cell.strip() for at, cell in enumerate(cells) if at >= len(header) or not header[at]):
        raise ValueError("a cell stands under no column. Put a label that holds a comma in double quotes")
    row = {name: FORMULA_GUARD.sub("", " ".join(cell.split())) for name, cell in zip(header, cells, strict=False)}
    topic, rename_to, merge_into, *flags = (row.get(name, "") for name in COLUMNS)
    for name, flag in zip(COLUMNS[3:], flags, strict=True):
        if flag.lower() not in FLAGS:
            raise ValueError(f"{name} is {flag!r}. Write yes, or leave it empty")
    block, sensitive = (FLAGS[flag.lower()] for flag in flags)
    n_actions = sum(map(bool, (rename_to, merge_into, block)))
    if not n_actions and not sensitive:
        return None
    if not topic:
        raise ValueError("the topic is empty. Write its label, as `personaworlds topics` lists it")
    if n_actions > 1:
        raise ValueError("a topic is renamed, merged or blocked, but only one of them. Empty the other cells")
    if _label_key(merge_into) == _label_key(topic):
        raise ValueError(f"{topic!r} is merged into itself. Name another topic")
    if rename_to and (not any(map(str.isalnum, rename_to)) or has_contact_details(pl.Series([rename_to]))[0]):
        raise ValueError("rename_to has no word, or has a contact detail. Give a name that reads well in a sentence")
    return Override(line, topic, rename_to, merge_into, block, sensitive)


def override_topics(
    overrides: Sequence[Override], topics: pl.DataFrame, earlier: pl.DataFrame | None = None
) -> OverriddenTopics:
    """Renames, merges, blocks and flags topics. `earlier` is the record of the release whose topics are reused."""
    rows = _rows(topics, earlier)
    matches = _by_label(rows)
    warnings = [
        (each, f"no topic is called {each.topic!r}") for each in overrides if not matches[_label_key(each.topic)]
    ]
    asked = [(each, topic) for each in overrides for topic in matches[_label_key(each.topic)]]
    warnings += _rename(rows, [(each, topic) for each, topic in asked if each.rename_to])
    warnings += _merge_and_block(rows, asked)
    for each, topic in asked:
        topic.flagged |= each.sensitive
    _spread_sensitivity(rows)  # Also before, as a blocked topic is about to lose its parts.
    _reparent(rows)
    _spread_sensitivity(rows)
    _withdraw_combinations(rows, topics["terms"].to_list())

    def columns(schema: Iterable[tuple[str, pl.DataType]]) -> list[pl.Series]:
        return [pl.Series(name, [getattr(topic, name) for topic in rows], kind) for name, kind in schema]

    return OverriddenTopics(
        topics.with_columns(columns((name, kind) for name, kind in topics.schema.items() if name in EDITED_COLUMNS)),
        pl.DataFrame(columns(pl.Schema(TOPIC_OVERRIDES.schema).items())),
        [f"line {line}: {why}" for line, why in sorted({(each.line, why) for each, why in warnings})],
    )


def override_item_topics(item_topics: pl.DataFrame, topics: pl.DataFrame, record: pl.DataFrame) -> pl.DataFrame:
    """Moves a merged topic's items to its target and that one's ancestors, and takes a blocked topic's off it."""
    rows = _rows(topics, record)
    if not any(topic.is_removed for topic in rows):
        return item_topics
    moves = []
    for topic in rows:
        if not (target := _target(rows, topic)).blocked:
            above = _ancestors(rows, target) if topic.is_removed else set()
            moves += [(topic.topic_id, to) for to in {target.topic_id, *above}]
    kind = item_topics.schema["topic_id"]
    moved = item_topics.join(pl.DataFrame(moves, {"topic_id": kind, "to": kind}, orient="row"), on="topic_id")
    return moved.group_by("item_id", topic_id="to").agg(pl.col("weight").max()).sort("item_id", "topic_id")


def _rows(topics: pl.DataFrame, record: pl.DataFrame | None) -> list[_Topic]:
    recorded = {} if record is None else {row["topic_id"]: row for row in record.to_dicts()}
    rows = topics.select("topic_id", *EDITED_COLUMNS, learned_label="label")
    return [_Topic(**row | recorded.get(row["topic_id"], {})) for row in rows.to_dicts()]


def _by_label(rows: list[_Topic]) -> dict[str, list[_Topic]]:
    """The topics under each label. A learned label comes before a later one, so that a file keeps its meaning."""
    learned, current = defaultdict(list), defaultdict(list)
    for topic in rows:
        learned[_label_key(topic.learned_label)].append(topic)
        current[_label_key(topic.label)].append(topic)
    return current | learned


def _rename(rows: list[_Topic], renames: list[tuple[Override, _Topic]]) -> Iterator[tuple[Override, str]]:
    """Gives each new name that no other topic would have. A named topic can support claims."""
    wanted = {topic.topic_id: each for each, topic in renames}
    while True:
        names = Counter(_label_key(wanted[t.topic_id].rename_to if t.topic_id in wanted else t.label) for t in rows)
        clashes = [topic_id for topic_id, each in wanted.items() if names[_label_key(each.rename_to)] > 1]
        if not clashes:
            break
        refused = wanted.pop(clashes[-1])
        yield refused, f"another topic is called {refused.rename_to!r}; to join the two, use merge_into"
    for topic_id, each in wanted.items():
        rows[topic_id].label, rows[topic_id].renamed, rows[topic_id].claimable = each.rename_to, True, True


def _merge_and_block(rows: list[_Topic], asked: list[tuple[Override, _Topic]]) -> Iterator[tuple[Override, str]]:
    matches = _by_label(rows)
    for each, topic in asked:
        if each.block:
            topic.merged_into, topic.blocked = None, True
        elif each.merge_into and not matches[_label_key(each.merge_into)]:
            yield each, f"no topic is called {each.merge_into!r}"
        elif each.merge_into:
            target = matches[_label_key(each.merge_into)][0]
            if topic in _merge_chain(rows, target):
                yield each, f"{each.merge_into!r} is this topic, or is merged into it"
            else:
                topic.merged_into, topic.blocked = target.topic_id, False


def _reparent(rows: list[_Topic]) -> None:
    """A removed topic's children go under its target, or under its parents if it is blocked or that makes a circle."""
    for gone in (topic for topic in rows if topic.is_removed):
        target = _target(rows, gone)
        for child in (topic for topic in rows if gone.topic_id in topic.parent_ids):
            fits = not target.blocked and child.topic_id not in {target.topic_id, *_ancestors(rows, target)}
            instead = [target.topic_id] if fits else gone.parent_ids
            child.parent_ids = sorted({*child.parent_ids, *instead} - {gone.topic_id})
        gone.parent_ids, gone.claimable = [], False


def _spread_sensitivity(rows: list[_Topic]) -> None:
    """A flag covers a topic's parts. A topic that takes a sensitive one's items is sensitive too."""
    sources = [topic for topic in rows if topic.flagged or (topic.sensitive and topic.merged_into is not None)]
    flagged = {each.topic_id for topic in sources for each in _merge_chain(rows, topic)}
    for topic in rows if flagged else ():
        topic.sensitive |= not flagged.isdisjoint({topic.topic_id, *_ancestors(rows, topic)})


def _withdraw_combinations(rows: list[_Topic], terms: list[list[str]]) -> None:
    """A list or a mix whose name includes a blocked or flagged topic's supports no claim, until it is renamed."""
    hidden = [topic for topic in rows if topic.blocked or topic.flagged]
    hidden_names = {named_terms(topic.learned_label, terms[topic.topic_id]) for topic in hidden} - {frozenset()}
    for topic in rows if hidden_names else ():
        names = named_terms(topic.learned_label, terms[topic.topic_id])
        topic.claimable &= topic.renamed or not any(part < names for part in hidden_names)


def _merge_chain(rows: list[_Topic], topic: _Topic) -> list[_Topic]:
    return [topic] if topic.merged_into is None else [topic, *_merge_chain(rows, rows[topic.merged_into])]


def _target(rows: list[_Topic], topic: _Topic) -> _Topic:
    return _merge_chain(rows, topic)[-1]


def _ancestors(rows: list[_Topic], topic: _Topic) -> set[int]:
    found: set[int] = set()
    parents = set(topic.parent_ids)
    while parents:
        found |= parents
        parents = {above for parent in parents for above in rows[parent].parent_ids} - found
    return found
