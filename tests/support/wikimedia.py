"""Stand-ins for EventStreams and the dumps site, with the real ones' known habits."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from support import recording

PUBLIC = [
    "mediawiki.page_change.v1",
    "mediawiki.revision-tags-change",
    "mediawiki.revision-visibility-change",
]
CENTRES = ["eqiad", "codfw"]


def millis(text):
    return int(datetime.fromisoformat(text).timestamp() * 1000)


def recorded(start="2026-02-28", end="2027", streams=PUBLIC):
    """The recording's events that were delivered in that time, in order."""
    found = [
        event
        for event in recording.events()
        if event["meta"]["stream"] in streams and start <= event["meta"]["dt"] < end
    ]
    return sorted(found, key=lambda event: event["meta"]["dt"])


def canaries(time, streams=PUBLIC):
    return [{"meta": {"stream": stream, "domain": "canary", "dt": time}} for stream in streams]


@contextmanager
def serving(answer):
    """Yields the address of a server that calls `answer` with each request."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            with suppress(ConnectionError):
                answer(self)

        do_HEAD = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def reply(request, status, body=b"", headers=None):
    request.send_response(status)
    for name, value in {"Content-Length": len(body), **(headers or {})}.items():
        request.send_header(name, str(value))
    request.end_headers()
    if request.command == "GET":
        request.wfile.write(body)


class EventStreams:
    """Each of `faults` befalls one connection: a status, or (cut|error|stall|skip, after N frames).

    A skip goes on with each topic's newest message. The offsets in `withheld` are never sent.
    """

    def __init__(self):
        self.topics = {f"{centre}.{stream}": [] for centre in CENTRES for stream in PUBLIC}
        self.faults = []
        self.withheld = {}
        self.requests = []
        self.closed = threading.Event()

    def produce(self, events, centre="eqiad"):
        for event in events:
            topic = f"{centre}.{event['meta']['stream']}"
            log = self.topics[topic]
            meta = event["meta"] | {"topic": topic, "partition": 0, "offset": len(log)}
            log.append((millis(meta["dt"]), json.dumps(event | {"meta": meta})))

    def assignment(self, request, streams):
        """The next offset of each topic read. One that Last-Event-ID leaves out is not read."""
        if given := request.headers["Last-Event-ID"]:
            times = {entry["topic"]: entry["timestamp"] for entry in json.loads(given)}
        else:
            [since] = parse_qs(urlsplit(request.path).query)["since"]
            start = 0 if since.isdigit() else millis(since)
            times = {f"{centre}.{stream}": start for centre in CENTRES for stream in streams}
        return {
            topic: next((i for i, (at, _) in enumerate(log) if at >= times[topic]), len(log))
            for topic, log in self.topics.items()
            if topic in times
        }

    def frames(self, offsets):
        """Topics take turns, so they drift apart in time. Yields nothing while all are read."""
        ids = {topic: {"offset": -1} for topic in offsets}
        while not self.closed.is_set():
            waiting = [topic for topic in offsets if offsets[topic] < len(self.topics[topic])]
            for topic in waiting:
                at, data = self.topics[topic][offsets[topic]]
                offsets[topic] += 1
                if offsets[topic] - 1 in self.withheld.get(topic, ()):
                    continue
                ids[topic] = {"timestamp": at + 1}
                id = json.dumps([{"topic": name, "partition": 0, **ids[name]} for name in ids])
                yield f"event: message\nid: {id}\ndata: {data}\n\n"
            if not waiting:
                time.sleep(0.02)

    def __call__(self, request):
        self.requests.append((time.monotonic(), request.path, request.headers))
        streams = urlsplit(request.path).path.removeprefix("/v2/stream/").split(",")
        fault = self.faults.pop(0) if self.faults else (None, None)
        if isinstance(fault, int) or not set(streams) <= set(PUBLIC):
            status = fault if isinstance(fault, int) else 400
            return reply(request, status, b"no", {"Retry-After": 1} if status == 429 else {})

        def send(text):
            request.wfile.write(b"%x\r\n%b\r\n" % (len(text.encode()), text.encode()))

        request.close_connection = True
        request.send_response(200)
        request.send_header("Transfer-Encoding", "chunked")
        request.end_headers()
        send(":ok\n\n")
        kind, after = fault
        offsets = self.assignment(request, streams)
        for count, frame in enumerate(self.frames(offsets)):
            if count == after and kind == "skip":
                offsets |= {t: max(at, len(self.topics[t]) - 1) for t, at in offsets.items()}
            if count != after or kind == "skip":
                send(frame)
                continue
            if kind == "cut":
                return send(frame[:-20])
            if kind == "error":
                send('event: error\ndata: {"message": "Broker transport failure"}\n\n')
            self.closed.wait()
        return None


class DumpsSite:
    """Serves `files` (bytes, or a status) by path. Each of `cuts` ends a download at that size."""

    def __init__(self):
        self.files = {}
        self.cuts = []
        self.downloads = []

    def publish(self, month):
        self.files = self.files | {
            f"/other/mediawiki_history/{month}/{file.parent.name}/{file.name}": file.read_bytes()
            for file in recording.dumps(month).rglob("*.bz2")
        }

    def __call__(self, request):
        path = request.path
        if not request.headers["User-Agent"].startswith("mwhist/"):
            return reply(request, 403)
        if path not in self.files:
            inside = [file.removeprefix(path) for file in self.files if file.startswith(path)]
            links = {"".join(name.partition("/")[:2]) for name in inside}
            page = "".join(f'<a href="{link}">{link}</a>\n' for link in ["../", *sorted(links)])
            return reply(request, 200 if inside else 404, page.encode())
        if isinstance(self.files[path], int):
            return reply(request, self.files[path])
        start = int((request.headers["Range"] or "bytes=0-").removeprefix("bytes=")[:-1])
        body = self.files[path][start:]
        headers = {"Last-Modified": "Thu, 05 Mar 2026 10:00:00 GMT", "Content-Length": len(body)}
        if request.command == "GET":
            self.downloads.append((path.rpartition("/")[2], start))
            if self.cuts:
                body = body[: self.cuts.pop(0)]
                request.close_connection = True
        return reply(request, 206 if start else 200, body, headers)
