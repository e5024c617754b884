"""Queries for wmf.mediawiki_history give what Spark gives on Wikimedia's own wide table."""

import pytest

from support import recording
from support.warehouse import Warehouse

WIDE = "wmf.mediawiki_history"
EDITS = f"{WIDE} WHERE snapshot = '2026-03' AND event_entity = 'revision'"

# Awkward values, a row for each: text, a number as text, an integer, a time and an array.
SAMPLES = rf"""(
    SELECT 1 AS id, 'Straße ΟΔΟΣ İz' AS s, ' 12.7 ' AS d, 7 AS n, '2026-01-31 23:59:58.0' AS t,
           array('b', 'a', 'b') AS a FROM {EDITS} AND wiki_db = 'betawiki' AND revision_id = 1
    UNION ALL SELECT 2, ' a_b%c.d,, ', '-2.5', -7, '2024-02-29 00:00:00.0', array('a', NULL)
    UNION ALL SELECT 3, '', 'many', 0, '2025-12-28 12:30:00.0', array()
    UNION ALL SELECT 4, 'Botä BOT-x', '1e2', 2, '2026-03-01 01:02:03.0', array('c')
    UNION ALL SELECT 5, 'A\\b robot', '1.005', -20, '2026-02-28 10:00:00.0', array('z', 'c')
    UNION ALL SELECT 6, NULL, NULL, NULL, NULL, NULL)"""

