"""Great Expectations' Data Docs for a release, as pages that open from disk and load nothing."""

import html
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from personaworlds.pipeline.release.documents.expectation_suite import NAME, suite_and_results
from personaworlds.pipeline.release.validation import gx_process
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.package_data import read_text
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, begins

PAGES = {"results": "data-docs/results.html", "suite": "data-docs/suite.html"}
SIGNATURE = "<!doctype html>\n<!-- Data Docs, written by `personaworlds report`, which replaces them. -->\n"
DATA_DOCS = Layout(dict.fromkeys(map(re.escape, PAGES.values()), begins(re.escape(SIGNATURE.encode()))))

# The library's pages load Bootstrap, jQuery, fonts and a logo, and do not escape a release's text. So only these
# elements are kept, with our own style sheet. Any other is replaced by its content.
ELEMENTS = {"a", "div", "h4", "h5", "h6", "li", "nav", "ol", "p", "span", "strong", "ul"}
ELEMENTS |= {"table", "tbody", "td", "th", "thead", "tr"}
# What is useless without scripts or the network: the logo, the filter's buttons, a toggle, the newsletter.
DROPPED = "script, style, thead[hidden], footer, .navbar-brand, .card:has(.btn-group), [data-toggle=collapse]"
STATUS_ICONS = {"fa-check-circle": "✓", "fa-times": "✗", "fa-exclamation-triangle": "⚠"}
LINKS = {"index.html": "../index.html", f"{NAME}.html": "suite.html"}


def write_data_docs(manifest: Manifest, report: Location) -> str | None:
    """Writes `data-docs/` in a report's folder, and returns the path of its first page in there.

    A release that has no results gets none, and an earlier report's are deleted.
    """
    own = DATA_DOCS.at(report)
    suite, results = suite_and_results(manifest.checks)
    if not results["results"]:
        own.delete()
        return None
    own.require_room(PAGES.values())
    results["meta"] = results["meta"] | {
        "run_id": {"run_name": manifest.version, "run_time": manifest.created_at},
        "batch_spec": {"data_asset_name": "shares"},
    }
    for name, page in gx_process.call("render", suite=suite, results=results).items():
        (report / PAGES[name]).write_bytes(_offline(page, f"Expectation {name}, version {manifest.version}").encode())
    return PAGES["results"]


def _offline(page: str, title: str) -> str:
    tree = LexborHTMLParser(page)
    for node in reversed(tree.css(DROPPED)):
        node.decompose()
    assert tree.body
    return (
        f'{SIGNATURE}<html lang="en">\n<meta charset="utf-8">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{html.escape(title)}</title>\n<style>\n{read_text(__package__, 'assets/data_docs.css')}</style>\n"
        f"<body>{_markup(tree.body)}</body>\n</html>\n"
    )


def _markup(node: LexborNode) -> str:
    if node.is_text_node:
        return html.escape(re.sub(r"\s+", " ", node.text_content or ""))
    if not node.is_element_node:
        return ""
    content = "".join(map(_markup, node.iter(include_text=True)))
    given = {name: value or "" for name, value in node.attributes.items()}
    kept = {"class": given.get("class"), "id": given.get("id") if "ge-section" in given.get("class", "") else None}
    if node.tag == "i":
        icons = "".join(STATUS_ICONS.get(name, "") for name in given.get("class", "").split())
        return f'<span class="{html.escape(given.get("class", ""))}">{icons}{content}</span>'
    if node.tag not in ELEMENTS:
        return "<br>" if node.tag == "br" else content
    if link := given.get("href"):
        kept["href"] = link if link.startswith("#") else LINKS.get(link.rpartition("/")[2])
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in kept.items() if value)
    return f"<{node.tag}{attributes}>{content}</{node.tag}>"
