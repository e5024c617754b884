import fcntl
import os
import signal
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from support import recording
from support.following import eventually
from support.made_events import utc
from support.score import facts
from support.warehouse import TABLE, finish

SNAPSHOT = (recording.history("2026-03"), "--snapshot=2026-03")


def fresh_revisions(rows):
    """As the two sources would both spell them: a snapshot has no hidden values."""
    found = {}
    for row in rows:
        if row["event_entity"] != "revision" or row["event_timestamp"] < utc("2026-03-01"):
            continue
        hidden = tuple(
            {"user": "event_user_", "text": "revision_text_"}.get(part, "-")
            for part in row["revision_deleted_parts"] or []
        )
        shown = {name: None if name.startswith(hidden) else value for name, value in row.items()}
        found[row["wiki_id"], row["revision_id"]] = dict(facts(shown))
    return found


def test_it_counts_as_a_plain_comparison_does(march):
    head = march.head()
    drift = march.json("drift", *SNAPSHOT)["entities"]
    assert march.head() == head
    ours, theirs = fresh_revisions(march.rows()), fresh_revisions(recording.projected("2026-03"))
    both = ours.keys() & theirs.keys()
    revisions = drift["revision"]
    assert revisions["only_in_snapshot"] == len(theirs.keys() - both) > 0
    assert revisions["only_in_events"] == len(ours.keys() - both)
    assert revisions["identical"] + revisions["different"] == len(both)
    for column in ("revision_tags", "page_title_historical", "event_user_id", "page_is_deleted"):
        differing = sorted(key for key in both if ours[key].get(column) != theirs[key].get(column))
        assert revisions["columns"][column] == len(differing)
        assert [(e["wiki"], e["id"]) for e in revisions["examples"][column]] == differing[:3]
    assert "revision_parent_id" not in revisions["columns"]
    for entity in ("page", "user"):
        rows = march.rows(row_filter=f"source = 'events' AND event_entity = '{entity}'")
        counts = drift[entity]
        assert counts["identical"] + counts["different"] + counts["only_in_events"] == len(rows)


def test_a_reconcile_records_it(february):
    february.ingest(*recording.MARCH)
    assert "no reconcile" in february.run("drift", code=75).stderr
    before = february.json("drift", *SNAPSHOT)
    assert february.json("reconcile", *SNAPSHOT, "--max-loss=10%")["drift"] == before
    assert february.json("drift") == before
    assert "revision_tags" in february.run("drift", "--snapshot=2026-03").stdout
    assert "no events rows" in february.run("drift", *SNAPSHOT, code=2).stderr


@pytest.mark.parametrize(
    ("lost", "entity", "message"),
    [
        ("2026-03-0", "page", "events rows"),
        ("2026-03-0", "", "revisions that the table has"),
        ("2026-01-1", "", "baseline has"),
    ],
)
def test_a_snapshot_that_loses_too_much_is_refused(february, lost, entity, message):
    february.ingest(*recording.MARCH)
    head = february.head()
    wide = pq.read_table(recording.history("2026-03"), partitioning=None)
    is_lost = pc.and_(
        pc.starts_with(wide["event_timestamp"], lost), pc.starts_with(wide["event_entity"], entity)
    )
    kept = wide.filter(pc.invert(is_lost))
    pq.write_table(kept, february.folder / "short.parquet")
    refusal = february.reconcile("2026-03", "short.parquet", "--max-loss=0.1", code=65)
    assert message in refusal.stderr
    assert february.head() == head
    assert (
        "like 2%" in february.reconcile("2026-03", "short.parquet", "--max-loss=5", code=2).stderr
    )


def test_a_reconcile_works_it_out_while_another_writer_has_the_slot(february):
    february.ingest(*recording.MARCH)
    with (february.path / ".locks" / f"{TABLE}.lock").open("a") as slot:
        fcntl.flock(slot, fcntl.LOCK_EX)
        refusal = february.run("reconcile", *SNAPSHOT, "--verbose", "--lock-timeout=0", code=75)
    assert "Measuring drift" in refusal.stderr


def test_rows_that_come_while_it_waits_for_the_slot_count_towards_the_limit(february):
    """Before them, the table has no events rows to compare."""
    wide = pq.read_table(recording.history("2026-03"), partitioning=None)
    is_lost = (pc.field("event_entity") == "page") & (pc.field("event_timestamp") > "2026-03")
    pq.write_table(wide.filter(~is_lost), february.folder / "short.parquet")
    with (february.path / ".locks" / f"{TABLE}.lock").open("a") as slot:
        fcntl.flock(slot, fcntl.LOCK_EX)
        run = february.start("reconcile", "short.parquet", "--snapshot=2026-03", "--max-loss=0.1")
        opened = Path(f"/proc/{run.pid}/fd")
        eventually(lambda: os.path.realpath(slot.name) in map(os.path.realpath, opened.iterdir()))
        run.send_signal(signal.SIGSTOP)
    try:
        february.ingest(*recording.MARCH)
    finally:
        run.send_signal(signal.SIGCONT)
    assert "events rows" in finish(run, code=65).stderr
