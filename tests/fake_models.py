"""A chat completions server on loopback that answers as a test tells it to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 100, "completion_tokens": 20}


@dataclass
class Response:
    body: dict | str
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def says(content, finish="stop", **message):
    """A completion. Content that is not text is sent as JSON."""
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    return Response({"object": "chat.completion", "choices": [choice], "usage": USAGE})


def calls_tool(name, **arguments):
    call = {"id": "call-1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return says(None, "tool_calls", tool_calls=[call])


def error(status, code=None, message="It went wrong.", retry_after=0.001):
    return Response({"error": {"code": code, "message": message}}, status, {"Retry-After": str(retry_after)})


def with_context(tokens, response):
    """Answers as Ollama does: it reads at most so many tokens, here of three characters, and counts only those."""

    def answer(request):
        sent = sum(len(message["content"]) for message in request.body["messages"]) // 3
        return Response(response.body | {"usage": USAGE | {"prompt_tokens": min(sent, tokens)}})

    return answer


def in_turn(*responses):
    """Answers with each response in turn, and then always with the last."""
    left = list(responses)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def data(self):
        """What `protocol.quoting` quoted."""
        return json.loads(self.body["messages"][-1]["content"])

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]


class FakeServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.received = []
        self.under_way = self.most_at_once = 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.monotonic())
        with server.lock:
            server.received.append(request)
            server.under_way += 1
            server.most_at_once = max(server.most_at_once, server.under_way)
            response = server.answer(request)
        time.sleep(response.delay)
        with server.lock:
            server.under_way -= 1
        with suppress(ConnectionError):  # The client has timed out.
            self.send(response)

    def send(self, response):
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def fake_server(answer):
    """`answer` turns each `Received` into a `Response`."""
    with FakeServer(answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class MemoryCache(dict):
    def put(self, key, content):
        self[key] = content
