"""A page as headless Chromium draws it."""

import os
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import pytest

OPTIONS = [
    *("--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"),
    *("--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
VOID_TAGS = {"meta", "link", "br", "img"}


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag in VOID_TAGS:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)


def drawn(path, then=""):
    """The page's ElementTree once its scripts have run, and after them the JavaScript `then`."""
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    copy = path.with_name("drawn.html")
    copy.write_text(f"{path.read_text()}<script>{then}</script>")
    profile = f"--user-data-dir={path.parent}/profile"
    command = [chromium, *OPTIONS, profile, "--enable-logging=stderr", "--dump-dom", copy.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=180)
    # A script's error, or a request that the page's policy blocked, would be logged.
    assert [line for line in done.stderr.splitlines() if "CONSOLE" in line] == []
    parser = Parser()
    parser.feed(done.stdout)
    return parser.builder.close()
