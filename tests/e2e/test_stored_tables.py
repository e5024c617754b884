"""Tables that earlier releases wrote must keep opening. Never make a stored table again.

Iceberg stores absolute paths, so these tables live under /proc/self/cwd, which is wherever they are
unpacked. A release with a new format adds its own, made by `start`.
"""

import tarfile

import pytest

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.state import assert_same_state, state
from support.warehouse import Warehouse

STORED = sorted((recording.ROOT / "tests/stored").glob("format-*.tar.xz"))


def unpacked(archive, folder, monkeypatch):
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    monkeypatch.chdir(folder)
    return Warehouse(folder)


def start(warehouse):
    warehouse.reconcile("2026-01", recording.history("2026-01"), "--wiki", "betawiki")
    warehouse.ingest("--from", "2026-02-01", "--to", "2026-02-02")
    warehouse.ingest("--day", "2026-03-02", "--no-gate")


def carry_on(warehouse):
    """With no namespace map given, and a reconcile that needs the patch log."""
    warehouse.run("ingest", recording.EVENTS, "--day", "2026-03-01", "--no-gate")
    warehouse.reconcile("2026-02")


@pytest.mark.parametrize("archive", STORED, ids=lambda path: path.name)
@pytest.mark.parametrize(
    "index",
    [[], pytest.param(["--index-dir", "new"], marks=pytest.mark.more)],
    ids=["its index", "a new index"],
)
def test_a_stored_table_opens_and_carries_on(tmp_path, monkeypatch, archive, index):
    stored, fresh = (
        unpacked(archive, tmp_path / "stored", monkeypatch),
        Warehouse(tmp_path / "fresh"),
    )
    start(fresh)

    # Those releases left the revisions of page 2 behind when page 132 was restored at its title.
    elsewhere = "page_id IS NULL OR page_id NOT IN (2, 132)"
    assert_same_rows(stored.rows(row_filter=elsewhere), fresh.rows(row_filter=elsewhere))
    for key in ("baselines", "complete_days", "gaps", "watermark", "rows"):
        assert stored.json("status")[key] == fresh.json("status")[key]
    stored.run("check")
    assert stored.json("ingest", recording.EVENTS, "--day", "2026-02-01", *index)["rows_added"] == 0
    assert_same_rows(stored.rows(), fresh.rows(), RUN_COLUMNS)

    carry_on(stored)
    carry_on(fresh)
    assert_same_rows(stored.rows(), fresh.rows())
    # The events from before the migration came with no redirect flags.
    assert_same_state(stored, fresh, ignore=["page_is_redirect"])
    stored.run("check")
    assert stored.table().properties["mwhist.format-version"] == "4"
    for name, value in fresh.table().properties.items():
        assert "parquet" not in name or stored.table().properties[name] == value


def test_an_earlier_table_gains_its_state_with_redirects_unknown(tmp_path, monkeypatch):
    stored = unpacked(STORED[0], tmp_path / "stored", monkeypatch)
    views = ("FROM page_state", "FROM user_state")
    worked_out = [stored.sql(view) for view in views]
    stored.ingest("--day", "2026-02-01")
    for view, rows in zip(views, worked_out, strict=True):
        assert_same_rows(stored.sql(view), rows)
    assert {page["page_is_redirect"] for page in state(stored, "pages").values()} == {None}

    stored.reconcile("2026-02")
    assert {page["page_is_redirect"] for page in state(stored, "pages").values()} >= {True, False}


def test_a_table_of_a_newer_format_is_refused(february):
    with february.table().transaction() as change:
        change.set_properties({"mwhist.format-version": "5"})
    for command in (["status"], ["ingest", recording.EVENTS], ["maintain"]):
        assert "upgrade mwhist" in february.run(*command, code=1).stderr


def test_an_earlier_tables_metrics_are_in_doubt_until_its_next_reconcile(tmp_path, monkeypatch):
    def january(metric):
        asked = ("metric", metric, "--wiki=betawiki", "--from=2026-01", "--to=2026-01")
        [row] = stored.json(*asked)["rows"]
        return row

    stored = unpacked(STORED[2], tmp_path / "stored", monkeypatch)
    assert january("bytes-changed")["is_final"]
    before = january("new-pages")
    assert before["caveats"] == "derived state, unknown redirects"
    stored.ingest("--day=2026-02-03")
    assert january("new-pages")["caveats"] == before["caveats"]
    stored.reconcile("2026-03")
    after = january("new-pages")
    assert after["caveats"] == ""
    assert after["new_pages"] < before["new_pages"]
