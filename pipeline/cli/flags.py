"""Flags and flag values that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError

RELEASE_HELP = "a version folder, or a build's --out folder for its latest version"


def add_release(command: ArgumentParser) -> None:
    command.add_argument("release", metavar="RELEASE", help=RELEASE_HELP)


def add_work(command: ArgumentParser) -> None:
    purpose = "the private folder for the key, spill, caches and reports (default: DIR.work)"
    command.add_argument("--work", metavar="DIR", help=purpose)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)
