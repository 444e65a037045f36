"""A stand-in for Hugging Face on loopback, which serves invented MerRec shards."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Spelt out apart from the package's, so that a change there is noticed.
REVISION = "dd2b3c6f6f19d4814bb839ee6e8ab41926a14343"
SHARD_PATH = f"/datasets/mercari-us/merrec/resolve/{REVISION}/20231001/{{:012}}.parquet"


class Hub(ThreadingHTTPServer):
    """Serves from the moment it is made. Give its `url` to a client as HF_ENDPOINT."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.shards: list[bytes] = []
        self.status = 200
        self.cuts: dict[int, int] = {}  # How many more times a shard is dropped half way.
        self.fetched: list[int] = []
        self.logins: list[str] = []
        self.is_asked, self.may_send = threading.Event(), threading.Event()
        self.may_send.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self) -> None:
        """From now on, connections are refused."""
        self.may_send.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_HEAD(self) -> None:
        self._describe()

    def do_GET(self) -> None:
        hub, number = self.server, self._describe()
        if number is None:
            return
        hub.fetched.append(number)
        hub.is_asked.set()
        hub.may_send.wait()
        content = hub.shards[number]
        if hub.cuts.get(number):
            hub.cuts[number] -= 1
            content = content[: len(content) // 2]
        with suppress(ConnectionError):  # The client may have been cancelled.
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _describe(self) -> int | None:
        """Send the headers, and return the shard's number if it is to be served."""
        hub = self.server
        hub.logins += self.headers.get_all("Authorization", [])
        number = {SHARD_PATH.format(n): n for n in range(len(hub.shards))}.get(self.path)
        if number is None or hub.status != 200:
            self.send_error(404 if number is None else hub.status)
            return None
        self.send_response(200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(hub.shards[number]).hexdigest())
        self.send_header("Content-Length", str(len(hub.shards[number])))
        self.end_headers()
        return number
