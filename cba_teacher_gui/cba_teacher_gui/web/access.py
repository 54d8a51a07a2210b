"""Who may open the console. It moves robots, so other sites and other hosts are kept out."""

from __future__ import annotations

import hmac
import ipaddress
import secrets
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from aiohttp import web

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


@dataclass(frozen=True)
class Access:
    host: str
    token: str

    @classmethod
    def for_host(cls, host: str, token: str = "") -> Access:
        return cls(host, token or ("" if is_loopback(host) else secrets.token_urlsafe(18)))

    def url(self, port: int) -> str:
        address = _address(self.host)
        host = socket.gethostname() if not self.host or (address and address.is_unspecified) else self.host
        query = "?" + urlencode({"token": self.token}) if self.token else ""
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"

    def _knows(self, host: str) -> bool:
        """A name that is not this machine's may be another site's, made to point here."""
        if is_loopback(self.host):
            return is_loopback(host)
        own = socket.gethostname().lower()
        return bool(_address(host)) or host in ("localhost", self.host.lower(), own, f"{own}.local")

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        try:
            address = urlsplit(f"//{request.host}")
            host, port = address.hostname or "", address.port
        except ValueError:
            raise web.HTTPBadRequest(text="The Host header is not a host name.") from None
        if not self._knows(host):
            raise web.HTTPForbidden(text="The console does not answer to this host name.")
        if request.headers.get("Origin") not in (None, f"http://{request.host}", f"https://{request.host}"):
            raise web.HTTPForbidden(text="The console does not answer other sites.")
        cookie = f"cba-token-{port}"
        if self.token and _same(request.query.get("token", ""), self.token):
            # The token moves to a cookie, which keeps it out of the address bar and of screenshots.
            redirect = web.Response(status=303, headers={"Location": "/"})
            redirect.set_cookie(cookie, self.token.encode().hex(), httponly=True, samesite="Lax")
            return redirect
        if self.token and not _same(request.cookies.get(cookie, ""), self.token.encode().hex()):
            raise web.HTTPUnauthorized(text="Open the address that the session printed, with its token.")
        return await handler(request)


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
