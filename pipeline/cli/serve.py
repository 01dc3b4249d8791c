"""`personaworlds serve`"""

import os
from argparse import ArgumentParser, Namespace
from typing import TextIO

from personaworlds.console import counted, say
from personaworlds.harness.history import load_histories
from personaworlds.harness.mcp_server import make_server
from personaworlds.pipeline.cli.flags import add_release, as_of_time, find_user
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.reader.release import open_release
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location


def add_flags(command: ArgumentParser) -> None:
    add_release(command)
    command.add_argument("user", metavar="USER", help="a user's pseudonym, or its first digits")
    command.add_argument("--as-of", required=True, metavar="TIME", help="ISO 8601, in UTC unless it has a zone")
    command.add_argument("--log", metavar="FILE", help="also append posts and replies to this file, as JSON lines")


def run(arguments: Namespace) -> None:
    as_of = as_of_time(arguments.as_of)
    release = open_release(arguments.release)
    user_id = find_user(release, arguments.user)
    (history,) = load_histories(release, {user_id: [as_of]})
    with _open_log(arguments.log or os.devnull) as log:
        say(f"Serving {counted(len(history.timeline), 'event')} of {user_id}, as of {as_of:%Y-%m-%d %H:%M} UTC.")
        make_server(history, as_of, log.write).run("stdio")


def _open_log(path: str) -> TextIO:
    try:
        require_outside_releases(Location.of(path))
        return open(Location.of(path).path, "a", buffering=1, encoding="utf-8")
    except InputError:
        raise InputError(f"--log {path} is among the releases. Name a file outside them.") from None
    except OSError as error:
        raise InputError(f"--log {path} cannot be written ({error.strerror}). Name a file in a folder.") from None
