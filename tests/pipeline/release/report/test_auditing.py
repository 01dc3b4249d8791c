"""What a reviewer does, with the mouse and the keyboard, on each kind of release. The release itself is the oracle."""

import json
import math
import re

import pytest

from personaworlds.pipeline.release.report.site import write_site
from personaworlds.storage.location import Location
from tests.browsing import HOSTILE, Site, in_sight, lit_marks, require_sound, user_with

PHONE = {"width": 390, "height": 844}
MANY_MARKS = 500  # As in lanes.js: beyond this, marks that coincide are drawn once.
FINAL = """(SELECT claims.*, state, state IN ('active', 'challenged') AS held
    FROM claims JOIN claim_states USING (claim_id) WHERE valid_to IS NULL)"""
CITED = "paged JOIN evidence USING (user_id) JOIN events USING (user_id, seq) LEFT JOIN items USING (item_id)"


def fields(page):
    return dict(re.findall(r"[#&](\w+)=([^&]*)", page.evaluate("location.hash")))


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def point_at(page, x, y):
    box = page.locator("#lanes").bounding_box()
    page.mouse.move(round(box["x"] + x), round(box["y"] + y))


def click_at(page, x, y):
    page.locator("#lanes").scroll_into_view_if_needed()
    point_at(page, x, y)
    page.mouse.down()
    page.mouse.up()


def show_all(page):
    while page.is_visible("#more"):
        page.press("#more", "Enter")


def minute(time):
    return f"{time.day} {time:%b %Y, %H:%M}".replace("Sep", "Sept")


# Each step of the audit returns something true if the release had a case for it.


def lit_marks_open_their_own_events(page, site, n_marks=2):
    for user_id, claim_id in site.find(
        "SELECT user_id, claim_id FROM paged JOIN claims USING (user_id) ORDER BY ALL LIMIT 1"
    ):
        cited = site.find(
            f"SELECT seq, text FROM {CITED} WHERE claim_id = '{claim_id}' AND relation = 'supports' ORDER BY seq"
        )
        site.open(page, user_id)
        page.click(f"#claim-{claim_id}")
        marks = lit_marks(page, "supports")
        for mark in marks[:: math.ceil(len(marks) / n_marks)]:
            click_at(page, *mark)
            there = dict(cited)
            if len(cited) <= MANY_MARKS:
                there = dict(event for other, event in zip(marks, cited, strict=True) if math.dist(mark, other) < 2)
            text = there[int(fields(page)["event"])]
            assert text in page.text_content("#picked") and in_sight(page, "#picked")
            point_at(page, *mark)
            assert text[:100] in page.text_content("#tip")
            assert len(there) == 1 or "more at this spot" in page.text_content("#tip")
            assert lit_marks(page, "supports") == marks
        return True


def the_overview_counts_what_is_held(page, site):
    site.open(page, "index")
    likes = f"{FINAL} JOIN topics ON topic_id = topic_ids[1] WHERE polarity = 'like' AND held"
    for user_id, shown in zip(site.users, texts(page, "#users .likes"), strict=True):
        strongest = site.find(
            f"""SELECT label || if(state = 'active', '', ' (challenged)') FROM {likes} AND user_id = '{user_id}'
            ORDER BY state, effect DESC, claim_id DESC LIMIT 3"""
        )
        assert shown == (" · ".join(label for (label,) in strongest) or "none")
    counts = dict(site.find(f"SELECT label, count(DISTINCT user_id) FROM {likes} GROUP BY ALL"))
    charted = dict(zip(texts(page, "#topics a"), map(int, texts(page, "#topics .state.supports")), strict=True))
    assert charted == {label: counts.get(label, 0) for label in charted}
    return charted


def calendar_evidence_shows_its_item(page, site):
    for user_id, claim_id, text, title in site.find(
        f"""SELECT user_id, claim_id, text, title FROM {CITED} JOIN calendar USING (user_id, seq)
        WHERE relation = 'supports' ORDER BY ALL LIMIT 1"""
    ):
        site.open(page, user_id, f"claim={claim_id}")
        page.select_option("#platform", "calendar")
        assert text in texts(page, "#entries p:not(.invented-text)")
        assert f"Its invented calendar entry: {title}" in texts(page, "#entries p.invented-text")
        return True


