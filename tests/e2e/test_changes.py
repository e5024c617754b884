import json

import pyarrow.parquet as pq

from support import naive_model, readings, recording
from support.compare import assert_same_rows
from support.naive_readings import Reading


def key(row):
    if row["event_entity"] == "revision":
        return row["wiki_id"], row["revision_id"]
    names = ("wiki_id", "source", "event_type", "event_meta_id", "page_id", "user_id")
    return *(row[name] for name in names), row["event_meta_id"] or row["event_timestamp"]


class Consumer:
    """Keeps a copy as the manual says to."""

    def __init__(self, warehouse):
        self.warehouse, self.rows, self.watermark = warehouse, [], "1970-01-01"

    def catch_up(self):
        feed = self.warehouse.json(
            "changes", "--since", self.watermark, "--reload", "--output=feed.parquet"
        )
        for reset in feed["resets"]:
            dropped = reset["drop_wikis"]
            self.rows = [row for row in self.rows if dropped and row["wiki_id"] not in dropped]
        changed = pq.read_table(self.warehouse.folder / "feed.parquet").to_pylist()
        keys = set(map(key, changed))
        self.rows = [row for row in self.rows if key(row) not in keys] + changed
        self.watermark = feed["watermark"]
        assert_same_rows(self.rows, self.warehouse.rows())
        return [(reset["cause"], reset["drop_wikis"]) for reset in feed["resets"]], len(changed)


def test_a_consumer_that_applies_the_feed_has_an_exact_copy(warehouse):
    consumer = Consumer(warehouse)

    def ingest(first, last):
        warehouse.ingest("--no-gate", "--from", f"2026-{first}", "--to", f"2026-{last}")

    warehouse.reconcile("2026-01")
    consumer.catch_up()
    ingest("02-01", "02-27")
    consumer.catch_up()
    ingest("02-28", "03-02")
    resets, rows = consumer.catch_up()
    assert resets == []
    assert rows < len(consumer.rows) / 3
    before = warehouse.head()

    warehouse.reconcile("2026-02", recording.dumps("2026-02"), "--wiki=alphawiki")
    ingest("03-03", "03-04")
    assert consumer.catch_up()[0] == [("reconcile", ["alphawiki"])]
    assert consumer.catch_up()[0] == []

    warehouse.run("rollback", before)
    assert consumer.catch_up()[0] == [("rollback", None)]
    ingest("03-03", "03-05")
    consumer.catch_up()

    # Another engine's rollback, and its deletion, are still told after the next run.
    warehouse.table().manage_snapshots().rollback_to_snapshot(before).commit()
    ingest("03-06", "03-06")
    assert consumer.catch_up()[0] == [("rollback", None)]
    warehouse.table().delete("event_timestamp < '2020-01-01T00:00:00+00:00'")
    ingest("03-07", "03-07")
    assert consumer.catch_up()[0] == [("rollback", None)]
    warehouse.run("maintain", "rewrite-data-files", "--rewrite-all")
    assert consumer.catch_up()[0] == []


def test_a_copy_loses_a_reading_that_an_event_replaces(warehouse):
    [event, *_] = (e for e in recording.events() if e.get("user_change_kind") == "rename")
    [row] = naive_model.expected_table({}, [event], {})
    readings.load(warehouse, [Reading(naive_model.delivered(event), row, log_id=7)])
    consumer = Consumer(warehouse)
    assert consumer.catch_up() == ([], 1)
    assert consumer.rows[0]["event_meta_id"] == "log:7"
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.json", [event]))
    assert consumer.catch_up() == ([("rollback", [row["wiki_id"]])], 1)
    assert consumer.rows[0]["event_meta_id"] == event["meta"]["id"]


def test_the_months_boundary_decides_whether_the_baseline_comes(march):
    rows = march.rows()
    daily = march.json("changes", "--since=2026-03-01")
    assert len(daily["rows"]) == sum(row["row_update_dt"].month == 3 for row in rows)
    assert daily["watermark"] == "2026-03-11T00:00:00Z"
    whole = march.json("changes", "--since=2026-02-28T23:59:59Z")
    assert len(whole["rows"]) == len(rows)
    assert [reset["included"] for reset in whole["resets"]] == [True]


def test_it_opens_only_files_that_can_hold_such_rows(february):
    february.ingest(*recording.MARCH)
    for file in february.path.rglob("event_timestamp_month=201*/*.parquet"):
        if pq.read_table(file).column_names[0] == "source":
            stamps = pq.read_table(file)["row_update_dt"].to_pylist()
            if max(stamps).month == 2:
                file.unlink()
    february.run("sql", "SELECT count(page_id) FROM history", code=1)
    done = february.run("changes", "--since=2026-03-11", "--wiki=betawiki")
    assert {json.loads(line)["wiki_id"] for line in done.stdout.splitlines()} == {"betawiki"}
    assert done.stderr == "Next watermark: 2026-03-11T00:00:00Z\n"