# A line has expressions, between semicolons.
EXPRESSIONS = {
    "literals": r"""
        "double"; 'it''s'; 'a' "b"; 'q\'\"\t\\\d\%\u00e9\u20ac'; r'\d'; 1e3; 2L; 1.5D; .5; -0.05
        3000000000; -2147483648; 12345678901234567890; NULL; true; DATE '2026-01-02'; `s`""",
    "arithmetic": """
        n / 2; 7 / n; n % 3; 7 % n; n div 2; -n; n * 1.5; n + 0.25; d + 1; d * n; n / 3.0; 1.0 / n
        100.0 * n / CAST(3 AS BIGINT); 2.50 - n; n / 2 % 2; 1 + 2 * 3 - 4; abs(n); abs(n * 0.5)
        round(n / 3, 2); round(d); round(d, 2); round(n * 0.35, 1); round(n); round(n / 700000, 5)
        floor(n / 2); ceil(n / 2); floor(n * 0.5); ceiling(n); pow(n, 2); sqrt(abs(n)); sign(n)
        round(ln(n), 9); round(log10(n), 9); round(log2(n), 9); round(exp(n), 9); n + NULL""",
    "casts": """
        CAST(d AS INT); CAST(d AS BIGINT); CAST(d AS DOUBLE); CAST(d AS DECIMAL(6, 2)); int(n / 2)
        CAST(n * 0.5 AS INT); CAST(n > 0 AS INT); CAST(n AS BOOLEAN); string(n / 4); string(n * 0.1)
        CAST(t AS DATE); string(CAST(t AS TIMESTAMP)); bigint(timestamp(t)); string(timestamp(n))
        date('2026-03'); date('2026'); date('2026-02-30'); date('soon'); int('3000000000')
        CAST(n / 3 AS DECIMAL(5, 3)); string(n > 0); CAST(NULL AS INT); string(0.05)""",
    "comparisons": r"""
        d = 12; d > 1.0; d < n; n = '7.9'; n IN ('7', '07', 2); n NOT IN (7, NULL); n <=> NULL
        t > DATE '2026-01-31'; t >= '2026-01-31'; t = timestamp(t); date(t) = '2026-01-31 10:00:00'
        date(t) IN ('2026-01-31'); date(t) < timestamp(t); (n > 0) = 1; n == 7; n != 7; !(n > 0)
        n BETWEEN -7 AND 2; n NOT BETWEEN 0 AND '2'; s IS NULL; (n > 0) IS NOT TRUE; s < 'a'
        n IS DISTINCT FROM 7; NOT n > 0 AND n < -7 OR n = 2; coalesce(n, s); nvl(n, 0.5)
        nullif(n, '7'); if(n > 0, n, 'none'); least(n, 1, NULL); greatest(t, '2026'); isnull(n)
        CASE n WHEN 7 THEN 1 WHEN '2' THEN 2.5 END; CASE WHEN n > 0 THEN date(t) ELSE 'x' END""",
    "strings": r"""
        substr(s, 0, 3); substr(s, 1, 3); substr(s, n); substr(s, n, 8); substring(s, 2, n)
        substr(n, 1, 1); left(s, n); right(s, n); length(s); lower(s); upper(s); trim(s); ltrim(s)
        rtrim(s); lpad(n, 2, '0'); rpad(s, n, 'xy'); concat(s, n); s || '-' || n; instr(s, 'b')
        concat_ws('-', s, n, a); locate('a', s); replace(s, 'a'); replace(s, '', 'x'); md5(s)
        contains(s, 'b'); startswith(s, ' '); endswith(s, 'x'); s LIKE '%\_%'; s NOT LIKE '_t%'
        s LIKE '%\\\\%'; s ILIKE '%bot%'""",
    "regular expressions": r"""
        s RLIKE '(?i)bot\\b'; s RLIKE '\\bBOT'; s NOT REGEXP '^\\s*$'; s RLIKE '(?i)[r-t]{2}'
        s RLIKE 'c\.d'; regexp_like(s, '[^\\w\\s]'); regexp_extract(s, '(\\w+) (.)')
        regexp_extract(s, '(x)?(b)', 1); regexp_extract(s, 'b.', 0); split(s, ','); split(s, '[ _]')
        regexp_replace(s, '(a)(.)', '$2\\$$1\\\\'); split(t, '-')[0]
        regexp_replace(s, '^.', '')""",
    "arrays": """
        size(a); array_size(a); a[0]; a[n]; a[1]; element_at(a, -1); array_contains(a, 'b')
        arrays_overlap(a, array('c')); array_distinct(a); array_union(a, array('c', 'a'))
        array_intersect(a, array('a', 'b', NULL)); array_except(a, array('a')); array_join(a, '+')
        sort_array(a); array_sort(a); array_min(a); array_max(a); concat(a, array('x'))
        coalesce(a, array()); array(n, 1L); a = array('c'); array_intersect(array('a'), a)""",
    "times": """
        to_date(t); year(t); quarter(t); month(t); day(t); dayofweek(t); weekday(t); dayofyear(t)
        weekofyear(t); hour(t); minute(t); second(t); last_day(t)
        datediff(t, '2026-01-01 23:00:00')
        date_add(t, n); date_sub(t, 1); add_months(t, 1); months_between(t, '2025-11-30 06:00:00')
        trunc(t, 'MM'); trunc(t, 'week'); string(date_trunc('HOUR', t)); extract(MONTH FROM t)
        date_format(t, 'yyyy-MM-01'); date_format(t, "EEE d MMM yy 'at' hh:mm a, DDD% ss.SSS")
        date_format(t, 'EEEE MMMM M/y H'); from_unixtime(n); from_unixtime(n * 86400, 'yyyyMMdd')
        unix_timestamp(t, 'yyyy-MM-dd HH:mm:ss.0'); unix_timestamp(t, 'yyyy-MM-dd HH:mm:ss.SSS')
        unix_timestamp(date(t)); unix_timestamp(substr(t, 1, 19)); to_date('20260102', 'yyyyMMdd')
        date(t) + 1; date(t) - INTERVAL 1 MONTH; t + INTERVAL 2 DAYS; t - INTERVAL '90' MINUTE
        string(date(t) + INTERVAL '1 hour'); string(to_timestamp(t) + INTERVAL 1 YEAR)
        date(t) + INTERVAL -2 WEEKS; current_date > t""",
    "windows": """
        row_number() OVER (ORDER BY n); rank() OVER (ORDER BY n > 0 DESC)
        dense_rank() OVER (PARTITION BY n > 0 ORDER BY s DESC NULLS FIRST)
        lag(n) OVER (ORDER BY id); ntile(4) OVER (ORDER BY id)
        lead(n, 2, 0) OVER (ORDER BY id); sum(n) OVER (ORDER BY n > 0); count(*) OVER ()
        avg(n) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
        sum(n) OVER (ORDER BY n RANGE BETWEEN 2 PRECEDING AND 5 FOLLOWING)
        first_value(s) OVER (ORDER BY t); last(n) OVER (ORDER BY id); cume_dist() OVER (ORDER BY n)
        percent_rank() OVER (ORDER BY n); collect_list(n) OVER (ORDER BY id)""",
}
AGGREGATES = """
    count(*); count(n); count(DISTINCT n > 0); count(DISTINCT n > 0, s > 'B')
    count_if(n > 0); sum(n)
    round(sum(d), 6); sum(n * 0.5); avg(n); avg(n * 0.1); sum(DISTINCT abs(n)); min(s); max(n > 0)
    any(n > 0); every(n > 0); max_by(s, id); min_by(s, n); median(n); percentile(n, 0.25)
    percentile(n, array(0.5, 0.75)); sort_array(collect_set(n > 0)); sort_array(collect_list(n))
    round(stddev(n), 9); round(var_pop(n), 9); sum(n) FILTER (WHERE n > 0)"""

