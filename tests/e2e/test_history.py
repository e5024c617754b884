"""The history of one page or one editor."""

import csv
import io

import pytest

from support import made_events, recording
from support.plain_metrics import wide_rows


def history(warehouse, *args):
    return warehouse.json("history", *args)["rows"]


def revision_ids(rows):
    return [row["revision_id"] for row in rows if row["revision_id"]]


def ids_in_snapshot(matches):
    edits = [row for row in wide_rows("2026-02") if row.revision_id and matches(row)]
    return [e.revision_id for e in sorted(edits, key=lambda e: (e.event_timestamp, e.revision_id))]


def ingest(warehouse, *events):
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.json", events))


def test_a_page_is_found_by_any_title_that_it_has_had(warehouse):
    talk, later, article = (made_events.edit(id, f"2026-03-0{id}T10:00:00") for id in (1, 2, 3))
    talk["page"] |= {"page_title": "Talk:Ödön's_=1+1", "namespace_id": 1}
    later["page"] |= {"page_id": 1, "page_title": "User_talk:Moved", "namespace_id": 3}
    later["revision"]["rev_parent_id"] = 1
    article["page"]["page_title"] = "Tron:_Legacy"
    ingest(warehouse, talk, later, article)
    for asked in (
        ["--page", "talk: ödön's  =1+1 "],
        ["--page=User_Talk:moved"],
        ["--page=Moved", "--namespace=3"],
        ["--page-id=1"],
    ):
        rows = history(warehouse, *asked)
        assert [(row["action"], row["title"]) for row in rows] == [
            ("create", "Ödön's_=1+1"),
            ("edit", "Moved"),
        ]
    assert revision_ids(history(warehouse, "--page=Tron: Legacy")) == [3]
    assert revision_ids(history(warehouse, "--page-id=1", "--from=2026-03-02")) == [2]


def test_an_editor_is_found_by_any_name_that_they_have_had(february):
    edits = [row for row in wide_rows("2026-02") if row.revision_id]
    renamed = next(e for e in edits if e.editor != e.event_user_text_historical)
    wiki, user = renamed.wiki_db, renamed.event_user_id
    expected = ids_in_snapshot(lambda row: (row.wiki_db, row.event_user_id) == (wiki, user))
    for asked in (
        ["--editor", renamed.event_user_text_historical],
        ["--editor", "User:" + renamed.editor.replace(" ", "_")],
        ["--editor-id", user],
    ):
        rows = history(february, "--wiki", wiki, *asked)
        assert revision_ids(rows) == expected
        assert {"register", "rename"} <= {row["action"] for row in rows}

    guest = next(e for e in edits if e.event_user_is_anonymous)
    rows = history(february, "--wiki", guest.wiki_db, "--editor", guest.editor)
    assert revision_ids(rows) == ids_in_snapshot(
        lambda row: (row.wiki_db, row.editor) == (guest.wiki_db, guest.editor)
    )


def test_it_shows_nothing_that_is_hidden(warehouse):
    edits = [made_events.edit(id, f"2026-03-01T1{id}:00:00") for id in (1, 2, 3)]
    noon = made_events.utc("2026-03-01T18:00:00")
    ingest(warehouse, *edits)
    assert revision_ids(history(warehouse, "--editor=alice")) == [1, 2, 3]
    warehouse.run("tag", "before")
    ingest(
        warehouse,
        made_events.visibility_change(
            made_events.meta(noon, "hiding"), "alphawiki", 1, edits[0]["revision"], ["user"]
        ),
        made_events.page_change(
            made_events.meta(noon, "suppression"),
            *("alphawiki", "delete", noon, edits[1]["page"], edits[1]["revision"]),
        ),
    )
    assert revision_ids(history(warehouse, "--editor=Alice")) == [3]
    assert [row["editor"] for row in history(warehouse, "--page=Page 1")] == [None]
    assert "no page that was ever" in warehouse.run("history", "--page=Page 2", code=2).stderr
    assert {(r["title"], r["editor"]) for r in history(warehouse, "--page-id=2")} == {(None, None)}
    assert revision_ids(history(warehouse, "--editor=Alice", "--at=before")) == [3]


def test_titles_and_addresses_are_read_as_the_wiki_reads_them(march):
    local = history(march, "--wiki=betawiki", "--page=Diskussion:Zürich")
    assert local == history(march, "--wiki=betawiki", "--page=Talk:Zürich", "--namespace=1") != []
    assert len(history(march, "--wiki=alphawiki", "--editor=2001:db8::4a")) == 4
    # Its revisions went to another page.
    assert history(march, "--wiki=alphawiki", "--page-id=1")[0]["title"] == "Main_Page"


def test_a_title_cannot_run_as_a_formula(warehouse):
    event = made_events.edit(1, "2026-03-01T10:00:00")
    event["page"]["page_title"] = "={0}+1"
    ingest(warehouse, event)
    printed = warehouse.run("history", "--page", "={0}+1", "--format=csv").stdout
    assert [row["title"] for row in csv.DictReader(io.StringIO(printed))] == ["'={0}+1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "exactly one of"),
        (["--page=A", "--editor=B"], "exactly one of"),
        (["--page-id=1"], "name one with --wiki"),
        (["--page=Overleg:Niets"], "give --namespace"),
        (["--editor=Nobody at all"], "no editor who was ever called"),
    ],
)
def test_a_mistake_is_told_the_remedy(march, arguments, message):
    assert message in march.run("history", *arguments, code=2).stderr
