"""A snapshot is checked against what the table knows, and else by the evidence inside it."""

import bz2
import shutil
import zlib

import pyarrow.parquet as pq
import pytest

from support import made_events, recording
from support.compare import assert_same_rows

ENTITY, TIME, PAGE, DELETED = 2, 4, 28, 70


def dump_lines(month):
    [path] = (recording.dumps(month) / "alphawiki").iterdir()
    return [
        line.split("\t") for line in bz2.decompress(path.read_bytes()).decode().split("\n")[:-1]
    ]


def reconcile(warehouse, month, lines, *args, **options):
    file = warehouse.folder / "alphawiki.tsv"
    file.write_text("".join("\t".join(line) + "\n" for line in lines))
    return warehouse.reconcile(month, file, *args, **options)


def caveats(warehouse, metric="edits"):
    rows = warehouse.json("metric", metric, "--from=2026-01", "--to=2026-03", "--wiki=alphawiki")[
        "rows"
    ]
    return [row["caveats"] for row in rows]


def is_ready(warehouse, *args):
    return warehouse.run("wait", "--timeout=0", *args, code=(0, 75)).returncode == 0


LOSSES = {
    "stops on the 3rd": lambda at, line: line[TIME] < "2026-03-03",
    "lacks its last hours": lambda at, line: line[TIME] < "2026-03-10 18",
    "lacks an old day": lambda at, line: not line[TIME].startswith("2026-01-20"),
    "lacks its imports": lambda at, line: line[TIME] >= "2026",
    "lacks one row in fifty": lambda at, line: at % 50,
    "has only revisions": lambda at, line: line[ENTITY] == "revision",
}


def test_a_snapshot_that_loses_what_the_table_has_is_refused(february):
    february.ingest(*recording.MARCH)
    head, lines = february.head(), dump_lines("2026-03")
    for name, keeps in LOSSES.items():
        kept = [line for at, line in enumerate(lines) if keeps(at, line)]
        assert "alphawiki" in reconcile(february, "2026-03", kept, code=65).stderr, name
    assert february.head() == head


def test_good_months_pass_and_only_days_that_nothing_shows_are_in_doubt(warehouse):
    assert warehouse.reconcile("2026-01").stderr == ""
    warehouse.ingest("--from=2026-02-01", "--to=2026-03-10", "--no-gate")
    assert warehouse.reconcile("2026-02").stderr == ""
    # The recording ends on 10 March.
    doubts = warehouse.json("reconcile", recording.dumps("2026-03"), "--snapshot=2026-03")["doubts"]
    assert doubts == [
        {"wiki": wiki, "from": "2026-03-11T00:00:00Z", "until": "2026-04-01T00:00:00Z"}
        for wiki in recording.WIKIS
    ]
    assert is_ready(warehouse, "--day=2026-03-01", "--days=10")


def test_a_revision_imported_after_the_month_is_no_loss(warehouse):
    warehouse.reconcile("2026-01")
    late = [made_events.edit(9000 + n, "2026-02-10", delivered="2026-03-02") for n in range(9)]
    warehouse.ingest("--no-gate", events=recording.write_events(warehouse.folder / "e.json", late))
    assert warehouse.reconcile("2026-02").stderr == ""
    assert len(warehouse.rows(row_filter="source = 'events'")) == 9


def test_a_loss_that_is_allowed_stays_in_doubt_unless_it_is_vouched_for(february):
    kept = [line for line in dump_lines("2026-02") if not line[TIME].startswith("2026-01-20")]
    reconcile(february, "2026-02", kept, "--max-loss=10%")
    assert "doubtful snapshot" in caveats(february)[0]
    reconcile(february, "2026-02", kept, "--assume-complete")
    assert caveats(february)[:2] == ["", ""]


def test_a_first_snapshot_that_stops_early_is_final_only_up_to_there(warehouse):
    lines = dump_lines("2026-02")
    result = reconcile(warehouse, "2026-02", [line for line in lines if line[TIME] < "2026-02-26"])
    assert "too early" in result.stderr
    assert caveats(warehouse)[:2] == ["", "doubtful snapshot, gap"]
    assert is_ready(warehouse, "--day=2026-02-24")
    assert not is_ready(warehouse, "--day=2026-02-27")
    assert not is_ready(warehouse, "--snapshot=2026-02")
    assert warehouse.json("status")["gaps"][0]["to"] == "2026-02-28"
    # Its events are ignored, so they make up for nothing.
    warehouse.ingest("--day=2026-02-27", "--require-complete", "--wiki=alphawiki", code=75)
    reconcile(warehouse, "2026-02", lines)
    assert caveats(warehouse)[:2] == ["", ""]
    assert warehouse.json("status")["doubts"] == []


