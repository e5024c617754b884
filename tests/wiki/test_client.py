"""The client against a real wiki, behind a proxy that records its requests and spoils some."""

import gzip
import json
import signal
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.mediawiki import PRIVATE, mediawiki
from support.servers import free_port
from support.warehouse import Warehouse, finish
from support.wiki_actions import Actions

AT_ONCE = ("--retry-timeout", "0")


@dataclass
class Request:
    path: str
    parameters: dict
    headers: dict
    text: str


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        address = urlsplit(self.path)
        request = Request(
            address.path,
            dict(parse_qsl(address.query or body.decode())),
            {name.lower(): value for name, value in self.headers.items()},
            f"{self.path} {self.headers} {body.decode()}",
        )
        self.server.requests.append(request)

        def forward(edit=lambda text: text):
            headers = {k: v for k, v in request.headers.items() if k != "accept-encoding"}
            with closing(HTTPConnection("127.0.0.1", self.server.target)) as wiki:
                wiki.request(self.command, edit(self.path), body, headers)
                answer = wiki.getresponse()
                return answer.status, answer.getheaders(), answer.read()

        status, headers, answer = self.server.rule(request, forward)
        self.send_response(status)
        for name, value in headers:
            if name != "Content-Length":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def proxy_of(wiki):
    """Its `rule` gives each request's status, headers and body, and may forward it for those."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.target, proxy.requests, proxy.rule = wiki.port, [], lambda _, forward: forward()
        proxy.handle_error = lambda *_: None  # The client hangs up on some answers.
        proxy.url = f"http://127.0.0.1:{proxy.server_port}/"
        proxy.api = f"{proxy.url}api.php"
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    """A wiki that has had an edit since a table was synced through its proxy."""
    folder = tmp_path_factory.mktemp("client")
    with mediawiki(folder / "wiki") as wiki, proxy_of(wiki) as proxy:
        table = Warehouse(folder / "table")
        table.run("sync", proxy.api)
        Actions(wiki).edit("Later")
        yield wiki, proxy, table, wiki.bot_password()


@pytest.fixture
def site(synced):
    """The wiki, its proxy and a login, with nothing spoiled."""
    wiki, proxy, _, login = synced
    wiki.configure("")
    wiki.announce(proxy.url)
    proxy.requests.clear()
    proxy.rule = lambda _, forward: forward()
    return wiki, proxy, login


@pytest.fixture
def fails(synced):
    """Syncs the table again, which must fail and change nothing. Returns the message."""
    _, proxy, table, _ = synced

    def run(address=proxy.api, code=1, env=None):
        head = table.head()
        message = table.run(*AT_ONCE, "sync", address, code=code, env=env).stderr
        assert table.head() == head
        return message

    return run


def is_listing(request):
    return "list" in request.parameters


def for_lists(spoil):
    return lambda request, forward: spoil(forward) if is_listing(request) else forward()


def revisions(warehouse):
    return sorted(row["revision_id"] for row in warehouse.rows() if row["revision_id"])


def test_it_names_its_operator_and_waits_as_it_is_told(site, warehouse):
    _, proxy, _ = site
    refusals = [(429, [("Retry-After", "1")], b""), (502, [], b"")]
    proxy.rule = for_lists(lambda forward: refusals.pop(0) if refusals else forward())
    warehouse.run("sync", proxy.api + "?action=help", "--contact", "me@example.org")
    assert revisions(warehouse) == [1, 2]
    assert is_listing(proxy.requests[1]), "the site's description takes one request"
    for request in proxy.requests:
        assert "me@example.org" in request.headers["user-agent"]
        assert "gzip" in request.headers["accept-encoding"]
        assert request.parameters["maxlag"] == "5"


@pytest.mark.parametrize("page", ["", "index.php?title=Größe fehlt"])
def test_any_page_leads_to_the_api(site, warehouse, page):
    wiki, proxy, login = site
    with proxy_of(wiki) as other:
        if page:
            wiki.announce(other.url.replace("127.0.0.1", "localhost"))
        warehouse.run(*AT_ONCE, "sync", proxy.url + page, env=login if page else None)
        assert other.requests == []
    assert revisions(warehouse) == [1, 2]


def test_a_wiki_that_is_down_or_none_is_named_so(site, fails):
    _, proxy, _ = site
    assert "seems down" in fails(f"http://127.0.0.1:{free_port()}/")
    proxy.rule = lambda *_: (200, [], b"<html>A blog</html>")
    assert "is not a MediaWiki wiki" in fails(proxy.url)
    assert "is not a MediaWiki wiki" in fails()


def test_an_old_wiki_is_told_the_version_needed(site, fails):
    def older(_, forward):
        status, headers, body = forward()
        return status, headers, body.replace(b"MediaWiki 1.43", b"MediaWiki 1.23")

    site[1].rule = older
    assert "it runs MediaWiki 1.23, and reading it needs 1.29 or later" in fails()


def repeated(forward):
    status, headers, body = forward()
    stuck = {"arvcontinue": "20250101000000|1", "continue": "-||"}
    return status, headers, json.dumps({**json.loads(body), "continue": stuck}).encode()


SPOILS = {
    "maxlag": lambda forward: forward(lambda path: path.replace("maxlag=5", "maxlag=-2")),
    "asks to wait 3600 s": lambda _: (429, [("Retry-After", "3600")], b""),
    "Unrecognized parameter": lambda forward: forward(lambda path: path + "&arvnew=1"),
    "badvalue": lambda forward: forward(lambda path: path + "&arvdir=up"),
    "other than MediaWiki's JSON": lambda forward: (200, [], forward()[2][:-9]),
    "more than 32 MB": lambda _: (
        200,
        [("Content-Encoding", "gzip")],
        gzip.compress(b" " * (33 << 20), 1),
    ),
    "the same part of": repeated,
}


@pytest.mark.parametrize("message", SPOILS)
def test_a_spoiled_answer_is_an_error(site, warehouse, message):
    site[1].rule = for_lists(SPOILS[message])
    assert message in warehouse.run(*AT_ONCE, "sync", site[1].api, code=1).stderr
    assert warehouse.head() is None


def test_a_stop_ends_a_wait(site, warehouse):
    _, proxy, _ = site
    asked = threading.Event()
    proxy.rule = lambda *_: asked.set() or (503, [("Retry-After", "3000")], b"")
    process = warehouse.start("--retry-timeout", "9000", "sync", proxy.api)
    assert asked.wait(60)
    process.send_signal(signal.SIGINT)
    finish(process, code=130)
    assert len(proxy.requests) == 1


def test_a_private_wiki_needs_the_right_password(site, fails):
    wiki, proxy, login = site
    wiki.configure(PRIVATE)
    assert "private wiki; make a bot password" in fails(proxy.url)
    message = fails(env={**login, "MWHIST_WIKI_PASSWORD": "not-the-password"})
    assert "refused the login" in message and "not-the-password" not in message
    assert sum("not-the-password" in request.text for request in proxy.requests) == 1
    assert "set both" in fails(code=2, env={"MWHIST_WIKI_USER": "Admin@app0"})
    assert "secret" not in fails(proxy.api.replace("//", "//Admin:secret@"), code=2)


def test_it_logs_in_again_when_its_session_ends(site, warehouse):
    wiki, proxy, login = site
    wiki.configure(PRIVATE)

    def lose_first_session(request, forward):
        if is_listing(request) and sum(map(is_listing, proxy.requests)) == 1:
            del request.headers["cookie"]
        return forward()

    proxy.rule = lose_first_session
    warehouse.run("sync", proxy.url, env=login)
    assert revisions(warehouse) == [1, 2]
    assert sum(request.parameters.get("action") == "login" for request in proxy.requests) == 2
    password = login["MWHIST_WIKI_PASSWORD"].encode()
    files = [file for file in warehouse.folder.rglob("*") if file.is_file()]
    assert not any(password in file.read_bytes() for file in files)


@pytest.mark.parametrize("start", ["tokens", "lgpassword", "list"])
def test_no_credential_follows_a_redirect(site, fails, start):
    wiki, proxy, login = site
    with proxy_of(wiki) as other:
        moved = (307, [("Location", other.api)], b"")
        proxy.rule = lambda request, forward: moved if start in request.text else forward()
        assert other.api in fails(code=(1, 2), env=login)
        assert other.requests == []


def test_an_api_on_another_server_is_for_anonymous_clients_only(site, fails, warehouse):
    wiki, proxy, login = site
    with proxy_of(wiki) as other:
        page = f'<link rel="EditURI" href="{other.api.removeprefix("http:")}?action=rsd">'
        proxy.rule = lambda *_: (404, [], page.encode())
        assert f"leads to {other.api}" in fails(proxy.url, code=2, env=login)
        assert other.requests == []
        warehouse.run("sync", proxy.url)
        assert revisions(warehouse) == [1, 2]


def test_the_public_log_tells_of_a_deleted_revisions_comment(wiki, warehouse):
    people = Actions(wiki)
    hidden = {people.edit("Gone"): parts for parts in (["comment"], ["text", "user"])}
    people.edit("Gone")
    for id, parts in hidden.items():
        people.set_visibility(id, hide=parts)
    people.delete("Gone")
    warehouse.run("sync", wiki.api)
    parts = {row["revision_id"]: row["revision_deleted_parts"] for row in warehouse.rows()}
    assert {id: parts[id] for id in hidden} == hidden
