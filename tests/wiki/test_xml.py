"""The XML that MediaWiki's dumpBackup writes, against the wiki's database."""

import pytest

from support import wiki_database
from support.compare import assert_same_rows
from support.mediawiki import mediawiki
from support.warehouse import Warehouse
from support.wiki_history import STEPS, History
from support.wiki_state import assert_has_pages, assert_has_users

# One of each kind of log entry that has parameters, and of what changes a revision's element.
FEW_STEPS = ["account", "move_over_redirect", "restoration", "merge", "rename", "rights", "block"]
FEW_STEPS += ["import", "hiding", "log_hiding"]


@pytest.mark.parametrize(
    ("version", "steps"),
    [
        ("1.43", FEW_STEPS),
        *(pytest.param(version, STEPS, marks=pytest.mark.more) for version in ("1.43", "1.39")),
    ],
)
def test_full_and_stub_dumps_give_the_wikis_live_history(tmp_path, version, steps):
    def dumped(name, *options):
        (tmp_path / name).write_bytes(wiki.maintenance("dumpBackup", "--quiet", *options))
        return tmp_path / name

    with mediawiki(tmp_path / "wiki", version) as wiki:
        history = History(wiki, seed=1).run(steps=steps)
        history.post("block", user=history.an_account(), nocreate=True)
        log = dumped("log.xml", "--logs")
        stub = Warehouse(tmp_path / "stub")
        done = stub.run("reconcile", dumped("current.xml", "--current"), log, code=65)
        assert "only the current revision" in done.stderr

        report = stub.json("reconcile", dumped("stub.xml", "--full", "--stub"), log)
        assert not any("unreadable" in note for note in report["unknown"])
        rows = stub.rows()
        wiki_database.assert_has_revisions(rows, wiki, archived=False, ignore=["revision_tags"])
        wiki_database.assert_has_log(rows, wiki)
        wiki_database.assert_hides(rows, wiki)
        assert_has_pages(stub, wiki, deleted=False)
        assert_has_users(stub, wiki, is_dump=True)
        parents = {id: r.parent_id for id, r in wiki_database.revisions(wiki).items()}
        for row in rows:
            if row["event_entity"] == "revision":
                assert row["revision_parent_id"] == parents[row["revision_id"]]

        full = Warehouse(tmp_path / "full")
        full.run("reconcile", dumped("full.xml", "--full", "--schema-version=0.10"), log)
        assert_same_rows(full.rows(), rows)
