"""Simulated data is judged by the naive model, which shares no code with the simulator."""

import json
import statistics
from collections import defaultdict
from itertools import batched
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from support import naive_model, recording
from support.compare import RUN_COLUMNS, assert_same_rows
from support.warehouse import Warehouse

WORLD = ("--rows", 5000, "--wikis", 14, "--months", 30, "--days", 2, "--day-scale", 0.002)
DAYS = ("--from", "2026-01-01", "--to", "2026-01-02")


def simulate(warehouse, name, *options):
    defaults = [
        part for pair in batched(WORLD, 2, strict=True) if pair[0] not in options for part in pair
    ]
    made = warehouse.json("simulate", warehouse.folder / name, *defaults, *options)
    return SimpleNamespace(
        folder=warehouse.folder / name,
        result=made,
        snapshot=Path(made["snapshot"]["path"]),
        events=Path(made["events"]["path"]),
    )


def events_of(made):
    files = made.events.rglob("*.jsonl")
    events = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return sorted(events, key=naive_model.delivered)


def load(warehouse, made):
    """Returns the rows after the reconcile, and after the days."""
    warehouse.reconcile("2025-12", made.snapshot)
    baseline = warehouse.rows()
    warehouse.run("ingest", made.events, "--namespaces", made.folder / "namespaces.csv", *DAYS)
    return baseline, warehouse.rows()


def histories(rows):
    pages = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["revision_id"] or 0):
        if row["event_entity"] == "revision":
            pages[row["wiki_id"], row["page_id"]].append(row)
    return pages


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("simulated"))
    made = simulate(warehouse, "out")
    made.baseline, made.rows = load(warehouse, made)
    return made


def test_the_snapshot_has_the_monthly_tables_columns_and_the_rows_asked_for(world):
    table = pq.read_table(world.snapshot, partitioning=None)
    assert table.schema == pq.read_table(recording.history("2026-03"), partitioning=None).schema
    assert table.num_rows == world.result["snapshot"]["rows"] == len(world.baseline)
    assert table.num_rows == pytest.approx(5000, rel=0.1)


def test_a_busy_wikis_snapshot_does_not_seem_cut_off(warehouse):
    made = warehouse.json("simulate", "out", "--rows=100000", "--wikis=1", "--months=1", "--days=0")
    result = warehouse.run("reconcile", made["snapshot"]["path"], "--snapshot=2025-12")
    assert "warning" not in result.stderr


def test_the_snapshot_follows_the_monthly_revert_rule(world):
    columns = [
        "revision_first_identity_reverting_revision_id",
        "revision_seconds_to_identity_revert",
    ]
    stated = [row for history in histories(world.baseline).values() for row in history]
    worked_out = [row | dict.fromkeys(columns) | {"source": "events"} for row in stated]
    for history in histories(worked_out).values():
        naive_model.patch_reverts(history)
    assert sum(row["revision_is_identity_revert"] for row in stated) > 50
    assert_same_rows(stated, worked_out, ignore=["source"])


def test_events_continue_the_snapshot_and_each_other(world):
    def state(revision):
        return revision["rev_id"], revision["rev_sha1"], revision["rev_size"]

    tips, deleted = {}, set()
    for page, history in histories(world.baseline).items():
        last = history[-1]
        tips[page] = last["revision_id"], last["revision_text_sha1"], last["revision_text_bytes"]
        if last["page_is_deleted"]:
            deleted.add(page)
    changes = [event for event in events_of(world) if "page_change_kind" in event]
    assert len(changes) == world.result["events"]["counts"]["page_change"] == 6000
    for event in changes:
        page, kind = (event["wiki_id"], event["page"]["page_id"]), event["page_change_kind"]
        assert (page in deleted) == (kind == "undelete")
        if kind == "create":
            assert page not in tips
        elif kind in ("edit", "move"):
            assert state(event["prior_state"]["revision"]) == tips[page]
            assert event["revision"]["rev_parent_id"] == tips[page][0]
        else:
            assert state(event["revision"]) == tips[page]
        tips[page] = state(event["revision"])
        (deleted.add if kind == "delete" else deleted.discard)(page)


