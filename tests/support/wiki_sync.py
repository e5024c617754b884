"""Running `sync` on a test wiki, and comparing the tables that it makes."""

from contextlib import contextmanager

import pyarrow.parquet as pq

from support import wiki_database
from support.compare import RUN_COLUMNS, assert_same_rows
from support.proxy import PASS, proxy_to
from support.warehouse import Warehouse


def lists_of(rows):
    """Settings that make a small wiki answer as a large one does: a part of each list at a time."""
    return f"""
        foreach ( [ &$_GET, &$_POST ] as &$given ) {{
            foreach ( preg_grep( '/limit$/', array_keys( $given ) ) as $name ) {{
                $given[$name] = $given[$name] === 'max' ? {rows} : min( {rows}, $given[$name] );
            }}
        }}"""


def sync(warehouse, wiki, *args, **options):
    """Returns its JSON, having checked its count of requests against the server's."""
    wiki.forget_requests()
    report = warehouse.json("sync", wiki.api, *args, **options)
    assert report["requests"] == len(wiki.requests())
    return report


@contextmanager
def interrupted(wiki, before):
    """Yields an address of the API. `before[n]` is called while the nth request there waits."""

    def rule(data):
        if b" HTTP/1.1\r\n" in data and relay.http_requests in before:
            before.pop(relay.http_requests)()
        return PASS

    with proxy_to(wiki.port) as relay:
        relay.rule = rule
        yield f"http://127.0.0.1:{relay.port}/api.php"


def uniform(warehouse):
    """Also without what the two sources say differently, as docs/table.md lists it."""
    warehouse.run("sql", "COPY (FROM uniform(history)) TO 'uniform.parquet'")
    rows = pq.read_table(warehouse.folder / "uniform.parquet").to_pylist()
    for row in rows:
        if row["event_entity"] == "page":
            row["page_is_deleted"] = None
        if row["event_type"] != "create":
            row |= {f"user_is_created_by_{who}": None for who in ("self", "system", "peer")}
        if row["event_user_is_anonymous"]:
            row |= {"event_user_is_temporary": None, "event_user_is_permanent": None}
        if row["revision_is_deleted_by_page_deletion"]:
            row["revision_deleted_parts"] = sorted(set(row["revision_deleted_parts"]) - {"comment"})
    return rows


def assert_equals_fresh_crawl(warehouse, wiki, **options):
    """But for where rows came from, and for what the wiki no longer shows of suppressed pages."""
    __tracebackhide__ = True
    fresh = Warehouse(warehouse.folder / f"fresh-{warehouse.head()}")
    sync(fresh, wiki, **options)
    pages = wiki_database.suppressed_pages(wiki)
    known = wiki_database.revisions(wiki).values()
    gone = {r.id for r in known if r.page_id in pages}
    # A deleted revision that hides this much might be of a suppressed page, and gets no title.
    untitled = {r.time for r in known if r.is_archived and r.hidden >= {"text", "user"}}

    def knowable(table):
        return [
            row | {"page_title_historical": None} if row["event_timestamp"] in untitled else row
            for row in uniform(table)
            if row["page_id"] not in pages
            and row["revision_id"] not in gone
            # Scripts make this account with no log entry, so only a recheck comes upon it.
            and row["user_text_historical"] != "Maintenance script"
        ]

    ignore = (*RUN_COLUMNS, "source", "event_meta_id", "event_user_revision_count")
    assert_same_rows(knowable(warehouse), knowable(fresh), ignore, "A fresh crawl is expected.")


def assert_as_at_the_time(rows, history):
    """Titles, names and groups are those that each revision was saved with, unless now hidden."""
    __tracebackhide__ = True
    known = wiki_database.revisions(history.wiki)
    found, expected = [], []
    for row in rows:
        id = row["revision_id"]
        if id in history.at_the_time and "user" not in known[id].hidden:
            columns = {"event_entity": "revision", "revision_id": id, **history.at_the_time[id]}
            expected.append(columns)
            found.append({name: row[name] for name in columns})
    assert expected
    assert_same_rows(found, expected)
