"""The report's speed: `python -m benchmarks.report_speed write [RELEASE]`, or `... page [EVENTS]`.

`write` times the whole command, by default on the 100,000 users of the case `10m`, which it builds once and keeps.
`page` times what a reader does in Chromium on the page of one user with 50,000 observed events. Run on a quiet machine.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
from playwright.sync_api import Page, sync_playwright

from benchmarks.speed import CASES, FEEDS, feed, measure
from personaworlds import open_release
from personaworlds.transforms.simulation import FeedSpec, simulate

PROGRAM = Path(sys.executable).with_name("personaworlds")
EVENTS, REPEATS = 50_000, 8
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def time_writing(release: str | None = None) -> None:
    if release is None:
        FEEDS.mkdir(parents=True, exist_ok=True)
        release = str(FEEDS / "10m-release")
        measure(PROGRAM, "build", feed("10m", CASES["10m"]), "--out", release)
    with tempfile.TemporaryDirectory() as folder:
        run = measure(PROGRAM, "report", release, "--out", folder)
        largest = max(file.stat().st_size for file in Path(folder).rglob("*.html"))
    users = open_release(release).manifest["counts"]["users"]
    print(f"{users:,} users: {run.seconds:.1f} s, {run.peak_bytes / 1e9:.2f} GB, largest page {largest / 1e6:.1f} MB")


def long_page(n_events: int) -> Path:
    """The page of a simulated user with that many observed events, in a release with 20 ordinary users."""
    folder = FEEDS / f"report-{n_events}"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "log.csv").exists():
        crowd = simulate(FeedSpec(users=20)).rows
        rows = simulate(FeedSpec(users=n_events // 2_000, rows_per_user=4_000, first_user=20)).rows.sort("user_id")
        rows = rows.with_columns(user_id=pl.lit("long")).unique(["object_id", "interaction_time"], maintain_order=True)
        pl.concat([crowd, rows.head(n_events)]).write_csv(folder / "log.csv")
    if not (folder / "out").exists():
        measure(PROGRAM, "build", folder / "log.csv", "--out", folder / "out")
    user_id = open_release(folder / "out").polars("profiles").sort("n_observed")["user_id"][-1]
    measure(PROGRAM, "report", folder / "out", "--out", folder / "site", "--user", user_id)
    return (folder / f"site/users/{user_id}.html").resolve()


def actions(page: Page) -> dict[str, Callable[[int], object]]:
    """In this order, so that all but the first run with the most cited claim lit up."""
    cited = page.eval_on_selector_all(
        ".claim", "all => all.map((claim) => parseInt(claim.innerText.match(/[\\d,]+ for/)[0].replace(',', '')))"
    )
    largest = page.locator(".claim").nth(cited.index(max(cited)))

    def press(selector: str, key: str) -> None:
        page.focus(selector)
        page.keyboard.press(key)

    def point(n: int) -> tuple[float, float]:
        box = page.evaluate("document.getElementById('lanes').getBoundingClientRect().toJSON()")
        return box["right"] - 40 - 7 * n, box["top"] + 33

    return {
        f"choose a claim with {max(cited):,} for it": lambda _: largest.press("Enter"),
        "move the slider": lambda _: press("#slider", "ArrowLeft"),
        "point at a mark": lambda n: page.mouse.move(*point(n)),
        "open a mark": lambda n: page.mouse.click(*point(n)),
        "zoom": lambda n: press("#zoom-out" if n % 2 else "#zoom-in", "Enter"),
        "change the tab": lambda n: press(f"#tabs [value={'conversations' if n % 2 else 'events'}]", "Enter"),
        "type in the search of all events": lambda n: press("#words", "Backspace" if n % 2 else "e"),
    }


def time_page(n_events: str | int = EVENTS) -> None:
    file = long_page(int(n_events))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(offline=True, viewport={"width": 1400, "height": 1000})
        page.goto((file.parent.parent / "index.html").as_uri())
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def clocks() -> tuple[float, float]:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return time.monotonic(), next(each["value"] for each in metrics if each["name"] == "ThreadTime")

        def timed(name: str, act: Callable[[int], object], repeats: int) -> None:
            taken = []
            for n in range(repeats):
                wall, cpu = clocks()
                act(n)
                page.evaluate(PAINTED)
                taken.append([1000 * (end - start) for start, end in zip((wall, cpu), clocks(), strict=True)])
            walls, cpus = zip(*taken, strict=True)
            print(f"{name:<40}{statistics.median(walls):8.0f}{statistics.median(cpus):8.0f}{max(cpus):8.0f}")

        print(f"{file.stat().st_size / 1e6:.1f} MB. Milliseconds: median to the next frame; main thread's median, most")
        timed("open the page", lambda _: page.goto(file.as_uri()), 1)
        print(page.inner_text("#history"))
        for name, act in actions(page).items():
            timed(name, act, REPEATS + 1)  # An odd number leaves the claim chosen.


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"write": time_writing, "page": time_page}
    if len(sys.argv) not in (2, 3) or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
