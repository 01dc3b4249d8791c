"""The base of every group of settings."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Pseudonym = Annotated[str, StringConstraints(pattern="^[0-9a-f]{20}$")]


class Section(BaseModel):
    """Typed, frozen and closed. The docstring under each field is its entry in the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)
