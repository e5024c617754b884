"""`sql` opens only the files that a script needs, and answers as if it had opened all."""

import datetime as dt
import json
import random
from pathlib import Path

import pyarrow as pa
import pytest

from support.warehouse import Warehouse

NAMES = ["", "a", "b'c", "é", None]
# No plan can be made of a script with a SET.
UNPRUNED = "SET preserve_insertion_order = true;"


def make_table(warehouse, batches, *partitioning):
    """db.t, with the files of each batch of rows."""
    schema = pa.schema(
        {"id": pa.int64(), "name": pa.string(), "t": pa.timestamp("us", "UTC"), "day": pa.date32()}
    )
    catalog = warehouse.catalog()
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", schema)
    for column in partitioning:
        table.update_spec().add_identity(column).commit()
    for rows in batches:
        table.append(pa.Table.from_pylist(rows, schema))
    return table


def row(id, name, month):
    time = dt.datetime(2026, month, 1 + id % 2 * 27, tzinfo=dt.UTC)
    return {"id": id, "name": name, "t": time, "day": time.date()}


def remove(files):
    assert files
    for file in files:
        Path(file["file_path"].removeprefix("file://")).unlink()


@pytest.fixture(scope="module")
def without_march(tmp_path_factory):
    """A row and a file for each of January to March, but March's file is gone."""
    warehouse = Warehouse(tmp_path_factory.mktemp("without_march"))
    table = make_table(warehouse, [[row(n, "abc"[n - 1], n)] for n in (1, 2, 3)])
    files = table.inspect.files().to_pylist()
    remove([file for file in files if file["readable_metrics"]["id"]["lower_bound"] == 3])
    return warehouse


@pytest.mark.parametrize(
    ("script", "ids"),
    [
        ("SELECT 9 AS id", [9]),
        ("SELECT count(*) AS id FROM history.files", [3]),
        ("SELECT count(*) AS id FROM (DESCRIBE history)", [4]),
        ("SELECT id FROM db.t WHERE name = 'b'", [2]),
        ("SELECT id FROM history WHERE name IN ('a', 'b', 'x') AND id > 1", [2]),
        ("SELECT id FROM history WHERE t < DATE '2026-02-01' + INTERVAL 1 MONTH", [1, 2]),
        ("SELECT id FROM history WHERE day BETWEEN '2026-02-01' AND '2026-02-28'", [2]),
        ("SELECT id FROM history WHERE id < 2 OR id > 5", [1]),
        ("SELECT id FROM history WHERE name LIKE 'a%' AND t < now()", [1]),
        ("SELECT a.id FROM history a JOIN history b USING (name) WHERE b.name = 'a'", [1]),
        ("SELECT id FROM history WHERE id = 1 UNION SELECT id FROM db.t WHERE name = 'b'", [1, 2]),
        ("CREATE VIEW v AS SELECT id AS n FROM history; SELECT n AS id FROM v WHERE n = 1", [1]),
        ("CREATE TABLE x AS FROM history WHERE id = 2; SELECT id FROM x", [2]),
        ("COPY (FROM history WHERE id = 2) TO 'two.csv'; SELECT 9 AS id", [9]),
    ],
)
def test_a_file_that_is_ruled_out_is_not_opened(without_march, script, ids):
    assert sorted(found["id"] for found in without_march.sql(script, "--table=db.t")) == ids


@pytest.mark.parametrize(
    "script",
    [
        "FROM history WHERE id = 3",
        "FROM history WHERE id = 1 OR name = 'c'",
        "FROM history a LEFT JOIN history b ON a.id = 1 AND b.id = 1",
        "FROM history WHERE id = 1 AND t < (SELECT max(t) FROM history)",
        "FROM (SELECT id, count(*) OVER () FROM history) WHERE id = 1",
        "FROM (FROM history ORDER BY t DESC LIMIT 1) WHERE id = 1",
        "FROM query_table('his' || 'tory')",
        "FROM history WHERE id < year(now()) - year(current_date) + 2",
        "CREATE TABLE x AS FROM history; FROM x WHERE id = 1",
        "SET TimeZone = 'Asia/Tokyo'; FROM history WHERE t < '2026-02-01'",
        f"{UNPRUNED} FROM history WHERE id = 1",
    ],
)
def test_a_file_that_may_matter_is_opened(without_march, script):
    assert ".parquet" in without_march.run("sql", script, "--table=db.t", code=1).stderr


def test_planning_takes_no_input_and_shows_no_error(warehouse):
    make_table(warehouse, [[row(1, "a", 1)]])
    piped = "SELECT id FROM read_csv('/dev/stdin', columns = {id: 'INT'}, auto_detect = false)"
    script = f"{piped} SEMI JOIN history USING (id)"
    assert warehouse.sql(script, "--table=db.t", stdin="1\n2\n") == [{"id": 1}]
    failed = warehouse.run("sql", "SELECT oops FROM history", "--table=db.t", code=1)
    assert failed.stderr.count("Binder Error") == 1


