import polars as pl

from personaworlds.transforms.tasks.independence import ALTERNATIVES, EXCLUSIVE, ON_TASTES, independent
from personaworlds.transforms.tasks.registry import task_types


def kept(*rows):
    schema = {"user": pl.UInt64, "type": pl.String, "case": pl.UInt64, "subjects": pl.List(pl.UInt64)}
    return independent(pl.DataFrame(rows, schema, orient="row"))


def test_every_name_is_a_type():
    named = {name for sides in ALTERNATIVES for side in sides for name in side} | set(EXCLUSIVE)
    assert named <= {kind.name for kind in task_types()}


def test_both_stories_of_a_pair_are_named_by_no_other_question():
    pairs = [(0, "false_memory", case, [story]) for case, story in ((1, 10), (1, 11), (2, 12), (2, 13))]
    recalls = [(user, "fact_recall", 100 * user + story, [story]) for user in (0, 1) for story in (10, 11, 12)]
    assert kept(*pairs, *recalls)["case"].sort().to_list() == [1, 1, 12, 110, 111, 112]


def test_a_user_gets_one_side_by_its_weight_and_a_lone_side_always():
    types = ("feed_ranking", "personal_reply", "post_alert")
    rows = [(user, name, 3 * user + nth, None) for user in range(2000) for nth, name in enumerate(types)]
    asked = kept(*rows).group_by("user").agg(pl.col("type").sort().str.join(" "))["type"]
    assert len(asked) == 2000 and set(asked) == {"feed_ranking", "personal_reply post_alert"}
    assert abs((asked == "feed_ranking").mean() - 1 / 5) < 0.03
    assert len(kept(*rows[::3])) == 2000


def test_no_user_of_a_release_is_asked_to_rank_the_feed_and_about_a_like(tasks):
    ranks = set(tasks.filter(type="feed_ranking")["user_id"])
    assert ranks and not ranks & set(tasks.filter(pl.col("type").is_in(ON_TASTES))["user_id"])


def test_no_prompt_quotes_the_answer_to_another_question_on_its_story(release, tasks):
    stories = release.polars("story_questions")
    asked = tasks.join(stories, on="user_id").filter(pl.col("prompt").str.contains(pl.col("text"), literal=True))
    asked = asked.select("storyline_id", "question_id", "answer", "prompt")
    others = asked.join(asked, on="storyline_id").filter(pl.col("question_id") != pl.col("question_id_right"))
    assert len(others) and others.filter(pl.col("prompt_right").str.contains(pl.col("answer"), literal=True)).is_empty()
