"""A real MediaWiki on loopback, with SQLite and PHP's own web server.

with mediawiki(tmp_path / "wiki") as wiki:
    History(wiki, seed=1).run(40)
    warehouse.run("sync", wiki.url)
"""

import fcntl
import hashlib
import json
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path

from support.recording import ROOT
from support.servers import ENVIRONMENTS, free_port, running, wait_until

NAME = "testwiki"
PASSWORD = "every-account-has-this"
INSTALLED = datetime(2025, 12, 1, tzinfo=UTC)
START = datetime(2026, 3, 2, tzinfo=UTC)
SETTINGS = Path(__file__).with_name("mediawiki_settings.php")
PRIVATE = "$wgGroupPermissions['*']['read'] = false;"
# The grants with which Admin's bot password sees all that the wiki hides.
PRIVILEGED = ("basic", "highvolume", "viewdeleted", "oversight", "viewrestrictedlogs")


class Refused(Exception):
    """The API answered with an error."""


def stamp(time):
    """As the database spells it."""
    return f"{time:%Y%m%d%H%M%S}"


def parse_stamp(text):
    return datetime.strptime(text, "%Y%m%d%H%M%S").replace(tzinfo=UTC)


class Wiki:
    """`url` is its front page's address, `api` that of api.php, and `name` its database's name."""

    def __init__(self, folder, version):
        self.folder, self.version, self.name = folder, version, NAME
        self.source = ENVIRONMENTS / f"mediawiki-{version}"
        assert self.source.is_dir(), "`./dev test wiki` installs 1.43, and `wiki-more` 1.39"
        digest = hashlib.sha1(SETTINGS.read_bytes() + Path(__file__).read_bytes()).hexdigest()
        self.cache = ROOT / f"build/mediawiki/{version}-{digest[:8]}"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.api = f"{self.url}api.php"
        self.env = {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
        self.clock = None

    def php(self):
        options = {
            "display_errors": "stderr",
            "error_reporting": "E_ALL & ~E_DEPRECATED",
            "memory_limit": "1G",
            "opcache.enable_cli": 1,
            "register_argc_argv": 1,
            "opcache.file_cache": self.cache,
        }
        return [ENVIRONMENTS / "php/bin/php", *(f"-d{k}={v}" for k, v in options.items())]

    def write(self, name, text):
        """Replaces a file that the server may be reading."""
        (self.folder / "part").write_text(text)
        (self.folder / "part").replace(self.folder / name)

    def set_clock(self, time):
        """Stops the wiki's clock at that time. With None, it has the real one."""
        self.clock = time
        if time:
            self.write("clock", stamp(time))
        else:
            (self.folder / "clock").unlink(missing_ok=True)

    def now(self):
        return self.clock or datetime.now(UTC).replace(microsecond=0)

    def configure(self, settings):
        """Lines of PHP, such as PRIVATE, in place of those given before."""
        self.write("extra.php", settings)

    def announce(self, url):
        """Has the wiki give that address as its own, such as a proxy's."""
        self.write("address", url.rstrip("/"))

    def maintenance(self, script, *args, stdin=b""):
        """Runs a script such as dumpBackup, and returns the bytes that it prints."""
        [file] = [
            file
            for folder in ("maintenance", "extensions/Renameuser/maintenance")
            if (file := self.source / folder / f"{script}.php").exists()
        ]
        runner = self.source.glob("maintenance/run.php")
        command = [*self.php(), *runner, file, *map(str, args)]
        done = subprocess.run(command, env=self.env, input=stdin, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()[-3000:]
        return done.stdout

    def bot_password(self, user="Admin", grants=("basic",)):
        """Makes one, and returns the environment with which mwhist logs in."""
        app = f"app{len(self.sql('SELECT 1 FROM bot_passwords'))}"
        password = "0123456789abcdefghijklmnopqrstuv"
        options = (f"--appid={app}", f"--grants={','.join(grants)}")
        self.maintenance("createBotPassword", *options, user, password)
        return {"MWHIST_WIKI_USER": f"{user}@{app}", "MWHIST_WIKI_PASSWORD": password}

    @contextmanager
    def database(self):
        """A connection that commits at the block's end."""
        file = self.folder / f"data/{NAME}.sqlite"
        with closing(sqlite3.connect(file, timeout=60)) as database, database:
            yield database

    def sql(self, query, *values):
        """Rows as dictionaries, with text for MediaWiki's binary strings."""
        with self.database() as database:
            cursor = database.execute(query, values)
            return [
                {
                    name: value.decode() if isinstance(value, bytes) else value
                    for (name, *_), value in zip(cursor.description, row, strict=True)
                }
                for row in cursor
            ]

    def requests(self):
        """Those served so far, but for a Session's: method, path, parameters and headers."""
        lines = (self.folder / "requests.jsonl").read_text().split("\n")
        return [json.loads(line) for line in lines[:-1]]

    def forget_requests(self):
        self.write("requests.jsonl", "")

    def lay_out(self, template):
        """Starts as a copy of the wiki in that folder."""
        shutil.copytree(template / "data", self.folder / "data", dirs_exist_ok=True)
        installer = (template / "installer.php").read_text()
        self.write("installer.php", installer)
        self.write(
            "LocalSettings.php",
            installer.replace(str(self.cache / "installed"), str(self.folder))
            + f"\n$folder = '{self.folder}';\n$cache = '{self.cache}';\nrequire '{SETTINGS}';\n",
        )
        self.announce(self.url)
        self.configure("")
        self.forget_requests()


def installed(version, cache):
    """The folder of a new wiki, which is made once and kept under build/."""
    folder = cache / "installed"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (cache / "ready").exists():
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        wiki = Wiki(folder, version)
        wiki.maintenance(
            "install",
            *("--dbtype=sqlite", f"--dbname={NAME}", f"--dbpath={folder}/data"),
            *(f"--confpath={folder}", f"--server={wiki.url[:-1]}", "--scriptpath="),
            *("--skins=Vector", f"--pass={PASSWORD}", "Testwiki", "Admin"),
        )
        (folder / "LocalSettings.php").rename(folder / "installer.php")
        for table, column in [
            ("user", "user_registration"),
            ("revision", "rev_timestamp"),
            ("logging", "log_timestamp"),
            ("recentchanges", "rc_timestamp"),
        ]:
            wiki.sql(f"UPDATE {table} SET {column} = ?", stamp(INSTALLED))
        first = Wiki(cache / "first-use", version)
        first.lay_out(folder)
        first.maintenance("changePassword", "--user=Admin", f"--password={PASSWORD}")
        (first.folder / f"data/{NAME}.sqlite").replace(folder / f"data/{NAME}.sqlite")
        (cache / "ready").touch()
    return folder


@contextmanager
def mediawiki(folder, version="1.43", clock=START, settings="", copy_of=None):
    """A wiki with the account Admin and a main page, or else a copy of another as that now is.

    Its clock stands still at `clock`, or is the real one if that is None. Jobs run only on demand.
    """
    wiki = Wiki(folder, copy_of.version if copy_of else version)
    wiki.lay_out(copy_of.folder if copy_of else installed(version, wiki.cache))
    wiki.set_clock(copy_of.clock if copy_of else clock)
    wiki.configure(settings)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", wiki.port)) == 0

    command = [*wiki.php(), "-S", f"127.0.0.1:{wiki.port}", "-t", wiki.source]
    with running(command, folder, env=wiki.env) as process:
        wait_until(listens, process, folder)
        yield wiki


class Session:
    """A visitor to the API, logged in if a user is named."""

    def __init__(self, wiki, user=None, address="198.51.100.1", temporary=False):
        """Unless `temporary`, a logged-out visitor's edits bear the address."""
        self.wiki, self.cookies, self.tokens = wiki, SimpleCookie(), {}
        self.headers = {"X-Forwarded-For": address}
        if not (user or temporary):
            self.headers["X-Edit-As-Address"] = "1"
        if user:
            answer = self.call(
                "login", lgname=user, lgpassword=PASSWORD, lgtoken=self.token("login")
            )
            assert answer["login"]["result"] == "Success", answer

    def token(self, kind="csrf"):
        if kind not in self.tokens:
            answer = self.call("query", meta="tokens", type=kind)
            self.tokens[kind] = answer["query"]["tokens"][f"{kind}token"]
        return self.tokens[kind]

    def send(self, path, **parameters):
        """Lists are joined, bytes are sent as a file, and None and False are left out."""
        body = b""
        for name, value in parameters.items():
            if value is None or value is False:
                continue
            file = '; filename="upload.xml"' if isinstance(value, bytes) else ""
            text = "|".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)
            head = f'--boundary\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n'
            body += head.encode() + (value if file else text.encode()) + b"\r\n"
        headers = {
            "Content-Type": "multipart/form-data; boundary=boundary",
            "Cookie": "; ".join(f"{name}={c.coded_value}" for name, c in self.cookies.items()),
            **self.headers,
        }
        with closing(HTTPConnection("127.0.0.1", self.wiki.port, timeout=300)) as connection:
            connection.request("POST", path, body + b"--boundary--\r\n", headers)
            with connection.getresponse() as response:
                # The connection closes only once the updates that follow the answer are done.
                answer = response.fp.read()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
            self.tokens.clear()
        return answer

    def call(self, action, **parameters):
        form = {"action": action, "format": "json", "formatversion": 2}
        answer = json.loads(self.send("/api.php", **form, **parameters))
        if "error" in answer:
            raise Refused(action, answer["error"])
        return answer

    def post(self, action, **parameters):
        """An action that needs a token. Returns what the answer has under its name."""
        kind = action if action in ("rollback", "userrights", "patrol") else "csrf"
        return self.call(action, **parameters, token=self.token(kind))[action]
