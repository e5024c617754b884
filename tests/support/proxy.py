"""A TCP relay on loopback that stands for a bad network between the program and a real server."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

# What may become of a request.
PASS, CUT, LOSE_REPLY, BUSY = range(4)
BUSY_ANSWER = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        client, proxy, losing = self.request, self.server, False
        with suppress(OSError), socket.create_connection(("127.0.0.1", proxy.target)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 20)
                if not data or (source is server and losing):
                    return
                if source is client:
                    with proxy.lock:
                        proxy.http_requests += data.count(b" HTTP/1.1\r\n")
                        fate = proxy.rule(data)
                    losing |= fate == LOSE_REPLY
                    if fate == BUSY:
                        client.sendall(BUSY_ANSWER)
                    if fate in (BUSY, CUT):
                        return
                    server.sendall(data)
                else:
                    client.sendall(proxy.edit_reply(data))


@contextmanager
def proxy_to(port):
    """Its `rule` is given each piece that a client sends, and returns what becomes of it."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        proxy.target, proxy.port = port, proxy.server_address[1]
        proxy.lock, proxy.http_requests, proxy.rule = threading.Lock(), 0, lambda data: PASS
        proxy.edit_reply = lambda data: data
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


class Nth:
    """A rule that gives a fate to the `nth` piece that holds all the marks, or to every `nth`."""

    def __init__(self, nth, fate, *marks, every=False):
        self.nth, self.fate, self.marks, self.every = nth, fate, marks, every
        self.seen = self.struck = 0

    def __call__(self, data):
        if not all(mark in data for mark in self.marks):
            return PASS
        self.seen += 1
        if self.seen % self.nth != 0 or (self.struck and not self.every):
            return PASS
        self.struck += 1
        return self.fate() if callable(self.fate) else self.fate
