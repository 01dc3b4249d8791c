"""What a user could later ask about each story that has run its course, and the events that answer it."""

from functools import cache

import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import CHATBOT, CORRECTED, MESSAGE, SLOT
from personaworlds.transforms.world.scripts.wording import slot_values
from personaworlds.transforms.world.storylines.steps import storyline_ids

STORY = ["user", "cast_ref"]
QUESTION = [*STORY, "question"]


def question_slots(steps: pl.DataFrame) -> pl.DataFrame:
    """A row for each slot that a `question` rests on: its `value_row`, and the `ref` of the event that first says it.

    What the user told only the chatbot is asked only if they rely on its memory, as a return to it shows.
    """
    stories = steps.group_by(STORY).agg(
        pl.col("plot").first(), last=pl.col("step").max(), returned=pl.col("is_return").any()
    )
    asked = stories.join(_rests_on(), on="plot").filter(pl.col("last") >= pl.col("ends_at_step"))
    found = asked.join(steps.select(*STORY, "step", "ref", "place"), on=[*STORY, "step"], how="left")
    is_out = pl.col("ref").is_null() | (pl.col("place") == CHATBOT) & ~pl.col("returned") & pl.col("is_answer")
    found = found.filter(~is_out.any().over(QUESTION)).sort(*QUESTION, "value_row", "is_answer")
    return found.with_columns(ref=pl.when(place=MESSAGE).then(message_ref()).otherwise("ref"))


def message_ref() -> pl.Expr:
    """The `ref` of the message at a `turn` of an exchange. The first has the exchange's own."""
    return pl.when(turn=0).then("ref").otherwise(keyed_random.bits_expr("message", "ref", "turn"))


def question_scenes(scenes: pl.DataFrame, slots: pl.DataFrame) -> pl.DataFrame:
    """For each question, its story's last scene with the question as its line, and the columns of its table."""
    known, value = library.load(), pl.col("value")
    answers = slots.filter("is_answer")
    answers = answers.with_columns(
        known.values["values"].gather(answers["value_row"]),
        value=slot_values(answers["value_row"], answers["cast_ref"]),
    )
    total = value.cast(pl.Int64, strict=False).sum().cast(pl.String)
    questions = answers.group_by(QUESTION).agg(
        answer=pl.when(pl.len() > 1).then(total).otherwise(value.first()), others=pl.col("values").first(), n=pl.len()
    )
    wrong = pl.when(n=1).then(pl.col("others").list.set_difference(pl.concat_list("answer")).list.sort()).otherwise([])
    evidence = slots.group_by(QUESTION).agg(evidence_refs=pl.col("ref").unique().sort())
    asked = questions.select(*QUESTION, "answer", wrong_answers=wrong).join(evidence, on=QUESTION)
    last = scenes.drop_nulls("source").filter(pl.col("step") == pl.col("step").max().over(STORY))
    asked = last.drop("first_line").join(asked, on=STORY).sort(QUESTION)
    return asked.with_columns(
        *known.questions.select("asks_for", "first_line")[asked["question"]],
        question_id=keyed_random.opaque_ids("question", asked["cast_ref"].to_numpy(), asked["question"].to_numpy()),
        storyline_id=storyline_ids(asked),
        n_lines=1,
    )


@cache
def _rests_on() -> pl.DataFrame:
    """By plot, each question's own slots with the `step` and `turn` that first say each.

    A plot has no question whose slot it never says, or goes on to correct.
    """
    known = library.load()
    questions = known.questions.with_row_index("question")
    slots = pl.concat(
        questions.select("question", "script", slot=pl.col(part).str.extract_all(SLOT), is_answer=part == "answer")
        for part in ("answer", "text")
    )
    slots = slots.explode("slot").with_columns(pl.col("slot").str.strip_chars("{}"))
    values = known.values.with_row_index("value_row").select("script", "slot", "value_row")
    said = known.mentions.unique(["plot", "slot"], keep="first").select("plot", "slot", "step", "turn")
    corrected = said.filter(pl.col("slot").str.starts_with(CORRECTED))
    corrected = corrected.select("plot", pl.col("slot").str.strip_prefix(CORRECTED), is_corrected=True)
    ends = known.steps.with_row_index("ends_at_step").filter(~pl.col("is_return")).unique("plot", keep="last")
    rows = (
        slots.join(values, on=["script", "slot"])
        .join(known.plots.select("script", plot=pl.int_range(pl.len())), on="script")
        .join(said, on=["plot", "slot"], how="left")
        .join(corrected, on=["plot", "slot"], how="left")
        .join(ends.select("plot", "ends_at_step"), on="plot")
    )
    is_out = pl.col("step").is_null() | pl.col("is_corrected").is_not_null() & pl.col("is_answer")
    return rows.filter(~is_out.any().over("plot", "question")).drop("script", "slot", "is_corrected")
