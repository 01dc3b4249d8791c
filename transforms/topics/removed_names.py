"""Keeps a name that the owner has since listed for removal from coming back with an earlier release's topics."""

from collections.abc import Mapping

import polars as pl

from personaworlds.schemas.errors import InputError
from personaworlds.transforms.privacy.name_lists import name_list
from personaworlds.transforms.topics.terms import as_term

# The columns of the topics' tables that hold words from the log.
WORDED_COLUMNS = ("label", "learned_label", "detail", "terms", "term", "requires")


def require_no_removed_name(tables: Mapping[str, pl.DataFrame], names: tuple[str, ...]) -> None:
    """A term has lost its spaces and perhaps its ending, so it is searched as a hashtag, for the names' terms too."""
    listed = name_list((*names, *pl.select(as_term(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()))
    for name, table in tables.items():
        for column in table.select(pl.selectors.by_name(WORDED_COLUMNS, require_all=False)):
            if listed.find("#" + (column.explode() if column.dtype == pl.List else column).drop_nulls()):
                raise InputError(
                    f"The reused topics have a name from privacy.remove_names in {name}.{column.name}. "
                    "Build without topics.from or --continue, so that the topics are learned again."
                )
