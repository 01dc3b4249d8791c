import polars as pl

from personaworlds.schemas.tables.storylines import Asked


def test_an_answer_is_said_in_its_evidence_and_a_sum_adds_what_is(world):
    questions = world["story_questions"]
    texts = pl.concat(
        [
            world["messages"].select("user", "seq", "text"),
            world["calendar"].select("user", "seq", text="title"),
            world["events"].join(world["items"], on="item_id").select("user", "seq", "text"),
        ]
    )
    cited = questions.select("user", "question_id", seq="evidence_seqs").explode("seq").join(texts, on=["user", "seq"])
    said = questions.join(cited.group_by("question_id").agg(said=pl.col("text").str.join(" ")), on="question_id")
    assert set(questions["asks_for"]) == set(Asked) and len(said) == len(questions) > 500
    is_said = pl.col("said").str.to_lowercase().str.contains(pl.col("answer").str.to_lowercase(), literal=True)
    assert said.filter(pl.col("asks_for") != "sum").select(is_said.all()).item()
    for answer, numbers in said.filter(asks_for="sum").select("answer", pl.col("said").str.extract_all(r"\d+")).rows():
        totals = {0}
        for number in map(int, numbers):
            totals |= {total + number for total in totals}
        assert int(answer) in totals


def test_no_question_asks_for_a_value_that_was_corrected(world):
    replaced = set(world["facts"]["replaced_fact_id"])
    answers = world["story_questions"].explode("fact_ids").join(world["facts"], left_on="fact_ids", right_on="fact_id")
    answers = answers.filter(pl.col("answer") == pl.col("value"))
    assert len(answers) > 100 and len(replaced) > 20 and not replaced & set(answers["fact_ids"])
