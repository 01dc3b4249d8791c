"""Flags and flag values that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from datetime import datetime

from personaworlds.reader.as_of import in_utc
from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.errors import InputError

RELEASE_HELP = "a version folder, or a build's --out folder for its latest version"


def add_release(command: ArgumentParser) -> None:
    command.add_argument("release", metavar="RELEASE", help=RELEASE_HELP)


def add_log_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    flag("inputs", nargs="+", metavar="INPUT", help="files, folders or globs: CSV, TSV, JSON, Parquet, xlsx, zip")
    flag("--items", metavar="FILE", help="a catalogue with each item's text")
    flag("--config", metavar="FILE.toml", help="settings; see docs/settings.md")
    flag("--set", action="append", default=[], metavar="a.b=VALUE", help="one setting, over the file's")


def add_work(command: ArgumentParser) -> None:
    purpose = "the private folder for the key, spill, caches and reports (default: DIR.work)"
    command.add_argument("--work", metavar="DIR", help=purpose)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def find_user(release: Release, start: str) -> str:
    """The one pseudonym that begins with `start`. Given eight digits or more, only that user's shard is read."""
    start, files = start.lower(), files_of(release)
    ids = files.user_ids([files.shard_of(start)] if re.fullmatch("[0-9a-f]{8,}", start) else None)
    matches = ids.filter(ids.str.starts_with(start))
    if len(matches) == 1:
        return str(matches[0])
    problem = f"{len(matches):,} users' ids start that way; give more digits" if len(matches) else "No user has that id"
    raise InputError(f"{problem}. Ids here are pseudonyms, not the log's own; `show` without a user lists some.")


def as_of_time(text: str) -> datetime:
    try:
        return in_utc(text)
    except (ValueError, OverflowError):
        raise InputError(f"--as-of {text}: expected a time such as 2026-04-03 or 2026-04-03T18:30.") from None
