"""A day is complete when its input shows that it is."""

import json
import subprocess
from datetime import timedelta

import pytest

from support import made_events, recording
from support.reports import report_data
from support.warehouse import PROGRAM, TABLE
from support.wikimedia import PUBLIC, canaries, recorded

EDITS_AND_TAGS = "--streams=page_change,tags"


def is_complete(warehouse, day, *args):
    return warehouse.run("wait", "--timeout=0", "--day", day, *args, code=(0, 75)).returncode == 0


def of_day(day, streams=PUBLIC[:2]):
    return recorded(day, f"{day}U", streams)


def ingest(warehouse, events, *args, **options):
    file = recording.write_events(warehouse.folder / "events.json", events)
    return warehouse.ingest(*args, events=file, **options)


def hour_of(event):
    return int(event["meta"]["dt"][11:13])


def is_edit(event):
    return "page_change_kind" in event


@pytest.mark.parametrize("wikis", [recording.WIKIS, recording.WIKIS[:1]], ids=["both", "one"])
def test_one_file_a_day_is_complete_at_once(warehouse, wikis):
    warehouse.reconcile("2026-01", recording.history("2026-01"), "--wiki", ",".join(wikis))
    for number in range(1, 15):
        day = f"2026-02-{number:02}"
        events = [e for e in of_day(day) if (e.get("wiki_id") or e["database"]) in wikis]
        ingest(warehouse, events, "--day", day, EDITS_AND_TAGS, "--require-complete")
    assert is_complete(warehouse, "2026-02-01", "--days=14")


def test_every_recorded_day_is_complete_with_no_baseline(warehouse):
    warehouse.ingest("--from=2026-01-01", "--to=2026-03-10", "--require-complete")


def test_a_quiet_wiki_needs_only_an_edit_a_day(warehouse):
    for number, times in enumerate([["09:00"], ["00:10", "00:12"], ["22:00", "23:30"]], start=1):
        day = f"2026-03-0{number}"
        events = [made_events.edit(10 * number + n, f"{day}T{t}") for n, t in enumerate(times)]
        ingest(warehouse, events, "--day", day, "--streams=page_change", "--require-complete")


def test_a_quiet_wikis_empty_day_is_shown_by_later_events(warehouse):
    events = [made_events.edit(day, f"2026-03-0{day}T12:00") for day in (1, 2, 4)]
    options = ("--day=2026-03-03", "--streams=page_change", "--require-complete")
    ingest(warehouse, events[:2], *options, code=75)
    ingest(warehouse, events, *options)


@pytest.mark.parametrize("events", [recording.events(), of_day("2026-03-10"), []], ids=len)
def test_a_day_that_has_not_landed_changes_nothing(february, events):
    february.ingest("--day=2026-03-01")
    head = february.head()
    result = ingest(february, events, "--day=2026-03-11", "--require-complete", code=75)
    assert "2026-03-11 is not complete" in result.stderr
    assert february.head() == head


def test_a_day_vouched_for_long_ago_is_no_doubt(warehouse):
    warehouse.ingest("--day=1900-01-01", "--assume-complete")
    rows = warehouse.json("metric", "edits")["rows"]
    assert not [row for row in rows if "doubtful snapshot" in row["caveats"]]


def test_a_file_that_has_not_landed_is_waited_for(february):
    february.ingest("--day=2026-03-01", "--require-complete", events="to-come.json", code=75)
    february.ingest("--day=2026-03-01", events="to-come.json", code=65)


def test_a_mistyped_day_neither_passes_the_gate_nor_raises_the_watermark(february):
    assert "2026-11 is reconciled" in february.ingest("--day=2026-12-03", code=75).stderr
    february.ingest("--day=2026-12-03", "--no-gate")
    february.ingest("--day=2026-12-04", "--no-gate", "--assume-complete")
    february.ingest("--day=2026-03-01")
    assert february.json("status")["watermark"] == "2026-03-02T00:00:00Z"
    assert not is_complete(february, "2026-12-03")


def test_a_range_covers_only_the_days_that_its_input_has(february):
    events = [e for day in (2, 4, 5, 7, 9) for e in of_day(f"2026-03-0{day}")]
    file = recording.write_events(february.folder / "some.json", events)
    runs = february.json("ingest", file, *recording.MARCH, EDITS_AND_TAGS)["runs"]
    assert [int(run["day"][-2:]) for run in runs if run["complete"]] == [2, 4, 5, 7, 9]


def test_one_event_of_a_stream_covers_no_other_day(february):
    rare = recorded("2026-03-01", streams=PUBLIC[2:])[:1]
    ingest(
        february,
        recorded(streams=PUBLIC[:2]) + rare,
        *recording.MARCH,
        f"{EDITS_AND_TAGS},visibility",
    )
    assert is_complete(february, "2026-03-02", EDITS_AND_TAGS)
    assert not is_complete(february, "2026-03-02")


