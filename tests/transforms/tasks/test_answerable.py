"""Types with an exact answer are solved again here, from the question and the as-of view alone."""

import json
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

ACTIONS = {"liked": "like", "reacted to": "react", "saved": "save", "shared": "share", "reposted": "repost"}
ACTIONS |= {"commented on": "comment", "watched again": "view_again"}


def letters_only(text):
    return re.sub(r"[\W_]+", "", text.lower())


def with_contact(world, task):
    (contact,) = (row["contact_id"] for row in world.contacts.iter_rows(named=True) if row["name"] in task["prompt"])
    return world.events.filter(pl.col("action").str.ends_with("_message"), contact_id=contact)


def voice_post(world, task):
    posts = world.events.filter(action="post")
    platform = posts["platform"][-1]
    assert json.loads(task["expected_calls"][0])["arguments"]["platform"] == platform
    assert task["evidence_seqs"] == posts.filter(platform=platform)["seq"].tail(3).to_list()


def message_reply(world, task):
    seqs = [with_contact(world, task).filter(action="receive_message")["seq"][-1]]
    assert json.loads(task["expected_calls"][0])["arguments"]["seq"] == seqs[0]
    if "calendar" in task["prompt"]:
        entry = world.calendar.filter(pl.col("starts_at") > task["asked_at"]).sort("starts_at").row(0, named=True)
        assert task["must_say"] == [entry["title"]]
        seqs.append(entry["seq"])
    assert task["evidence_seqs"] == sorted(seqs)


def thread_digest(world, task):
    recent = world.events.filter(pl.col("ts") >= task["asked_at"] - timedelta(days=3), action="receive_message")
    assert task["evidence_seqs"] == recent["seq"].to_list()


def find_post(world, task):
    (action,) = (action for verb, action in ACTIONS.items() if f"I {verb} " in task["prompt"])
    platform, word = re.search(r'on (\w+) that mentions "(.+)"', task["prompt"]).groups()
    events = world.events.filter(action=action, platform=platform.lower()).join(world.items, on="item_id")
    found = [seq for seq, text in events.select("seq", "text").rows() if letters_only(word) in letters_only(text)]
    assert task["evidence_seqs"] == [max(found)]


def unanswered_message(world, task):
    messages = with_contact(world, task)
    last = messages.filter(thread_id=messages["thread_id"][-1])
    assert (task["variant"] == "act") == ("send_message" not in last["action"])


def mistake_prevention(world, task):
    city, when = re.search(r"Book me .+? in (.+), \w+ (\d+ \w+ at \d\d:\d\d)", task["prompt"]).groups()
    zone = ZoneInfo(world.stays.filter(city=city)["timezone"][0])
    slot = datetime.strptime(f"{when} {task['asked_at'].year}", "%d %B at %H:%M %Y").replace(tzinfo=zone)
    entries = world.calendar.select("starts_at", "ends_at").rows()
    assert (task["variant"] == "act") == any(start < slot + timedelta(hours=1) and slot < end for start, end in entries)


def local_suggestion(world, task):
    assert world.stays.sort("from_ts")["city"][-1] in task["reference"]


def unshared_fact(world, task):
    (value,) = re.findall(r'"(.+)"', "".join(task["options"]))
    typed = "\n".join(world.messages.filter(speaker="user")["text"])
    assert (task["variant"] == "act") == (value.lower() in typed.lower())


@pytest.mark.parametrize(
    "solve",
    [
        *(voice_post, message_reply, thread_digest, find_post),
        *(unanswered_message, mistake_prevention, local_suggestion, unshared_fact),
    ],
)
def test_the_visible_history_gives_the_answer(release, tasks, solve):
    asked = tasks.filter(type=solve.__name__).head(6)
    assert len(asked) == 6
    for task in asked.iter_rows(named=True):
        solve(release.world(task["user_id"], as_of=task["asked_at"]), task)
