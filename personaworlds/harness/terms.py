"""Text as stemmed terms, by which the model-free agents and memories match it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock

import polars as pl

from personaworlds.transforms.text.tags import split_tags
from personaworlds.transforms.text.tokenizer import tokenize

YEAR = re.compile(r"(?:19|20)\d\d")
SUFFIX = re.compile(r"(?<=\w{3})(?:ies|ing|es|(?<!s)s|e|y)$")
# Splitting tags into words is cheap in bulk and slow one at a time, so the results are cached.
TAG_CACHE_SIZE = 500_000

_tag_words: dict[str, list[str]] = {}
# Another thread could otherwise empty that cache between its filling and its use.
_tag_words_lock = Lock()


def terms_of_each(texts: Sequence[str]) -> list[list[str]]:
    """Returns each text's distinct stems. A hashtag is split into words, and a year also adds its decade."""
    tokens = [tokenize(text, keep_hash_signs=True) for text in texts]
    with _tag_words_lock:
        if len(_tag_words) > TAG_CACHE_SIZE:
            _tag_words.clear()
        hashtags = {token for row in tokens for token in row if token[0] == "#"}
        if new := [tag for tag in hashtags if tag not in _tag_words and not tag[1:].isdigit()]:
            _tag_words.update(zip(new, split_tags(pl.Series(new).str.slice(1)).to_list(), strict=True))
        return [list(dict.fromkeys(term for token in row for term in _token_terms(token))) for row in tokens]


def terms(text: str) -> list[str]:
    return terms_of_each([text])[0]


@lru_cache(maxsize=TAG_CACHE_SIZE)
def _token_terms(token: str) -> tuple[str, ...]:
    words = [word.lower() for word in _tag_words.get(token, ())] if token[0] == "#" else [token.lower()]
    decades = [f"{word[:3]}0" for word in words if YEAR.fullmatch(word)]
    return (*(SUFFIX.sub("", word) for word in words), *decades)


def distinguishing_terms(options: Sequence[str]) -> list[list[str]]:
    """Each option's terms, without those that all of them share."""
    each = terms_of_each(options)
    shared = set.intersection(*map(set, each)) if each else set()
    return [[term for term in own if term not in shared] for own in each]
