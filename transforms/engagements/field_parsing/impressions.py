"""Splits a row of MIND impressions, such as `N12-1 N34-0`, into a row each, with `news_id` and `clicked`."""

from personaworlds.transforms.engagements.field_parsing.records import Records


def one_per_impression(records: Records, column: str | None) -> Records:
    if column not in records.columns:
        return records
    shown = records.columns[column].str.extract_all(r"\S+").to_frame("shown").with_row_index("row")
    shown = shown.explode("shown", empty_as_null=True, keep_nulls=True)
    pair = shown["shown"].str.split_exact("-", 1).struct.rename_fields(["news_id", "clicked"]).struct.unnest()
    columns = {name: values.gather(shown["row"]) for name, values in records.columns.items()} | pair.to_dict()
    errors = None if records.errors is None else records.errors.gather(shown["row"])
    return Records(columns, records.lines.gather(shown["row"]), errors, header=records.header)
