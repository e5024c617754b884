"""The provider's DAGs, run by real Airflow."""

import json
import os
import subprocess

import pytest

from support import recording, servers
from support.compare import RUN_COLUMNS, assert_same_rows
from support.warehouse import PROGRAM, TABLE

FOLDER = recording.ROOT / "tests/platform/airflow"
DAILY = "merge_events_to_mw_incremental_history_daily"
MONTHLY = "merge_mw_history_to_mw_incremental_history_monthly"
DATASETS = f"""
iceberg_wmf_mediawiki_mediawiki_history_incremental_v1:
  datastore: iceberg
  table_name: {TABLE}
  maintenance:
    enabled: True
    cadence: weekly
    expire_snapshots: {{older_than: 2100-01-01}}
  produced_by: {{airflow: {{instance: main}}}}
iceberg_of_another_instance:
  datastore: iceberg
  table_name: no.such_table
  maintenance: {{enabled: True, cadence: weekly}}
  produced_by: {{airflow: {{instance: search}}}}
hive_wmf_edits: {{datastore: hive, table_name: wmf.edits}}
"""


@pytest.fixture
def run_dag(warehouse):
    folder, (answers, their_end) = warehouse.folder, os.pipe()
    (folder / "datasets.yaml").write_text(DATASETS)
    env = {
        "PATH": os.defpath,
        "HOME": folder,
        "PYTHONPATH": recording.ROOT / "python",
        "AIRFLOW__CORE__DAGS_FOLDER": FOLDER / "dags",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "RECORDING": recording.FOLDER,
        "PROGRAM": PROGRAM,
        "WAREHOUSE": warehouse.path,
        "DATASETS": folder / "datasets.yaml",
    }
    python = servers.ENVIRONMENTS / "airflow/bin/python"
    command = [python, FOLDER / "run_dags.py", f"/dev/fd/{their_end}"]
    options = {"env": env, "pass_fds": [their_end], "stdin": subprocess.PIPE}
    with servers.running(command, folder, **options) as airflow, os.fdopen(answers) as lines:
        os.close(their_end)

        def run(dag_id, day):
            print(dag_id, day, file=airflow.stdin, flush=True)
            line = lines.readline()
            assert line, (folder / "server.log").read_text()[-3000:]
            return json.loads(line)

        yield run


@pytest.mark.servers
def test_the_dags_keep_a_table_and_its_readers_wait_for_it(warehouse, run_dag, march):
    def states(dag_id, day):
        return {task: state for task, (state, _) in run_dag(dag_id, day).items()}

    assert run_dag(MONTHLY, "2026-01-01")["reconcile"] == ["success", "mwhist_writer"]
    at_the_gate = {"wait_for_last_month": "failed", "ingest": "upstream_failed"}
    assert states(DAILY, "2026-03-02") == at_the_gate
    assert states(MONTHLY, "2026-02-01") == {"ready": "success", "reconcile": "success"}
    assert run_dag(DAILY, "2026-03-01") == {
        "wait_for_last_month": ["success", "default_pool"],
        "ingest": ["success", "mwhist_writer"],
    }
    assert [*states("reads_a_day", "2026-03-01").values()] == ["success"]
    warehouse.ingest("--from", "2026-03-02", "--to", "2026-03-10")
    assert [*states("reads_a_week", "2026-03-04").values()] == ["success"]
    assert [*states("reads_a_week", "2026-03-05").values()] == ["failed"]

    assert states("table_maintenance_iceberg_daily", "2026-03-08") == {"maintain": "success"}
    assert len(warehouse.table().snapshots()) > 10
    assert states("table_maintenance_iceberg_weekly", "2026-03-08") == {"maintain": "success"}
    assert len(warehouse.table().snapshots()) == 1
    assert_same_rows(warehouse.rows(), march.rows(), RUN_COLUMNS)
