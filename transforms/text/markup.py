"""Removes HTML and BBCode from text. A field that only mentions a tag, as in "centre a <div>", keeps it."""

import html
import re

import polars as pl

from personaworlds.transforms.text.columns import map_where
from personaworlds.transforms.text.placeholders import PLACEHOLDER

# Parsing deeply nested tags takes quadratic time. A longer text is left for ingest to reject as too long.
MAX_BYTES = 100_000

_NAME = r"[a-zA-Z][a-zA-Z0-9]*(?:[:-][a-zA-Z0-9]+)*"
_ATTRIBUTE = r"\s+[\w:-]+\s*="
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]+|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
# What prose seldom has: an end tag, an attribute, a line break, a paragraph or list item that starts a word, a comment.
_HTML = rf"</{_NAME}\s*>|<{_NAME}{_ATTRIBUTE}[^<>]*>|(?i:</?[bh]r\s*/?>|<(?:p|li)>\w)|<!--"
_BBCODE_NAME = "b|i|u|s|h[1-6]|url|img|list|olist|quote|code|color|size|font|center|spoiler|strike|table|tr|td|th|p"
_BBCODE_END = rf"(?i:\[/(?:{_BBCODE_NAME})\])"
_BBCODE_TAG = re.compile(rf"(?i)\[(/?)({_BBCODE_NAME})(?:=[^\[\]]*)?\]")

# These join the text on either side. Any other tag separates words.
_INLINE = {"a", "abbr", "b", "code", "color", "em", "font", "i", "mark", "s", "small", "span", "strong", "sub", "sup"}
_INLINE |= {"u", "url"}
# These often have no end tag, by HTML's rules or because the text was cut short.
_UNCLOSED = _INLINE | {"br", "div", "h1", "h2", "h3", "h4", "hr", "li", "ol", "p", "table", "tbody", "td", "tr", "ul"}
_UNCLOSED |= {"body", "center", "html", "img", "script", "style", "th", "wbr"}
_TAG_START = re.compile(rf"</?(?P<name>{_NAME})(?=(?P<marked>{_ATTRIBUTE}|\s*/>)|[\s>]|$)|<(?![!?])")


def strip_markup(texts: pl.Series) -> pl.Series:
    """The texts without tags, scripts and styles, and with entities decoded. Texts without markup are untouched."""
    has_markup = texts.str.contains(f"{_HTML}|{_ENTITY}|{_BBCODE_END}")
    return map_where(texts, has_markup & (texts.str.len_bytes() <= MAX_BYTES), _strip_each_once)


def _strip_each_once(texts: pl.Series) -> pl.Series:
    distinct = texts.unique()
    return texts.replace_strict(distinct, pl.Series([_plain(text) for text in distinct]))


def _plain(text: str) -> str:
    if re.search(_BBCODE_END, text):
        text = _BBCODE_TAG.sub(r"<\1\2>", text).replace("[*]", " ")
    # Feeds escape their HTML, or its entities, a second time.
    if not re.search(_HTML, text):
        text = _decode_entities(text)
    text = _html_text(text) if re.search(_HTML, text) else _decode_entities(text)
    return " ".join(text.split())


def _decode_entities(text: str) -> str:
    """Only entities that end in a semicolon, as a browser would also read the `&para` of `&parade` as one."""
    return re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)


def _html_text(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    names = _UNCLOSED | set(re.findall(f"</({_NAME})", text.lower()))

    def tag_or_text(start: re.Match[str]) -> str:
        name = (start["name"] or "").lower()
        if not (name in names or start["marked"]) or re.fullmatch(PLACEHOLDER, f"{start[0]}>"):
            return f"&lt;{start[0][1:]}"
        return start[0] if name in _INLINE else f" {start[0]}"

    escaped = re.sub(f"(?!{_ENTITY})&", "&amp;", text)
    tree = LexborHTMLParser(_TAG_START.sub(tag_or_text, escaped))
    tree.strip_tags(["script", "style", "noscript", "iframe"])
    return tree.text()
