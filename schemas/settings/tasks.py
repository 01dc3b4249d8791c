"""The benchmark."""

from typing import Annotated, Any

from pydantic import Field, StrictInt, ValidationError, ValidatorFunctionWrapHandler, field_validator

from personaworlds.schemas.settings.section import Pseudonym, Section


class TasksSettings(Section):
    """The benchmark."""

    users: Annotated[StrictInt, Field(ge=0)] | tuple[Pseudonym, ...] = 200
    """Who is asked about: this many users, chosen by hash (0 for no tasks), or a list of pseudonyms."""

    per_user: int = Field(200, ge=2, le=10_000)
    """The most tasks for one user. No type gets more than a twentieth of them, or one pair."""

    history_tokens: int = Field(0, ge=0, le=500_000)
    """Gives these users an invented past, before their log begins, until each history has about this many tokens."""

    @field_validator("users", mode="wrap")
    @classmethod
    def _a_count_or_pseudonyms(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("give a number from 0 up, or a list of pseudonyms of 20 hex digits") from None
