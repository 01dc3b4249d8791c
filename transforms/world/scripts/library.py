"""The scripts as frames. A row number in one frame is the key to it in the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import numpy as np
import polars as pl

from personaworlds.schemas.package_data import derived
from personaworlds.schemas.tables.storylines import Source
from personaworlds.transforms import keyed_random
from personaworlds.transforms.topics.taxonomy import load_taxonomy
from personaworlds.transforms.world.scripts import needs
from personaworlds.transforms.world.scripts.parser import parse
from personaworlds.transforms.world.scripts.script import CHATBOT, CORRECTED, SLOT, TEXT, Entry, Script, Step
from personaworlds.transforms.writing.voice import split_emoji

# The folders of the library: the words of the train and validation splits, and those of the test split.
WORDINGS = ("train", "test")
CATEGORIES = pl.Series("category", [category.name for category in load_taxonomy()])

_TEXTS = pl.List(pl.String)
PLOTS: dict[str, Any] = {
    **{"script": pl.Int64, "is_test": pl.Boolean, "source": pl.String, "kind": pl.String, "about": pl.String},
    **{"area": pl.String, "summary": pl.String, "stage": pl.Int64, "again": pl.Boolean, "n_endings": pl.Int64},
    **{
        "categories": _TEXTS,
        "items": _TEXTS,
        "ruled_out": pl.UInt64,
        "matters": pl.UInt64,
        "waiting": pl.Boolean,
        "gist": _TEXTS,
        "sets": pl.UInt64,
    },
    **{"changed": pl.UInt64, "first_step": pl.Int64, "end_step": pl.Int64},
}
STEPS: dict[str, Any] = {
    **{"plot": pl.Int64, "place": pl.String, "role": pl.String, "chat_kind": pl.String, "number": pl.Int64},
    **{"day": pl.Int64, "minute": pl.Int64, "cause": pl.Int64, "days": pl.String, "is_return": pl.Boolean},
    **{"changes": pl.Int64, "sets": pl.UInt64, "changed": pl.UInt64, "first_line": pl.Int64, "n_lines": pl.Int64},
    **{
        "entry_day": pl.Int64,
        "entry_minute": pl.Int64,
        "minutes": pl.Int64,
        "nights": pl.Int64,
        "entry_kind": pl.String,
    },
}


@dataclass(frozen=True)
class Library:
    plots: pl.DataFrame
    """A row for each ending of each script, with its headers. `ruled_out`, `sets` and `changed` (all values of the
    keys that it sets) are bits of `needs.BITS`. Its steps run from `first_step` to `end_step`."""
    steps: pl.DataFrame
    """A calendar step has its entry as it then stands, and the title that it was added with."""
    lines: pl.DataFrame
    """`step`, `speaker`, `text` and `ornament`. The questions come last, each under its script's first step."""
    mentions: pl.DataFrame
    """Each use of a slot, in reading order: `plot`, `step`, `turn`, `place`, `speaker` and `slot`."""
    questions: pl.DataFrame
    """`script`, what it `asks_for`, its `text` and `first_line`, and the slots of its `answer`."""
    values: pl.DataFrame
    """`script`, `slot`, `values`, the `key` of a fact, and a `salt`. A correction shares them with what it corrects."""


def category_numbers(names: pl.Expr) -> pl.Expr:
    """Each name's position in `CATEGORIES`, or null."""
    return names.cast(pl.Enum(CATEGORIES), strict=False).to_physical().cast(pl.Int64)


@derived
def load() -> Library:
    root = files(__package__).joinpath("library")
    return compile_library({wording: list(_read(root.joinpath(wording))) for wording in WORDINGS})


@derived
def plots_by_key() -> pl.DataFrame:
    """Each `plot` in order, with a `script_key` that follows from its content, so it outlives changes to the others."""
    known = load()
    lines = known.lines.head(len(known.lines) - len(known.questions))
    words = lines.group_by(known.steps["plot"].gather(lines["step"])).agg(words=pl.col("text").str.join("\n"))
    timing = pl.concat_str("place", "day", "minute", "entry_day", "entry_minute", separator=" ", ignore_nulls=True)
    steps = known.steps.select("plot", timing=timing).group_by("plot").agg(pl.col("timing").str.join("\n"))
    values = known.values.select("script", pl.col("values").list.join("|")).group_by("script")
    content = (
        known.plots.select("script", "is_test", plot=pl.int_range(pl.len()))
        .join(words, on="plot", maintain_order="left")
        .join(steps, on="plot", maintain_order="left")
        .join(values.agg(pl.col("values").str.join("\n")), on="script", how="left", maintain_order="left")
        .select("plot", text=pl.concat_str("is_test", "words", "timing", "values", ignore_nulls=True))
    )
    keys = content.select("plot", script_key=np.array([_key(text) for text in content["text"].cast(pl.Binary)]))
    # Scripts may have the same words under other headers.
    return keys.with_columns(pl.col("script_key") + pl.int_range(pl.len()).over("script_key"))


