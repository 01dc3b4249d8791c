"""The pages in headless Chromium. The `page` fixture also holds each test to no errors and no other request."""

import re
from datetime import timedelta

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.schemas.platforms import PLATFORMS
from personaworlds.schemas.synthesis import NOTICE
from tests.browsing import HOSTILE, fits_the_window, page_data, report, user_with

MICROSECOND = timedelta(microseconds=1)


@pytest.fixture
def site(sites):
    return sites("simulated").folder


@pytest.fixture
def awkward_site(sites):
    return sites("awkward").folder


@pytest.fixture
def visit(page, site, simulated_out):
    """Opens the first user's page, and gives a function that moves the slider and returns the reader's world then."""
    release, user_id = open_release(simulated_out), page_data(site / "index.html")["users"][0]["user_id"]
    times = release.polars("events", user_id)["ts"]
    page.goto((site / f"users/{user_id}.html").as_uri())
    page.click("text=By clock")

    def slide(step):
        page.locator("#slider").fill(str(step))
        return release.world(user_id, times.min() + (times.max() + MICROSECOND - times.min()) * step / 1000)

    return slide


def lit(page, relation):
    marks = page.get_attribute(f"#lanes .lit.{relation}", "d")
    return len(re.findall("M", marks))


def test_the_overview_leads_to_users_and_back(page, site, simulated_out):
    manifest = open_release(simulated_out).manifest
    page.goto((site / "index.html").as_uri())
    assert f"{manifest['counts']['rows_in']:,}" in page.inner_text("#funnel")
    assert page.locator("#checks li").count() == len(manifest["checks"])
    assert all(page.locator(f"#{chart} .bar").count() for chart in ("topics", "platforms", "dynamics", "privacy"))
    name = page.inner_text("#users a")
    page.click("#users a")
    page.wait_for_selector(".claim")
    assert page.inner_text("h1") == name
    assert page.locator("#lanes .name").all_text_contents() == [platform.title for platform in PLATFORMS.values()]
    page.click("text=Overview")
    page.wait_for_url("**/index.html")


def test_the_slider_shows_what_the_reader_gives_as_of_then(page, visit):
    seen = set()
    for step in (990, 700, 400, 150, 1):
        world = visit(step)
        shown = page.eval_on_selector_all(
            ".claim", "all => all.map(c => [c.value, c.querySelector('.state').innerText])"
        )
        assert dict(shown) == dict(world.claims.select("claim_id", "state").rows())
        ahead = world.calendar.filter(pl.col("ends_at") > world.as_of)["title"].head(8)
        assert page.locator("#ahead li > span").all_inner_texts() == ahead.to_list()
        assert f"in {world.stays['city'][-1]}," in page.inner_text("#city")
        assert f"{world.as_of:%H:%M} UTC" in page.inner_text("#now")
        assert set(page.locator("#entries .turn > span").all_text_contents()) <= set(world.messages["text"])
        seen.add((len(shown), *ahead))
    assert len(seen) >= 4


def test_a_claim_lights_up_its_evidence_so_far(page, visit):
    disputed = visit(600).evidence.filter(relation="contradicts")["claim_id"].mode().min()
    assert not page.locator(".lit, #strength").count()
    page.click(f"#claim-{disputed}")
    for step in (600, 1000):
        cited = visit(step).evidence.filter(claim_id=disputed)
        for relation in ("supports", "contradicts"):
            assert lit(page, relation) == len(cited.filter(relation=relation)) > 0
            assert page.locator(f"#strength .area.{relation}").bounding_box()["height"] > 3
        assert page.locator("#entries .relation").count()
        assert page.locator("#hindsight").count() == (step == 1000)
    visit(0)
    assert not page.locator(".lit, #strength, .claim").count()


def test_the_keyboard_is_enough(page, visit):
    page.focus(".claim")
    page.keyboard.press("Enter")
    assert page.get_attribute(":focus", "aria-pressed") == "true" and lit(page, "supports")
    page.keyboard.press("Escape")
    assert not page.locator(".lit").count()
    page.focus("#slider")
    times = []
    for key in ("End", "ArrowLeft", "Home"):
        page.keyboard.press(key)
        times.append(page.get_attribute("#slider", "aria-valuetext"))
    assert len(set(times)) == 3


