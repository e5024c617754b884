"""What `./dev package` has left in dist/, on a Debian with no conda, compiler or checkout."""

import os
import re
import ssl
import subprocess
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support import recording
from support.recording import ROOT

DEBIAN = ROOT / ".env/debian"
TARBALL = "'/opt/any where/mwhist'"


def only(pattern):
    [package] = (ROOT / "dist").glob(pattern)
    return package


class Debian:
    def __init__(self, root):
        self.root = root

    def run(self, script, user="nobody", check=True):
        """In a new shell, in /home, with none of this process's variables."""
        enter = 'mount -t proc proc "$0/proc" && exec chroot --userspec="$1" "$0" /bin/sh -ec "$2"'
        done = subprocess.run(
            ["unshare", "--mount", "sh", "-c", enter, self.root, user, f"cd /home\n{script}"],
            env={"PATH": "/usr/sbin:/usr/bin", "AWS_EC2_METADATA_DISABLED": "true"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0 or not check, done.stdout
        return done.stdout


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    """With the tarball unpacked, as root."""
    if not DEBIAN.is_dir() or subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        pytest.skip("a plain Debian needs debootstrap, and root with the right to mount")
    root = tmp_path_factory.mktemp("debian") / "root"
    subprocess.run(["cp", "--archive", DEBIAN, root], check=True)
    subprocess.run(["cp", only("*.whl"), only("*.tar.gz"), root / "srv"], check=True)
    (root / "home").chmod(0o777)
    debian = Debian(root)
    debian.run(
        f"mkdir -p {TARBALL}; tar -xf /srv/*.tar.gz --strip-components=1 -C {TARBALL}\n"
        f"ln -s {TARBALL}/bin/mwhist /usr/bin/from-tarball",
        user="root",
    )
    yield debian
    subprocess.run(["rm", "-rf", root], check=True)


def test_the_wheel_leads_to_a_data_frame(debian, march):
    printed = debian.run(
        """mkdir wheel; cd wheel; python3 -m venv venv
        venv/bin/pip install --quiet --no-compile --no-cache-dir --no-index -f /srv /srv/mwhist*.whl
        venv/bin/mwhist demo >/dev/null
        venv/bin/mwhist sql --format csv 'FROM history' | head -1 >/dev/null
        venv/bin/python -c 'if 1:
            import mwhist
            edits = mwhist.open("warehouse").metric("edits").to_pandas()
            print(edits.edits.sum(), edits.edits.dtype, mwhist.Program().run("status")["rows"])'"""
    )
    edits = sum(row["edits"] for row in march.json("metric", "edits")["rows"])
    assert printed == f"{edits} int64 {len(march.rows())}\n"


def test_the_tarball_reads_a_warehouse_that_was_sent_and_is_read_only(debian, march):
    subprocess.run(["cp", "-r", march.path, debian.root / "srv/sent"], check=True)
    # The query has to spill.
    printed = debian.run(
        """mkdir tarball; cd tarball; export MWHIST_WAREHOUSE=/srv/sent
        from-tarball report >/dev/null
        from-tarball check >/dev/null
        from-tarball --memory-limit 256MB sql --format csv \\
          'SELECT count(DISTINCT md5(range::TEXT)) AS n FROM range(5000000)'
        from-tarball metric edits --format csv 2>/dev/null
        from-tarball relocate --to own >/dev/null
        from-tarball --warehouse own tag mine >/dev/null"""
    )
    assert printed == "n\n5000000\n" + march.run("metric", "edits", "--format=csv").stdout


def test_duckdb_finds_its_extension_and_the_program_its_recording(debian):
    printed = debian.run(
        f"""mkdir demo; cd demo; from-tarball demo >/dev/null
        {TARBALL}/bin/duckdb -unsigned -csv -noheader -c \\
          "LOAD '$(echo {TARBALL}/duckdb/*/*/*/httpfs*)'; SELECT current_setting('http_retries')"
        from-tarball reconcile {TARBALL}/share/mwhist/recording/dumps/2026-03 --snapshot 2026-03"""
    )
    assert printed.startswith("3\n")
    assert f"2026-03 is the baseline of {len(recording.WIKIS)} wikis" in printed


@pytest.fixture
def https(tmp_path):
    """A server that refuses everything, with a certificate of its own making."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    subprocess.run(
        [*request.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_error(403)

        do_HEAD = do_GET

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.certificate, server.requests = certificate, 0
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "command",
    [
        "from-tarball status --catalog {url}",
        "AWS_ENDPOINT_URL={url} AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b from-tarball report"
        " s3://lake/report.html",
    ],
    ids=["HTTP", "S3"],
)
def test_it_trusts_the_systems_certificates_and_no_others(debian, https, command):
    url = f"https://127.0.0.1:{https.server_port}"
    script = f"HOME=/home {command.format(url=url)} --retry-timeout 0"
    assert "certificate" in debian.run(script, check=False)
    assert https.requests == 0
    with (debian.root / "etc/ssl/certs/ca-certificates.crt").open("a") as trusted:
        trusted.write(https.certificate.read_text())
    debian.run(script, check=False)
    assert https.requests > 0


def test_both_have_the_same_files_with_their_licences_and_nothing_of_the_toolchains_place():
    assert re.fullmatch(
        r"mwhist-.*-py3-none-manylinux_2_(1.|2[0-8])_x86_64.whl", only("*.whl").name
    )
    with zipfile.ZipFile(only("*.whl")) as wheel, tarfile.open(only("*.tar.gz")) as tarball:
        files = {member.name.split("/", 1)[1] for member in tarball if member.isfile()}
        assert {f"mwhist/prefix/{name}" for name in files} < set(wheel.namelist())
        toolchain = os.environ["CONDA_PREFIX"].encode()
        assert [name for name in wheel.namelist() if toolchain in wheel.read(name)] == []
        index = wheel.read("mwhist/prefix/share/licenses/README").decode()
    licensed = {name.split("/")[2] for name in files if name.startswith("share/licenses/")}
    assert {"libarrow", "libduckdb", "openssl", "libstdcxx", "icu", "cli11"} < licensed
    # The GPL without an exception would reach the whole program.
    assert not re.search(r": GPL-[\d.]+-[a-z-]+$", index, re.MULTILINE)
