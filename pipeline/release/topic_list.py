"""A release's topics as their owner reviews them, and the draft of an overrides file."""

import polars as pl

from personaworlds.console import one_line
from personaworlds.reader.release import Release
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.schemas.tables.topics import TOPICS
from personaworlds.storage.ownership import Layout, begins
from personaworlds.transforms.text.spreadsheet import guard_formulas
from personaworlds.transforms.topics.overrides import COLUMNS, INFO_COLUMNS, override_topics
from personaworlds.transforms.topics.pruning import REMOVED_LABEL

DRAFTS = Layout({r"[\w .-]+\.csv": begins(f"(\ufeff)?{','.join(COLUMNS)},".encode())})
"""Only to keep them out of a build's input: a draft is never replaced."""
SAMPLE_WIDTH = 100
CLAIMS = """
    SELECT topic_id, count(*) AS claims
    FROM (SELECT unnest(topic_ids) AS topic_id FROM claims WHERE kind = 'interest') GROUP BY ALL"""
# Ids are hashes, so the smallest are a fair sample, and finding them takes memory only for the sample.
SAMPLES = """
    SELECT topic_id, list(text ORDER BY item_id) AS samples
    FROM items JOIN (SELECT topic_id, unnest(min(item_id, $n)) AS item_id FROM item_topics GROUP BY topic_id)
    USING (item_id) GROUP BY ALL"""


def list_topics(release: Release, n_samples: int) -> pl.DataFrame:
    """`topics` and `topic_overrides`, busiest first, with `claims`, `samples`, `parents` and a merge's `target`."""
    topics, database = TOPICS.with_defaults(release.polars("topics")), release.duckdb()
    record = release.polars(TOPIC_OVERRIDES.name) if TOPIC_OVERRIDES.name in release.tables else None
    labels = dict(topics.select("topic_id", "label").iter_rows())
    return (
        topics.join(override_topics((), topics, record).record, on="topic_id")
        .filter(~(pl.col("blocked") & (pl.col("label") == pl.format(REMOVED_LABEL, "topic_id"))))
        .join(pl.DataFrame(database.sql(CLAIMS).to_arrow_table()), on="topic_id", how="left")
        .join(pl.DataFrame(database.sql(SAMPLES, params={"n": n_samples}).to_arrow_table()), on="topic_id", how="left")
        .sort("n_events", "topic_id", descending=[True, False])
        .with_columns(
            pl.col("claims").fill_null(0),
            pl.col("samples").fill_null([]).list.eval(_one_line(pl.element(), SAMPLE_WIDTH)),
            parents=pl.col("parent_ids").list.eval(pl.element().replace_strict(labels, return_dtype=pl.String)),
            target=pl.col("merged_into").replace_strict(pl.col("topic_id"), pl.col("learned_label"), default=None),
        )
    )


def draft_overrides(listed: pl.DataFrame) -> bytes:
    """A line for each topic of `list_topics`, with the overrides that the release already has."""
    draft = listed.select(
        topic="learned_label",
        rename_to=pl.when("renamed", ~pl.col("blocked"), pl.col("target").is_null()).then("label"),
        merge_into="target",
        block=pl.when("blocked").then(pl.lit("yes")),
        sensitive=pl.when("flagged").then(pl.lit("yes")),
        parents=pl.col("parents").list.join("; "),
        items="n_items",
        claims="claims",
        samples=pl.col("samples").list.join(" • "),
        notes=pl.when(~pl.col("renamed"), pl.col("label") != pl.col("learned_label")).then(
            "published as " + pl.col("label")
        ),
    )
    draft = draft.select(*COLUMNS, *INFO_COLUMNS).with_columns(_one_line(pl.col(pl.String)).replace("", None))
    # Without the byte-order mark, Excel does not read the file as UTF-8.
    return guard_formulas(draft).write_csv().encode("utf-8-sig")


def _one_line(texts: pl.Expr, width: int | None = None) -> pl.Expr:
    return texts.map_elements(lambda text: one_line(text, width), return_dtype=pl.String)