QUERIES = [
    f"""SELECT substr(event_timestamp, 0, 7) month, page_is_redirect, count(*) AS `all edits`,
               round(100.0 * sum(CAST(revision_is_identity_reverted AS INT)) / count(*), 2) AS share
        FROM {EDITS} AND size(event_user_is_bot_by) <= 0 GROUP BY month, 2 ORDER BY 1, 2""",
    f"""SELECT tag, count(DISTINCT event_user_text) AS editors FROM {WIDE}
        LATERAL VIEW OUTER explode(revision_tags) tags AS tag
        WHERE snapshot = "2026-03" GROUP BY tag HAVING editors > 1 ORDER BY tag DESC""",
    f"""SELECT name, count(*) AS n FROM (SELECT explode(user_groups) AS name FROM {WIDE}) named
        GROUP BY ALL ORDER BY count(*) DESC, name LIMIT 3""",
    f"""WITH 1st_edits AS (SELECT * FROM {EDITS} AND event_user_revision_count = 1)
        SELECT wiki_db, count(1st_edits.page_namespace) AS n,
               percentile(datediff(event_timestamp, event_user_creation_timestamp), 0.5) days
        FROM 1st_edits GROUP BY wiki_db WITH ROLLUP ORDER BY wiki_db""",
    f"""SELECT wiki_db, count(*) AS n FROM {EDITS} AND page_id < 0 GROUP BY CUBE (wiki_db)""",
    f"""SELECT reverter.event_user_text, max(edit.revision_seconds_to_identity_revert) AS longest
        FROM {WIDE} edit LEFT JOIN {WIDE} reverter ON edit.wiki_db = reverter.wiki_db
         AND edit.revision_first_identity_reverting_revision_id = reverter.revision_id
         AND edit.snapshot = reverter.snapshot
        WHERE edit.snapshot = (SELECT max(snapshot) FROM {WIDE}) GROUP BY 1 ORDER BY 1""",
    f"""SELECT *
        FROM (SELECT page_id, count(*) a FROM {EDITS} AND wiki_db = 'alphawiki' GROUP BY 1) x
        FULL JOIN (SELECT count(*) b, page_id FROM {EDITS} AND wiki_db = 'betawiki' GROUP BY 2) y
        USING (page_id) ORDER BY x.page_id, page_id""",
    f"""SELECT wiki_db, user_id FROM {WIDE} account
        LEFT ANTI JOIN (SELECT wiki_db AS wiki, event_user_id AS id FROM {EDITS}
                        AND page_namespace = 1) edits
          ON wiki = wiki_db AND id = user_id
        WHERE event_entity = 'user' AND user_id NOT IN (SELECT page_id FROM {EDITS} AND page_id < 9)
          AND EXISTS (SELECT 1 FROM {WIDE} other WHERE other.event_user_id = account.user_id)
        ORDER BY 1, 2""",
    f"""SELECT DISTINCT page_namespace AS n FROM {WIDE} UNION SELECT 'none' EXCEPT SELECT 1
        INTERSECT SELECT page_namespace FROM {WIDE} ORDER BY n LIMIT 5 OFFSET 1""",
    # A name that is both a column and an alias.
    f"""SELECT -page_namespace AS page_namespace, sum(page_id) AS page_id, count(*) AS n, n * 2 AS m
        FROM {EDITS} GROUP BY page_namespace
        HAVING page_namespace > 0 AND page_id > 100 AND sum(page_id) > 0 ORDER BY page_namespace""",
    f"""SELECT wiki_db, revision_id, page_revision_count, page_seconds_since_previous_revision,
               event_user_seconds_since_previous_revision, revision_is_from_before_page_creation
        FROM {EDITS} AND event_timestamp >= '2026-03-09' ORDER BY 1, 2""",
]


