"""What goes wrong around a run: the index, the disk, the folders, and mistaken input."""

import bz2
import re
import resource
import shutil
import subprocess

import pytest

from support import recording
from support.compare import assert_same_rows
from support.foreign import add_file, local, remove_file
from support.warehouse import PROGRAM


def flip_bytes(path):
    path.write_bytes(bytes(byte ^ 1 for byte in path.read_bytes()))


@pytest.mark.parametrize("files", ["*.segment", "state-*"])
@pytest.mark.parametrize(
    "damage", [flip_bytes, lambda path: path.write_bytes(b""), lambda path: path.unlink()]
)
def test_a_damaged_index_is_rebuilt(february, march, files, damage):
    february.ingest("--from", "2026-03-01", "--to", "2026-03-05")
    damaged = list(february.path.glob(f"index/*/{files}"))
    assert damaged
    for path in damaged:
        damage(path)
    february.ingest("--from", "2026-03-06", "--to", "2026-03-10")
    assert_same_rows(february.rows(), march.rows())


@pytest.mark.parametrize(
    "job",
    [
        ["ingest", recording.EVENTS],
        ["reconcile", recording.history("2026-03"), "--snapshot", "2026-03"],
    ],
    ids=["ingest", "reconcile"],
)
def test_a_disk_that_takes_no_more_gives_an_error_and_an_intact_table(february, job):
    rows, files = february.rows(), set(february.path.rglob("*.parquet"))
    done = subprocess.run(
        [PROGRAM, "--warehouse", february.path, *job],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert "File too large" in done.stderr and str(february.path) in done.stderr
    assert set(february.path.rglob("*.parquet")) == files
    assert_same_rows(february.rows(), rows)


@pytest.mark.parametrize("lost", ["2026-01", "2026-03"], ids=["of the baseline", "of the events"])
def test_a_snapshot_that_lacks_a_month_does_not_replace_a_fuller_table(february, lost):
    february.ingest("--day", "2026-03-01")
    head = february.head()
    dump = next((recording.ROOT / "data/recording/dumps/2026-03/betawiki").iterdir())
    lines = bz2.decompress(dump.read_bytes()).split(b"\n")[:-1]
    kept = [line + b"\n" for line in lines if not line.split(b"\t")[4].startswith(lost.encode())]
    partial = february.folder / "betawiki.tsv"
    partial.write_bytes(b"".join(kept))

    assert re.search(f"betawiki.* {lost}", february.reconcile("2026-03", partial, code=65).stderr)
    assert february.head() == head
    february.reconcile("2026-03", partial, "--allow-missing-months")
    assert february.head() != head
    february.run("wait", f"--day={lost}-01", "--timeout=0", code=75)


def test_a_reconcile_replaces_a_lost_file_of_the_baseline(february):
    next(february.path.rglob("*month=2026-01/*.parquet")).unlink()
    assert "the snapshot replaces it" in february.reconcile("2026-02").stderr
    assert_same_rows(february.rows(), recording.projected("2026-02"))


def test_a_file_that_cannot_be_opened_is_not_taken_for_lost(february):
    file = next(february.path.rglob("*month=2026-01/*.parquet"))
    head, whole = february.head(), file.read_bytes()
    file.unlink()
    file.symlink_to(file)
    assert "levels of symbolic links" in february.reconcile("2026-02", code=1).stderr
    result = february.run("check", code=1)
    assert "levels of symbolic links" in result.stderr
    assert not result.stdout
    file.unlink()
    file.write_bytes(whole)
    assert february.head() == head


@pytest.mark.parametrize("removed", ["the copy", "the original"])
def test_a_duplicate_that_comes_and_goes_leaves_the_index_right(february, removed):
    february.ingest("--day", "2026-03-01")
    rows = february.rows()
    [task] = february.table().scan("event_timestamp >= '2026-03-01T00:00:00+00:00'").plan_files()
    ours = task.file
    copy = shutil.copy(local(ours.file_path), february.folder / "copy.parquet")
    add_file(february.table(), copy, ours.record_count, [ours.partition[0]])
    # Whether or not it must patch a repeated row, it first brings the index up to date.
    assert "more than once" in february.ingest("--day", "2026-03-01", code=(0, 1)).stderr
    remove_file(february.table(), copy if removed == "the copy" else ours.file_path)

    assert not february.ingest("--day", "2026-03-01").stderr
    assert_same_rows(february.rows(), rows)
    assert february.json("check")["index"] == "in-step"


def test_a_snapshot_that_is_cut_short_or_mislabelled_is_refused(february):
    dump = next((recording.ROOT / "data/recording/dumps/2026-02/betawiki").iterdir())
    short = february.folder / "betawiki.tsv"
    short.write_bytes(b"\n".join(bz2.decompress(dump.read_bytes()).split(b"\n")[:-300]))
    assert "cut short" in february.reconcile("2026-02", short, code=65).stderr
    assert "cut short" in february.reconcile("2026-05", short, code=65).stderr
    assert "has not ended" in february.reconcile("2999-01", short, code=2).stderr


def test_nothing_is_written_through_a_copy_or_over_a_lost_catalog(february):
    files = set(february.path.rglob("*"))
    copy = shutil.copytree(february.path, february.folder / "copy")
    for command in (["ingest", recording.EVENTS], ["tag", "paper"]):
        assert "is a copy" in february.run(*command, "--warehouse", copy, code=1).stderr
    assert set(february.path.rglob("*")) == files

    (february.path / "catalog.db").unlink()
    assert "restore its catalog" in february.ingest(code=1).stderr
    shutil.rmtree(february.path)
    assert "Moved from" in february.run("status", "--warehouse", copy).stdout


def test_options_beat_variables_and_variables_beat_the_settings_file(february):
    def table_sought(*args, **env):
        return february.run("status", *args, env=env, code=1).stderr

    (february.folder / "mwhist.toml").write_text('table = "from.file"\nmemory_limit = "1GB"\n')
    assert "from.file" in table_sought()
    assert "from.variable" in table_sought(MWHIST_TABLE="from.variable")
    assert "from.option" in table_sought("--table", "from.option", MWHIST_TABLE="from.variable")
    (february.folder / "other.toml").write_text("memory-limt = 1\n")
    assert (
        "other.toml" in february.run("status", env={"MWHIST_CONFIG": "other.toml"}, code=2).stderr
    )
