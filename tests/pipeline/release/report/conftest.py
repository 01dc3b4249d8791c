"""A release of awkward users, and a browser that cannot reach the network."""

import html
import shutil

import polars as pl
import pytest

from tests import builds, needs
from tests.browsing import HOSTILE

OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
# Ingest strips the markup from an item's text. Escaped twice, it comes out whole.
ESCAPED = html.escape(html.escape(HOSTILE))
START, DAY = 1_000_000_000, 86_400


@pytest.fixture(scope="session")
def awkward_out(once):
    """Each user has a different number of rows, by which a test finds them."""
    histories = {
        "one row": [START],
        "one sitting": [START + 7 * n for n in range(60)],
        "twenty years": [START + 61 * DAY * n for n in range(120)],
        "busy": [START + 300 * n for n in range(5_000)],
    }
    rows = [
        (user, f"{n}", time, "dislike" if n % 3 == 2 else "like", ESCAPED if n == 0 else f"#hobby{n % 9} #tag{n % 31}")
        for user, times in histories.items()
        for n, time in enumerate(times)
    ]
    columns = ["user_id", "object_id", "interaction_time", "interaction_type", "object_text"]
    log = pl.DataFrame(rows, columns, orient="row")
    log = log.with_columns(user_text=pl.when(pl.col("user_id") == "one row").then(pl.lit(f"typed {HOSTILE}")))

    def make(folder):
        log.write_csv(folder / "log.csv")
        (folder / "config.toml").write_text(f"[source]\nname = '{HOSTILE}'\n")
        builds.build(folder / "log.csv", folder / "out", "--config", folder / "config.toml")

    return once("awkward", make) / "out"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        needs.missing("chromium is not on PATH: install your system's package of it")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(browser):
    """Fails the test if a script fails, the policy refuses something, or anything but a page on disk is asked for."""
    context = browser.new_context(offline=True, timezone_id="Asia/Tokyo", viewport={"width": 1400, "height": 1000})
    page, complaints, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: requests.append((request.resource_type, request.url.partition("://")[0])))
    yield page
    context.close()
    assert not complaints
    assert set(requests) == {("document", "file")}
