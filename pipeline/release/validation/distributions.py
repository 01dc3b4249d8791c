"""Great Expectations checks a release's distributions, from a few rows of sums."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import polars as pl

from personaworlds.pipeline.release.validation.shard import EXAMPLES, ShardResult
from personaworlds.schemas.expectations import Expectation, expectations
from personaworlds.schemas.manifest import CheckResult


def check_distributions(shard_results: Sequence[ShardResult], users: int, binding: bool) -> list[CheckResult]:
    results = []
    for expectation in expectations():
        rows = [row for shard in shard_results for row in shard.shares.get(expectation.name, ())]
        shares = (
            pl.DataFrame(rows, schema={"label": pl.String, "part": pl.Float64, "whole": pl.Float64}, orient="row")
            .group_by("label")
            .agg(pl.col("part", "whole").sum())
            .filter(pl.col("whole") > 0)
            .select("label", share=pl.col("part") / pl.col("whole"))
            .sort("label")
        )
        if users >= expectation.min_users and len(shares):
            missed = _outside(shares, expectation)
            bounds = f"expected {expectation.low:g} to {expectation.high:g}"
            detail = "\n".join(f"{label}: {share:.3g}, {bounds}" for label, share in missed.head(EXAMPLES).iter_rows())
            about: dict[str, Any] = {"name": expectation.name, "description": expectation.description}
            results.append(CheckResult(**about, passed=missed.is_empty(), binding=binding, detail=detail))
    return results


@cache
def great_expectations() -> tuple[Any, Any]:
    """The library and a batch definition that takes any frame. Loading takes seconds, so a small release never does."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("release").add_dataframe_asset("shares")
    return gx, asset.add_batch_definition_whole_dataframe("all")


@contextmanager
def loading_ahead(wanted: bool) -> Iterator[None]:
    """Loads the library in the background, while the launcher only waits for the graph."""
    loader = threading.Thread(target=great_expectations if wanted else None, daemon=True)
    loader.start()
    yield
    loader.join()


def _outside(shares: pl.DataFrame, expectation: Expectation) -> pl.DataFrame:
    gx, definition = great_expectations()
    batch = definition.get_batch(batch_parameters={"dataframe": shares.select("share").to_pandas()})
    within = gx.expectations.ExpectColumnValuesToBeBetween(
        column="share", min_value=expectation.low, max_value=expectation.high
    )
    return shares[batch.validate(within, result_format="COMPLETE").result["unexpected_index_list"]]
