"""Runs the SQL files beside it on one long-lived Spark, so that no figure holds a JVM's start.

A request is a line of JSON on standard input: {"warehouse", "scripts", "values"}. Its answer is a
line with the seconds that each statement took, and its rows.
"""

import json
import re
import sys
import time
from pathlib import Path
from string import Template

from pyspark.sql import SparkSession

from spark_catalog import open_warehouse, start_spark

SHARED_SQL = {
    "meta": "STRUCT<id: STRING, dt: STRING, domain: STRING>",
    "user": "STRUCT<user_text: STRING, groups: ARRAY<STRING>, is_temp: BOOLEAN, user_id: BIGINT,"
    " edit_count: BIGINT, registration_dt: STRING, user_central_id: BIGINT>",
    "implicit_groups": "array('*', 'user', 'autoconfirmed', 'temp')",
}


def statements(script: str, values: dict[str, str]) -> list[str]:
    text = re.sub(r"--.*", "", Path(__file__).with_name(f"{script}.sql").read_text())
    return [Template(sql.strip()).substitute(SHARED_SQL, **values) for sql in text.split(";")[:-1]]


def execute(session: SparkSession, statement: str) -> str:
    # A cached table drags its whole plan into every later query, which then takes longer to plan
    # than to run. A local checkpoint keeps the rows in memory and drops the plan.
    if cached := re.fullmatch(r"CACHE TABLE (\w+) AS\s(.*)", statement, re.DOTALL):
        session.sql(cached[2]).localCheckpoint().createOrReplaceTempView(cached[1])
        return ""
    return str(session.sql(statement).collect())


def main() -> None:
    cores, (memory, java_options, scratch) = int(sys.argv[1]), sys.argv[2:]
    spark = start_spark(
        cores,
        memory,
        {
            "spark.driver.extraJavaOptions": java_options,
            "spark.local.dir": scratch,
            "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
            "spark.sql.shuffle.partitions": str(4 * cores),
            "spark.sql.autoBroadcastJoinThreshold": "64m",
            "spark.sql.maxPlanStringLength": "1000",
        },
    )
    for line in sys.stdin:
        request = json.loads(line)
        session = open_warehouse(spark, Path(request["warehouse"]))
        steps = []
        for script in request["scripts"]:
            for statement in statements(script, request["values"]):
                start = time.perf_counter()
                rows = execute(session, statement)
                steps.append((statement.splitlines()[0], time.perf_counter() - start, rows))
        for kept in spark.sparkContext._jsc.getPersistentRDDs().values():
            kept.unpersist(True)
        print(json.dumps(steps), flush=True)


if __name__ == "__main__":
    main()