@pytest.mark.parametrize(
    ("start", "end", "day"),
    [
        ("2000", "2026-02", "2025-06-01"),
        ("2026-01", "2026-02", "2026-01-15"),
        ("2026-01-10", "2026-01-13", "2026-01-11"),
    ],
)
def test_a_first_snapshot_is_in_doubt_where_parents_are_missing(warehouse, start, end, day):
    kept = [line for line in dump_lines("2026-02") if not start <= line[TIME] < end]
    assert "parents" in reconcile(warehouse, "2026-02", kept).stderr
    assert "doubtful snapshot" in caveats(warehouse)[0]
    assert "doubtful snapshot" in caveats(warehouse, "new-pages")[1]
    assert not is_ready(warehouse, "--day", day)
    assert any(gap["from"] <= day <= gap["to"] for gap in warehouse.json("status")["gaps"])
    assert is_ready(warehouse, "--day=2026-02-20")


def test_tiny_wikis_that_rest_for_weeks_are_not_in_doubt(warehouse):
    world = ("--profile=wikimedia", "--rows=60000", "--wikis=300", "--months=36", "--days=0")
    warehouse.run("simulate", *world, "world")
    assert warehouse.json("reconcile", "world/history", "--snapshot=2025-12")["doubts"] == []


PARTS = {
    "half of its rows": lambda line: zlib.crc32("".join(line).encode()) % 2,
    "half of its pages": lambda line: int(line[PAGE] or 1) % 2,
    "revisions that stop early": lambda line: (
        line[ENTITY] != "revision" or line[TIME] < "2026-01-20"
    ),
    "no revisions": lambda line: line[ENTITY] != "revision",
}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_a_first_snapshot_is_not_final(warehouse, part):
    reconcile(warehouse, "2026-02", filter(PARTS[part], dump_lines("2026-02")))
    assert ["doubtful snapshot" in found for found in caveats(warehouse)[:2]] == [True, True]


def test_a_first_snapshot_under_the_next_months_name_can_be_put_right(warehouse):
    lines = [line for line in dump_lines("2026-01") if line[TIME] < "2026-02"]
    assert "the right --snapshot" in reconcile(warehouse, "2026-02", lines).stderr
    warehouse.ingest("--day=2026-02-01")
    reconcile(warehouse, "2026-01", lines)
    assert not is_ready(warehouse, "--day=2026-02-01", "--wiki=alphawiki")
    warehouse.ingest("--day=2026-02-01", "--require-complete")


@pytest.mark.parametrize(("has_baseline", "month"), [(True, "2026-03"), (False, "2026-11")])
def test_an_older_snapshot_under_a_later_name_is_refused(warehouse, has_baseline, month):
    if has_baseline:
        warehouse.reconcile("2026-02")
    head = warehouse.head()
    lines = [line for line in dump_lines("2026-02") if line[TIME] < "2026-03"]
    assert "the rows end in 2026-02" in reconcile(warehouse, month, lines, code=65).stderr
    assert warehouse.head() == head


@pytest.mark.parametrize("mark", ["_temporary/0/", ".spark-staging-1/", "part-1.parquet._COPYING_"])
def test_a_folder_that_is_still_being_written_is_refused(warehouse, mark):
    root = shutil.copytree(recording.FOLDER / "history", warehouse.folder / "history")
    path = root / "snapshot=2026-02" / mark
    path.mkdir(parents=True) if mark.endswith("/") else path.touch()
    assert "still being written" in warehouse.reconcile("2026-02", root, code=75).stderr
    assert warehouse.head() is None
    warehouse.reconcile("2026-01", root)


@pytest.mark.parametrize("copies_come_first", [False, True])
def test_a_few_repeated_revisions_load_as_one_row_each(warehouse, copies_come_first):
    lines = dump_lines("2026-02")
    live = [line for line in lines if line[ENTITY] == "revision" and line[DELETED] == "false"]
    archived = [[*line[:DELETED], "true", *line[DELETED + 1 :]] for line in live[500:503]]
    copies = [live[0], live[0], live[-1], *archived]
    result = reconcile(
        warehouse, "2026-02", copies + lines if copies_come_first else lines + copies
    )
    assert "repeat a revision" in result.stderr
    expected = [row for row in recording.projected("2026-02") if row["wiki_id"] == "alphawiki"]
    assert_same_rows(warehouse.rows(), expected)
    warehouse.run("check")
    assert (
        len(list(warehouse.path.rglob("*_v1/data/**/*.parquet")))
        == warehouse.json("status")["data_files"]
    )


def test_many_repeats_or_a_small_file_given_twice_are_refused(warehouse):
    lines = dump_lines("2026-02")
    assert "given twice" in reconcile(warehouse, "2026-02", lines + lines[300:500], code=65).stderr
    [whole] = recording.history("2026-02").iterdir()
    rows, folder = pq.read_table(whole).sort_by("revision_id"), warehouse.folder / "parts"
    folder.mkdir()
    for name, part in {
        "a": rows[:500],
        "b": rows[500:504],
        "b2": rows[500:504],
        "c": rows[504:],
    }.items():
        pq.write_table(part, folder / f"part-{name}.parquet")
    assert "part-b2.parquet hold the same" in warehouse.reconcile("2026-02", folder, code=65).stderr
    assert warehouse.head() is None
