"""What a reviewer does, with the mouse and the keyboard, on each kind of release. The release itself is the oracle."""

import json
import re

import pytest

from personaworlds.pipeline.release.report.site import write_site
from personaworlds.storage.location import Location
from tests.audit_steps import (
    CITED,
    FINAL,
    a_motive_gives_its_rule_and_its_terms,
    a_question_shows_its_key_and_evidence,
    a_request_to_withhold_is_marked_invented,
    a_story_is_followed_across_the_lanes,
    a_thread_opens_whole_with_each_time,
    a_topic_shows_its_items_and_holders,
    a_user_without_claims_has_a_page_too,
    calendar_evidence_shows_its_item,
    click_at,
    fields,
    fitness_comes_first,
    lit_marks_open_their_own_events,
    minute,
    show_all,
    texts,
    the_overview_counts_what_is_held,
)
from tests.browsing import HOSTILE, Site, in_sight, lit_marks, require_sound, user_with

PHONE = {"width": 390, "height": 844}

CORRECTIONS = (
    lit_marks_open_their_own_events,
    the_overview_counts_what_is_held,
    calendar_evidence_shows_its_item,
    a_request_to_withhold_is_marked_invented,
    a_motive_gives_its_rule_and_its_terms,
    a_thread_opens_whole_with_each_time,
)
VIEWS = (
    fitness_comes_first,
    a_topic_shows_its_items_and_holders,
    a_question_shows_its_key_and_evidence,
    a_story_is_followed_across_the_lanes,
    a_user_without_claims_has_a_page_too,
)
# Each step runs wherever it finds a case. These must find one.
USUAL = {
    *VIEWS[:3],
    lit_marks_open_their_own_events,
    the_overview_counts_what_is_held,
    a_thread_opens_whole_with_each_time,
}
NEEDED = {
    "simulated": {*CORRECTIONS, *VIEWS} - {a_user_without_claims_has_a_page_too},
    "awkward": USUAL | {a_user_without_claims_has_a_page_too},
    **dict.fromkeys(("dates only", "strict", "anonymous"), USUAL | {a_story_is_followed_across_the_lanes}),
    "format 1": USUAL,
}


@pytest.mark.parametrize("kind", NEEDED)
def test_a_reviewer_reads_claims_wide_and_each_view_on_a_phone(page, sites, kind):
    done = {step for step in CORRECTIONS if step(page, sites(kind))}
    page.set_viewport_size(PHONE)
    done |= {step for step in VIEWS if step(page, sites(kind))}
    assert [step.__name__ for step in NEEDED[kind] - done] == []


@pytest.fixture
def site(sites):
    return sites("simulated")


def test_more_marks_and_every_shape_of_question(page, site):
    assert lit_marks_open_their_own_events(page, site, n_marks=6)
    page.set_viewport_size(PHONE)
    assert len(a_question_shows_its_key_and_evidence(page, site, n_shapes=3)) == 3


def test_the_simulated_release_has_likes_that_ended(site):
    """Or the overview could count them, and no test would tell."""
    ended = f"SELECT DISTINCT state FROM paged JOIN {FINAL} USING (user_id) WHERE polarity = 'like' AND NOT held"
    assert sorted(site.find(ended)) == [("faded",), ("superseded",)]


def test_a_blind_copy_counts_only_the_users_whose_claims_it_has(page, sites):
    page.set_viewport_size(PHONE)
    blind = sites("blind")
    assert fitness_comes_first(page, blind) and "withholds the claims of" in page.inner_text("#personas")
    blind.open(page, "topics")
    page.click("#tree a")
    assert "none of the test users" in page.inner_text("#topic")
    assert not blind.find("FROM paged JOIN users USING (user_id) WHERE split = 'test'")


@pytest.mark.parametrize(("kind", "words"), [("dates only", "no times of day"), ("strict", "rounded to the week")])
def test_coarse_times_are_not_shown_as_exact(page, sites, kind, words):
    sites(kind).open(page, sites(kind).users[0], "tab=events&only=observed")
    assert words in page.inner_text("#history")
    assert not re.search(r"\d\d:\d\d", " ".join(texts(page, "#entries small")))


