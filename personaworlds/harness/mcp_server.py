"""Serves one user's past over MCP. The server holds only the history before `as_of`, and cannot read the release."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from personaworlds.harness.history import Row, VisibleHistory
from personaworlds.harness.history_tools import RECEIVED, FeedName, HistoryTools
from personaworlds.harness.prompts import prompt
from personaworlds.schemas.tables.tasks import Tool

NonBlank = Annotated[str, Field(pattern=r"\S")]


def make_server(history: VisibleHistory, as_of: datetime, log: Callable[[str], object]) -> MCPServer:
    """Serves `HistoryTools` and the four tools below. Each write goes to `log` as JSON, like an answer's `calls`."""
    writes: list[Row] = []

    def situation() -> Row:
        """The time now, where the user has been and is (the last stay), and their contacts."""
        return {"now": as_of} | history.situation(as_of)

    def scratch_log() -> list[Row]:
        """What has been posted and replied since the server started."""
        return writes

    def post(platform: FeedName, text: NonBlank) -> str:
        """Post as the user, into the scratch log."""
        return write(Tool.POST, platform=platform, text=text)

    def reply(seq: int, text: NonBlank) -> str:
        """Reply as the user to the received message with this seq, into the scratch log."""
        if seq not in history.timeline.filter(action=RECEIVED)["seq"].to_list():
            raise ToolError(f"#{seq} is not a message that the user has received. `threads` lists them.")
        return write(Tool.REPLY, seq=seq, text=text)

    def write(tool: Tool, **arguments: object) -> str:
        call = {"name": tool.value, "arguments": arguments}
        log(json.dumps(call) + "\n")
        writes.append(call)
        return "Written to the scratch log."

    history_tools = HistoryTools()
    for event in history.timeline.iter_rows(named=True):
        history_tools.observe(event)
    mcp = MCPServer("personaworlds", instructions=prompt("server"), log_level="WARNING")
    readers: list[Callable[..., object]] = [*history_tools.readers(), situation, scratch_log]
    for reader in readers:
        mcp.add_tool(reader, annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    # A client assumes that a tool is destructive and reaches the outside world unless it is told otherwise.
    appends = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
    mcp.add_tool(post, annotations=appends)
    mcp.add_tool(reply, annotations=appends)
    return mcp
