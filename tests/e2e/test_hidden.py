"""What a wiki has hidden shows only in `history`, `changes` and `export --unmasked`."""

import pytest

from support import made_events, recording
from support.naive_model import PARTS

# The two views of the state are raw, as `history` is.
VIEWS = [
    path.stem
    for path in (recording.ROOT / "sql/views").iterdir()
    if "CREATE VIEW" in path.read_text() and not path.stem.endswith("_state")
]
METRICS = [path.stem for path in (recording.ROOT / "sql/metrics").iterdir()]
SECRET = {**made_events.ALICE, "user_id": 9001, "user_text": "Secret Author"}


def change(kind, hour, id, title="Plain", editor=made_events.ALICE, hidden=(), prior=None):
    """An event of page 9001 that shows the revision `id`."""
    time = made_events.utc(f"2026-03-10T{hour:02}:00:00")
    page = {"page_id": 9001, "page_title": title, "namespace_id": 0}
    return made_events.page_change(
        made_events.meta(time, f"{kind}-{hour}"), "alphawiki", kind, time, page,
        shown(id, editor, hidden), editor, prior and {"revision": prior},
    )  # fmt: skip


def shown(id, editor=SECRET, hidden=()):
    return {
        "rev_id": 90000 + id,
        "rev_dt": f"2026-03-10T{id:02}:00:00Z",
        "rev_parent_id": 90000 + id - 1 if id > 1 else 0,
        "rev_sha1": "secrethash" if editor == SECRET else f"hash{id}",
        "rev_size": 5,
        **({"editor": editor} if editor else {}),
        **made_events.visibility_flags(hidden),
    }


def ingest(warehouse, *events):
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.json", events))


def answers(warehouse, *options):
    """All that the views and an export give."""
    warehouse.run("export", "public.csv", *options)
    tables = [*VIEWS, "uniform(history)"]
    return {
        **{
            name: warehouse.run("sql", f"FROM {name}", "--format=csv", *options).stdout
            for name in tables
        },
        "export": (warehouse.folder / "public.csv").read_text(),
    }


def leaks(texts):
    return [name for name, text in texts.items() if "secret" in text.lower()]


def test_a_suppressed_page_shows_in_no_answer(february):
    ingest(february, change("create", 1, 1, "Secret_title", SECRET))
    assert {"pages", "users", "edits", "mediawiki_history", "export"} <= set(
        leaks(answers(february))
    )
    ingest(february, change("delete", 9, 1, "Secret_title", None, PARTS))
    texts = answers(february)
    for name in METRICS:
        texts[name] = february.run("metric", name, "--top=999", "--format=csv").stdout
    february.run("report", "report.html")
    texts["report"] = (
        (february.folder / "report.html")
        .read_text()
        .partition('id="data"')[2]
        .partition("</script>")[0]
    )
    assert "top-pages" in texts["report"]
    assert leaks(texts) == []
    assert "Secret_title" in february.run("changes", "--since=2026-03-01").stdout


@pytest.mark.parametrize(
    "later",
    [
        change("edit", 2, 2, prior=shown(1, hidden=["user", "text"])),
        change("move", 2, 2, prior=shown(1, hidden=["user", "text"])),
        change("undelete", 2, 1, hidden=["user", "text"]),
        change("delete", 2, 1, hidden=["user", "text"]),
    ],
    ids=lambda event: event["page_change_kind"],
)
def test_a_flag_on_any_event_hides(warehouse, later):
    ingest(warehouse, change("create", 1, 1, editor=SECRET))
    ingest(warehouse, later)
    assert leaks(answers(warehouse)) == []


def rankings(warehouse, *options):
    names = ("top-editors", "top-pages")
    return {name: warehouse.run("metric", name, "--top=999", *options).stdout for name in names}


@pytest.mark.parametrize("at_once", [False, True])
def test_a_name_that_only_a_hidden_revision_shows_is_withheld(warehouse, at_once):
    renamed = made_events.ALICE | {"user_text": "Secret name"}
    edits = [change("create", 1, 1), change("edit", 2, 2, editor=renamed)]
    hiding = change("visibility_change", 3, 2, hidden=["user"])
    for events in [[*edits, hiding]] if at_once else [edits, [hiding]]:
        ingest(warehouse, *events)
    assert leaks(answers(warehouse) | rankings(warehouse)) == []
    assert warehouse.sql("SELECT user_text FROM users") == [{"user_text": "Alice"}]
    ingest(warehouse, change("visibility_change", 4, 2))
    assert warehouse.sql("SELECT user_text FROM users") == [{"user_text": "Secret name"}]


def test_an_earlier_version_withholds_what_was_hidden_since(warehouse):
    ingest(warehouse, change("create", 1, 1, "Secret_title", SECRET))
    warehouse.run("tag", "paper")
    assert len(leaks(rankings(warehouse, "--at=paper"))) == 2
    ingest(warehouse, change("delete", 9, 1, "Secret_title", None, PARTS))
    assert leaks(answers(warehouse, "--at=paper") | rankings(warehouse, "--at=paper")) == []
    [row] = warehouse.json("metric", "top-editors", "--at=paper")["rows"]
    assert (row["editor"], row["edit_count"]) == (None, 1)


def test_only_a_change_of_visibility_shows_a_part_again(warehouse):
    def parts():
        return warehouse.rows(row_filter="revision_id = 90001")[0]["revision_deleted_parts"]

    ingest(warehouse, change("create", 1, 1), change("edit", 2, 2, prior=shown(1, hidden=["user"])))
    ingest(warehouse, change("edit", 3, 3, prior=shown(1)), change("undelete", 4, 1))
    assert parts() == ["user"]
    ingest(
        warehouse,
        change("visibility_change", 5, 1, hidden=["comment"], prior=shown(1, hidden=["user"])),
    )
    assert parts() == ["comment"]
    ingest(warehouse, change("undelete", 6, 1, hidden=["text"]))
    assert parts() == ["text", "comment"]


def test_drift_gives_no_value_that_a_wiki_can_hide(february):
    february.ingest(*recording.MARCH)
    measured = february.json("drift", recording.dumps("2026-03"), "--snapshot=2026-03")
    reconciled = february.json("reconcile", recording.dumps("2026-03"), "--snapshot=2026-03")
    for drift in (measured, reconciled["drift"], february.json("drift")):
        examples = drift["entities"]["revision"]["examples"]
        for column in ("event_user_text_historical", "event_user_id", "revision_text_sha1"):
            assert {(one["events"], one["snapshot"]) for one in examples[column]} == {(None, None)}
        assert examples["revision_deleted_parts"][0]["snapshot"]
