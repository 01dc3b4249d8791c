"""How far the tasks can be answered with no history: `python -m benchmarks.shortcuts [RELEASE]`.

Without a release it builds one from a simulated feed that is that of docs/baselines.md.
"""

import sys
import tempfile
from pathlib import Path

from personaworlds import open_release
from personaworlds.pipeline.cli import main

USERS, SEED = 2400, 12
# The furthest from chance that any shortcut may be.
LIMIT = 0.05


def simulated_release(folder: Path) -> str:
    feed, out = str(folder / "feed.parquet"), str(folder / "worlds")
    for command in (
        ["simulate", "--users", str(USERS), "--seed", str(SEED), "--out", feed],
        ["build", feed, "--out", out, "--set", f"tasks.users={USERS}"],
    ):
        if status := main.main(command):
            sys.exit(status)
    return out


def print_audit(release: str) -> bool:
    """Prints each shortcut's score less chance as a Markdown table. Returns whether all are within the limit."""
    types = open_release(release).manifest["tasks"]["types"]
    audited = {name: entry for name, entry in types.items() if "shortcuts" in entry}
    shortcuts = list(next(iter(audited.values()))["shortcuts"])
    print("| Type | Tasks | Chance |", " | ".join(shortcuts), "|")
    print("|---" * (3 + len(shortcuts)) + "|")
    for name, entry in audited.items():
        cells = (f"{entry['shortcuts'][shortcut]['excess']:+.3f}" for shortcut in shortcuts)
        print(f"| `{name}` | {entry['audited']:,} | {entry['chance']:.2f} |", " | ".join(cells), "|")
    return all(abs(found["excess"]) <= LIMIT for entry in audited.values() for found in entry["shortcuts"].values())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not print_audit(sys.argv[1] if sys.argv[1:] else simulated_release(Path(scratch))))