def a_request_to_withhold_is_marked_invented(page, site):
    for user_id, claim_id, seq in site.find(
        f"SELECT user_id, claim_id, seq FROM {CITED} WHERE relation = 'retracts' ORDER BY ALL LIMIT 1"
    ):
        site.open(page, user_id)
        assert "withheld by an invented request" in page.inner_text(f"#claim-{claim_id}")
        page.click(f"#claim-{claim_id}")
        assert "No real person opted out" in page.inner_text("#withheld.invented-text")
        page.click("text=Read the request")
        assert fields(page)["event"] == str(seq) and page.inner_text("#picked small .invented-text") == "invented"
        return True


def a_motive_gives_its_rule_and_its_terms(page, site):
    for user_id, claim_id, trait, state, dynamics in site.find(
        f"""SELECT user_id, claim_id, trait, state, dynamics FROM paged JOIN {FINAL} USING (user_id)
        WHERE kind = 'motive' AND claim_id IN (SELECT claim_id FROM evidence WHERE relation = 'contradicts')
        ORDER BY ALL LIMIT 1"""
    ):
        terms = site.index["terms"]
        site.open(page, user_id, f"claim={claim_id}")
        said = page.text_content("#chosen")
        assert terms["rules"][trait]["rule"] in said and "contradict the motive and still support the like" in said
        assert terms["states"][state] in said and (dynamics == "unknown" or terms["dynamics"][dynamics] in said)
        assert re.search(r"q [<=] [\d.]+: of this user's .* expected to be false", said)
        page.select_option("#only", "contradicts")
        assert set(texts(page, "#entries .relation")) == {f"Contradicts: {terms['rules'][trait]['contradicts']}"}
        page.click("#states summary")
        assert terms["states"]["superseded"] in page.inner_text("#states").lower()
        return True


def a_thread_opens_whole_with_each_time(page, site):
    for user_id, seqs, times, said in site.find(
        """SELECT user_id, list(seq ORDER BY seq), list(ts::TIMESTAMP ORDER BY seq), list(text ORDER BY seq, turn)
        FROM paged JOIN events USING (user_id) JOIN messages USING (user_id, seq) WHERE action LIKE '%_message'
        GROUP BY user_id, thread_id HAVING count(*) > 2 ORDER BY ALL LIMIT 1"""
    ):
        # The halo of its address gives the first mark's place. Zoomed in by event, no other mark is there.
        [(n_events,)] = site.find(f"SELECT count(*) FROM events WHERE user_id = '{user_id}'")
        site.open(page, user_id, f"event={seqs[0]}&by=event&zoom={max(seqs[0] - 20, 0) / n_events},{40 / n_events}")
        x, y = (float(page.get_attribute(".halo", name)) for name in ("cx", "cy"))
        page.click("#unpick")
        click_at(page, x, y)
        assert fields(page)["event"] == str(seqs[0]) and texts(page, "#picked .marked > span") == said[:1]
        for place in ("#picked", "#entries > li:first-child"):
            assert texts(page, f"{place} .turn > span") == said
            assert texts(page, f"{place} time") == [f" · {minute(time)}" for time in times]
        return True


def fitness_comes_first(page, site):
    site.open(page, "index")
    assert page.get_attribute("main > :first-child", "id") == "fitness" and in_sight(page, "#verdict")
    [(with_interest, users)] = site.find(
        "SELECT count(DISTINCT user_id), (SELECT count(*) FROM profiles) FROM claims WHERE kind = 'interest'"
    )
    assert f"{with_interest} of {users} users got" in page.inner_text("#personas")
    manifest, said = site.release.manifest, page.inner_text("#identifiability")
    if "synthetic" in manifest:
        assert "measured, not proven" in said and "synthetic" in page.inner_text("#verdict")
    else:
        assert f"{manifest['privacy']['uniqueness']['given_2_pairs']['share']:.0%} of users can be singled out" in said
        assert "privacy.preset=anonymous" in said and "personal data" in page.inner_text("#verdict")
    assert ("states no licence" in page.inner_text("#warnings")) == (not manifest["source"]["license"])
    require_sound(page)
    return True


