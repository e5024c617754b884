"""The Python interface, on the program that was just built."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import nbformat
import polars as pl
import pyarrow as pa
import pytest
from nbclient import NotebookClient

import mwhist
from support import recording
from support.compare import assert_same_rows
from support.following import eventually
from support.recording import ROOT
from support.warehouse import PROGRAM

pytestmark = pytest.mark.filterwarnings("error::ResourceWarning")


@pytest.fixture(autouse=True)
def as_if_installed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{PROGRAM.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def history(march):
    return mwhist.open(march.path)


def test_sql_gives_the_rows_and_types_that_pyiceberg_does(history, march):
    rows = history.sql("-- All of it\nFROM history")
    assert_same_rows(rows.to_pylist(), march.rows())
    assert rows.schema.field("event_timestamp").type == pa.timestamp("us", "UTC")
    assert pl.from_arrow(rows).height == len(rows.to_pandas()) == len(march.rows())
    assert_same_rows(history.iceberg_table().scan().to_arrow().to_pylist(), march.rows())
    assert history.sql("FROM history WHERE false").schema == rows.schema


@pytest.mark.parametrize("batch_size", [None, 1])
def test_computed_values_keep_their_types(history, batch_size):
    rows = history.sql(
        """SELECT sum(9007199254740993) AS total, DATE '2026-03-01' AS day, hash(1) > 0 AS flag,
                  TIMESTAMPTZ '2026-03-01' - TIMESTAMPTZ '2026-03-02 00:00:00.000001' AS gap,
                  NULL::INTERVAL AS no_gap, 18446744073709551615::UBIGINT AS large, 'é\n' AS "a b",
                  [-INTERVAL 1 DAY, NULL] AS gaps, NULL::INTERVAL[] AS no_gaps, [total] AS totals
        """,
        batch_size=batch_size,
    )
    assert pa.table(rows).to_pylist() == [
        {
            "total": 9007199254740993,
            "day": date(2026, 3, 1),
            "flag": True,
            "gap": -timedelta(days=1, microseconds=1),
            "no_gap": None,
            "large": 2**64 - 1,
            "a b": "é\n",
            "gaps": [-timedelta(days=1), None],
            "no_gaps": None,
            "totals": [9007199254740993],
        }
    ]
    with pytest.raises(TypeError, match="epoch_us"):
        history.sql("SELECT {'gap': INTERVAL 1 DAY} AS s", batch_size=batch_size)


def test_other_lists_keep_their_types(history):
    lists = ["[1]", "[1::BIGINT]", "[1.5]", "[0.5::DOUBLE]", "[true]", "['1']", "[[1]]"]
    rows = history.sql(f"SELECT {', '.join(lists)}")
    assert [str(field.type.value_type) for field in rows.schema] == (
        ["int32", "int64", "decimal128(2, 1)", "double", "bool", "string", "list<element: int32>"]
    )


def test_a_period_of_an_answer_can_be_asked_for(history):
    days = history.metric("edits", by="day", from_="2026-03").to_pandas(date_as_object=False)
    second = history.metric("edits", by="day", from_=days.period[1], to=days.period[1])
    assert second["edits"].to_pylist() == [days.edits[1]]
    with pytest.raises(mwhist.MwhistError, match="not a date"):
        history.metric("edits", from_=datetime(2026, 3, 1, 12, tzinfo=UTC))


def test_a_path_in_an_option_may_start_at_home(history, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert history.relocate(to="~/copy")["warehouse"] == f"{tmp_path}/home/copy"


def test_batches_come_in_order(history):
    reader = history.sql("SELECT range AS n FROM range(300000) ORDER BY n DESC", batch_size=7000)
    batches = list(reader)
    assert max(map(len, batches)) == 7000
    assert pa.Table.from_batches(batches)["n"].to_pylist() == list(reversed(range(300000)))


@pytest.mark.more
def test_each_metric_is_the_programs_own_with_no_float_for_a_count(history, march):
    assert len(history.metrics()) == 16
    for name in history.metrics():
        rows = history.metric(name, wiki=["alphawiki"], from_=date(2026, 2, 1), per_wiki=True)
        printed = march.json("metric", name, "--wiki=alphawiki", "--from=2026-02-01", "--per-wiki")
        # As JSON, 1 and 1.0 differ.
        assert json.dumps(rows.to_pylist(), default=str) == json.dumps(printed["rows"])
        assert json.loads(rows.schema.metadata[b"mwhist.provenance"]) == printed["provenance"]


def test_a_tables_life(tmp_path, monkeypatch):
    history = mwhist.open("-my warehouse", memory_limit="512MB")
    monkeypatch.chdir(recording.FOLDER)
    assert history.reconcile("dumps/2026-02", snapshot="2026-02")["created"]
    before = datetime.now(UTC)
    added = history.ingest(recording.EVENTS, day=date(2026, 3, 1), namespaces=recording.NAMESPACES)
    assert history.status()["location"].startswith(f"{tmp_path}/-my warehouse/")
    count = "SELECT count(*) FROM history"
    assert history.sql(count)[0][0].as_py() == history.status()["rows"]
    assert (
        history.sql(count, at=before)[0][0].as_py()
        == history.status()["rows"] - added["rows_added"]
    )

    monkeypatch.chdir(tmp_path)
    assert history.export("-.csv", columns=["wiki_id", "page_id"], unmasked=False)["masked"]
    assert (tmp_path / "-.csv").read_text().startswith("wiki_id,page_id\n")
    assert "alphawiki" in (tmp_path / history.report()["file"]).read_text()

    copy = mwhist.open(shutil.copytree("-my warehouse", "copy"))
    with pytest.raises(mwhist.MwhistError, match="relocate"):
        copy.iceberg_table()
    copy.relocate()
    assert copy.iceberg_table().location().startswith(f"{tmp_path}/copy/")


@pytest.mark.parametrize(
    ("call", "exit_code", "message"),
    [
        (lambda history: history.sql("SELECT nope FROM history"), 1, 'column "nope" not found'),
        (
            lambda history: history.sql("SELECT error('late') FROM range(9)", batch_size=1),
            1,
            "late",
        ),
        (lambda history: history.sql("selct 1"), 2, "`selct`; check its spelling"),
        (lambda history: history.sql(""), 2, "the query is empty"),
        (lambda history: history.metric("edit"), 2, "did you mean"),
        (lambda history: history.metric("edits", wikis="alphawiki"), 2, "--wikis"),
        (lambda history: history.metric("--help"), 2, "--help"),
        (lambda history: history.run("wait", day="2026-04-01", timeout=0), 75, "2026-04-01"),
        (lambda history: mwhist.open("none").status(), 1, "the catalog has no table"),
        (lambda history: mwhist.open(program="/no/mwhist").status(), 127, "install mwhist's wheel"),
    ],
)
def test_a_failure_is_an_exception_with_the_programs_message(history, call, exit_code, message):
    with pytest.raises(mwhist.MwhistError, match=message) as failure:
        call(history)
    assert failure.value.exit_code == exit_code
    assert isinstance(failure.value, mwhist.NotYetError) == (exit_code == 75)


def test_an_empty_choice_is_not_taken_for_all(history):
    with pytest.raises(ValueError, match="wiki is empty"):
        history.metric("edits", wiki=[])


def test_a_warning_is_pythons_and_points_at_the_caller(history, capsys):
    with pytest.warns(mwhist.MwhistWarning, match="complete only until") as warned:
        history.metric("edits", from_="2026-05", to="2026-05")
    assert warned[0].filename == __file__
    assert capsys.readouterr() == ("", "")


def test_ctrl_c_stops_the_program_and_its_duckdb(march, tmp_path):
    started = tmp_path / "started.csv"
    query = f"COPY (SELECT 1) TO '{started}'; SELECT count(*) FROM range(1000000000000000)"
    script = f"import mwhist; mwhist.open({str(march.path)!r}).sql({query!r})"
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, process_group=0
    ) as python:
        eventually(started.exists)
        python.send_signal(signal.SIGINT)
        assert python.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    with pytest.raises(ProcessLookupError):
        os.killpg(python.pid, 0)


def test_the_example_notebook_runs_and_shows_progress(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/first-look.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("Reading the snapshot" in output.get("text", "") for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_python_runs(warehouse, page):
    warehouse.run("demo")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    script = "".join(block for block in blocks if "example.org" not in block)
    assert "mwhist.open(" in script
    subprocess.run([sys.executable, "-c", script], cwd=warehouse.folder, check=True)
