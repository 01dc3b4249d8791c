"""The steps of a reviewer's audit of a report. Each returns something true if the release had a case for it."""

import math
import re

from tests.browsing import in_sight, lit_marks, require_sound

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
