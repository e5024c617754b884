"""What `sync` refuses to do to a table, and how it gets over a damaged crawl file."""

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
