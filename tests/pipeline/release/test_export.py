import json
import re
from datetime import UTC, datetime

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.schemas.tables import TABLES
from tests import releases
from tests.builds import run

APPS = {name: name for name in ("instagram", "facebook", "threads", "chatbot")} | {"ai_studio": "companion"}
DIRECT_MESSAGES = ("send_message", "receive_message")


@pytest.fixture(scope="module")
def release(simulated_out):
    return open_release(simulated_out)


def export(source, layout, out, *cohort):
    result = run("export", source, "--format", layout, "--out", out, *cohort)
    assert result.status == 0, result.err


def lines(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def moment(formatted):
    return datetime.strptime(formatted, "%H:%M, %m/%d/%Y").replace(tzinfo=UTC).timestamp()


def test_personamem_has_each_event_with_the_claims_that_cite_it(simulated_out, release, tmp_path):
    export(simulated_out, "personamem-v3", tmp_path, "--users", "3")
    folders, updates = sorted((tmp_path / "backend").iterdir()), 0
    assert len(folders) == 3
    for folder in folders:
        files = {file.stem: json.loads(file.read_text("ascii")) for file in folder.iterdir()}
        assert set(files) == {*APPS, "calendar", "profile", "test"}
        own = {name: release.polars(name, folder.name) for name in ("events", "claims", "evidence", "calendar")}
        cited = own["evidence"].filter(pl.col("relation").is_in(["supports", "expresses"]))
        cited = cited.join(own["claims"].filter(pl.col("kind") != "motive"), on="claim_id")
        for app, platform in APPS.items():
            rows = own["events"].filter(~pl.col("action").is_in(DIRECT_MESSAGES), platform=platform).to_dicts()
            for event, row in zip([event for event in files[app] if not event.get("is_dm")], rows, strict=True):
                assert event["source_timestamp"] == int(row["ts"].timestamp())
                assert 0 <= event["source_timestamp"] - moment(event["formatted_timestamp"]) < 60
                assert event["source_interaction_type"] == (row["signal"] or "feed_visible")
                statements = sorted(preference["persona_item"] for preference in event["preferences"])
                assert statements == sorted(cited.filter(seq=row["seq"])["statement"])
                for update in (update for found in event["preferences"] for update in found["update_history"]):
                    assert moment(update["formatted_timestamp"]) <= event["source_timestamp"]
                    updates += 1
        said = release.polars("messages", folder.name).join(own["events"].filter(platform="chatbot"), on="seq")
        turns = [(turn["role"], turn["content"]) for event in files["chatbot"] for turn in event["conversation"]]
        assert turns == said.sort("seq", "turn").select("speaker", "text").rows()
        assert [change["action"] for change in files["calendar"]["modifications"]] == list(own["calendar"]["op"])
        times = [moment(line.partition(" : ")[0]) for line in files["profile"]["preferences"]]
        assert times == sorted(times, reverse=True)
        assert len(times) + len(files["profile"]["hidden_personas"]) == len(own["claims"])
    assert updates


def test_personamems_loader_would_reach_every_message_and_post(simulated_out, release, tmp_path):
    user = release.polars("dm_threads")["user_id"].mode().min()
    export(simulated_out, "personamem-v3", tmp_path, "--user", user)
    feeds = [
        json.loads((tmp_path / f"backend/{user}/{app}.json").read_text())
        for app in ("instagram", "facebook", "threads")
    ]
    times = [[event["source_timestamp"] for event in feed] for feed in feeds]
    assert times == [sorted(own) for own in times]
    events = release.polars("events", user).filter(pl.col("action").is_in(DIRECT_MESSAGES))
    said = events.join(release.polars("messages", user), on="seq").sort("seq")
    cited = events.select("seq", "thread_id").join(release.polars("evidence", user), on="seq")
    cited = cited.join(release.polars("claims", user), on="claim_id")
    threads = [event for feed in feeds for event in feed if event["is_dm"]]
    assert sorted(thread["thread_id"] for thread in threads) == sorted(set(said["thread_id"]))
    assert len(said) > len(threads) and len(cited)
    for thread in threads:
        rows = said.filter(thread_id=thread["thread_id"]).select("speaker", "text", pl.col("ts").dt.epoch("s")).rows()
        expected = [("self" if speaker == "user" else speaker, text, ts) for speaker, text, ts in rows]
        assert [(turn["sender"], turn["text"], turn["timestamp"]) for turn in thread["messages"]] == expected
        assert (thread["source_timestamp"], thread["author_id"]) == (expected[-1][2], expected[0][0])
        assert {thread["author_id"], thread["recipient_id"]} == set(thread["participants"]) > {"self"}
        statements = set(cited.filter(thread_id=thread["thread_id"])["statement"])
        assert {preference["persona_item"] for preference in thread["preferences"]} == statements
    posts = [event for feed in feeds for event in feed if not event["is_dm"]]
    assert "text" in {post["content_type"] for post in posts} and all(post["content"]["caption"] for post in posts)
    assert {post["author_id"] for post in posts if post["is_self_authored"]} == {"self"}


def test_jsonl_has_every_event_and_message_and_no_label(simulated_out, release, tmp_path):
    export(simulated_out, "jsonl", tmp_path, "--split", "train")
    files = sorted(tmp_path.glob("*.jsonl"))
    assert [file.stem for file in files] == sorted(release.polars("users").filter(split="train")["user_id"])
    world = release.world(files[0].stem)
    stream = [line for line in lines(files[0]) if line["type"] != "question"]

    assert list(dict.fromkeys(line["seq"] for line in stream)) == list(world.events["seq"])
    said = [line["content"] for line in stream if line["type"] == "message"]
    assert all(content.endswith(text) for content, text in zip(said, world.messages["text"], strict=True))
    assert {line["role"] for line in stream} == {"user", "assistant"}
    fields = {"role", "content", "type", "timestamp", "seq", "session", "platform", "thread_id", "city", "action"}
    assert {frozenset(line) for line in stream} == {frozenset(fields)}
    assert {line["type"] for line in stream if line["action"] == "chat"} == {"message"}
    assert not re.search('"(observed|generated|assigned)"|plicit_', files[0].read_text("utf-8"))


def test_questions_stand_at_their_times_without_answers(simulated_out, release, tmp_path):
    user = release.polars("users")["user_id"].max()
    events = release.polars("events", user)
    # Some readers end a line at U+2028, so it must be escaped.
    out, table = releases.copy_of(simulated_out, tmp_path), release.polars("questions", user)
    table = table.with_columns(pl.col("prompt") + "\u2028?")
    releases.put_table(out, TABLES["questions"], table)
    questions = table.rows_by_key("task_id", named=True, unique=True)

    export(out, "jsonl", tmp_path / "stream", "--user", user)
    seen = set()
    for line in lines(tmp_path / f"stream/{user}.jsonl"):
        if line["type"] != "question":
            seen.add(line["seq"])
            continue
        asked = questions.pop(line.pop("task_id"))
        assert seen == set(events.filter(pl.col("ts") < asked["asked_at"])["seq"])
        assert datetime.fromisoformat(line.pop("timestamp")) == asked["asked_at"]
        shown = {"content": asked["prompt"], "shape": asked["shape"], "options": asked["options"]}
        assert line == {"role": "user", "type": "question"} | shown
    assert seen and not questions

    export(simulated_out, "personamem-v3", tmp_path / "export", "--user", user[:6])
    exported = {
        task["query_id"]: task for task in json.loads((tmp_path / f"export/backend/{user}/test.json").read_text())
    }
    tasks = release.polars("questions", user).join(release.polars("answers", user), on="task_id")
    chosen = tasks.filter(shape="choose").row(0, named=True)
    task = exported[chosen["task_id"]]
    assert (task["user_query"], task["example_response"]) == (chosen["prompt"], chosen["options"][chosen["best"]])


def test_a_later_export_replaces_the_earlier_and_spares_other_files(simulated_out, tmp_path):
    (tmp_path / "mine.jsonl").touch()
    export(simulated_out, "jsonl", tmp_path, "--users", "3")
    first = min(tmp_path.glob("*.jsonl")).name
    export(simulated_out, "jsonl", tmp_path, "--users", "1")
    assert {file.name for file in tmp_path.glob("*.jsonl")} == {first, "mine.jsonl"}


def test_refusals(simulated_out, release, tmp_path):
    (tmp_path / "link").symlink_to(simulated_out)
    (tmp_path / "file").touch()
    in_train = release.polars("users").filter(split="train")["user_id"][0]
    for arguments, cause in (
        (["--out", simulated_out / "1.0.0/world/export"], "only releases"),
        (["--out", tmp_path / "link/export"], "only releases"),
        (["--out", tmp_path / "file"], "is a file"),
        (["--out", tmp_path / "export", "--user", "nobody"], "No user"),
        (["--out", tmp_path / "export", "--user", in_train, "--split", "test"], "not in the test split"),
    ):
        result = run("export", simulated_out, "--format", "jsonl", *arguments)
        assert (result.status, cause in result.err) == (2, True), result.err
    assert not (tmp_path / "export").exists()
