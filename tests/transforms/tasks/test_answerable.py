"""Types with an exact answer are solved again here, from the question and the as-of view alone."""

import json
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

ACTIONS = {"liked": "like", "reacted to": "react", "saved": "save", "shared": "share", "reposted": "repost"}
ACTIONS |= {"commented on": "comment", "watched again": "view_again"}


def said_in_evidence(world, task):
    messages = world.messages.filter(pl.col("seq").is_in(task["evidence_seqs"]))["text"]
    posts = world.events.filter(pl.col("seq").is_in(task["evidence_seqs"])).join(world.items, on="item_id")["text"]
    titles = world.calendar.filter(pl.col("seq").is_in(task["evidence_seqs"]))["title"]
    return " ".join([*messages, *posts, *titles]).lower()


def local_today(world, task):
    return task["asked_at"].astimezone(ZoneInfo(world.stays.sort("from_ts")["timezone"][-1]))


def fact_recall(world, task):
    said = said_in_evidence(world, task)
    assert task["must_say"][0].lower() in said


def corrected_fact(world, task):
    fact_recall(world, task)


def plan_change(world, task):
    fact_recall(world, task)


def cross_platform(world, task):
    fact_recall(world, task)
    assert world.events.filter(pl.col("seq").is_in(task["evidence_seqs"]))["platform"].n_unique() > 1


def running_total(world, task):
    sums = {0}
    for amount in re.findall(r"\d+", said_in_evidence(world, task)):
        sums |= {total + int(amount) for total in sums}
    assert int(task["must_say"][0]) in sums


def event_date(world, task):
    (seq,) = task["evidence_seqs"]
    assert task["must_say"] == [f"{(day := world.events['ts'][seq]).day} {day:%B}"]


def voice_post(world, task):
    fact_recall(world, task)
    posts = world.events.filter(action="post")
    assert json.loads(task["expected_calls"][0])["arguments"]["platform"] == posts["platform"][-1]


def message_reply(world, task):
    name = re.search(r"meant to tell (.+?), so", task["prompt"])[1]
    friend = world.contacts.filter(pl.col("name").str.starts_with(name))["contact_id"][0]
    last = world.events.filter(action="receive_message", contact_id=friend)["seq"][-1]
    assert json.loads(task["expected_calls"][0])["arguments"]["seq"] == last


def find_post(world, task):
    (action,) = (action for verb, action in ACTIONS.items() if f"I {verb} " in task["prompt"])
    event = world.events.row(task["evidence_seqs"][0], named=True)
    assert event["action"] == action and event["platform"].title() in task["prompt"]


def daily_catch_up(world, task):
    now = local_today(world, task)
    entries = world.calendar.select("title", "starts_at").rows()
    titles = [
        title for title, start in entries if start.astimezone(now.tzinfo).date() == now.date() + timedelta(days=1)
    ]
    assert set(task["must_say"][: len(titles)]) == set(titles) != set()


def mistake_prevention(world, task):
    city, day, time = re.search(r"Book me .+? in (.+?) (tomorrow|on [\w ]+) at (\S+),", task["prompt"]).groups()
    coming = [local_today(world, task) + timedelta(days=n) for n in range(1, 11)]
    date = next(d for d in coming if day in ("tomorrow", f"on {d:%A}", f"on {d.day} {d:%B}"))
    hour = datetime.strptime(time, "%I.%M%p" if "." in time else "%I%p").time()
    slot = datetime.combine(date.date(), hour, ZoneInfo(world.stays.filter(city=city)["timezone"][0]))
    entries = world.calendar.select("starts_at", "ends_at").rows()
    assert (task["variant"] == "act") == any(start < slot + timedelta(hours=1) and slot < end for start, end in entries)


def local_suggestion(world, task):
    coming = world.calendar.filter(pl.col("starts_at") > task["asked_at"], kind="travel").sort("starts_at")
    assert f" in {coming['city'][0]} " in task["reference"]


@pytest.mark.parametrize(
    "solve",
    [
        *(fact_recall, corrected_fact, plan_change, cross_platform, running_total, event_date),
        *(voice_post, message_reply, find_post, daily_catch_up, mistake_prevention, local_suggestion),
    ],
)
def test_the_visible_history_gives_the_answer(release, tasks, solve):
    in_train = release.polars("users").filter(split="train")
    asked = tasks.filter(type=solve.__name__).join(in_train, on="user_id", how="semi", maintain_order="left").head(6)
    assert len(asked) >= 2
    for task in asked.iter_rows(named=True):
        solve(release.world(task["user_id"], as_of=task["asked_at"]), task)
