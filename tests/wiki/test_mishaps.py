"""What `sync` refuses to do to a table, and how it gets over mishaps and awkward timing."""

import shutil
from datetime import timedelta

import pytest

from support.mediawiki import NAME, mediawiki
from support.wiki_database import assert_equals_wiki
from support.wiki_history import History
from support.wiki_sync import lists_of, sync


def test_a_wiki_does_not_replace_another_of_its_name(wiki, warehouse, tmp_path):
    History(wiki).edit("Harbour")
    sync(warehouse, wiki)
    rows = len(warehouse.rows())
    with mediawiki(tmp_path / "other") as other:
        assert f"--wiki {NAME}" in warehouse.run("sync", other.api, code=2).stderr
        assert list(sync(warehouse, other, "--wiki=other")["wikis"]) == ["other"]
        assert list(sync(warehouse, other)["wikis"]) == ["other"]
    assert len(warehouse.rows(row_filter=f"wiki_id = '{NAME}'")) == rows
    # Nor does a dump, which another wiki of the name might have at that site.
    stand_ins = ("--dumps-url=http://127.0.0.1:9", "--url=http://127.0.0.1:9")
    assert wiki.api in warehouse.run("sync", f"--wiki={NAME}", *stand_ins, code=2).stderr


@pytest.mark.parametrize("spared", [0, pytest.param(8192, marks=pytest.mark.more)])
def test_a_damaged_crawl_file_is_made_again(wiki, warehouse, spared):
    history = History(wiki)
    history.edit("Harbour")
    sync(warehouse, wiki)
    [file] = warehouse.path.rglob("*.crawl.sqlite")
    file.write_bytes(file.read_bytes()[:spared].ljust(file.stat().st_size, b"\xff"))
    history.edit("Harbour")
    done = warehouse.run("sync", wiki.api)
    assert "reading the wiki afresh" in done.stderr
    assert_equals_wiki(warehouse, wiki)


@pytest.mark.more
def test_revisions_that_the_wiki_has_purged_go_with_a_recheck(wiki, warehouse):
    history = History(wiki)
    for title in ("Gone", "Gone", "Kept", "Kept", "Kept"):
        history.edit(title)
    history.delete("Gone")
    wiki.configure(lists_of(2))
    sync(warehouse, wiki)
    wiki.maintenance("deleteArchivedRevisions", "--delete")
    sync(warehouse, wiki, "--recheck")
    assert_equals_wiki(warehouse, wiki)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give a wiki's address"),
        (("simplewiki",), "mwhist sync --wiki simplewiki"),
        (("--wiki=http://127.0.0.1:9/", "--dumps-url=http://127.0.0.1:9"), "mwhist sync ADDRESS"),
        (("--wiki=a,b", "--api=http://127.0.0.1:9/", "--dumps-url=http://127.0.0.1:9"), "WIKI=URL"),
    ],
)
def test_a_slip_on_the_command_line_shows_the_right_form(warehouse, arguments, message):
    assert message in warehouse.run("sync", *arguments, code=2).stderr


def test_a_wiki_that_is_installed_anew_replaces_nothing_unasked(wiki, warehouse):
    history = History(wiki)
    for _ in range(4):
        history.edit("Harbour")
    sync(warehouse, wiki)
    head = warehouse.head()
    wiki.sql("DELETE FROM revision WHERE rev_id > 1")
    wiki.sql("UPDATE revision SET rev_timestamp = '20260301000000'")
    assert "another history" in warehouse.run("sync", wiki.api, code=65).stderr
    shutil.rmtree(next(warehouse.path.rglob("crawls")))
    assert "no longer shows 5 of the 5" in warehouse.run("sync", wiki.api, code=65).stderr
    assert warehouse.head() == head
    sync(warehouse, wiki, "--assume-complete")
    assert [row["revision_id"] for row in warehouse.rows() if row["revision_id"]] == [1]


def test_a_new_page_that_is_suppressed_goes_with_the_next_sync(wiki, warehouse):
    history = History(wiki)
    for title in [*["Old"] * 9, "Private_address", "Later"]:
        history.edit(title)
    wiki.configure(lists_of(2))
    for _ in range(2):
        sync(warehouse, wiki)
    history.suppress_page("Private_address")
    sync(warehouse, wiki)
    assert_equals_wiki(warehouse, wiki)


@pytest.mark.more
def test_a_costly_recheck_needs_a_yes(wiki, warehouse):
    sync(warehouse, wiki)
    wiki.sql("UPDATE site_stats SET ss_total_edits = 30000000")
    assert "--yes" in warehouse.run("sync", wiki.api, "--recheck", code=2).stderr
    assert not sync(warehouse, wiki, "--recheck", "--yes")["recheck_due"]


@pytest.mark.more
def test_an_edit_in_the_second_of_a_rebuild_causes_no_other(wiki, warehouse):
    history = History(wiki)
    history.pause = timedelta
    history.edit("Harbour")
    sync(warehouse, wiki)
    history.edit("Harbour")
    assert not sync(warehouse, wiki)["rebuilt"]
    assert_equals_wiki(warehouse, wiki)


@pytest.mark.more
def test_a_revision_that_is_tagged_after_a_move_keeps_its_title(wiki, warehouse):
    history = History(wiki)
    sync(warehouse, wiki)
    history.wait(hours=1)
    tagged = history.edit("Harbour")
    for step in (lambda: history.move("Harbour", "Port"), lambda: history.tag(tagged, ["kept"])):
        sync(warehouse, wiki)
        history.wait(hours=1)
        step()
        history.wait(hours=1)
    assert not sync(warehouse, wiki)["rebuilt"]
    [row] = warehouse.rows(row_filter=f"revision_id = {tagged}")
    assert (row["page_title_historical"], row["revision_tags"]) == ("Harbour", ["kept"])


@pytest.mark.more
def test_a_deleted_revisions_comment_stays_hidden_until_it_is_shown(wiki, warehouse):
    history = History(wiki)
    revision = history.edit("Harbour")
    history.delete("Harbour")
    for change in ({"hide": ["comment"]}, {"hide": ["user"]}, {"show": ["comment"]}):
        history.set_visibility(revision, **change)
        sync(warehouse, wiki)
        assert_equals_wiki(warehouse, wiki)
