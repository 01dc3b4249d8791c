"""`personaworlds topics`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from personaworlds.console import counted, one_line
from personaworlds.pipeline.cli.damage import names_damage
from personaworlds.pipeline.cli.flags import add_release, positive
from personaworlds.pipeline.release.topic_list import draft_overrides, list_topics
from personaworlds.pipeline.release.versions import require_outside_releases
from personaworlds.reader.release import open_release
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import require_writable


def add_flags(command: ArgumentParser) -> None:
    flag = command.add_argument
    add_release(command)
    flag("--samples", type=positive, default=3, metavar="N", help="how many items of each topic (default: 3)")
    flag("--draft", metavar="FILE.csv", help="write the list as a new file for topics.overrides instead")


@names_damage("release")
def run(arguments: Namespace) -> None:
    release = open_release(arguments.release)
    draft = None if arguments.draft is None else Location.of(arguments.draft)
    if draft:
        require_outside_releases(draft, "--draft")
        if draft.exists() or draft.is_link:
            raise InputError(f"--draft {draft} exists, and is never overwritten. Name a new file.")
        require_writable(draft.parent, "--draft")
    topics = list_topics(release, arguments.samples)
    heading = f"{counted(len(topics), 'topic')} of version {release.version}"
    if draft:
        draft.write_bytes(draft_overrides(topics))
        print(f"Drafted {heading}: {draft}\nFill in what should change, and name the file in topics.overrides.")
    else:
        print(heading, *(one_line(line) for topic in topics.to_dicts() for line in _lines(topic)), sep="\n")


def _lines(topic: dict[str, Any]) -> Iterator[str]:
    is_removed = topic["blocked"] or topic["target"] is not None
    remarks = {
        f"learned as {topic['learned_label']}": topic["learned_label"] != topic["label"],
        f"merged into {topic['target']}": topic["target"] is not None,
        "blocked": topic["blocked"],
        "sensitive": topic["sensitive"],
        "supports no claim": not topic["claimable"] and not is_removed,
    }
    said = "; ".join(remark for remark, holds in remarks.items() if holds)
    sizes = (
        counted(topic[name], noun) for name, noun in (("n_items", "item"), ("n_events", "event"), ("claims", "claim"))
    )
    yield ""
    yield topic["label"] + (f"  ({said})" if said else "")
    if not is_removed:
        yield "  " + ", ".join(sizes) + (f"; part of {'; '.join(topic['parents'])}" if topic["parents"] else "")
    yield from (f"  - {text}" for text in topic["samples"])
