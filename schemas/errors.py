"""Failures that the command line reports as one message, each with its exit status."""


class Failure(Exception):
    """The run failed. The message says why and what to do, and quotes no raw id or user's text."""

    exit_status = 3


class InputError(Failure):
    """Bad input or usage. The message names the file, the place, the cause and the cure."""

    exit_status = 2


class CheckFailure(Failure):
    """A release broke one of its checks."""

    exit_status = 1


class MissingSetting(InputError):
    """The input cannot be read until a setting says what it means."""

    def __init__(self, message: str, guess: dict[tuple[str, ...], object] | None = None) -> None:
        super().__init__(message)
        self.guess = guess or {}
        """Likely values, by the path of each setting."""
