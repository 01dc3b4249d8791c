"""Tell the option that acts from the one that holds back."""

import re

from .history import Row
from .text import best, cues


def eagerness(option: str) -> float:
    """Score how much an option sounds like a yes."""
    opening = bool(re.match(r"yes\b", option, re.IGNORECASE)) - bool(re.match(r"no\b", option, re.IGNORECASE))
    return 2 * opening + 0.5 * cues("assent", option) - cues("refusal", option) - 0.7 * ("?" in option)


def decide(question: Row, act: bool) -> Row:
    """Choose the option that acts, or the one that does not."""
    return {"choice": best([eagerness(option) * (1 if act else -1) for option in question["options"]])}
