"""An index from hashtags to item texts, so that each distinct hashtag is checked once."""

from functools import cached_property

import polars as pl

from personaworlds.transforms.text.tags import HASH_SIGNS, HASHTAG


class HashtagIndex:
    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts.cast(pl.String)

    @cached_property
    def plain_rows(self) -> pl.Series:
        """The numbers of the rows that have a word outside their hashtags."""
        return self.texts.str.contains(rf"(?:^|[^\w{HASH_SIGNS}])[\d_]*\p{{L}}").arg_true()

    @property
    def hashtags(self) -> pl.Series:
        return self._hashtags_by_chunk["hashtag"].unique()

    def rows_with(self, hashtags: pl.Series) -> pl.Series:
        chosen = self._hashtags_by_chunk.filter(pl.col("hashtag").is_in(hashtags.implode()))
        return self._chunks.join(chosen, on="chunk", how="semi")["row"].unique()

    @cached_property
    def _chunks(self) -> pl.DataFrame:
        """`row`, `chunk`: texts split at spaces, so that the slower search for hashtags reads only distinct chunks."""
        rows = self.texts.to_frame("chunk").with_row_index("row")
        rows = rows.filter(pl.col("chunk").str.contains(f"[{HASH_SIGNS}]"))
        return rows.with_columns(pl.col("chunk").str.split(" ")).explode("chunk")

    @cached_property
    def _hashtags_by_chunk(self) -> pl.DataFrame:
        chunks = self._chunks.select(pl.col("chunk").unique())
        return chunks.with_columns(hashtag=pl.col("chunk").str.extract_all(HASHTAG)).explode("hashtag").drop_nulls()
