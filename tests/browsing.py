"""Ways to write a report and find things in it."""

import json
import re
from functools import cached_property

from personaworlds import open_release
from tests import builds

HOSTILE = '</script><img src=x onerror="window.hacked=1"><!-- $script &amp;'


def report(release, out, *arguments):
    """A report that must succeed."""
    result = builds.run("report", release, "--out", out, *arguments)
    assert result.status == 0, result.err
    return out


def page_data(file):
    return json.loads(re.search('id="data">(.*?)</script>', file.read_text("utf-8"))[1])


def user_with(release, n_observed):
    return open_release(release).polars("profiles").filter(n_observed=n_observed)["user_id"].item()


class Site:
    """A report with its release. In `find`, the view `paged` has the users who have a page."""

    def __init__(self, folder, out):
        self.folder, self.release = folder, open_release(out)
        self.index = page_data(folder / "index.html")
        self.users = [user["user_id"] for user in self.index["users"]]

    @cached_property
    def database(self):
        database = self.release.duckdb()
        database.execute(f"CREATE VIEW paged AS SELECT unnest({self.users}) AS user_id")
        return database

    def find(self, query):
        return self.database.sql(query).fetchall()

    def open(self, page, name, fragment=""):
        """Goes to the top of `index`, `topics` or a user's page."""
        file = self.folder / (f"users/{name}.html" if name in self.users else f"{name}.html")
        page.goto(f"{file.as_uri()}#{fragment}")
        page.evaluate("scrollTo(0, 0)")


def lit_marks(page, tone):
    """The centres of the lit circles of one tone, in the lanes' pixels and in the order of their events."""
    circles = re.findall(r"M(\S+) (\S+?)a(\S+) ", page.get_attribute(f"#lanes .lit.{tone}", "d"))
    return [(float(x) + float(radius), float(y)) for x, y, radius in circles]


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def in_sight(page, selector):
    """Whether the element begins on the screen, with room for a line of it."""
    return -1 <= page.locator(selector).first.bounding_box()["y"] <= page.viewport_size["height"] - 20


FAULTS = r"""() => {
    const all = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
    const isSplit = (text, { index, 0: word }) => {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        return range.getClientRects().length > 1;
    };
    return {
        "missing values": all("main > :not(#checks)").flatMap(
            (node) => node.innerHTML.match(/.{0,40}(NaN|undefined|\bnull\b|\[object)/g) ?? []),
        "too wide": document.documentElement.scrollWidth > innerWidth,
        "markup ran": document.images.length || window.hacked,
        "small targets": all("a, button, select, input, summary")
            .filter((node) => Math.min(node.offsetWidth, node.offsetHeight) < 44).map((node) => node.outerHTML),
        "broken names": all("#name, a.name, span.name").flatMap(({ firstChild: text }) => (
            [...text.data.matchAll(/[^\s-]+/g)].filter((word) => isSplit(text, word)).map(([word]) => word))),
    };
}"""


def require_sound(page):
    """What holds of every view on a phone."""
    faults = {name: found for name, found in page.evaluate(FAULTS).items() if found}
    assert not faults, faults