def test_each_agents_answer_stands_beside_the_key(page, site, runs):
    wrong, unfit, hostile = (json.loads(line) for line in runs[1].with_suffix(".jsonl").read_text().splitlines())
    [(user_id,)] = site.find(f"SELECT user_id FROM questions WHERE task_id = '{wrong['task_id']}'")
    page.set_viewport_size(PHONE)

    def answers(task_id, user_id=user_id):
        site.open(page, user_id, f"question={task_id}")
        require_sound(page)
        return texts(page, "#answers > li")

    oracle, mine = answers(wrong["task_id"])
    assert "scored 1.00" in oracle and "scored 0.00" in mine
    assert "chosen by oracle" in page.inner_text("#options .good")
    assert "chosen by mine" in texts(page, "#options li")[wrong["choice"]]
    assert "failed" in answers(unfit["task_id"])[1]
    mine = answers(hostile["task_id"])[1]
    assert HOSTILE in mine and "more characters)" in mine and "and 10 more" in mine and len(mine) < 2_600
    page.click("#cite-1-event-3")
    assert fields(page)["event"] == "3" and in_sight(page, "#picked")
    page.select_option("#among", "missed:oracle")
    assert not page.locator("#questions .choice").count()
    [(other,)] = site.find(f"SELECT min(task_id) FROM questions WHERE user_id = '{site.users[-1]}'")
    assert all("was not asked" in line for line in answers(other, site.users[-1]))

    site.open(page, "index")
    overall = [f"{json.loads((run / 'summary.json').read_text())['overall']:z.2f}" for run in runs]
    assert texts(page, "#tasks tfoot tr:first-child td")[2:] == overall
    page.click("#tasks a")
    page.wait_for_selector("#prompt")


def test_a_question_is_chosen_on_the_timeline(page, site):
    site.open(page, site.users[0])
    x, y = map(float, re.match(r"M(\S+) (\S+?)l", page.get_attribute("path.asked:not(.future, .chosen)", "d")).groups())
    click_at(page, x + 4, y)
    [(prompt, asked_at)] = site.find(
        f"SELECT prompt, asked_at::TIMESTAMP FROM questions WHERE task_id = '{fields(page)['question']}'"
    )
    assert page.text_content("#prompt") == prompt and page.inner_text("#now") == f"{minute(asked_at)} UTC"
    assert in_sight(page, "#questions [aria-pressed=true]")


def test_topics_are_browsed_by_parent(page, site):
    [(parent, children)] = site.find(
        """SELECT above.topic_id, list(below.topic_id) FROM topics above JOIN topics below
        ON list_contains(below.parent_ids, above.topic_id) WHERE NOT len(above.parent_ids)
        GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 1"""
    )
    site.open(page, "topics", f"topic={parent}")
    page.press(f"#fold-{parent}", "Enter")
    assert page.get_attribute(":focus", "aria-expanded") == "true"
    beneath = page.eval_on_selector_all(f"#tree [id^=row-{parent}-]", "all => all.map((a) => +a.dataset.topic)")
    assert sorted(beneath) == sorted(children)
    page.click(f"#row-{parent}-{children[0]}")
    label = page.inner_text("#topic h2")
    page.reload()
    assert page.inner_text("#topic h2") == label and page.is_visible("#tree [aria-current=true]")
    page.click(f"#parent-{parent}")
    assert fields(page) == {"topic": str(parent)}
    page.go_back()
    assert page.inner_text("#topic h2") == label
    page.fill("#words", "no topic has these words")
    assert page.inner_text("#count").startswith("0 of") and not page.locator("#tree li").count()


def test_a_sample_of_holders_says_so_and_the_checks_link_to_data_docs(page, site, simulated_out, tmp_path, monkeypatch):
    monkeypatch.setattr("personaworlds.pipeline.release.report.topics.MAX_HOLDERS", 1)
    write_site(site.release, site.users[:1], Location.of(tmp_path), sampled=False)
    Site(tmp_path, simulated_out).open(page, "index")
    page.click("#checks >> text=Data Docs")
    assert "feed_shares" in page.inner_text("body")
    Site(tmp_path, simulated_out).open(page, "topics")
    page.click("#tree a")
    assert re.match(r"A sample: [01] of \d+\.", page.inner_text("#holders-note"))


def test_filters_narrow_evidence_and_conversations(page, site):
    [(user_id, claim_id, platform, count, text)] = site.find(
        f"""SELECT user_id, claim_id, platform, count(*), min(text) FROM {CITED} WHERE relation = 'contradicts'
        GROUP BY ALL HAVING count(*) BETWEEN 5 AND 12 ORDER BY ALL LIMIT 1"""
    )
    site.open(page, user_id, f"claim={claim_id}")
    page.select_option("#only", "contradicts")
    page.select_option("#platform", platform)
    assert page.locator("#entries .relation.contradicts").count() == page.locator("#entries > li").count() == count
    page.fill("#words", text.upper())
    assert text in texts(page, "#entries p") and page.locator("#entries > li").count() < count
    site.open(page, user_id)
    page.select_option("#only", "direct")
    [(threads,)] = site.find(f"SELECT count(*) FROM dm_threads WHERE user_id = '{user_id}'")
    assert page.inner_text("#count").startswith(f"{threads} of ") and "Chatbot" not in " ".join(
        texts(page, "#entries small")
    )


