"""The sheet that a reviewer reads before a staged release is published: the names that stayed, and doubtful topics."""

from collections.abc import Iterator

import polars as pl
import pyarrow.compute as pc

from personaworlds.console import one_line
from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.reader.files import ReleaseFiles
from personaworlds.schemas.tables.topics import Domain
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.privacy.remaining_names import remaining_names
from personaworlds.transforms.privacy.sensitive import is_sensitive
from personaworlds.transforms.text.spreadsheet import guard_formulas

COLUMNS = ("kind", "name", "items", "typed_texts", "claims", "why", "example", "what_to_do")
EXAMPLE_WIDTH = 160
# Bounds the memory that the texts' words take.
BATCH_ROWS = 50_000
# A topic is listed when this share of its items have a sensitive word. From a half on, the build flags it.
SENSITIVE_SHARE = 0.1
DOUBTFUL_DOMAINS = (Domain.SOCIETY, Domain.WELLBEING, Domain.MONEY)

IF_PRIVATE = "If this is a private person, add the name to privacy.remove_names and build again."
IF_SENSITIVE = "If it is sensitive, put yes under sensitive or block in the file of topics.overrides, and build again."
IF_FLAGGED = {
    "no_claims": "It supports no claim, but its items are published. To drop them, set privacy.sensitive=drop.",
    "keep": "Its claims are published, with a flag. To make none, set privacy.sensitive=no_claims.",
    "drop": "Its items were dropped, but its name is published. To hide that, rename it in topics.overrides.",
}


def review_sheet(release: StoredRelease) -> bytes:
    """A CSV file of the topics that may be sensitive, then the names, rarest first. Keep it private."""
    files = release.files
    sheet = pl.concat(
        [_topics(files, release.manifest.settings["privacy"]["sensitive"]), _names(files)], how="diagonal"
    )
    single_lines = pl.col("name", "example").map_elements(lambda text: one_line(text, EXAMPLE_WIDTH), pl.String)
    # Where a comma is the decimal sign, Excel starts a new cell at each semicolon.
    single_lines = single_lines.str.replace_all(r""";([\s"]*[=+\-@])""", ";'$1")
    # Without the byte-order mark, Excel does not read the file as UTF-8.
    return guard_formulas(sheet.select(COLUMNS).with_columns(single_lines)).write_csv().encode("utf-8-sig")


def _observed(files: ReleaseFiles, table: str, *columns: str) -> Iterator[pl.DataFrame]:
    rows = files.dataset(table).filter(pc.field("origin") == str(Origin.OBSERVED))
    yield pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    yield from map(pl.DataFrame, rows.to_batches(columns=list(columns), batch_size=BATCH_ROWS))


def _names(files: ReleaseFiles) -> pl.DataFrame:
    def counted(table: str, column: str) -> Iterator[pl.DataFrame]:
        for texts in _observed(files, table, "text"):
            found = remaining_names(texts["text"]).sort("name", "example").group_by("term", "is_full")
            yield found.agg(pl.col("name", "example").first(), pl.len().cast(pl.Int64).alias(column))

    counts = pl.concat([*counted("items", "items"), *counted("messages", "typed_texts")], how="diagonal")
    names = counts.sort("name", "example").group_by("term", "is_full")
    return (
        names.agg(pl.col("name", "example").first(), pl.col("items", "typed_texts").sum())
        .sort(~pl.col("is_full"), pl.col("items") + pl.col("typed_texts"), "term")
        .with_columns(
            kind=pl.lit("name"),
            why=pl.when("is_full").then(pl.lit("reads as a full name")).otherwise(pl.lit("reads as a first name")),
            what_to_do=pl.lit(IF_PRIVATE),
        )
    )


def _topics(files: ReleaseFiles, sensitive_setting: str) -> pl.DataFrame:
    topics = pl.DataFrame(files.dataset("topics").to_table())
    words = topics.select(pl.concat_list("label", "terms").list.join(" ; ")).to_series()
    share = pl.col("with_word").fill_null(0) / pl.col("n_items")
    why = (
        pl.when("sensitive")
        .then(pl.lit("flagged as sensitive"))
        .when(pl.col("n_items") == 0)
        .then(None)
        .when(share >= SENSITIVE_SHARE)
        .then(pl.format("{} of its items have a sensitive word", "with_word"))
        .when("has_word")
        .then(pl.lit("one of its terms has a sensitive word"))
        .when(pl.col("domain").is_in(DOUBTFUL_DOMAINS))
        .then(pl.format("its domain is {}", "domain"))
    )
    claims = pl.DataFrame(files.dataset("claims").to_table(["topic_ids"], filter=pc.field("kind") == "interest"))
    claims = claims["topic_ids"].explode().rename("topic_id").value_counts(name="claims")
    return (
        topics.with_columns(has_word=is_sensitive(words))
        .join(_topic_items(files), on="topic_id", how="left")
        .join(claims, on="topic_id", how="left")
        .with_columns(pl.col("claims").fill_null(0), why=why)
        .drop_nulls("why")
        .sort("sensitive", "claims", "n_items", "topic_id", descending=[False, True, True, False])
        .select(
            *("claims", "why", "example"),
            kind=pl.lit("topic"),
            name="label",
            items="n_items",
            what_to_do=pl.when("sensitive").then(pl.lit(IF_FLAGGED[sensitive_setting])).otherwise(pl.lit(IF_SENSITIVE)),
        )
    )


def _topic_items(files: ReleaseFiles) -> pl.DataFrame:
    """`topic_id`, the number of its items `with_word` that is sensitive, and an `example`, one of those if any."""

    def summed(rows: pl.DataFrame) -> pl.DataFrame:
        ranked = rows.sort(pl.col("with_word") == 0, "item_id")
        return ranked.group_by("topic_id").agg(pl.col("with_word").sum(), pl.col("item_id", "example").first())

    def of_part(part: int) -> pl.DataFrame:
        items = pl.DataFrame(files.dataset("items", [part]).to_table(["item_id", "text"]))
        item_topics = pl.DataFrame(files.dataset("item_topics", [part]).to_table(["item_id", "topic_id"]))
        items = items.join(item_topics, on="item_id", how="semi")
        items = items.select("item_id", example="text", with_word=is_sensitive(items["text"]).cast(pl.Int64))
        return summed(item_topics.join(items, on="item_id"))

    return summed(pl.concat(of_part(part) for part in range(files.entry("item_topics")["parts"])))