def test_the_table_is_the_naive_models_and_has_patched_old_rows(world):
    baselines = defaultdict(lambda: naive_model.Baseline("2025-12", []))
    for row in world.baseline:
        baselines[row["wiki_id"]].rows.append(row)
    expected = naive_model.expected_table(baselines, events_of(world), {})
    assert_same_rows(world.rows, expected, ignore=RUN_COLUMNS)
    patched = [
        r for r in world.rows if r["source"] == "snapshot" and r["row_update_dt"].year > 2025
    ]
    assert len(patched) > 80


def test_the_local_profile_has_a_real_wikis_locality(warehouse):
    size = ("--rows", 24_000, "--wikis", 1, "--day-scale", 0.0002)
    made = simulate(warehouse, "out", "--profile", "wikimedia-local", *size)
    baseline, rows = load(warehouse, made)
    pages = [history for _, history in sorted(histories(baseline).items())]
    created = [history[0]["event_timestamp"] for history in pages]
    assert created == sorted(created)
    ids = sorted(row["revision_id"] for history in pages for row in history)
    assert ids == list(range(1, len(ids) + 1))
    lives = [
        (h[-1]["event_timestamp"] - h[0]["event_timestamp"]).days
        for h in pages
        if 4 <= len(h) <= 13
    ]
    assert statistics.median(lives) < 30
    patched = [
        row["event_timestamp"]
        for row in rows
        if row["source"] == "snapshot" and row["row_update_dt"].year > 2025
    ]
    assert statistics.median_low(patched).strftime("%Y-%m") == "2025-12"


def test_days_can_leave_old_rows_alone(warehouse):
    baseline, rows = load(warehouse, simulate(warehouse, "out", "--no-old-patches"))
    assert_same_rows([row for row in rows if row["source"] == "snapshot"], baseline)
    assert any(row["revision_is_identity_revert"] for row in rows if row["source"] == "events")


def test_dumps_hold_the_same_snapshot(world, warehouse):
    made = simulate(warehouse, "out", "--snapshot-format", "dumps")
    assert (made.snapshot / "enwiki/2025-12.enwiki.2025-12.tsv.bz2").is_file()
    warehouse.reconcile("2025-12", made.snapshot)
    assert_same_rows(warehouse.rows(), world.baseline)


def test_hive_parquet_holds_the_same_events(world, warehouse):
    def as_json(value):
        if not isinstance(value, dict):
            return value
        present = {name: as_json(item) for name, item in value.items() if item is not None}
        return {name.replace("_schema", "$schema"): item for name, item in present.items()}

    made = simulate(warehouse, "out", "--event-format", "parquet")
    files = made.events.glob("mediawiki_*/datacenter=eqiad/year=2026/month=1/day=*/hour=*/*")
    events = [as_json(row) for file in files for row in pq.ParquetFile(file).read().to_pylist()]
    assert_same_rows(events, events_of(world))
    assert_same_rows(load(warehouse, made)[1], world.rows)


def test_hive_tables_have_their_quiet_hours_and_a_command_to_load_them(warehouse):
    quiet = ("--rows", 1000, "--days", 1, "--day-scale", 0.0001, "--event-format", "parquet")
    assert "mwhist ingest" in warehouse.run("simulate", "out", *quiet).stdout
    day = ("out/events", "--day", "2026-01-01", "--namespaces", "out/namespaces.csv")
    assert "lacks hour" not in warehouse.run("ingest", *day).stderr


def test_the_seed_alone_decides_the_bytes(warehouse):
    def contents(name, *options):
        folder = simulate(warehouse, name, *options).folder
        return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}

    first = contents("first", "--threads", 1)
    assert contents("second", "--threads", 4) == first
    assert contents("third", "--seed", 2) != first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--rows", 0), "number of rows must be from 100"),
        (("--snapshot", "2002-06"), "number of months must be from 1 to 18"),
        (("--day-scale", "nan"), "day's scale must be from"),
        (("--profile", "wikimedia", "--days", 300), "raise --memory-limit"),
    ],
)
def test_impossible_scenarios_are_refused_before_any_writing(warehouse, options, message):
    assert message in warehouse.run("simulate", "out", *options, code=2).stderr
    assert not (warehouse.folder / "out").exists()


def test_a_folder_in_use_is_refused(world, warehouse):
    assert "is not empty" in warehouse.run("simulate", world.folder, code=2).stderr
