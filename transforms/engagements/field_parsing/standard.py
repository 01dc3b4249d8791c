"""Converts a file's records to standard rows, and gives each row that must be dropped its reason."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from personaworlds.schemas.errors import InputError, MissingSetting
from personaworlds.schemas.platforms import PLATFORMS
from personaworlds.schemas.settings.input import InputSettings
from personaworlds.transforms.engagements.field_parsing import signals
from personaworlds.transforms.engagements.field_parsing.attributes import read_categories, read_embeddings
from personaworlds.transforms.engagements.field_parsing.headers import fold
from personaworlds.transforms.engagements.field_parsing.records import ColumnMapping, Records
from personaworlds.transforms.engagements.field_parsing.times import MIXED_ORDERS, DateOrder, read_times
from personaworlds.transforms.engagements.field_parsing.values import as_normalized_text, as_text, as_value, is_rounded
from personaworlds.transforms.keyed_random import hash_text, uniform

# Far above any real id or post, yet small enough that no later stage can stall on one row.
MAX_ID_BYTES = 2_000
MAX_TEXT_BYTES = 100_000

# The reasons that count towards `input.max_bad_share`, each with its hint.
BAD_REASONS = {
    "wrong_field_count": "the row has more or fewer fields than the header; quote fields that hold the delimiter",
    "bad_json": "the line is not a JSON object",
    "bad_number": "an expression needs a number where the row has something else",
    "no_user": "user_id is empty",
    "no_item": "object_id is empty",
    "no_time": "interaction_time is empty",
    "no_signal": "interaction_type is empty, or is no number where ratings are expected",
    "bad_time": "interaction_time is unreadable or not within 1980-2099; see input.time_format and input.day_first",
    "rounded_id": "an id was saved as a float such as 1.23E+15, which loses digits; export the ids as text",
    "too_long": f"an id is over {MAX_ID_BYTES:,} bytes or a text over {MAX_TEXT_BYTES:,}",
}
BAD_CATEGORIES = (
    "is a list that is cut short, or holds something other than short names. "
    'Write it as a|b or ["a", "b"], or leave the cell empty'
)
BAD_EMBEDDING = (
    "is not a list of finite numbers: it may hold a NaN, or the ... of an array that was printed in part. "
    "Write it as [0.1, -0.2], or leave the cell empty"
)
OTHER_LENGTH = "does not have {:,} numbers, as the first vector has. Embed all items with one model, or leave it empty"
ITEM_COLUMNS = ("object_id", "object_text")


@dataclass(frozen=True)
class LogRules:
    """Everything that decides how a row of the log is read."""

    columns: ColumnMapping
    settings: InputSettings
    stars: bool = False
    """The rating thresholds were assumed, and so hold only on a five-star scale."""
    date_order: DateOrder = field(default_factory=DateOrder)


def standard_rows(records: Records, rules: LogRules, locate: Callable[[int], str]) -> pl.DataFrame:
    """The standard columns, `line`, and the `reason` to drop the row, if any. `locate` names a line in an error.

    `is_marked` is true where the export itself says that the user or the item is unknown, which is no fault in it.
    """
    columns, settings = rules.columns, rules.settings
    time, action = columns.times(records), as_text(columns.get("interaction_type", records))
    users, items = columns.get("user_id", records), columns.get("object_id", records)
    rows = pl.select(
        user_id=as_value(users),
        object_id=as_value(items),
        ts=read_times(time, settings, rules.date_order),
        signal=signals.read_signals(action, settings, rules.stars),
        object_text=columns.get("object_text", records),
        user_text=as_normalized_text(as_value(columns.get("user_text", records))),
        platform=_app_names(as_value(columns.get("platform", records)), settings),
        line=records.lines,
    )
    ts, since, until = pl.col("ts"), settings.since, settings.until
    reason = _first_reason(
        records,
        bad_number=columns.not_a_number(records),
        filtered=~columns.passes_filter(records),
        ignored=pl.col("signal") == signals.IGNORE,
        no_user=pl.col("user_id").is_null(),
        no_item=pl.col("object_id").is_null(),
        no_time=rows["ts"].has_nulls() and as_value(time).is_null(),
        bad_time=ts.is_null(),
        no_signal=pl.col("signal").is_null(),
        rounded_id=is_rounded(users, rows["user_id"]) | is_rounded(items, rows["object_id"]),
        too_long=_over(MAX_ID_BYTES, "user_id", "object_id") | _over(MAX_TEXT_BYTES, "object_text", "user_text"),
        outside_window=(ts < since if since else False) | (ts >= until if until else False),
        not_sampled=settings.sample < 1 and _unsampled(rows["user_id"], settings.sample),
    )
    rows = rows.with_columns(reason=reason)
    lacks_id = {"no_user": users, "no_item": items}
    marked = [
        (pl.col("reason") == name) & as_text(ids).is_not_null()
        for name, ids in lacks_id.items()
        if (rows["reason"] == name).any()
    ]
    rows = rows.with_columns(is_marked=pl.any_horizontal(False, *marked).fill_null(False))
    _refuse_unknown_values(rows.with_columns(action=action), settings, locate)
    if rules.date_order.inferred:
        _refuse_other_order(rows, time, rules, locate)
    return _with_attributes(rows, records, columns, locate)


def standard_items(records: Records, columns: ColumnMapping, locate: Callable[[int], str]) -> pl.DataFrame:
    """A catalogue's `ITEM_COLUMNS`, any attributes, `line`, and the `reason` to drop the row, if any."""
    items = columns.get("object_id", records)
    object_id, object_text = as_value(items), columns.get("object_text", records)
    reason = _first_reason(
        records,
        no_item=pl.col("object_id").is_null(),
        rounded_id=is_rounded(items, object_id),
        too_long=_over(MAX_ID_BYTES, "object_id") | _over(MAX_TEXT_BYTES, "object_text"),
        no_text=not columns.finder.attributes and pl.col("object_text").is_null(),
    )
    rows = pl.select(object_id=object_id, object_text=object_text, line=records.lines)
    rows = rows.with_columns(reason=reason, is_marked=False)
    return _with_attributes(rows, records, columns, locate)