def a_topic_shows_its_items_and_holders(page, site):
    site.open(page, "topics")
    require_sound(page)
    for topic_id, label, user_id, claim_id in site.find(
        """SELECT topic_id, label, user_id, claim_id FROM paged JOIN claims USING (user_id)
        JOIN topics ON topic_id = topic_ids[1] ORDER BY ALL LIMIT 1"""
    ):
        page.fill("#words", label.upper())
        page.click(f"#tree [data-topic='{topic_id}']")
        assert page.inner_text("#topic h2").startswith(label) and in_sight(page, "#topic h2")
        items = site.find(f"SELECT text[:60] FROM items JOIN item_topics USING (item_id) WHERE topic_id = {topic_id}")
        assert set() < {(text[:60],) for text in texts(page, "#samples li")} <= set(items)
        holders = site.find(f"SELECT user_id[:12] FROM claims WHERE list_contains(topic_ids, {topic_id})")
        while page.is_visible("#more-holders"):
            page.click("#more-holders")
        assert sorted(texts(page, "#holders code")) == sorted(start for (start,) in holders)
        require_sound(page)
        page.click(f"#holders a[href$='{claim_id}']")
        page.wait_for_selector(f"#claim-{claim_id}[aria-pressed=true]")
        assert user_id in page.url and in_sight(page, "#chosen h2") and in_sight(page, "#entries li")
        require_sound(page)
        return True


def a_question_shows_its_key_and_evidence(page, site, n_shapes=1):
    cases = site.find(
        f"""SELECT DISTINCT ON (shape) user_id, task_id, type, shape, prompt, options, gains, reference, evidence_seqs
        FROM paged JOIN questions USING (user_id) JOIN answers USING (user_id, task_id)
        WHERE len(evidence_seqs) ORDER BY shape, task_id LIMIT {n_shapes}"""
    )
    for user_id, task_id, kind, shape, prompt, options, gains, reference, seqs in cases:
        site.open(page, user_id, "list=questions")
        page.select_option("#among", kind)
        while not page.is_visible(f"#question-{task_id}"):
            page.click("#questions-more")
        page.click(f"#question-{task_id}")
        assert page.text_content("#prompt") == prompt and in_sight(page, "#prompt")
        good = [option for option, gain in zip(options, gains, strict=True) if gain > 0]
        shown = texts(page, "#options .good div")
        assert all(text.startswith(option) for text, option in zip(shown, good, strict=True))
        assert shape != "respond" or reference in page.text_content("#key")
        assert len(lit_marks(page, "supports") + lit_marks(page, "mentions")) == len(seqs)
        click_at(page, *(lit_marks(page, "mentions") or lit_marks(page, "supports"))[0])
        assert int(fields(page)["event"]) in seqs
        require_sound(page)
    return cases


def a_story_is_followed_across_the_lanes(page, site):
    if "storylines" not in site.release.tables:
        return False
    for user_id, story_id, seqs, platforms in site.find(
        """SELECT user_id, storyline_id, list(seq ORDER BY seq), list(platform ORDER BY seq)
        FROM paged JOIN storylines USING (user_id) JOIN events USING (user_id, seq)
        GROUP BY user_id, storyline_id ORDER BY count(DISTINCT platform) DESC, storyline_id LIMIT 1"""
    ):
        site.open(page, user_id, "list=stories")
        while not page.is_visible(f"#story-{story_id}"):
            page.click("#stories-more")
        page.click(f"#story-{story_id}")
        assert in_sight(page, "#lanes") and page.locator("#entries > li").count() == len(seqs)
        steps = page.eval_on_selector_all(
            "g.step circle", "all => all.map((c) => [c.cx.baseVal.value, c.cy.baseVal.value])"
        )
        assert len({y for _, y in steps}) == len(set(platforms))
        for step, seq in list(zip(steps, seqs, strict=True))[1::4]:
            click_at(page, *step)
            assert fields(page)["event"] == str(seq)
        require_sound(page)
        return True


def a_user_without_claims_has_a_page_too(page, site):
    for (user_id,) in site.find("FROM paged ANTI JOIN claims USING (user_id) ORDER BY ALL LIMIT 1"):
        site.open(page, user_id)
        assert page.inner_text("#claims h2") == "No claims" and not page.is_visible("#tabs [value=evidence]")
        for name in ("questions", "stories"):
            page.click(f"#lists [value={name}]")
            require_sound(page)
        return True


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
