"""Resolves the users and times that are typed on the command line."""

import re
from datetime import datetime

from personaworlds.reader.as_of import in_utc
from personaworlds.reader.release import Release, files_of
from personaworlds.schemas.errors import InputError


def find_user(release: Release, start: str) -> str:
    """The one pseudonym that starts with these digits. Eight of them name its shard, and no other is read."""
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