def test_the_views_open_only_the_files_of_the_wikis_asked_for(february):
    queries = [
        "SELECT count(page_namespace) FROM wmf.mediawiki_history WHERE wiki_db = 'alphawiki'",
        "SELECT max(page_title) FROM mediawiki_history WHERE wiki_db IN ('alphawiki', 'aawiki')",
        *(
            f"SELECT count(*) FROM {view} WHERE wiki_id IN ('alphawiki', 'aawiki')"
            for view in ("edits", "pages", "users", "publishable", "page_state")
        ),
    ]
    before = [february.sql(query) for query in queries]
    old = {file["file_path"] for file in february.table().inspect.files().to_pylist()}
    event = {
        "wiki_id": "zetawiki", "page_change_kind": "create", "dt": "2026-05-01T09:00:00Z",
        "page": {"page_id": 7}, "revision": {"rev_id": 10, "rev_dt": "2026-05-01T09:00:00Z"},
    }  # fmt: skip
    february.run("ingest", "-", stdin=json.dumps(event))
    remove([f for f in february.table().inspect.files().to_pylist() if f["file_path"] not in old])
    assert [february.sql(query) for query in queries] == before
    february.run("sql", "SELECT count(*) FROM pages", code=1)


@pytest.mark.parametrize("view", ["publishable", "edits", "counted_edits", "uniform(history)"])
def test_masking_sees_the_rows_that_a_query_rules_out(march, view):
    query = f"""FROM {view} WHERE wiki_id = 'alphawiki' AND source = 'snapshot'
                AND event_timestamp < '2026-02-01' ORDER BY ALL"""
    assert march.sql(query) == march.sql(UNPRUNED + query)


def random_condition(rng, table, depth=0):
    if depth < 2 and rng.random() < 0.45:
        left, right = (random_condition(rng, table, depth + 1) for _ in "12")
        return f"{rng.choice(['', '', '', 'NOT '])}({left} {rng.choice(['AND', 'OR'])} {right})"
    column = rng.choice(["id", "name", "t", "day"])

    def value():
        if column == "name":
            name = rng.choice(NAMES)
            return "NULL" if name is None else "'{}'".format(name.replace("'", "''"))
        if column == "id":
            return rng.choice([str(rng.randrange(-1, 26)), "7.5"])
        day = f"'2026-0{rng.randrange(1, 6)}-{rng.choice(['01', '28'])}'"
        return rng.choice([day, f"DATE {day}", f"TIMESTAMP {day} + INTERVAL 1 HOUR", "'infinity'"])

    test = rng.choice(
        [
            *(f"{op} {value()}" for op in ("=", "=", "<", "<=", ">", ">=", "<>")),
            f"IN ({value()}, {value()})",
            f"BETWEEN {value()} AND {value()}",
            f"IS NOT DISTINCT FROM {value()}",
            f"< {value()} OR {table}.{column} > {value()}",
            "IS NULL",
        ]
    )
    return f"({table}.{column} {test})"


def random_query(rng):
    a, b = random_condition(rng, "a"), random_condition(rng, "b")
    join = rng.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
    key = rng.choice(["name", "day"])
    one = f"SELECT id FROM history a WHERE {a}"
    both = "SELECT a.id, b.id AS other FROM history a"
    query = rng.choice(
        [
            *[one] * 4,
            f"{both} {join} history b USING ({key}) WHERE {a}",
            f"{both} {join} history b ON a.{key} = b.{key} AND {b} WHERE {a}",
            f"{one} AND {key} NOT IN (SELECT {key} FROM db.t b WHERE {b})",
            f"WITH c AS (FROM history) FROM c a WHERE {a} EXCEPT FROM c b WHERE {b}",
            f"FROM (SELECT *, count(*) OVER (PARTITION BY {key}) n FROM history) a WHERE {a}",
            f"SELECT id FROM (FROM history b WHERE {b} ORDER BY id LIMIT 3) a WHERE {a}",
        ]
    )
    return f"{query} ORDER BY ALL;"


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.more) for n in (2, 3, 4))])
def test_pruned_and_unpruned_answers_agree(warehouse, seed):
    rng = random.Random(seed)
    batches = [
        [row(6 * batch + n, rng.choice(NAMES), batch + 1) for n in range(6)] for batch in range(4)
    ]
    make_table(warehouse, batches, "name")
    queries = [random_query(rng) for _ in range(30)]
    whole = warehouse.run(
        "sql", UNPRUNED + ".print ==\n".join(f"\n{q}\n" for q in queries), "--table=db.t"
    )
    for query, answer in zip(queries, whole.stdout.split("==\n"), strict=True):
        assert warehouse.run("sql", query, "--table=db.t").stdout == answer, query
