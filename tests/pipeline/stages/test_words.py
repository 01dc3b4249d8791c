"""Whole builds with a fake model. Each also passes, or fails, every check of a release."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from personaworlds.schemas.tables import TABLES
from personaworlds.transforms.simulation import FeedSpec, simulate
from tests import builds
from tests.fake_models import error, fake_server, says
from tests.fake_writers import sound, sound_answers, using

BOTH = {"phrasebook_lines": 2, "bespoke_users": 2}
# Few topics make few calls.
SMALL = ("--set", "output.shards=2", "--set", "topics.min_items=30")
FEW_CALLS = ("--set", "writer.phrasebook_topics=2", "--set", "tasks.users=1")
TYPED = "my own remark about marmalade"
WORDED = {
    "messages": ["text", "writer"],
    "items": ["text", "tags"],
    "claims": ["statement", "flagged"],
    "profiles": ["bio"],
    "topics": ["label"],
    "calendar": ["title"],
    "questions": ["prompt", "options"],
    "answers": ["must_say", "accepted", "rivals", "must_not_use", "expected_calls", "reference", "rubric"],
}


@dataclass
class Built:
    out: Path

    def __getitem__(self, name):
        return pl.read_parquet(self.out / "1.0.0" / TABLES[name].folder / name)

    @property
    def manifest(self):
        return json.loads((self.out / "1.0.0/manifest.json").read_text())

    @property
    def said(self):
        return self["messages"].join(self["events"].drop("origin"), on=["user_id", "seq"])


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Six users, who typed something on every ninth row."""
    rows = simulate(FeedSpec(users=6, seed=2, rows_per_user=500)).rows
    rows = rows.with_columns(user_text=pl.when(pl.int_range(pl.len()) % 9 == 0).then(pl.lit(TYPED)))
    path = tmp_path_factory.mktemp("words") / "log.csv"
    rows.write_csv(path)
    return path


@pytest.fixture(scope="module")
def plain(log):
    builds.build(log, log.parent / "plain", *SMALL)
    return Built(log.parent / "plain")


@pytest.fixture(scope="module")
def server():
    with fake_server(sound) as running:
        yield running


@pytest.fixture(scope="module")
def written(log, server):
    builds.build(log, log.parent / "written", *SMALL, *using(server.url, **BOTH))
    return Built(log.parent / "written")


def unworded(built, name):
    """A table without the tasks that are asked only if the user's posts are worded a certain way."""
    on_posts = built["questions"].filter(pl.col("type").is_in(["voice_post", "repost"]))
    if "task_id" not in built[name].columns:
        return built[name]
    # A task's id follows from its words.
    tasks = built["questions"].join(built["answers"], on=["user_id", "task_id"]).join(on_posts, "task_id", "anti")
    order = ("user_id", "asked_at", "type", "pair_id", "variant", "claim_ids", "evidence_seqs", "topic_ids")
    return tasks.sort(order).select(built[name].columns).drop("task_id")


def test_a_model_changes_words_and_nothing_else(plain, written):
    for name in TABLES:
        words = WORDED.get(name, [])
        assert unworded(written, name).drop(words).equals(unworded(plain, name).drop(words)), name
    for name in ("messages", "items"):
        assert written[name].filter(origin="observed").equals(plain[name].filter(origin="observed"))
    assert plain.manifest["writer"] is None and plain["claims"]["flagged"].is_null().all()


def test_the_owner_s_name_for_a_topic_wins_over_the_model_s(log, server, plain, written, tmp_path):
    topic = (plain["topics"]["label"] != written["topics"]["label"]).arg_true()[0]
    (tmp_path / "o.csv").write_text(f"topic,rename_to\n{plain['topics']['label'][topic]},our pick\n")
    overrides = ("--set", f"topics.overrides={tmp_path / 'o.csv'}")
    builds.build(log, tmp_path / "out", *SMALL, *using(server.url, phrasebook_lines=1), *overrides)
    assert Built(tmp_path / "out")["topics"]["label"].equals(written["topics"]["label"].scatter(topic, "our pick"))


