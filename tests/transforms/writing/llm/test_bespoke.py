import pytest

from personaworlds.transforms.writing.llm.bespoke import MAX_CALLS_PER_USER, calls_for, reword_users
from personaworlds.transforms.writing.llm.drafts import DraftLine, Passage, UserPlan
from tests.fake_models import says
from tests.fake_writers import filler_with, sound, sound_answers


def plan(chats, claims=0, user_id="a"):
    statements = [DraftLine({"claim_id": f"c{n}"}, "Likes tea", keep=["tea"], evidence=["#tea"]) for n in range(claims)]
    passages = [
        Passage(
            "chat",
            [DraftLine({"seq": seq, "turn": turn}, f"{user_id} {seq} {turn} " + "word " * 20) for turn in (0, 1)],
        )
        for seq in range(chats)
    ]
    return UserPlan(user_id, {}, statements, passages)


@pytest.mark.parametrize(("chats", "claims"), [(1, 0), (300, 30), (1_000, 96)])
def test_a_long_life_gets_longer_calls_and_not_more(chats, claims):
    calls = calls_for(plan(chats, claims))
    assert len(calls) <= MAX_CALLS_PER_USER
    assert sum(len(call.drafts) for call in calls) == 2 * chats + claims


def test_what_forty_calls_cannot_hold_is_counted():
    with filler_with(sound, max_calls=0) as (filler, _):
        reword_users(filler, [plan(2_000, 200)])
    assert len(calls_for(plan(2_000, 200))) == MAX_CALLS_PER_USER
    assert filler.fallbacks["over_user_limit"] > 0
    assert filler.fallbacks.total() == 4_200


def test_a_chat_falls_back_whole_and_a_flag_outlives_its_statement():
    flawed = {"line_1_2": "", "claim_1": "Likes coffee", "claim_9": "Likes golf"}
    with filler_with(lambda sent: says(sound_answers(sent) | flawed)) as (filler, _):
        rows = reword_users(filler, [plan(chats=2, claims=2)])
    assert rows.drop_nulls("seq").select("seq", "turn").rows() == [(1, 0), (1, 1)]
    claims = rows.drop_nulls("claim_id").select("claim_id", "text", "flagged")
    assert claims.rows() == [("c0", None, True), ("c1", "Well, Likes tea", False)]
    assert filler.fallbacks == {"blank": 2, "lost_detail": 1}


def test_a_tight_budget_goes_to_the_smallest_pseudonym():
    with filler_with(sound, max_calls=1) as (filler, _):
        rows = reword_users(filler, [plan(1, user_id="b"), plan(1, user_id="a")])
    assert rows["user_id"].to_list() == ["a", "a"]
