"""What every export starts from: each event with its item, its place and its other party."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files

import polars as pl

from personaworlds.schemas.vocabulary import Platform

Tables = Mapping[str, pl.DataFrame]
"""Some users' rows of each table, by name, with the items that they met and all topics."""

EVENT = ("user_id", "seq")
CHATS = (Platform.CHATBOT, Platform.COMPANION)


def scenes(tables: Tables) -> pl.DataFrame:
    """Events in order, with `label` (the action in words) and the columns of their item, contact and stay."""
    labels = tomllib.loads(files(__package__).joinpath("actions.toml").read_text("utf-8"))
    by_name = pl.col("action").str.replace_all("_", " ")
    contacts = tables["contacts"].select("user_id", "contact_id", "closeness", contact="name")
    stays = tables["stays"].sort("user_id", "from_ts")
    return (
        tables["events"]
        .join(tables["items"].select("item_id", "text", "tags", "content_type", "creator"), on="item_id", how="left")
        .join(contacts, on=["user_id", "contact_id"], how="left")
        .sort(EVENT)
        .join_asof(stays, left_on="ts", right_on="from_ts", by="user_id", check_sortedness=False)
        .with_columns(label=pl.col("action").replace_strict(labels, default=by_name, return_dtype=pl.String))
    )


def iso(column: str) -> pl.Expr:
    return pl.col(column).dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ")
