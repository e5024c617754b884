"""The benchmark at toy size. Its times mean nothing, but its checks of the rows all run."""

import json
import subprocess

from bench.cases import CASES
from support.recording import ROOT


def test_every_case_runs_and_spark_does_the_same_work(tmp_path):
    command = [ROOT / "dev", "bench", "--toy", "--work-dir", tmp_path]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    for row in ("From Hive's Parquet", "Spark, large files", "The full day, local", "An idle poll"):
        assert f"| {row} |" in report
    [metric] = (line for line in report.splitlines() if line.startswith("| `top-pages` |"))
    assert metric.count(" s (") == 4
    assert "mwhist" in (tmp_path / "toy/performance.svg").read_text()

    cases = json.loads((tmp_path / "toy/results.json").read_text())["cases"]
    assert cases.keys() == CASES.keys()
    details = {name: run["details"] for runs in cases.values() for name, run in runs.items()}
    changes = details["day-medium"]["changes"]
    assert changes["written"]["snapshot"]["rows"] > 100
    assert changes["written"]["events"]["rows"] == details["floor"]["rows"]
    assert details["spark-day-medium-copy-on-write"]["changes"] == changes
    assert details["spark-day-medium-merge-on-read"]["changes"] == changes
    assert details["day-many-files"]["changes"] == details["day-hive"]["changes"] == changes
    assert (
        details["day-many-files"]["table"]["files"] > details["reconcile-medium"]["table"]["files"]
    )
    assert details["compaction"]["before"]["files"] == 20
    assert details["idle-poll"]["served"] <= 3 < details["crawl"]["served"]
