"""Puts cases into words, and shuffles their options.

The options of a task come from one template, and the two tasks of a pair from the same ones in the same order. So
neither wording nor position tells which is right.
"""

import polars as pl

from personaworlds.schemas.tables.tasks import Shape, Variant
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import SLOTS
from personaworlds.transforms.tasks.paraphrases import PACKAGE
from personaworlds.transforms.writing.grammar import Grammar, grammar, write

ACT_OR_HOLD = (Variant.ACT, Variant.HOLD)

_shape = pl.col("shape")


def add_wording(cases: pl.DataFrame) -> pl.DataFrame:
    """Adds `prompt`, `options`, `reference` and `rubric`, and shuffles `gains` and `option_item_ids` to match."""
    wordings = {False: grammar(PACKAGE, f"{PACKAGE}.train"), True: grammar(PACKAGE, f"{PACKAGE}.test")}
    return pl.concat(_worded(cases.filter(is_test=is_test), wording) for is_test, wording in wordings.items())


def _worded(cases: pl.DataFrame, wording: Grammar) -> pl.DataFrame:
    cases = cases.sort("task_id")
    options = _options(cases)
    parts = {
        "prompt": cases.drop("casing"),
        "rubric": cases.drop("casing").filter(_shape != Shape.RANK),
        "reference": cases.filter(_shape == Shape.RESPOND),
        "option": options.filter(_shape == Shape.CHOOSE),
    }
    lines = pl.concat((_lines(wording, rows, part) for part, rows in parts.items()), how="diagonal")
    lines = lines.select("task_id", "part", "nth", text=write(wording, lines))
    texts = {part: lines.filter(part=part) for part in parts}
    listed = (
        options.join(texts.pop("option"), on=["task_id", "nth"], how="left")
        .with_columns(pl.col("text").fill_null(pl.col("option")))
        .sort(keyed_random.bits_expr("shuffle", "case", "nth"))
        .group_by("task_id")
        .agg(
            options="text",
            gains="gain",
            option_item_ids=pl.col("item_id").drop_nulls(),
            topic_ids=pl.col("option_topic").drop_nulls(),
            right=pl.col("text").get(pl.col("gain").arg_max()),
        )
    )
    tasks = cases.drop("gains", "option_item_ids").join(listed, on="task_id", how="left")
    for part, rows in texts.items():
        tasks = tasks.join(rows.select("task_id", pl.col("text").alias(part)), on="task_id", how="left")
    return tasks.with_columns(
        pl.col("options", "gains", "option_item_ids").fill_null([]),
        topic_ids=pl.when(pl.col("choices").is_null()).then("option_topics").otherwise("topic_ids").fill_null([]),
        reference=pl.when(_shape == Shape.CHOOSE).then("right").otherwise("reference"),
    )


def _options(cases: pl.DataFrame) -> pl.DataFrame:
    """A row per option. In a choice between acting and holding back, `variant` is the option's and not the task's."""
    is_act_or_hold = pl.col("gains").is_null()
    side = pl.lit(pl.Series(ACT_OR_HOLD, dtype=pl.String)).gather(pl.col("nth").clip(0, 1))
    given = {"option": "choices", "place": "places", "item_id": "option_item_ids", "gain": "gains"}
    given |= {"option_topic": "option_topics", "rule": "option_rules"}
    return (
        cases.filter(_shape != Shape.RESPOND)
        .with_columns(nth=pl.int_ranges(pl.col("gains").list.len().fill_null(len(ACT_OR_HOLD))))
        .explode("nth")
        .with_columns(pl.col(column).list.get("nth", null_on_oob=True).alias(name) for name, column in given.items())
        .with_columns(
            gain=pl.col("gain").fill_null((side == pl.col("variant")).cast(pl.Float64)),
            variant=pl.when(is_act_or_hold).then(side),
        )
        .select("task_id", "case", "type", "shape", "variant", "nth", *given, *SLOTS)
    )


def _lines(wording: Grammar, rows: pl.DataFrame, part: str) -> pl.DataFrame:
    """Lines for the writer, with the rule `<type>_<part>_<rule or variant>` if there is one, else `<type>_<part>`."""
    general = pl.col("type") + f"_{part}"
    special = general + "_" + pl.coalesce("rule", "variant")
    return rows.select(
        *(column for column in ("task_id", "nth", "option", "place", *SLOTS) if column in rows.columns),
        part=pl.lit(part),
        rule=pl.when(special.is_in(list(wording.rules))).then(special).otherwise(general),
        key=keyed_random.bits_expr(part, "case"),
        shuffle_key="case",
    )
