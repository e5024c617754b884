import csv
import gzip
import json

import pyarrow.parquet as pq
import pytest

from support import made_events, recording
from support.compare import assert_same_rows

TEXT = ("revision_text_bytes", "revision_text_bytes_diff", "revision_text_sha1")


def exported(warehouse, tmp_path, *args):
    count = warehouse.json("export", tmp_path / "out.parquet", *args)["rows"]
    rows = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert len(rows) == count
    return rows


def actor(row):
    return {value is not None for name, value in row.items() if name.startswith("event_user_")}


def page(row):
    return row["wiki_id"], row["page_id"]


def suppressed_pages():
    """By what the wiki's own events say."""
    events = [e for e in recording.events() if e.get("page_change_kind") in ("delete", "undelete")]
    last = {(e["wiki_id"], e["page"]["page_id"]): e for e in sorted(events, key=lambda e: e["dt"])}
    return {key for key, event in last.items() if "performer" not in event}


def test_what_is_hidden_is_blanked_and_nothing_else(march, tmp_path):
    stored, rows = march.rows(), exported(march, tmp_path)
    suppressed = suppressed_pages()
    hidden = [row for row in stored if "user" in (row["revision_deleted_parts"] or [])]
    assert any(row["event_user_text_historical"] for row in hidden)
    assert any(row["page_title_historical"] for row in stored if page(row) in suppressed)
    for row in rows:
        parts = row["revision_deleted_parts"] or []
        assert "user" not in parts or actor(row) == {False}
        assert "text" not in parts or all(row[name] is None for name in TEXT)
        if page(row) in suppressed:
            assert (row["page_title_historical"], actor(row)) == (None, {False})

    concealed = {
        (row["wiki_id"], row["revision_id"]) for row in stored if row["revision_deleted_parts"]
    }
    touched = suppressed | {
        page(row)
        for row in stored
        if row["revision_deleted_parts"] or (row["wiki_id"], row["revision_parent_id"]) in concealed
    }
    assert_same_rows(*([r for r in some if page(r) not in touched] for some in (rows, stored)))
    maskable = [name for name in rows[0] if name.startswith("event_user_")]
    assert_same_rows(rows, stored, ignore=[*maskable, *TEXT, "page_title_historical"])
    assert_same_rows(exported(march, tmp_path, "--unmasked"), stored)


def test_other_rows_do_not_give_a_hidden_value_away(warehouse, tmp_path):
    first, second = (made_events.edit(n, f"2026-03-0{n}T10:00:00") for n in (1, 2))
    first["page_change_kind"] = "create"
    first["revision"] |= {"rev_size": 100, "rev_parent_id": 0}
    second["page"] = first["page"]
    second["revision"] |= {"rev_size": 130, "rev_parent_id": 1}
    second["prior_state"] = {"revision": first["revision"]}
    meta = made_events.meta(made_events.utc("2026-03-03"), "hide")
    hide = made_events.visibility_change(meta, "alphawiki", 1, first["revision"], ["user", "text"])
    warehouse.ingest(events=recording.write_events(tmp_path / "e.json", [first, second, hide]))
    creation = exported(warehouse, tmp_path, "--entity=page")
    assert [actor(row) for row in creation] == [{False}, {False}]
    [later] = exported(warehouse, tmp_path, "--from=2026-03-02")
    assert (later["revision_text_bytes"], later["revision_text_bytes_diff"]) == (130, None)
    assert later["event_user_text_historical"] == "Alice"


def test_filters(march, tmp_path):
    filters = ("--wiki=betawiki", "--from=2026-02", "--to=2026-02-14", "--entity=revision")
    rows = exported(
        march, tmp_path, *filters, "--where=revision_minor_edit", "--columns=revision_id"
    )
    assert sorted(row["revision_id"] for row in rows) == sorted(
        row["revision_id"]
        for row in march.rows(row_filter="wiki_id = 'betawiki' AND revision_minor_edit = true")
        if "2026-02-01" <= f"{row['event_timestamp']:%F}" <= "2026-02-14"
    )
    assert list(rows[0]) == ["revision_id"]


def test_csv_cells_stay_text_and_json_is_exact(warehouse):
    titles = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", 'a,"b"', "Plain"]
    events = [made_events.edit(n + 1, "2026-03-01T10:00:00") for n in range(len(titles))]
    for event, title in zip(events, titles, strict=True):
        event["page"]["page_title"] = title
        event["revision"] |= {"rev_size": 1, "rev_parent_id": 99}
        event["prior_state"] = {"revision": {"rev_size": 6}}
    warehouse.ingest(events=recording.write_events(warehouse.folder / "events.json", events))
    stored = sorted(row["page_title_historical"] for row in warehouse.rows())

    warehouse.run("export", "it's.CSV")
    with (warehouse.folder / "it's.CSV").open(newline="") as file:
        rows = list(csv.DictReader(file))
    cells = {row["page_title_historical"] for row in rows}
    assert cells == {title if title[0].isalpha() else f"'{title}" for title in stored}
    assert {row["revision_text_bytes_diff"] for row in rows} == {"-5"}

    warehouse.run("export", "rows.jsonl.gz")
    lines = gzip.decompress((warehouse.folder / "rows.jsonl.gz").read_bytes()).splitlines()
    assert sorted(json.loads(line)["page_title_historical"] for line in lines) == stored


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["out.xlsx"], 2, ".parquet, .csv"),
        (["missing/out.csv"], 2, "no folder"),
        (["out.csv", "--columns=page_title"], 2, "did you mean page_title_historical?"),
        (["out.csv", "--where=nonsense"], 1, "nonsense"),
    ],
)
def test_a_mistake_leaves_the_old_file(march, tmp_path, arguments, code, message):
    (tmp_path / "out.csv").write_text("old")
    assert message in march.run("export", tmp_path / arguments[0], *arguments[1:], code=code).stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_earlier_version_is_exported_with_its_provenance(february, tmp_path):
    february.run("tag", "paper's")
    snapshot = february.head()
    february.reconcile("2026-03")
    result = february.json("export", "rows.parquet", "--at=paper's", "--wiki=betawiki")
    assert result["rows"] == sum(r["wiki_id"] == "betawiki" for r in recording.projected("2026-02"))
    provenance = result["provenance"]
    assert (provenance["snapshot"], provenance["at"]) == (str(snapshot), "paper's")
    assert provenance["baselines"] == {"betawiki": "2026-02"}
    stored = pq.read_metadata(tmp_path / "rows.parquet").metadata[b"mwhist.provenance"]
    assert json.loads(stored) == provenance