CUTS = {
    "stops at once": lambda at, event: at < 10,
    "stops at noon": lambda at, event: hour_of(event) < 12,
    "starts at noon": lambda at, event: hour_of(event) >= 12,
    "pauses": lambda at, event: not 5 <= hour_of(event) < 17,
}


@pytest.mark.parametrize("streams", [PUBLIC[:1], PUBLIC[:2]], ids=["alone", "with tags"])
@pytest.mark.parametrize("has_baseline", [True, False], ids=["baseline", "none"])
@pytest.mark.parametrize("cut", CUTS)
def test_a_day_that_is_cut_is_not_complete_until_the_rest_comes(
    warehouse, cut, has_baseline, streams
):
    if has_baseline:
        warehouse.reconcile("2026-02")
    whole = of_day("2026-03-01", streams)
    kept = [event for at, event in enumerate(whole) if CUTS[cut](at, event)]
    options = ("--day=2026-03-01", "--streams=page_change", "--require-complete")
    assert "too long for the usual rate" in ingest(warehouse, kept, *options, code=75).stderr
    ingest(warehouse, whole, *options)


def test_where_all_streams_stop_the_quiet_ones_have_stopped_too(february):
    morning = [event for event in of_day("2026-03-03", PUBLIC) if hour_of(event) < 12]
    ingest(february, morning, "--day=2026-03-03")
    assert not is_complete(february, "2026-03-03", "--streams=visibility")


@pytest.mark.parametrize("streams", [PUBLIC[:1], PUBLIC[:2]], ids=["parents", "tags"])
def test_revisions_that_never_came_show_a_loss_with_no_silence(february, streams):
    events = recorded("2026-03-01", "2026-03-04", streams)
    kept = [
        e
        for e in events
        if not is_edit(e) or e["meta"]["dt"][9] != "1" or e["revision"]["rev_id"] % 2
    ]
    days = ("--from=2026-03-01", "--to=2026-03-03", "--streams=page_change")
    assert "never came" in ingest(february, kept, *days).stderr
    assert [is_complete(february, f"2026-03-0{day}") for day in (1, 2, 3)] == [False, True, True]
    head = february.head()
    ingest(february, kept, "--day=2026-03-01", "--streams=page_change")
    assert february.head() == head
    ingest(february, events, *days, "--require-complete")


@pytest.mark.parametrize("vouched", [False, True])
def test_later_tags_take_back_a_day_unless_it_is_vouched_for(february, vouched):
    edits, tags = (of_day("2026-03-01", [stream]) for stream in PUBLIC[:2])
    options = ("--day=2026-03-01", "--streams=page_change")
    early = [event for event in edits if hour_of(event) < 21]
    ingest(february, early, *options, "--require-complete", *["--assume-complete"] * vouched)
    ingest(february, tags, *options)
    assert is_complete(february, "2026-03-01") == vouched


def test_revisions_that_never_came_are_awaited_whatever_the_order_of_runs(february):
    edits, tags = (of_day("2026-03-01", [stream]) for stream in PUBLIC[:2])
    options = ("--day=2026-03-01", EDITS_AND_TAGS, "--require-complete")
    ingest(february, tags, *options, code=75)
    for _ in range(2):
        early = [event for event in edits if hour_of(event) < 21]
        assert "never came" in ingest(february, early, *options, code=75).stderr
    ingest(february, edits, *options)


def test_a_run_of_few_streams_lowers_no_other_runs_demand(february):
    day = ("--day=2026-03-01", "--require-complete")
    ingest(february, of_day("2026-03-01", PUBLIC[1:2]), *day, "--streams=tags")
    assert not is_complete(february, "2026-03-01")
    ingest(february, of_day("2026-03-01", PUBLIC[:1]), *day, code=75)
    assert is_complete(february, "2026-03-01")


def test_canaries_show_a_day_with_no_events_and_where_it_stops(february):
    start = made_events.utc("2026-03-01T00:15:00")
    hourly = [canaries(made_events.spell(start + timedelta(hours=n))) for n in range(36)]
    events = [canary for hour in hourly for canary in hour]
    streams = "--streams=page_change,tags,visibility"
    ingest(february, events, "--from=2026-03-01", "--to=2026-03-02", streams)
    assert is_complete(february, "2026-03-01")
    assert not is_complete(february, "2026-03-02", "--streams=visibility")


@pytest.mark.parametrize(
    ("kept", "code"),
    [([*range(30), *range(40, 76)], 75), ([*range(30), *range(32, 76)], 0), (range(76), 0)],
    ids=["interrupted", "two unparsable", "filtered"],
)
def test_a_captures_offsets_show_where_it_was_interrupted(february, kept, code):
    events = of_day("2026-03-01", PUBLIC[:1])
    step = 100 if len(kept) == len(events) else 1
    place = {"topic": f"eqiad.{PUBLIC[0]}", "partition": 0}
    capture = [events[n] | {"meta": events[n]["meta"] | place | {"offset": n * step}} for n in kept]
    options = ("--day=2026-03-01", "--streams=page_change", "--require-complete")
    result = ingest(february, capture, *options, code=code)
    assert ("offsets jump" in result.stderr) == (code == 75)