def _with_attributes(
    rows: pl.DataFrame, records: Records, columns: ColumnMapping, locate: Callable[[int], str]
) -> pl.DataFrame:
    """Adds the attributes that the settings name. A broken one raises, as a bad row would lose its text as well."""

    def refuse(column: str, broken: pl.Series, problem: str) -> None:
        for line in rows["line"].filter(broken & rows["reason"].is_null()).head(1):
            raise InputError(f"{locate(line)}: {columns.finder.section}.columns.{column} {problem}.")

    if "categories" in columns.finder.attributes:
        lists = pl.select(pl.concat_list(map(read_categories, columns.attribute("categories", records)))).to_series()
        refuse("categories", lists.is_null(), BAD_CATEGORIES)
        rows = rows.with_columns(categories=lists)
    if "embedding" in columns.finder.attributes:
        vectors = read_embeddings(columns.attribute("embedding", records)[0])
        lengths = vectors.list.len()
        refuse("embedding", vectors.list.eval(pl.element().is_nan()).list.any() | (lengths < 2), BAD_EMBEDDING)
        refuse("embedding", lengths != columns.dimensions, OTHER_LENGTH.format(columns.dimensions))
        rows = rows.with_columns(embedding=vectors)
    return rows


def _first_reason(records: Records, **tests: pl.Expr | pl.Series | bool) -> pl.Expr:
    errors = pl.lit(records.nulls() if records.errors is None else records.errors)
    reason = pl.when(errors.is_not_null()).then(errors)
    for name, fails in tests.items():
        if fails is not False:
            reason = reason.when(fails).then(pl.lit(name))  # type: ignore[assignment]
    return reason


def _over(limit: int, *columns: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(columns).str.len_bytes() > limit)


def _unsampled(users: pl.Series, share: float) -> pl.Series:
    return pl.Series(uniform("sample of users", hash_text(users.fill_null(""))) >= share)


def _app_names(names: pl.Series, settings: InputSettings) -> pl.Series:
    """Each name as `input.platforms` or the format spells it. An unknown one stays as it is."""
    spellings, distinct = {fold(name): name for name in (*PLATFORMS, *settings.platforms)}, names.drop_nulls().unique()
    return names.replace({name: spellings.get(fold(name), name) for name in distinct})


def _refuse_unknown_values(rows: pl.DataFrame, settings: InputSettings, locate: Callable[[int], str]) -> None:
    """Raises on an unknown signal or platform, since dropping a whole kind of engagement would bias every claim."""
    kept = pl.col("reason").is_null()
    if len(unknown := rows.filter(kept, pl.col("signal") == signals.UNKNOWN)):
        raise signals.unknown_signals(locate(unknown["line"][0]), unknown["action"].unique())
    if len(unknown := rows.filter(kept, ~pl.col("platform").is_in([*PLATFORMS, *settings.platforms]))):
        apps = unknown["platform"].unique().sort().to_list()
        problem = "is not a platform" if len(apps) == 1 else "are not platforms"
        raise MissingSetting(
            f"{locate(unknown['line'][0])}: {signals.listed(apps)} {problem}. Map each app under [input.platforms] "
            f'to one of {", ".join(PLATFORMS)}, or to "any".',
            {("input", "platforms", app): "any" for app in signals.quotable(apps)},
        )


def _refuse_other_order(rows: pl.DataFrame, times: pl.Series, rules: LogRules, locate: Callable[[int], str]) -> None:
    """Raises on a date that disproves the inferred order of day and month, as others like it are being misread."""
    bad = (rows["reason"] == "bad_time").fill_null(False)
    if bad.any():
        swapped = read_times(times.filter(bad), rules.settings, rules.date_order.swapped())
        for line in rows["line"].filter(bad).filter(swapped.is_not_null()).head(1):
            raise InputError(f"{locate(line)}: the log {MIXED_ORDERS}")
