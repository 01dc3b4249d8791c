"""Puts phrases together into one name: a mix of attributes, or a list."""

import re

from personaworlds.schemas.package_data import read_toml
from personaworlds.transforms.text.placeholders import PLACEHOLDER
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.terms import word_list

GENRES: dict[str, dict[str, str]] = read_toml(__package__, "genres.toml")

LONGEST_TITLE = 40

_ERA = r"(pre-\d{4}|\d{4}s)\b"


def combined_label(phrases: list[str], kind: ItemKind) -> str:
    """For items with all of some attributes: "1990s romantic comedies", "Christmas items"."""
    *modifiers, head = sorted(phrases, key=lambda phrase: (not re.match(_ERA, phrase), _genre_order(phrase)))
    noun = kind.noun or (kind.name if re.match(_ERA, head) else "")
    if kind.titles and noun and head in GENRES:
        head = GENRES[head].get(noun) or f"{GENRES[head]['adjective']} {noun}"
    elif noun and not head.lower().endswith((noun, noun[:-1], *word_list("collective"))):
        head = f"{head} {noun}"
    label = ""
    for part in (*(GENRES.get(phrase, {}).get("adjective", phrase) for phrase in modifiers), head):
        # Two numbers side by side would read as one long one, such as a phone number.
        label += f" and {part}" if re.search(r"\d\W*$", label) and re.match(r"\W*\d", part) else f" {part}"
    return label[1:]


def list_label(labels: list[str]) -> str:
    """For items with any of some labels. A noun that all share is said once: "jumbo and lunch bags"."""
    labels = sorted(labels) if all(re.match(_ERA, label) for label in labels) else labels
    shared = " " + labels[-1].rpartition(" ")[2]
    # "UK and visitor visas" would mislead, and "botanical and botanical dinner candles" stutter.
    is_parallel = len({(label.count(" "), label[0].isupper()) for label in labels}) == 1
    if all(label.endswith(shared) for label in labels) and (is_parallel or re.match(_ERA, labels[0])):
        labels = [*(label.removesuffix(shared) for label in labels[:-1]), labels[-1]]
    return f"{', '.join(labels[:-1])} and {labels[-1]}"


def _genre_order(phrase: str) -> int:
    return list(GENRES).index(phrase) if phrase in GENRES else -1


def title_label(title: str) -> str | None:
    """A work's title as one says it, without its edition, if that is short: "The Matrix" for "Matrix, The"."""
    title = re.sub(r"^(.*), (The|An?)$", r"\2 \1", re.sub(r" - .*| \[.*|[®™]", "", title))
    return title if len(title) <= LONGEST_TITLE and not re.search(f"{PLACEHOLDER}| and |,", title) else None
