"""The monthly gate, complete days, `status` and `wait`."""

import pytest

from support import recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.made_events import edit
from support.warehouse import finish


def is_ready(warehouse, *args):
    return warehouse.run("wait", "--timeout", 0, *args, code=(0, 75)).returncode == 0


def is_complete(warehouse, day, *args):
    return is_ready(warehouse, "--day", day, *args)


def stream_file(name):
    return next(recording.EVENTS.glob(f"*{name}*"))


@pytest.mark.parametrize("days", [(), ("--day", "2026-03-01")])
def test_the_gate_waits_for_the_last_months_reconcile(warehouse, days):
    warehouse.reconcile("2026-01")
    head = warehouse.head()
    message = warehouse.ingest(*days, code=75).stderr
    assert "2026-02" in message
    assert "--no-gate" in message
    assert warehouse.head() == head

    warehouse.reconcile("2026-02", recording.dumps("2026-02") / "alphawiki")
    message = warehouse.ingest(*days, code=75).stderr
    assert "betawiki" in message
    assert "alphawiki" not in message

    warehouse.reconcile("2026-02", recording.dumps("2026-02") / "betawiki")
    warehouse.ingest(*days)


def test_a_range_keeps_its_days_before_the_gate(warehouse):
    warehouse.reconcile("2026-01")
    warehouse.ingest("--from", "2026-02-27", "--to", "2026-03-02", code=75)
    assert is_complete(warehouse, "2026-02-27", "--days", 2)
    assert not is_complete(warehouse, "2026-03-01")


def test_the_gate_passes_wikis_that_have_no_baseline(warehouse):
    warehouse.reconcile("2026-01")
    file = recording.write_events(warehouse.folder / "e.jsonl", [edit(1, "2026-03-01", "newwiki")])
    warehouse.ingest(events=file)
    assert len(warehouse.rows(row_filter="wiki_id = 'newwiki'")) == 1


def test_going_past_the_gate_loses_nothing(warehouse, march):
    warehouse.reconcile("2026-01")
    warehouse.ingest("--from", "2026-02-26", "--to", "2026-03-10", "--no-gate")
    warehouse.reconcile("2026-02")
    assert_same_rows(warehouse.rows(), march.rows(), RUN_COLUMNS)
    assert is_complete(warehouse, "2026-03-01", "--days", 10)


def test_only_named_days_are_complete(february):
    february.ingest()
    assert not is_complete(february, "2026-03-01")
    february.ingest("--from", "2026-03-01", "--to", "2026-03-02")
    february.ingest("--day", "2026-03-04")
    days = [is_complete(february, f"2026-03-0{day}") for day in range(1, 6)]
    assert days == [True, True, False, True, False]
    assert is_complete(february, "2026-03-01", "--days", 2)
    assert not is_complete(february, "2026-03-01", "--days", 4)


def test_a_day_is_complete_once_every_stream_covers_it(february, march):
    for name in ("tags-change", "user_change", "page_change"):
        result = february.ingest(*recording.MARCH, events=stream_file(name))
        assert "visibility" in result.stderr
        assert not is_complete(february, "2026-03-01")
    february.ingest(*recording.MARCH, events=stream_file("visibility-change"))
    assert is_complete(february, "2026-03-01", "--days", 9)
    # Alone, the users' file shows nothing of that day.
    assert february.json("status")["gaps"] == [
        {"from": "2026-03-10", "to": "2026-03-10", "missing_streams": ["user_change"]}
    ]
    assert_same_rows(february.rows(), march.rows(), RUN_COLUMNS)


def test_fewer_streams_can_be_required(february):
    streams = ("--streams", "page_change")
    result = february.ingest("--day", "2026-03-01", *streams, events=stream_file("page_change"))
    assert result.stderr == ""
    assert is_complete(february, "2026-03-01", *streams)


def test_wait_for_a_snapshot_of_all_wikis_or_one(warehouse):
    assert not is_ready(warehouse, "--snapshot", "2026-01")
    warehouse.reconcile("2026-01")
    warehouse.reconcile("2026-02", recording.dumps("2026-02") / "alphawiki")
    assert is_ready(warehouse, "--snapshot", "2026-01")
    assert not is_ready(warehouse, "--snapshot", "2026-02")
    assert is_ready(warehouse, "--snapshot", "2026-02", "--wiki", "alphawiki")
    assert not is_ready(warehouse, "--snapshot", "2026-02", "--wiki", "betawiki")
    assert not is_ready(warehouse, "--snapshot", "2026-01", "--wiki", "nosuchwiki")


def test_wait_returns_when_the_day_lands(warehouse):
    sensor = warehouse.start("wait", "--day", "2026-03-01", "--timeout", 200)
    warehouse.reconcile("2026-02")
    assert sensor.poll() is None
    warehouse.ingest("--day", "2026-03-01")
    finish(sensor)


def test_status_tells_baselines_days_gaps_and_sizes(february):
    february.ingest("--from", "2026-03-01", "--to", "2026-03-02")
    february.ingest("--day", "2026-03-03", events=stream_file("page_change"))
    february.ingest("--day", "2026-03-05")
    status = february.json("status")
    assert status["baselines"] == dict.fromkeys(recording.WIKIS, "2026-02")
    assert status["complete_days"] == [
        {"from": "2026-03-01", "to": "2026-03-02"},
        {"from": "2026-03-05", "to": "2026-03-05"},
    ]
    assert [(gap["from"], gap["to"], len(gap["missing_streams"])) for gap in status["gaps"]] == [
        ("2026-03-03", "2026-03-03", 3),
        ("2026-03-04", "2026-03-04", 4),
    ]
    assert status["watermark"] == "2026-03-06T00:00:00Z"
    assert status["snapshot_id"] == february.head()
    assert status["rows"] == len(february.rows())
    assert status["data_files"] == len(list(february.table().scan().plan_files()))
    assert status["last_runs"][0]["period"] == "2026-03-05"
    assert "2026-03-01 to 2026-03-02" in february.run("status").stdout


def test_a_day_of_one_wiki_is_complete_for_it_alone(february):
    february.ingest("--day", "2026-03-01", "--wiki", "alphawiki")
    assert {row["wiki_id"] for row in february.rows(row_filter="source = 'events'")} == {
        "alphawiki"
    }
    assert is_complete(february, "2026-03-01", "--wiki", "alphawiki")
    assert not is_complete(february, "2026-03-01", "--wiki", "betawiki")
    assert not is_complete(february, "2026-03-01")


def test_ignored_events_are_counted(february):
    canary = edit(9001, "2026-03-01")
    canary["meta"]["domain"] = "canary"
    events = [canary, edit(9002, "2026-02-28T23:59:59"), edit(9003, "2026-03-01")]
    result = february.json("ingest", recording.write_events(february.folder / "e.jsonl", events))
    assert (result["events"], result["rows_added"]) == (1, 1)
    assert (result["ignored"]["canaries"], result["ignored"]["before_baseline"]) == (1, 1)
