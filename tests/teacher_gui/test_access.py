"""Who gets into the console, over real HTTP on loopback."""

import asyncio

import pytest
from aiohttp import CookieJar, web
from aiohttp.test_utils import TestClient, TestServer

from cba_teacher_gui.web.access import Access


def statuses(access, *requests):
    """The status of each (path, headers) in turn, from one browser."""

    async def hello(request):
        return web.Response()

    async def ask():
        app = web.Application(middlewares=[access.guard])
        app.router.add_get("/", hello)
        async with TestClient(TestServer(app), cookie_jar=CookieJar(unsafe=True)) as client:
            return [(await client.get(path, headers=headers)).status for path, headers in requests]

    return asyncio.run(ask())


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "localhost:port"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
    ],
)
def test_loopback_checks_host_and_origin(headers, status):
    assert statuses(Access.for_host("127.0.0.1"), ("/", headers)) == [status]


def test_any_other_address_needs_its_token():
    access = Access.for_host("0.0.0.0")
    paths = ["/", "/?token=", "/?token=wröng", f"/?token={access.token}", "/"]
    assert statuses(access, *((path, {}) for path in paths)) == [401, 401, 401, 200, 200]


def test_a_token_does_not_excuse_a_foreign_name():
    access = Access.for_host("0.0.0.0", "secret")
    assert statuses(access, ("/?token=secret", {"Host": "rebound.example"})) == [403]


def test_the_token_is_in_the_address_only_when_asked_for():
    access = Access.for_host("::1", "a b&c")
    assert access.url(80) == "http://[::1]:80/?token=a+b%26c"