def select_list(expressions):
    parts = [part for line in expressions.strip().splitlines() for part in line.split(";")]
    return ", ".join(f"{part} AS `{n}: {part.replace('`', '')}`" for n, part in enumerate(parts))


CASES = {
    **{
        name: f"SELECT {select_list(expressions)} FROM {SAMPLES} samples ORDER BY id"
        for name, expressions in EXPRESSIONS.items()
    },
    "aggregates": f"SELECT {select_list(AGGREGATES)} FROM {SAMPLES} samples",
    "no rows": f"SELECT {select_list(AGGREGATES)} FROM {SAMPLES} samples WHERE id < 0",
    **{f"query {n}": query for n, query in enumerate(QUERIES, 1)},
}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("ours"))
    warehouse.reconcile("2026-03")
    return warehouse


@pytest.fixture(scope="module")
def theirs(spark, tmp_path_factory):
    """The wide table, but for the rows with no time, which no dump has."""
    warehouse = Warehouse(tmp_path_factory.mktemp("theirs"))
    spark.sql(
        warehouse,
        f"""CREATE TABLE {WIDE} USING iceberg AS SELECT *, '2026-03' AS snapshot
            FROM parquet.`{recording.history("2026-03")}` WHERE event_timestamp IS NOT NULL""",
    )
    return warehouse


@pytest.mark.parametrize("name", CASES)
def test_the_answer_is_sparks(spark, ours, theirs, name):
    assert ours.sql(CASES[name]) == spark.sql(theirs, CASES[name])


def test_a_time_is_read_from_the_start_of_a_text_as_by_sparks_legacy_parser(spark, ours, theirs):
    query = f"""SELECT unix_timestamp(t) AS a, unix_timestamp(t, 'yyyy-MM') AS b,
                to_date(t, 'yyyy-MM-dd') AS c FROM {SAMPLES} samples ORDER BY id"""
    spark.sql(theirs, "SET spark.sql.legacy.timeParserPolicy = LEGACY")
    try:
        assert ours.sql(query) == spark.sql(theirs, query)
    finally:
        spark.sql(theirs, "RESET spark.sql.legacy.timeParserPolicy")


def test_the_columns_have_the_wide_tables_names_order_and_types(spark, ours, theirs):
    def columns(rows):
        return [(row["col_name"], row["data_type"]) for row in rows]

    assert columns(ours.sql(f"DESCRIBE {WIDE}")) == columns(spark.sql(theirs, f"DESCRIBE {WIDE}"))
