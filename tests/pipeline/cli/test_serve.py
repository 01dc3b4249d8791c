import asyncio
import json
import re
import shutil

import polars as pl
import pytest
from mcp import Client, StdioServerParameters

from personaworlds import open_release
from tests import builds


def test_a_real_client_reads_the_past_and_writes_to_the_scratch_log(simulated_out, tmp_path):
    events = open_release(simulated_out).polars("events")
    received = events.filter(action="receive_message")
    user_id = received["user_id"].mode().min()
    past, *_, future = received.filter(user_id=user_id).to_dicts()
    seen = events.filter(pl.col("ts") < future["ts"], user_id=user_id)
    # The server gets a copy with no answer key, so it fails if it so much as opens one.
    release = shutil.copytree(
        simulated_out / "1.0.0", tmp_path / "release", ignore=shutil.ignore_patterns("truth", "tasks")
    )
    arguments = [
        "serve",
        str(release),
        user_id[:8],
        "--as-of",
        future["ts"].isoformat(),
        "--log",
        str(tmp_path / "log"),
    ]
    writes = [
        {"name": "post", "arguments": {"platform": "threads", "text": "Hello\nall"}},
        {"name": "reply", "arguments": {"seq": past["seq"], "text": "Yes"}},
    ]

    async def drive():
        async with Client(
            StdioServerParameters(command=builds.PROGRAM, args=arguments, env=builds.environment())
        ) as client:

            async def seqs(tool, **given):
                lines = (await client.call_tool(tool, given)).structured_content["result"]
                return [int(re.match(r"#(\d+)", line)[1]) for line in lines]

            found = set()
            for tool in ("feed", "threads", "chats"):
                before = 10**9
                while page := await seqs(tool, before=before, limit=200):
                    found, before = found | set(page), page[-1]
            assert found == set(seen.filter(pl.col("platform") != "calendar")["seq"])
            world = open_release(simulated_out).world(user_id, future["ts"])
            assert sorted(await seqs("calendar", limit=200)) == sorted(world.calendar["seq"])
            assert past["seq"] in (hits := await seqs("search", query="receive_message", limit=200))
            assert max(hits) < future["seq"]
            situation = json.loads((await client.call_tool("situation", {})).content[0].text)
            assert situation["stays"][-1]["to_ts"] is None and len(situation["contacts"]) == len(world.contacts)

            for write in writes:
                assert not (await client.call_tool(write["name"], write["arguments"])).is_error
            assert (await client.call_tool("reply", {"seq": future["seq"], "text": "Too soon"})).is_error
            assert (await client.call_tool("post", {"platform": "fax", "text": "Hello"})).is_error
            assert (await client.call_tool("post", {"platform": "threads", "text": " "})).is_error
            assert (await client.call_tool("scratch_log", {})).structured_content["result"] == writes
            return {tool.name: tool.annotations for tool in (await client.list_tools()).tools}

    tools = asyncio.run(drive())
    assert {name for name, hints in tools.items() if not hints.read_only_hint} == {"post", "reply"}
    assert [tools[name].destructive_hint for name in ("post", "reply")] == [False, False]
    assert {hints.open_world_hint for hints in tools.values()} == {False}
    assert set(tools) == {"search", "feed", "threads", "chats", "calendar", "situation", "scratch_log", "post", "reply"}
    assert [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()] == writes


@pytest.mark.parametrize(("user", "time", "message"), [("zz", "2026-04-20", "No user"), ("0", "soon", "--as-of soon")])
def test_bad_usage_stops_before_serving(simulated_out, user, time, message):
    result = builds.run("serve", simulated_out, user, "--as-of", time)
    assert (result.status, result.out) == (2, "") and message in result.err