def test_the_phrasebook_reaches_every_kind_of_place_with_the_right_line(written):
    said = written.said.filter(writer="phrasebook").with_columns(key=pl.col("text").str.extract(r"(?i)phrase (\w+)_\d"))
    chats = said.filter(action="chat")
    assert set(said.filter(action="post")["key"]) == {"post"}
    assert {(key.partition("_")[2], speaker) for key, speaker in chats.select("key", "speaker").rows()} == {
        ("ask", "user"),
        ("answer", "assistant"),
    }
    shares = said.filter(pl.col("action").str.ends_with("message")).sort("seq").group_by("thread_id").agg("key")
    assert len(shares) and all(
        keys == ["share_opening", "share_reply", "share_closing"][: len(keys)] for keys in shares["key"].to_list()
    )
    steering = said.join(written["directives"], on=["user_id", "seq"]).join(written["topics"], on="topic_id")
    assert len(steering)
    for text, direction, label in steering.select("text", "direction", "label").rows():
        assert re.match(rf"@ai phrase {direction}_\d on {re.escape(label)}", text, re.IGNORECASE)


def test_no_world_repeats_a_phrase_and_speakers_keep_their_voice(written):
    posts = written["events"].join(written["items"], on="item_id").filter(pl.col("text").str.contains("(?i)^phrase"))
    assert set(posts["action"]) == {"post", "see_friend_post", "see_ad"}
    assert (
        not posts.select("user_id", pl.col("text").str.to_lowercase().str.extract(r"^([\w ]+\w)")).is_duplicated().any()
    )
    own = written.said.filter(action="post").join(written["items"], on="item_id")
    assert (own["text"] == own["text_right"]).all()
    assert set(posts.filter(action="see_friend_post")["text"].str.head(1)) == {"P", "p"}
    assert set(posts.filter(action="see_ad")["text"].str.head(1)) == {"P"}


def test_the_users_with_the_smallest_pseudonyms_are_bespoke(written):
    chosen = sorted(written["users"]["user_id"])[:2]
    said, claims = written.said.filter(writer="bespoke"), written["claims"]
    assert sorted(set(said["user_id"])) == chosen
    assert said["text"].str.starts_with("Well, ").all()
    assert {"post", "chat", "send_message", "receive_message"} <= set(said["action"])
    assert written["profiles"].filter(pl.col("bio").str.starts_with("Well, "))["user_id"].sort().to_list() == chosen
    assert sorted(set(claims.filter(pl.col("statement").str.starts_with("Well, "))["user_id"])) == chosen
    assert set(claims["flagged"]) == {True, False, None}


def test_no_id_and_nothing_that_was_typed_is_sent(written, server):
    sent = json.dumps([request.body for request in server.received])
    assert TYPED in written["messages"]["text"]
    assert "marmalade" not in sent and not re.search("[0-9a-f]{16}", sent)


def test_the_manifest_counts_the_calls_and_withholds_the_server(written, server):
    counts, n_topics = written.manifest["writer"], len(written["topics"].filter(~pl.col("sensitive")))
    names = [request.schema["name"] for request in server.received[: counts["calls"]]]
    assert [names.count(name) for name in ("name", "feed", "exchanges")] == [n_topics] * 3
    assert 3 * n_topics < counts["calls"] <= 3 * n_topics + 2 * 40
    assert (counts["prompt_tokens"], counts["cache_hits"], counts["bespoke_users"]) == (100 * counts["calls"], 0, 2)
    assert "127.0.0.1" not in json.dumps(written.manifest)


@pytest.mark.slow
def test_a_rerun_is_free_and_identical(log, written, tmp_path):
    work = ("--work", log.parent / "written.work")
    with fake_server(lambda _: error(500)) as broken:
        builds.build(log, tmp_path / "again", *SMALL, *work, *using(broken.url, **BOTH, concurrency=2))
    assert not broken.received
    assert builds.parquet_bytes(tmp_path / "again/1.0.0") == builds.parquet_bytes(written.out / "1.0.0")