def test_typed_text_is_found_and_stays_text(page, sites, awkward_out):
    sites("awkward").open(page, user_with(awkward_out, 1), f"only=typed&q={HOSTILE[:20]}")
    page.set_viewport_size(PHONE)
    assert texts(page, ".turn.observed > span") == [f"typed {HOSTILE}"]
    require_sound(page)
    sites("awkward").open(page, "index")
    assert "1 message that users typed" in page.inner_text("#identifiability")


def test_each_view_survives_reload_and_back(page, site):
    def drag():
        box = page.locator("#slider").bounding_box()
        page.mouse.move(box["x"] + box["width"] - 8, box["y"] + box["height"] / 2)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2, steps=5)
        page.mouse.up()

    def seen():
        page.wait_for_timeout(120)  # The address waits for a pause in a gesture.
        return page.eval_on_selector("main", "main => [main.innerText, words.value, location.hash]")

    site.open(page, site.users[0])
    views = [seen()]
    for act in (
        lambda: page.click(".claim"),
        drag,
        lambda: page.click("#tabs [value=events]"),
        lambda: page.locator("#words").press_sequentially("the"),
        lambda: (page.click("#lists [value=stories]"), views.append(seen()), page.click("#stories .choice")),
    ):
        act()
        views.append(seen())
        if len(views) in (3, 5, 7):
            page.reload()
            assert seen() == views[-1]
    assert len({address for *_, address in views}) == len(views)
    for earlier in reversed(views[:-1]):
        page.go_back()
        assert seen() == earlier


def test_an_address_that_does_not_fit_is_passed_over(page, site):
    page.set_viewport_size(PHONE)
    site.open(
        page, site.users[0], "claim=x&at=soon&event=length&tab=steps&by=constructor&zoom=9,-1&only=toString&list=x"
    )
    assert page.get_attribute("#tabs [aria-pressed=true]", "value") == "conversations" and page.is_visible(".claim")
    require_sound(page)
    site.open(page, site.users[0], "at=2026-03-15")
    assert page.inner_text("#now") == "15 Mar 2026, 00:00 UTC"


def test_the_focus_is_never_lost(page, site):
    def focused():
        return page.evaluate("document.activeElement.id || document.activeElement.tagName")

    [(user_id, claim_id, count)] = site.find(
        f"""SELECT user_id, claim_id, count(*) FROM {CITED} WHERE events.origin = 'observed'
        GROUP BY ALL HAVING count(*) BETWEEN 25 AND 36 ORDER BY ALL LIMIT 1"""
    )
    site.open(page, user_id)
    page.press(f"#claim-{claim_id}", "Enter")
    show_all(page)
    assert page.locator("#entries > li").count() == count and in_sight(page, "#entries > li:nth-child(25):focus")
    page.press("#zoom-in", "Enter")
    page.press("#zoom-out", "Enter")
    assert focused() == "zoom-out" and page.is_disabled("#zoom-out")
    click_at(page, *lit_marks(page, "supports")[2])
    opened = fields(page)["event"]
    page.press("#previous", "Enter")
    assert focused() == "previous" and int(fields(page)["event"]) < int(opened)
    page.keyboard.press("Escape")
    assert focused() == "timeline"
    page.press("#unchoose", "Enter")
    assert focused() == f"claim-{claim_id}"
    page.set_viewport_size(PHONE)
    page.keyboard.press("Enter")
    assert focused() == "chosen" and in_sight(page, "#entries li")
    page.keyboard.press("Escape")
    assert focused() == f"claim-{claim_id}" and in_sight(page, ":focus")


def test_the_slider_stays_under_the_finger_as_claims_come_and_go(page, site):
    page.set_viewport_size(PHONE)
    site.open(page, site.users[0])
    page.evaluate("scrollTo(0, document.getElementById('timeline').offsetTop - 150)")
    place, n_claims = page.locator("#slider").bounding_box(), page.locator(".claim").count()
    page.mouse.click(place["x"] + 0.1 * place["width"], place["y"] + place["height"] / 2)
    assert page.locator(".claim").count() < n_claims
    assert page.locator("#slider").bounding_box() == pytest.approx(place, abs=1)
