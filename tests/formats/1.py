"""A user's program, written against the manual of format 1. It must run, unchanged, on every later version.

The current folder holds the release as `worlds`, and its work folder as `worlds.work`.
"""

import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from personaworlds import Release, ReleaseError, World, open_release
from personaworlds.harness import Agent, evaluate

SETTINGS = """
seed = 3
input = { timezone = "UTC", max_bad_share = 0.0, columns = { user_id = "user_id" } }
privacy = { preset = "standard", crowd = 5, sensitive = "no_claims" }
topics = { embedder = "lexical", from = "worlds/1.0.0" }
claims = { min_support = 3, fdr = 0.05 }
life = { volume = 0.1, lean = 0.7 }
chats = { share = 0.4, episode_rate = 0.25 }
tasks = { users = 1, per_user = 40 }
source = { name = "A feed", license = "cc-by-4.0", credit = "Simulated." }
"""


class TagCounter:
    def __init__(self):
        self.liking = Counter()

    def observe(self, event):
        assert {"seq", "ts", "session", "platform", "action", "item_id", "thread_id", "contact_id"} <= event.keys()
        assert {"text", "content_type", "creator", "contact", "messages", "calendar"} <= event.keys()
        for tag in event["tags"] if event["signal"] else ():
            self.liking[tag] += 1 if event["signal"].endswith("positive") else -1

    def answer(self, question):
        assert {"task_id", "user_id", "family", "type", "prompt", "option_item_ids", "contacts"} <= question.keys()
        assert question["stays"][-1]["from_ts"] < question["asked_at"]
        if question["shape"] == "respond":
            return {"text": "I don't know.", "cites": []}
        scores = [sum(n for tag, n in self.liking.items() if tag in text.lower()) for text in question["options"]]
        ranking = sorted(range(len(scores)), key=lambda option: -scores[option])
        return {"ranking": ranking} if question["shape"] == "rank" else {"choice": ranking[0]}


def personaworlds(line, *more):
    command = [Path(sys.executable).with_name("personaworlds"), *line.split(), *more]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


release = open_release("worlds")
assert isinstance(release, Release) and release.version == release.manifest["version"] == "1.0.0"
assert "claims" in release.tables
user_id = release.polars("claims")["user_id"][0]
assert release.arrow("events", user_id).num_rows == len(release.polars("events", user_id=user_id)) > 0
assert release.duckdb().sql("SELECT count(*) FROM events WHERE origin = 'observed'").fetchall() == [(551,)]
try:
    release.polars("no_such_table")
except ReleaseError:
    pass
else:
    sys.exit("an unknown table was read")

time = datetime(2026, 3, 20, tzinfo=UTC)
world = release.world(user_id, as_of="2026-03-20")
assert isinstance(world, World) and world.events.equals(release.world(user_id, time).events)
assert 0 < len(world.events) < len(release.world(user_id).events) and world.events["ts"].max() < time
assert all(len(view) for view in (world.messages, world.items, world.calendar, world.stays, world.contacts))
assert set(world.evidence["claim_id"]) == set(world.claims["claim_id"]) != set()

agent: type[Agent] = TagCounter
summary = evaluate("worlds", agent, "scores", types=None, split=None, users=2, limit=60, resume=False)
assert summary["counts"]["scored"] >= 50 and not summary["errors"] and "feed_ranking" in summary["by_type"]

# The next build takes its key from the work folder, and leaves out the third user, who has a tombstone there.
Path("settings.toml").write_text(SETTINGS)
personaworlds("simulate --users 3 --rows-per-user 200 --days 28 --seed 1 --out log.csv")
personaworlds("build log.csv --out worlds --config settings.toml --set output.shards=1 --workers 1")
changes = json.loads(personaworlds("diff worlds/1.0.0 worlds/2.0.0 --json --examples 1"))
assert changes["same_key"] and changes["users"] == {"added": 0, "removed": 0, "kept": 2}
assert open_release("worlds").manifest["counts"]["dropped"]["forgotten"] > 0

personaworlds("forget worlds --user sim-user-000001 --purge --work worlds.work")
assert json.loads(personaworlds("sql worlds --format json", "SELECT count(*) AS n FROM users")) == [{"n": 1}]
assert Path("worlds/1.0.0/WITHDRAWN.md").exists()