def _key(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)


def _read(folder: Traversable) -> Iterator[Script]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        yield from _read(path) if path.is_dir() else parse(path.read_text("utf-8"), path.name)


def compile_library(by_wording: dict[str, list[Script]]) -> Library:
    plots: list[tuple[Any, ...]] = []
    steps: list[tuple[Any, ...]] = []
    lines: list[tuple[int, str, str]] = []
    values, questions = [], []
    scripts = [(wording == "test", script) for wording, listed in by_wording.items() for script in listed]
    for number, (is_test, script) in enumerate(scripts):
        values += [(number, slot, listed, script.facts.get(slot)) for slot, listed in script.values.items()]
        questions += [(number, len(steps), *question) for question in script.questions]
        endings = script.endings()
        for ending in endings:
            first_step = len(steps)
            _add_steps(len(plots), script, ending, steps, lines)
            plots.append((number, is_test, *_headers(script, len(endings)), *_changes(ending), first_step, len(steps)))
    step_frame = pl.DataFrame(steps, STEPS, orient="row")
    line_frame = pl.DataFrame(lines, {"step": pl.Int64, "speaker": pl.String, "text": pl.String}, orient="row")
    texts = dict.fromkeys(("asks_for", "text", "answer"), pl.String)
    asked = pl.DataFrame(questions, {"script": pl.Int64, "step": pl.Int64, **texts}, orient="row")
    all_lines = pl.concat([line_frame, asked.select("step", speaker=pl.lit(TEXT), text="text")])
    return Library(
        plots=pl.DataFrame(plots, PLOTS, orient="row"),
        steps=step_frame,
        lines=all_lines.with_columns(split_emoji(pl.col("text"))),
        mentions=_mentions(step_frame, line_frame),
        questions=asked.with_columns(first_line=len(line_frame) + pl.int_range(pl.len())),
        values=_values(values),
    )


def _headers(script: Script, n_endings: int) -> tuple[Any, ...]:
    get = script.headers.get
    return (
        *(script.source, get("kind"), script.about, get("area"), get("summary"), int(get("stage") or 0)),
        *(get("again") == "yes", n_endings, script.listed("category"), script.listed("items")),
        needs.ruled_out(needs.needs_of(script)),
        sum(needs.MATTER_BITS[matter] for matter in set(script.listed("matter"))),
        {"yes": True, "no": False}.get(get("waiting", "")),
        script.listed("gist"),
    )


def _changes(steps: list[Step]) -> tuple[int, int]:
    facts = {key: value for step in steps for key, value in step.sets.items()}
    return sum(needs.BITS[fact] for fact in facts.items()), sum(map(needs.bits_of_key, facts))


def _add_steps(
    plot: int, script: Script, ending: list[Step], steps: list[tuple[Any, ...]], lines: list[tuple[int, str, str]]
) -> None:
    entries: dict[int | None, tuple[Entry, Step]] = {}
    has_asked = False
    for step in ending:
        entry, worded = step.entry, step
        if step.changes:
            before, worded = entries[step.changes]
            entry = before._replace(day=entry.day, minute=entry.minute) if entry else before
        if entry:
            entries[step.changes or step.number] = entry, worded
        is_return = step.place == CHATBOT and has_asked and script.source != Source.EPISODE
        has_asked |= step.place == CHATBOT
        timing = (step.number, step.day, step.minute, step.cause, step.days, is_return, step.changes)
        words = (len(lines), len(worded.lines))
        lines += [(len(steps), *line) for line in worded.lines]
        steps.append(
            (plot, step.place, step.role, step.chat_kind, *timing, *_changes([step]), *words, *(entry or [None] * 5))
        )


def _mentions(steps: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    turn = pl.int_range(pl.len()) - steps["first_line"].gather(lines["step"])
    slots = lines.select("step", "speaker", turn=turn, slot=pl.col("text").str.extract_all(SLOT))
    slots = slots.explode("slot").drop_nulls()
    return slots.with_columns(pl.col("slot").str.strip_chars("{}"), *steps.select("plot", "place")[slots["step"]])


def _values(rows: list[tuple[Any, ...]]) -> pl.DataFrame:
    values = pl.DataFrame(
        rows, {"script": pl.Int64, "slot": pl.String, "values": _TEXTS, "key": pl.String}, orient="row"
    )
    values = values.with_columns(salt=keyed_random.hash_text(values["slot"]), corrects=pl.lit(None, pl.String))
    return pl.concat([values, values.with_columns(slot=CORRECTED + pl.col("slot"), corrects="slot")])