def test_tags_of_one_wiki_cover_no_other_that_has_many(warehouse):
    warehouse.run("simulate", "--rows=20000", "--wikis=2", "--months=1", "--days=1", "world")
    warehouse.reconcile("2025-12", "world/history")
    files = (warehouse.folder / "world/events").rglob("*tags-change/*")
    tags = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    one = [event for event in tags if event["database"] == tags[0]["database"]]
    options = ("--day=2026-01-01", "--streams=tags", "--require-complete")
    assert "usually has many" in ingest(warehouse, one, *options, code=75).stderr
    ingest(warehouse, tags, *options)


def test_input_of_one_wiki_covers_no_other_that_is_busy(february):
    for wiki in recording.WIKIS:
        assert not is_complete(february, "2026-03-01")
        events = [e for e in of_day("2026-03-01") if (e.get("wiki_id") or e["database"]) == wiki]
        ingest(february, events, "--day=2026-03-01", EDITS_AND_TAGS)
        assert is_complete(february, "2026-03-01", "--wiki", wiki)
    assert is_complete(february, "2026-03-01")


def test_an_operator_can_vouch_for_a_day(february):
    ingest(february, [], "--day=2026-03-01", "--assume-complete", "--require-complete")
    assert february.json("status")["watermark"] == "2026-02-28T23:59:59Z"
    assert "needs --day" in february.ingest("--assume-complete", code=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        ["wait", "--day=2026-03-05"],
        ["wait", "--snapshot=2026-02"],
        ["status"],
        ["ingest", recording.EVENTS],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.parametrize("name", ["alphawki", "AlphaWiki"])
def test_a_misspelt_wiki_is_an_error_with_the_right_name(march, command, name):
    assert "did you mean alphawiki?" in march.run(*command, "--wiki", name, code=2).stderr


def test_a_wiki_that_the_table_lacks_is_never_complete(march):
    assert not is_complete(march, "2026-03-05", "--wiki=commonswiki")


def test_a_new_wiki_counts_from_its_first_event(february):
    february.ingest(*recording.MARCH, "--wiki", ",".join(recording.WIKIS))
    ingest(february, [made_events.edit(1, "2026-03-09T10:00", "newwiki")])
    rows = february.json("metric", "edits")["rows"]
    assert [row["period"] for row in rows if not row["is_final"]] == ["2026-03-01"]
    assert is_complete(february, "2016-01-01", "--days=3720")
    assert not is_complete(february, "2026-03-09")
    assert not is_complete(february, "2026-02-10", "--wiki=newwiki")


@pytest.mark.parametrize(
    "wikis", [[], ["--wiki=alphawiki"], ["--wiki=alphawiki,betawiki"]], ids=str
)
def test_status_wait_metric_and_report_agree(february, wikis):
    february.ingest("--from=2026-03-01", "--to=2026-03-02")
    february.ingest("--day=2026-03-03", "--wiki=alphawiki")
    ingest(february, of_day("2026-03-04", PUBLIC)[:20], "--day=2026-03-04")
    february.ingest("--day=2026-03-06")
    days = [f"2026-03-0{day}" for day in range(1, 7)]
    expected = [True, True, wikis == ["--wiki=alphawiki"], False, False, True]

    assert [is_complete(february, day, *wikis) for day in days] == expected
    spans = february.json("status", *wikis)["complete_days"]
    assert [any(s["from"] <= day <= s["to"] for s in spans) for day in days] == expected
    rows = february.json("metric", "edits", "--by=day", "--from=2026-03", *wikis)["rows"]
    assert ["gap" not in row["caveats"] for row in rows] == expected
    calendar = report_data(february, *wikis)["calendar"]
    assert [calendar[day] == "complete" for day in days] == expected


def test_a_run_that_creates_a_table_says_so_and_names_similar_ones(warehouse):
    first = warehouse.json("reconcile", recording.history("2026-02"), "--snapshot=2026-02")
    assert (first["created"], first["similar_tables"]) == (True, [])
    day = ("ingest", recording.EVENTS, "--day=2026-03-01")
    assert not warehouse.json(*day)["created"]
    slip = warehouse.run(*day, "--table", TABLE.replace("_v1", "_vl"))
    assert "Created the table" in slip.stdout
    assert f"if you meant {TABLE}," in slip.stderr
    elsewhere = warehouse.json(*day, "--table", TABLE.replace("wmf_mediawiki", "wmf"))
    assert TABLE in elsewhere["similar_tables"]
    assert warehouse.json(*day, "--table=trial.edits")["similar_tables"] == []


def test_creating_the_table_does_not_end_the_stage_under_way(warehouse):
    reconcile = ("reconcile", recording.history("2026-02"), "--snapshot=2026-02", "--verbose")
    command = [PROGRAM, *warehouse.arguments(), *reconcile]
    shown = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, env={})
    assert shown.index("Created the table") < shown.index("Reading the snapshot:")
