"""Tell a browser on this machine from one that a proxy on this machine speaks for.

Headers alone cannot: nginx by default adds none and rewrites Host to loopback, and whoever calls
it chooses their Origin. So the browser must also fetch a pass from a second port, on loopback
only and chosen at random, which no proxy was set up to forward.
"""

import secrets
import threading
from collections.abc import Mapping
from functools import cache
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import urlsplit

import streamlit as st

from mercari_core.ui.owner.reach import host_name, is_loopback

PASS = secrets.token_urlsafe(32)
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "cf-", "tailscale-")


def looks_local(headers: Mapping[str, str], peer: str, port: int) -> bool:
    """Whether a connection is from loopback, to this port by a loopback name, with no proxy."""
    lower = {name.lower(): value for name, value in headers.items()}
    origin = lower.get("origin", "")
    return (
        is_loopback(peer)
        and _is_own_origin(origin, port)
        and origin.partition("://")[2] == lower.get("host")
        and not any(name.startswith(_PROXY_HEADERS) for name in lower)
    )


def _is_own_origin(origin: str, port: int) -> bool:
    try:
        parts = urlsplit(origin)
        its_port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return False
    return is_loopback(parts.hostname or "") and its_port == port


class _PassGiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        origin, host = self.headers.get("Origin", ""), host_name(self.headers.get("Host", ""))
        if not (is_loopback(host) and _is_own_origin(origin, st.get_option("server.port"))):
            self.send_error(403)
            return
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", origin)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(PASS.encode())

    def log_message(self, *arguments: object) -> None:
        """Keep the terminal quiet."""


@cache
def pass_address() -> str:
    """Where this server's own pages fetch the pass."""
    server = ThreadingTCPServer(("127.0.0.1", 0), _PassGiver)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}/"