def test_a_model_that_says_the_least_it_may_still_passes_every_check(log, plain, tmp_path):
    def terse(request):
        lines = [line for passage in request.data.get("passages", ()) for line in passage["lines"]]
        padding = {line["key"]: [line["key"], *["no"] * (1 + len(line["draft"]) // 8)] for line in lines}
        least = {line["key"]: " ".join([*padding[line["key"]], *line.get("keep", ())]) for line in lines}
        return says(sound_answers(request) | least)

    chosen = [*plain["users"]["user_id"].sort()[1:], "0" * 20]
    with fake_server(terse) as server:
        flags = using(server.url, phrasebook_lines=0, bespoke_user_ids=json.dumps(chosen))
        result = builds.build(log, tmp_path / "out", *SMALL, *flags)
    said = Built(tmp_path / "out").said.filter(writer="bespoke")
    assert set(said["user_id"]) == set(chosen[:-1]) and len(said) > len(plain["messages"]) / 4
    assert f"1 user not in this build, such as {'0' * 20}" in result.err


@pytest.mark.slow
def test_a_failing_server_stops_the_build_and_the_next_goes_on_within_the_budget(log, tmp_path):
    answers = iter([sound] * 5)
    with fake_server(lambda request: next(answers, lambda _: error(500))(request)) as server:
        flags = (*SMALL, *using(server.url, **BOTH, max_calls=30, retries=0))
        stopped = builds.run("build", log, "--out", tmp_path / "out", *builds.OFFLINE, *flags)
        assert stopped.status == 3 and "Most calls to the model fake failed" in stopped.err
        assert not (tmp_path / "out/LATEST").exists()

        server.received.clear()
        answers = iter([lambda _: says(None, refusal="No."), lambda _: says("Sure!"), *[sound] * 99])
        resumed = builds.build(log, tmp_path / "out", *flags, "--set", "writer.concurrency=3")
    counts = Built(tmp_path / "out").manifest["writer"]
    assert (len(server.received), counts["calls"], counts["cache_hits"]) == (25, 25, 5)
    assert counts["failed_calls"] == {"refused": 1, "invalid": 1}
    assert {"refused", "invalid", "over_budget"} <= set(counts["fallbacks"])
    assert "The budget ran out" in resumed.err


@pytest.mark.slow
def test_spent_credit_publishes_nothing_and_a_passing_failure_is_reported(small_log, tmp_path):
    spent, busy = (lambda _: error(429, "insufficient_quota", "Top up.")), (lambda _: error(503, message="So busy."))
    answers = iter([sound, sound, sound, spent, busy])
    with fake_server(lambda request: next(answers, sound)(request)) as server:
        flags = (*FEW_CALLS, *using(server.url, retries=0, concurrency=1))
        stopped = builds.run("build", small_log, "--out", tmp_path / "out", *builds.OFFLINE, *flags)
        assert stopped.status == 3 and "Top up." in stopped.err and not list(tmp_path.glob("out/[0-9L]*"))
        resumed = builds.build(small_log, tmp_path / "out", *flags)
        manifest, asked_before = Built(tmp_path / "out").manifest, len(server.received)
        again = builds.build(small_log, tmp_path / "out", *flags)
    assert len(server.received) == asked_before + 1 and "up to date" not in again.out
    assert [manifest["writer"][count] for count in ("cache_hits", "calls", "uncached_calls")] == [3, 3, 1]
    assert "So busy." in resumed.err and "failed 1 call" in resumed.err and "So busy" not in json.dumps(manifest)


def test_a_dry_run_estimates_and_contacts_nothing(log, written, server):
    before, n_topics = len(server.received), len(written["topics"])
    result = builds.build(log, written.out, "--dry-run", *using(server.url, **BOTH))
    assert re.search(rf"about {3 * n_topics:,} calls and [\d,]+ tokens, for {n_topics} topics", result.out)
    assert "up to 80 calls" in result.out and len(server.received) == before


def test_a_key_alone_calls_no_model(small_log, tmp_path, monkeypatch):
    with fake_server(sound) as server:
        monkeypatch.setenv("OPENAI_API_KEY", "sk-only-for-tests")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        builds.build(small_log, tmp_path / "out", "--set", "tasks.users=1")
    assert not server.received


def test_a_missing_key_or_model_is_refused_before_any_work(log, server, tmp_path):
    for flags, cure in (
        (using(server.url, api_key_env="NO_SUCH_VARIABLE"), "NO_SUCH_VARIABLE"),
        (["--set", "writer.bespoke_users=1"], "writer.model"),
    ):
        result = builds.run("build", log, "--out", tmp_path / "out", *builds.OFFLINE, *flags)
        assert result.status == 2 and cure in result.err
        assert not (tmp_path / "out.work/runs").exists()
