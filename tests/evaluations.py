"""Events, questions and runs for the harness's tests."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from personaworlds import open_release
from tests import builds
from tests.corrupt import corrupted

START = datetime(2026, 4, 1, tzinfo=UTC)


def event(seq, text="", day=0, said=None, **fields):
    return {
        "seq": seq,
        "ts": START + timedelta(days=day, minutes=seq),
        "platform": "chatbot" if said else "instagram",
        "action": "chat" if said else "view",
        "text": text,
        "tags": [word[1:] for word in text.split() if word[0] == "#"],
        "messages": [{"speaker": "user", "text": said}] if said else [],
        **dict.fromkeys(("signal", "contact", "contact_id", "calendar")),
        **fields,
    }


def question(*options, prompt="What now?", shape="choose", **fields):
    asked = {"task_id": "t", "asked_at": START + timedelta(days=9), "stays": [], "option_item_ids": []}
    return asked | {"prompt": prompt, "options": list(options), "shape": shape} | fields


def keys(out):
    release = open_release(out)
    return release.polars("questions").join(release.polars("answers").drop("user_id"), on="task_id").sort("task_id")


@dataclass
class Run:
    status: int
    out: str
    err: str
    folder: Path

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def results(self):
        return pl.read_parquet(self.folder / "results.parquet")


def run_eval(release, folder, *arguments, status=0):
    result = builds.run("eval", release, "--out", folder, *arguments)
    assert result.status == status, result.err
    return Run(result.status, result.out, result.err, folder)


def score_file(release, folder, answers, *arguments, status=0):
    file = folder.with_suffix(".jsonl")
    file.write_text("".join(json.dumps(answer) + "\n" for answer in answers))
    return run_eval(release, folder, "--answers", file, *arguments, status=status)


def tiny_release(out, target):
    """One user's two shortest choices, after three events: a view, a message, and a view on a later day."""
    return corrupted(
        out / "1.0.0",
        target,
        """
        CREATE TABLE days AS
        SELECT user_id, min(seq) FILTER (action = 'view') AS a, min(seq) FILTER (action = 'send_message') AS b
        FROM events GROUP BY ALL;
        CREATE TABLE kept AS
        SELECT user_id, a, b, min(seq) AS c, min(ts) AS ts FROM days JOIN events USING (user_id)
        WHERE action = 'view' AND seq > a + 200 AND seq > b GROUP BY ALL ORDER BY user_id;
        CREATE TABLE asked AS
        SELECT task_id, user_id FROM questions JOIN kept USING (user_id) WHERE shape = 'choose' AND asked_at > ts
        ORDER BY user_id, len(prompt) + len(options::TEXT), task_id LIMIT 2;
        DELETE FROM questions WHERE task_id NOT IN (SELECT task_id FROM asked);
        DELETE FROM events WHERE (user_id, seq) NOT IN (SELECT (user_id, unnest([a, b, c])) FROM kept);
        """,
    )
