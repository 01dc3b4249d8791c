"""One HTML file that holds its own style, script and data, and whose policy lets it load nothing else."""

import base64
import hashlib
import html
import json
from string import Template
from typing import Any

from personaworlds.schemas.package_data import read_text

# The first bytes of a page, by which a later report recognizes the pages that it may replace.
SIGNATURE = b"<!doctype html>\n<!-- Written by `personaworlds report`, which replaces it. -->\n"
# Browsers refuse imports from file://, so a page's scripts are joined into one, in this order.
SCRIPTS = {
    "overview": ("dom", "format", "bars", "fitness", "synthetic", "task_types", "overview"),
    "topics": ("dom", "format", "address", "focus", "bars", "topic_tree", "topic", "topics"),
    "user": (
        *("dom", "format", "address", "focus", "world", "axis", "marks", "view", "lanes", "strength"),
        *("claims", "answers", "questions", "stories", "chooser", "entry", "event_list", "picked", "calendar"),
        *("actions", "user"),
    ),
}
STYLES = {"overview": ("base", "bars", "overview"), "topics": ("base", "bars", "topics"), "user": ("base", "user")}


def page(kind: str, title: str, data: dict[str, Any]) -> bytes:
    style = "".join(_asset(f"{name}.css") for name in STYLES[kind])
    script = "\n".join(_asset(f"{name}.js") for name in SCRIPTS[kind])
    text = Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=style,
        style_hash=_hash(style),
        body=_asset(f"{kind}.html"),
        # With `<` escaped, no text in the data can close the script element.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c"),
        script=script,
        script_hash=_hash(script),
    )
    return SIGNATURE + text.encode(errors="replace")  # An agent's answer may hold half of a surrogate pair.


def _asset(name: str) -> str:
    return read_text(__package__, f"assets/{name}")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
