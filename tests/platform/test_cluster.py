"""The reconcile and the compaction on a standalone Spark cluster of two workers."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from support import recording, servers
from support.compare import assert_same_rows
from support.state import assert_same_state
from support.warehouse import PROGRAM, Warehouse

SPARK = servers.ENVIRONMENTS / "spark"
HOME = SPARK / "lib/python3.11/site-packages/pyspark"
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
ENV = {
    "PATH": f"{SPARK}/bin:{os.defpath}",
    "JAVA_HOME": SPARK / "lib/jvm",
    "JAVA_TOOL_OPTIONS": QUICK_JVM,
    "SPARK_HOME": HOME,
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_SCALA_VERSION": "2.12",
}
# The first task of all does its work, and then its executor is killed before it can say so.
FAULTY_PROGRAM = """#!/bin/sh
result=$("{program}" "$@") || exit
echo "$PWD" >> {folder}/tasks
if mkdir {folder}/killed 2>/dev/null; then
  pid=$$
  while [ "$(cat /proc/$pid/comm)" != java ]; do pid=$(cut -d' ' -f4 /proc/$pid/stat); done
  kill -9 $pid
fi
echo "$result"
"""


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    port = servers.free_port()
    address = f"spark://127.0.0.1:{port}"
    worker = ("worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", ".", address)
    with ExitStack() as stack:
        for name, *options in (("master.Master", "--port", str(port)), worker, worker):
            folder = tmp_path_factory.mktemp("spark")
            command = [HOME / "bin/spark-class", f"org.apache.spark.deploy.{name}"]
            command += ["--host", "127.0.0.1", "--webui-port", "0", *options]
            process = stack.enter_context(servers.running(command, folder, env=ENV))
            log, ready = folder / "server.log", ("I have been elected", "Successfully registered")
            servers.wait_until(
                lambda log=log, ready=ready: any(text in log.read_text() for text in ready),
                process,
                folder,
            )
        yield address


def submit(master, warehouse, *arguments, code=0, **settings):
    settings = {
        "spark.mwhist.program": PROGRAM,
        "spark.executor.memory": "512m",
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
    } | settings
    command = [HOME / "bin/spark-submit", "--master", master]
    command += [f"--conf={name}={value}" for name, value in settings.items()]
    command += [recording.ROOT / "python/mwhist/spark.py", *warehouse.arguments(), "--json"]
    done = subprocess.run(
        [*command, *arguments], env=ENV, cwd=warehouse.folder, capture_output=True, text=True
    )
    assert done.returncode == code, done.stdout[-2000:] + done.stderr[-4000:]
    # spark-submit mixes the driver's standard error into its output.
    return json.loads(done.stdout.splitlines()[-1])


def test_a_reconcile_survives_a_killed_executor_and_commits_once(master, warehouse):
    faulty = warehouse.folder / "faulty"
    faulty.write_text(FAULTY_PROGRAM.format(program=PROGRAM, folder=warehouse.folder))
    faulty.chmod(0o755)
    reconcile = ("reconcile", recording.dumps("2026-02"), "--snapshot=2026-02", "--task-size=1KB")
    result = submit(master, warehouse, *reconcile, **{"spark.mwhist.executor.program": faulty})

    assert_same_rows(warehouse.rows(), recording.projected("2026-02"))
    months = {(row["wiki_id"], f"{row['event_timestamp']:%Y-%m}") for row in warehouse.rows()}
    assert result["files"] == len({month for _, month in months}) < len(months)
    assert len(warehouse.table().snapshots()) == 1
    assert len(set((warehouse.folder / "tasks").read_text().split())) >= 2, "one executor did all"
    assert warehouse.json("check")["findings"] == []
    # Only the attempt that was killed leaves files behind.
    warehouse.make_files_old()
    [orphans, *_] = warehouse.json("maintain", "remove-orphan-files")["results"]
    assert 0 < orphans["deleted_orphan_files"] <= result["files"] + 2  # And its pages and users.

    local = Warehouse(warehouse.folder / "local")
    local.reconcile("2026-02")
    assert_same_state(warehouse, local)


@pytest.mark.servers
def test_a_compaction_keeps_every_row(master, february):
    february.ingest(*recording.MARCH)
    rows = february.rows()
    compact = ("maintain", "rewrite-data-files", "--rewrite-all")
    result, _pages, _users = submit(master, february, *compact)["results"]
    assert result["rewritten_delete_files"] > 0
    assert_same_rows(february.rows(), rows)
    assert february.json("check")["findings"] == []


def test_bad_input_on_an_executor_is_named_and_publishes_nothing(master, february):
    dumps = shutil.copytree(recording.dumps("2026-03"), february.folder / "2026-03")
    [file] = dumps.glob("betawiki/*")
    file.write_bytes(file.read_bytes()[:-100])
    head = february.head()
    result = submit(master, february, "reconcile", "2026-03", "--snapshot=2026-03", code=65)
    assert file.name in result["error"]
    assert february.head() == head
