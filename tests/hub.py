"""A stand-in for Hugging Face on loopback, which serves invented MerRec shards."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants

REVISION = "dd2b3c6f6f19d4814bb839ee6e8ab41926a14343"
SHARD_PATH = f"/datasets/mercari-us/merrec/resolve/{REVISION}/20231001/{{:012}}.parquet"


class Hub(ThreadingHTTPServer):
    """`cuts` says how many more times each shard's connection is dropped half way."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.shards, self.cuts, self.fetched, self.logins = [], {}, [], []
        self.status = 200
        self.is_asked, self.may_send = threading.Event(), threading.Event()
        self.may_send.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def become_the_endpoint(self, monkeypatch):
        """For new processes, and for this one, where the library has read its setting already."""
        monkeypatch.setenv("HF_ENDPOINT", self.url)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, self.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", self.url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)

    def stop(self):
        self.may_send.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that was cancelled leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.logins += self.headers.get_all("Authorization", [])
        number = {SHARD_PATH.format(n): n for n in range(len(hub.shards))}.get(self.path)
        if number is None or hub.status != 200:
            self.send_error(404 if number is None else hub.status)
            return None
        self.send_response(200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(hub.shards[number]).hexdigest())
        self.send_header("Content-Length", len(hub.shards[number]))
        self.end_headers()
        return number

    def do_GET(self):
        hub, number = self.server, self.do_HEAD()
        if number is None:
            return
        hub.fetched.append(number)
        hub.is_asked.set()
        hub.may_send.wait()
        content = hub.shards[number]
        if hub.cuts.get(number):
            hub.cuts[number] -= 1
            content = content[: len(content) // 2]
        self.wfile.write(content)

    def log_message(self, *_):
        pass
