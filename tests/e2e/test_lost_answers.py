"""An answer that is wrong, or does not reach its reader, is an error."""

import json
import random
import resource
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.foreign import add_file, local
from support.warehouse import PROGRAM, finish

DIGEST = "SELECT count(*) AS n, sum(hash(history))::VARCHAR AS digest FROM history"


def refusals_of_flips(path, answer, flips):
    """Flips one bit at a time. `answer` must stay the same or fail, and return None for that."""
    whole, right, places = path.read_bytes(), answer(), random.Random(0)
    assert right
    refused = 0
    for _ in range(flips):
        damaged = bytearray(whole)
        at = places.randrange(len(whole))
        damaged[at] ^= 1 << places.randrange(8)
        path.write_bytes(damaged)
        found = answer()
        assert found in (right, None), f"byte {at} of {len(whole)}"
        refused += found is None
    path.write_bytes(whole)
    return refused


def digest(warehouse, *args):
    result = warehouse.run("sql", "--format=csv", DIGEST, *args, code=(0, 1))
    return None if result.returncode else result.stdout


def test_a_flipped_bit_is_not_exported(february):
    def exported():
        failed = february.run("export", "rows.jsonl", code=(0, 1)).returncode
        return None if failed else sorted((february.folder / "rows.jsonl").read_bytes().split())

    path = max(february.path.rglob("*month=*/*.parquet"), key=lambda file: file.stat().st_size)
    assert refusals_of_flips(path, exported, 20) >= 10


@pytest.mark.parametrize("pattern", ["*-deletes.parquet", "*-m0.avro", "snap-*.avro"])
def test_a_flipped_bit_in_deletes_or_manifests_changes_no_answer(february, pattern):
    february.ingest("--day", "2026-03-01")
    folder = local(february.table().location())
    path = max(folder.rglob(pattern), key=lambda file: file.stat().st_mtime)
    assert refusals_of_flips(path, lambda: digest(february), 20) >= 5


@pytest.mark.parametrize("writer", ["another engine", "ours"])
def test_a_flipped_bit_in_a_large_file_changes_no_answer(warehouse, writer):
    numbers = random.Random(1)
    rows = pa.table({"n": [numbers.getrandbits(62) for _ in range(100_000)]})
    catalog = warehouse.catalog()
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", rows.schema)
    pq.write_table(rows, warehouse.folder / "a.parquet", write_page_checksum=True)
    add_file(table, warehouse.folder / "a.parquet", len(rows))
    if writer == "ours":
        warehouse.run("maintain", "rewrite-data-files", "--rewrite-all", "--table=db.t")
    [task] = table.refresh().scan().plan_files()
    path = local(task.file.file_path)
    assert path.stat().st_size > 500_000
    assert refusals_of_flips(path, lambda: digest(warehouse, "--table=db.t"), 8) == 8


@pytest.mark.parametrize(
    "command",
    [
        ("sql", "SELECT 1"),
        ("sql", "--format=csv", "FROM history"),
        ("sql", "--format=json", "SELECT 1"),
        ("metric", "edits"),
        ("--json", "metric", "edits"),
        ("changes", "--since=2026-03-01"),
        ("inspect", "files"),
        ("maintain", "--dry-run"),
        ("status",),
    ],
    ids=" ".join,
)
def test_an_answer_that_cannot_be_written_is_an_error(march, command):
    with Path("/dev/full").open("w") as full:
        process = subprocess.Popen(
            [PROGRAM, *march.arguments(), *command], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert "cannot write" in finish(process, code=1, stdin=None).stderr


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ((), 2),
        (("statsu",), 2),
        (("wait", "--day=2026-03-11", "--timeout=0"), 75),
        (("changes", "--since=2026-03-10"), 0),
    ],
)
def test_a_message_that_cannot_be_written_changes_no_exit_code(march, command, code):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [PROGRAM, *march.arguments(), *command], stdout=subprocess.DEVNULL, stderr=full
        )
    assert done.returncode == code


@pytest.mark.parametrize("form", ["csv", "json"])
def test_two_queries_do_not_fit_one_answer(march, form):
    result = march.run("sql", f"--format={form}", "SELECT 111; SELECT 222", code=2)
    assert "only one query's rows" in result.stderr
    assert not result.stdout
    assert {"111", "222"} <= set(march.run("sql", "SELECT 111; SELECT 222").stdout.split())


@pytest.mark.parametrize(
    ("first", "printed"),
    [
        ("EXPLAIN SELECT 1", "Physical Plan"),
        ("CALL range(111, 112)", "111"),
        ("PREPARE p AS SELECT 111; EXECUTE p", "111"),
        (
            "CREATE TABLE t(a INT); WITH w(a) AS (SELECT 111) INSERT INTO t FROM w RETURNING a",
            "111",
        ),
    ],
)
def test_what_other_statements_print_goes_to_standard_error(march, first, printed):
    result = march.run("sql", "--format=json", f"{first}; WITH w AS (SELECT 2 AS b) FROM w")
    assert json.loads(result.stdout) == [{"b": 2}]
    assert printed in result.stderr


@pytest.mark.parametrize("command", [("report", "out.html"), ("export", "out.csv")], ids=" ".join)
def test_a_failed_write_leaves_the_last_file_and_a_good_one_follows_links(march, tmp_path, command):
    verb, name = command
    (tmp_path / "target").write_text("the last one")
    (tmp_path / "target").chmod(0o640)
    (tmp_path / name).symlink_to("target")
    failed = subprocess.run(
        [PROGRAM, *march.arguments(), verb, tmp_path / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (failed.returncode, "too large" in failed.stderr) == (1, True)
    assert (tmp_path / name).read_text() == "the last one"
    assert len(list(tmp_path.iterdir())) == 2

    march.run(verb, tmp_path / name)
    after = (tmp_path / "target").stat()
    assert (after.st_size > 100_000, after.st_mode & 0o777) == (True, 0o640)
