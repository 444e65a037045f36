"""The names under which `mercari app` may be reached, and the refusal of all others."""

import json
import os
import socket
from dataclasses import asdict, dataclass
from fnmatch import fnmatch
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import psutil
import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mercari_core.errors import InputError

REACH_VARIABLE = "MERCARI_REACH"
_REFUSAL = (
    "This app does not answer under this name. Open it at localhost or, to reach it from "
    "elsewhere, start it with `mercari app --phone` or `mercari app --tunnel https://NAME`.\n"
)


@dataclass(frozen=True)
class Reach:
    """Who may connect besides this machine."""

    home_network: bool = False
    tunnel: str | None = None  # The address under which a tunnel or a proxy shows the app.
    anyone: bool = False

    @classmethod
    def of_this_server(cls) -> "Reach":
        """As `announce` left it."""
        return cls(**json.loads(os.environ.get(REACH_VARIABLE, "{}")))

    def announce(self) -> None:
        """Make this the server's."""
        os.environ[REACH_VARIABLE] = json.dumps(asdict(self))

    def allows(self, host: str) -> bool:
        """Whether to answer under this Host header.

        Another site can point a name of its own at this machine, but never a number.
        """
        name = host_name(host)
        if self.anyone or is_loopback(name) or (self.home_network and _as_number(name)):
            return True
        names = list(st.get_option("server.allowedHosts"))
        if self.tunnel:
            names.append(urlsplit(self.tunnel).hostname)
        if self.home_network:
            own = socket.gethostname()
            names += [own, f"{own.partition('.')[0]}.local"]
        return any(fnmatch(name, allowed.lower()) for allowed in names)


def refuse_foreign_hosts(app: ASGIApp) -> ASGIApp:
    """Middleware. Streamlit's own setting guards only its socket, and gives no reason."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        kind, answer = scope["type"], app
        if kind != "lifespan" and not reach.allows(Headers(scope=scope).get("host", "")):
            answer = PlainTextResponse(_REFUSAL, 403) if kind == "http" else WebSocketClose()
        await answer(scope, receive, send)

    reach = Reach.of_this_server()
    return guarded


def tunnel_address(typed: str) -> str:
    """A tunnel's address as it was typed or pasted, made whole."""
    address = typed.strip() if "://" in typed else f"https://{typed.strip()}"
    scheme, _, rest = address.partition("://")
    if scheme.lower() != "https" or not host_name(rest) or set(rest) & set("*?#@ "):
        raise InputError("A tunnel's address must be HTTPS, as in https://shop.example.com.")
    return address.rstrip("/")


def host_name(host: str) -> str:
    """The name in a Host header, without its port. Empty if the header is malformed."""
    try:
        return (urlsplit(f"//{host}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def is_loopback(name: str) -> bool:
    """Whether this name or number can only mean this machine."""
    return name == "localhost" or bool((number := _as_number(name)) and number.is_loopback)


def _as_number(name: str) -> IPv4Address | IPv6Address | None:
    try:
        number = ip_address(name)
    except ValueError:
        return None
    return getattr(number, "ipv4_mapped", None) or number


def own_address(name: str) -> str:
    """This server's address under one of the machine's names."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = f"[{name}]" if ":" in name else name
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{host}:{st.get_option('server.port')}/{base}".rstrip("/")


def phone_addresses() -> list[str]:
    """Where a phone may find this server, likeliest first."""
    reach, states = Reach.of_this_server(), psutil.net_if_stats()
    numbers = [
        IPv4Address(each.address)
        for card, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == socket.AF_INET and card in states and states[card].isup
    ]
    numbers = [each for each in numbers if not (each.is_loopback or each.is_link_local)]
    # Home routers hand out 192.168, and less often 10. Docker and WSL take 172.
    numbers.sort(key=lambda each: {192: 0, 10: 1}.get(each.packed[0], 2))
    on_network = map(own_address, map(str, numbers)) if reach.home_network or reach.anyone else []
    return [*filter(None, [reach.tunnel]), *on_network]
