"""Which of a topic's terms its label names. A list or a mix names several."""

from collections.abc import Iterable

from personaworlds.transforms.text.tokenizer import tokenize

# Words that start with this many of the same letters count as one: "comedy" and "comedies", "romance" and "romantic".
STEM_LENGTH = 5


def named_terms(label: str, terms: Iterable[str]) -> frozenset[str]:
    """The terms, in lower case, that have all their words in the label."""
    stems = _stems(label)
    return frozenset(term.lower() for term in terms if set() < _stems(term) <= stems)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:STEM_LENGTH] for word in tokenize(text.lower())}
