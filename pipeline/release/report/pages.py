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
    "overview": ("dom", "format", "bars", "synthetic", "overview"),
    "user": ("dom", "format", "world", "axis", "lanes", "strength", "claims", "event_list", "calendar", "user"),
}


def page(kind: str, title: str, data: dict[str, Any]) -> bytes:
    style = _asset("base.css") + _asset(f"{kind}.css")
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
    return SIGNATURE + text.encode()


def _asset(name: str) -> str:
    return read_text(__package__, f"assets/{name}")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
