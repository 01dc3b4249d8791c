"""A proxy on loopback before the tests' S3 server. It lists the requests, and answers some with an error."""

import http.client
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tests.cluster.servers import BUCKET, HOST

CODES = {403: "AccessDenied", 501: "NotImplemented", 503: "SlowDown"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        address = urlsplit(self.path)
        query, key = parse_qs(address.query), unquote(address.path).removeprefix(f"/{BUCKET}").lstrip("/")
        kind, key = ("LIST", query.get("prefix", [""])[0]) if "list-type" in query else (self.command, key)
        self.server.requests.append(kind)
        body = self.read_body()
        if status := self.server.refusal(kind, key):
            content = f"<Error><Code>{CODES[status]}</Code><Message>Refused</Message></Error>".encode()
            headers = [("Content-Length", len(content))]
        else:
            upstream = http.client.HTTPConnection(self.server.upstream)
            upstream.request(self.command, self.path, body, dict(self.headers))
            answer = upstream.getresponse()
            status, content = answer.status, answer.read()
            headers = [(name, value) for name, value in answer.getheaders() if name != "Transfer-Encoding"]
            headers += [] if answer.getheader("Content-Length") else [("Content-Length", len(content))]
            upstream.close()
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def read_body(self):
        """As it was sent, with the framing of its chunks."""
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pieces, size = [], None
        while size != 0:
            size = int(line := self.rfile.readline(), 16)
            pieces += [line, self.rfile.read(size + 2)]
        return b"".join(pieces)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


class Gateway(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, endpoint):
        super().__init__((HOST, 0), Handler)
        self.upstream, self.requests = urlsplit(endpoint).netloc, []
        self.refusal = lambda kind, key: None

    def uri(self, key):
        return f"s3://{BUCKET}/{key}?endpoint_override={HOST}:{self.server_port}&scheme=http"

    def during(self, action):
        """The kinds of the requests that the action makes."""
        self.requests.clear()
        action()
        return list(self.requests)


@contextmanager
def gateway_to(endpoint):
    with Gateway(endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