def test_zooming_narrows_the_lanes_and_clicking_an_event_opens_it(page, visit):
    page.click(".claim")
    whole = page.get_attribute("#lanes .muted .invented", "d").count("M")
    page.click("#zoom-in")
    assert 0 < page.get_attribute("#lanes .muted .invented", "d").count("M") < whole
    page.click("#zoom-out")
    x, y = map(float, re.match(r"M(\S+) (\S+?)a", page.get_attribute("#lanes .lit.supports", "d")).groups())
    page.click("#lanes", position={"x": x + 4, "y": y})
    assert page.inner_text("#tip small") in page.inner_text("#entries li")


def test_hostile_text_stays_text(page, awkward_out, awkward_site):
    page.goto((awkward_site / "index.html").as_uri())
    assert HOSTILE in page.inner_text("h1") and not page.locator("img").count()
    page.goto((awkward_site / f"users/{user_with(awkward_out, 1)}.html").as_uri())
    page.click("text=All events")
    page.locator("#slider").fill("1")
    assert HOSTILE in page.locator("#entries p.text").all_inner_texts()
    assert page.inner_text(".turn.observed > span") == f"typed {HOSTILE}"
    assert not page.locator("img").count() and page.evaluate("window.hacked") is None


def test_the_policy_refuses_a_script_that_is_not_the_pages_own(browser, site, tmp_path):
    tampered = tmp_path / "index.html"
    tampered.write_bytes((site / "index.html").read_bytes().replace(b"<body>", b"<body><script>hacked = 1</script>"))
    with browser.new_page(offline=True) as page:
        page.goto(tampered.as_uri())
        assert page.locator("#users a").count() and page.evaluate("window.hacked") is None


@pytest.mark.parametrize(("n_observed", "spacing"), [(1, "clock"), (60, "event"), (120, "clock"), (5_000, "clock")])
def test_awkward_histories_draw_on_a_phone(page, awkward_out, awkward_site, n_observed, spacing):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((awkward_site / f"users/{user_with(awkward_out, n_observed)}.html").as_uri())
    assert page.get_attribute("#spacing [aria-pressed=true]", "value") == spacing
    for other in ("clock", "event"):
        page.click(f"#spacing [value={other}]")
        for step in (0, 500, 1000):
            page.locator("#slider").fill(str(step))
            assert not re.search(r"NaN|undefined|\bnull\b", page.inner_html("main")) and fits_the_window(page)
    # What keeps a page quick: its elements do not grow with its events.
    assert page.locator("main *").count() < 1_000


def test_a_very_long_history_is_cut_and_says_so(page, simulated_out, tmp_path, monkeypatch):
    release = open_release(simulated_out)
    user_id = release.polars("questions")["user_id"].mode().min()
    asked, times = release.polars("questions", user_id)["asked_at"], release.polars("events", user_id)["ts"]
    kept = (times < asked.median()).sum()
    monkeypatch.setattr("personaworlds.pipeline.release.report.user_data.MAX_EVENTS", kept)
    page.goto(next(report(simulated_out, tmp_path, "--user", user_id).glob("users/*")).as_uri())
    assert f"only the first {kept:,}" in page.inner_text("#history")
    page.click(".claim")
    assert lit(page, "supports") and not page.locator("#hindsight").count()
    page.click("#lists [value=questions]")
    assert 0 < int(page.inner_text("#questions h2").split()[0]) == (asked <= times[kept - 1]).sum() < len(asked)


def test_a_synthetic_release_says_so_and_plots_its_fidelity(page, sites):
    sites("anonymous").open(page, "index")
    assert "300 synthetic worlds" in page.inner_text("h1") and "measured, not proven" in page.inner_text("#privacy")
    assert page.locator("#fidelity .bars").count() == 7 and page.locator("#fidelity svg").count() == 2
    page.click("#users a")
    assert page.inner_text("#notice") == NOTICE and "drawn from a model" in page.inner_text("footer")
