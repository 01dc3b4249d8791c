"""The platforms, read from `platforms.toml`. Tables, checks, generators, exports and the report all derive from it.

To add a feed, add its record there. A chat or calendar platform also needs a generator in `transforms/world`.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from personaworlds.schemas.package_data import read_toml
from personaworlds.schemas.vocabulary import POSITIVE, Signal

PlatformKind = Literal["feed", "chat", "calendar"]

# The platforms that have a generator of their own. Code never names a feed.
CHATBOT, COMPANION, CALENDAR = "chatbot", "companion", "calendar"
# Actions set by rule, not drawn by weight: for typed text on a feed, and for a positive that is routed to the calendar.
COMMENT, ADD_ENTRY = "comment", "add_entry"


@dataclass(frozen=True)
class Platform:
    name: str
    """Its value in `events.platform`."""
    kind: PlatformKind
    title: str
    """Its name as people read it."""
    export_name: str
    """Its app's name in the PersonaMem export. The title, unless the record gives another."""
    actions: dict[str, dict[str, int]]
    """By signal, the actions that stand for it, with their relative weights."""
    share: float = 0.0
    """Outside the feeds: the share of positive engagements that are routed here. The feeds split the rest."""

    def __post_init__(self) -> None:
        if self.kind not in get_args(PlatformKind):
            raise ValueError(f"The platform {self.name} needs a kind out of {', '.join(get_args(PlatformKind))}.")
        if set(self.actions) != set(Signal) or not all(self.actions.values()):
            raise ValueError(f"The platform {self.name} needs actions for each of {', '.join(Signal)}.")

    def observed_actions(self, signal: str) -> list[str]:
        """Every action that an observed event with this signal may have here."""
        by_rule = {"feed": [COMMENT], "calendar": [ADD_ENTRY] if signal in POSITIVE else []}
        return [*self.actions[signal], *by_rule.get(self.kind, [])]


def manner_column(feed: str) -> str:
    """The column of `profiles` for how a user uses this feed. A release has a feed only if it has that column."""
    return f"{feed}_manner"


_FILE = read_toml(__package__, "platforms.toml")

PLATFORMS = {name: Platform(name, **{"export_name": row["title"], **row}) for name, row in _FILE["platforms"].items()}
"""Every record by name, in the file's order."""
FEEDS = tuple(name for name, platform in PLATFORMS.items() if platform.kind == "feed")
CHAT_PLATFORMS = tuple(name for name, platform in PLATFORMS.items() if platform.kind == "chat")
ACTION_LABELS: dict[str, str] = _FILE["action_labels"]
"""Each action in words."""
