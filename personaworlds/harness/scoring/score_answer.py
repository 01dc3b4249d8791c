"""Scores one answer against its key, with no judge.

A key is a row of `truth/answers` together with its question's `shape`. An answer has one of `choice`, `ranking` and
`text`, and may have `cites` and `calls`.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from personaworlds.harness.scoring.values import value_score
from personaworlds.schemas.tables.tasks import Shape, Tool
from personaworlds.transforms.tasks.ndcg import DISCOUNTS
from personaworlds.transforms.text.tokenizer import phrases_in

Row = Mapping[str, Any]


class InvalidAnswer(ValueError):
    """The answer does not fit its task. It is an error, to be counted separately and never scored."""


@dataclass(frozen=True)
class Score:
    score: float
    """From 0 to 1."""
    corrected: float
    """0 is guessing and 1 is perfect."""
    precision: float | None = None
    recall: float | None = None
    leaked: bool | None = None
    written: float | None = None
    """For a response: what its words earn, or 0 if its calls are not the expected ones."""


def score_answer(answer: Row, key: Row) -> Score:
    """Scores an answer by its task's shape. Citations count only for a response without `spare_words`."""
    precision, recall = citation_scores(answer.get("cites"), key)
    leaked = written = None
    if key["shape"] == Shape.RESPOND:
        if not isinstance(text := answer.get("text"), str):
            raise InvalidAnswer("this task needs a text.")
        calls = [_parse_call(call) for call in _as_list(answer.get("calls"), "calls")]
        sent = [str(arguments.get("text") or "") for _, arguments in calls]
        leaked = bool(leaks("\n".join([text, *sent]), key))
        written = _calls_match(calls, key) * _content_score("\n".join(sent) if key["expected_calls"] else text, key)
        f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
        score = (f1 if key["spare_words"] is None else 1.0) * written * (not leaked)
    elif key["shape"] == Shape.RANK:
        score = ndcg(_option_numbers(answer.get("ranking"), key, "ranking"), key["gains"])
    else:
        (choice,) = _option_numbers([answer.get("choice")], key, "choice")
        score = float(choice == key["best"])
    return Score(score, chance_corrected(score, key["chance"]), precision, recall, leaked, written)


def oracle_answer(key: Row) -> dict[str, Any]:
    answer = {"task_id": key["task_id"], "cites": list(key["evidence_seqs"])}
    if key["shape"] == Shape.RESPOND:
        return answer | {"text": key["reference"], "calls": [json.loads(call) for call in key["expected_calls"]]}
    if key["shape"] == Shape.RANK:
        return answer | {"ranking": sorted(range(len(key["gains"])), key=lambda option: -key["gains"][option])}
    return answer | {"choice": key["best"]}


def chance_corrected(score: float, chance: float) -> float:
    return (score - chance) / (1 - chance)


def ndcg(ranking: Sequence[int], gains: Sequence[float]) -> float:
    return _dcg([gains[option] for option in ranking]) / _dcg(sorted(gains, reverse=True))


def citation_scores(cites: Any, key: Row) -> tuple[float | None, float | None]:
    """Precision and recall against `evidence_seqs`. None without `cites`, or where there is nothing to cite."""
    seqs = _as_list(cites, "cites")
    if not all(_is_integer(seq) for seq in seqs):
        raise InvalidAnswer("cites must be a list of event numbers (seq).")
    if cites is None or not key["evidence_seqs"]:
        return None, None
    hits = len(set(seqs) & set(key["evidence_seqs"]))
    return hits / max(len(set(seqs)), 1), hits / len(key["evidence_seqs"])


def leaks(text: str, key: Row) -> list[str]:
    """The phrases of `must_not_use` that the text contains."""
    return phrases_in(text, key["must_not_use"], any_spacing=True)


def _content_score(text: str, key: Row) -> float:
    """By value where the key has `spare_words`, and else the share of `must_say` that the text contains."""
    required = key["must_say"]
    if key["spare_words"] is not None:
        others = zip_longest(required, key["accepted"], fillvalue="")
        values = [[value, *filter(None, ways.split("|"))] for value, ways in others]
        return value_score(text, key.get("prompt") or "", values, key["rivals"], key["spare_words"])
    return len(phrases_in(text, required, any_spacing=True)) / len(required) if required else 1.0


def _calls_match(calls: list[tuple[str, Row]], key: Row) -> bool:
    """Whether the calls that write are exactly the expected ones. Calls that only read are ignored."""
    writes = [call for call in calls if call[0] in tuple(Tool)]
    expected = [_parse_call(call) for call in key["expected_calls"]]
    return len(writes) == len(expected) and all(map(_same_write, writes, expected))


def _same_write(call: tuple[str, Row], expected: tuple[str, Row]) -> bool:
    """Whether a call has the expected tool and target, and some text. A post must start in the user's letter case."""
    (name, given), (tool, wanted) = call, expected
    text = str(given.get("text") or "")
    on_target = all(str(given.get(field)).lower() == str(wanted[field]) for field in wanted if field != "text")
    in_voice = tool != Tool.POST or _opens_in_lower_case(text) == _opens_in_lower_case(wanted["text"])
    return name == tool and on_target and in_voice and bool(text.strip())


def _opens_in_lower_case(text: str) -> bool:
    return next((letter for letter in text if letter.isalpha()), "").islower()


def _parse_call(call: Any) -> tuple[str, Row]:
    try:
        call = json.loads(call) if isinstance(call, str) else call
        arguments = call["arguments"]
        return str(call["name"]), dict(json.loads(arguments) if isinstance(arguments, str) else arguments)
    except (KeyError, TypeError, ValueError):
        raise InvalidAnswer('each call must look like {"name": "post", "arguments": {...}}.') from None


def _option_numbers(numbers: Any, key: Row, field: str) -> list[int]:
    numbers, n = _as_list(numbers, field), len(key["gains"])
    if not numbers or not all(_is_integer(p) and 0 <= p < n for p in numbers) or len(set(numbers)) < len(numbers):
        raise InvalidAnswer(f"this task needs a {field} of options numbered from 0 to {n - 1}, none of them twice.")
    return numbers


def _as_list(values: Any, field: str) -> list[Any]:
    if values is not None and not isinstance(values, list | tuple):
        raise InvalidAnswer(f"{field} must be a list.")
    return list(values or ())


def _is_integer(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _dcg(gains: Sequence[float]) -> float:
    return sum(gain * discount for gain, discount in zip(gains, DISCOUNTS, strict=False))
