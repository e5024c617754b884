"""`status` counts missing parents and skipped revision ids."""

import json

from support.made_events import edit


def edits(*revisions, wiki="alphawiki"):
    """Each is an id, its parent's, and perhaps a time of long before its delivery."""
    lines = []
    for id, parent, *time in revisions:
        event = edit(id, time[0] if time else "2026-03-01T12:00", wiki, "2026-03-01T12:00")
        event["revision"]["rev_parent_id"] = parent
        lines.append(json.dumps(event))
    return "\n".join(lines)


def signs(warehouse, *args):
    found = warehouse.json("status", *args)["signs_of_loss"]
    return {wiki: (s["missing_parents"], s["skipped_revision_ids"]) for wiki, s in found.items()}


def test_with_no_baseline_only_what_came_since_the_first_event_counts(warehouse):
    old = (40, 39, "2020-01-01T00:00")
    warehouse.run("ingest", "-", stdin=edits((100, 7), (101, 100), (104, 102), (106, 0), old))
    warehouse.run("ingest", "-", stdin=edits((102, 0), (103, 102), wiki="it'swiki"))
    assert signs(warehouse) == {"alphawiki": (1, 3), "it'swiki": (0, 0)}
    assert signs(warehouse, "--wiki", "it'swiki") == {"it'swiki": (0, 0)}
    assert "alphawiki: 1 missing parent, 3 skipped revision ids" in warehouse.run("status").stdout

    warehouse.run("ingest", "-", stdin=edits((102, 101), (103, 0), (105, 0)))
    status = warehouse.json("status")["signs_of_loss"]["alphawiki"]
    assert status == {"missing_parents": 0, "skipped_revision_ids": 0, "skipped_log_ids": None}
    assert "Signs of loss  none" in warehouse.run("status").stdout


def test_ids_are_expected_from_the_end_of_the_baseline(february):
    assert set(signs(february).values()) == {(0, 0)}
    ids = {row["revision_id"] for row in february.rows() if row["wiki_id"] == "alphawiki"} - {None}
    last = max(ids)
    february.run("ingest", "-", stdin=edits((last + 3, min(ids)), (last + 4, last + 1)))
    assert signs(february)["alphawiki"] == (1, 2)


def test_a_lost_file_leaves_the_rest_of_the_status(warehouse):
    warehouse.run("ingest", "-", stdin=edits((100, 0)))
    [file] = warehouse.sql("SELECT file_path FROM history.files")
    (warehouse.path / file["file_path"].removeprefix("file://")).unlink()
    done = warehouse.run("--json", "status")
    assert "cannot count signs of loss" in done.stderr
    assert json.loads(done.stdout)["signs_of_loss"] is None
    assert json.loads(done.stdout)["rows"] == 1
