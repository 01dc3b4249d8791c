"""Releases of each kind with their reports, and a browser that cannot reach the network."""

import html
import shutil
from functools import cache

import polars as pl
import pytest

from personaworlds.transforms.simulation import FeedSpec, simulate
from tests import builds, crowds, needs
from tests.browsing import HOSTILE, Site, report
from tests.evaluations import keys, run_eval, score_file

OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
# These make a page cheaper to draw.
FRUGAL = ("--disable-software-rasterizer", "--disable-gpu-compositing", "--disable-smooth-scrolling")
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


@pytest.fixture(scope="session")
def runs(once, simulated_out):
    """The oracle on three users, and a file of awkward answers to the first one's questions."""

    def make(folder):
        user_id = run_eval(simulated_out, folder / "oracle", "--agent", "oracle", "--users", 3).results["user_id"].min()
        asked = keys(simulated_out).filter(user_id=user_id)
        (chosen, best), (unfit, _) = asked.filter(shape="choose").select("task_id", "best").head(2).rows()
        answers = [
            {"task_id": chosen, "choice": int(best == 0)},
            {"task_id": unfit, "choice": float("nan"), "ranking": "first", "cites": [None, {}]},
            {
                "task_id": asked.filter(shape="respond")["task_id"][0],
                "text": HOSTILE + "\ud83d" + "x" * 5_000,
                "cites": list(range(30)),
            },
        ]
        score_file(simulated_out, folder / "mine", answers, "--users", 3)

    return [once("report-runs", make) / name for name in ("oracle", "mine")]


@pytest.fixture(scope="session")
def sites(once, request):
    """`sites(kind)` gives the report on a release of that kind, and makes both only when first asked."""
    fixture = request.getfixturevalue

    def built(name, spec, *settings):
        def make(folder):
            simulate(spec).rows.write_csv(folder / "log.csv")
            builds.build(folder / "log.csv", folder / "out", "--set", "tasks.users=3", *settings)

        return once(name, make) / "out"

    def export_blind(folder):
        result = builds.run("export", fixture("simulated_out"), "--format", "blind", "--out", folder / "copy")
        assert result.status == 0, result.err

    daily = FeedSpec(users=10, seed=3, rows_per_user=300, days=90, dates_only=True)
    # Under `strict`, a taste shows only in shared items and over many weeks.
    weekly = FeedSpec(users=24, seed=3, rows_per_user=300, days=300, items=600)
    releases = {
        "simulated": lambda: fixture("simulated_out"),
        "awkward": lambda: fixture("awkward_out"),
        "dates only": lambda: built("dates-only", daily),
        "strict": lambda: built("strict", weekly, "--set", "privacy.preset=strict"),
        "anonymous": lambda: crowds.anonymous_out(once),
        "blind": lambda: once("blind", export_blind) / "copy",
        "format 1": lambda: needs.REPOSITORY / "tests/formats/1",
    }

    @cache
    def site(kind):
        out = releases[kind]()
        flags = ("--users", 8, "--runs", *fixture("runs")) if kind == "simulated" else ("--users", 4)
        return Site(once(f"report on {kind}", lambda folder: report(out, folder, *flags)), out)

    return site


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        needs.missing("chromium is not on PATH: install your system's package of it")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=(*OFFLINE, *FRUGAL))


@pytest.fixture(scope="module")
def window(browser):
    """One for many tests, as opening a window costs more than most of them."""
    return browser.new_page(offline=True, timezone_id="Asia/Tokyo")


@pytest.fixture
def page(window):
    """Fails the test if a script fails, the policy refuses something, or anything but a page on disk is asked for."""
    window.goto("about:blank")
    window.set_viewport_size({"width": 1400, "height": 1000})
    complaints, requests = [], []
    listeners = {
        "pageerror": lambda error: complaints.append(error.stack),
        "console": lambda message: complaints.append(message.text),
        "request": lambda request: requests.append((request.resource_type, request.url.partition("://")[0])),
    }
    for event, listener in listeners.items():
        window.on(event, listener)
    yield window
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert not complaints
    assert set(requests) == {("document", "file")}
