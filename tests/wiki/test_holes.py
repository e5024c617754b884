"""A wiki of Wikimedia's kind: a monthly dump and the streams, and its API for what they lack."""

import bz2
import re
import signal
from contextlib import contextmanager
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from support import recording, wiki_database, wikimedia
from support.compare import RUN_COLUMNS, assert_same_rows, without
from support.following import eventually
from support.made_events import spell, utc
from support.mediawiki import NAME, mediawiki
from support.proxy import proxy_to
from support.warehouse import Warehouse, finish
from support.wiki_database import assert_equals_wiki, assert_has_log, assert_hides, exported
from support.wiki_history import PLAIN, STEPS, History
from support.wiki_state import assert_has_pages, assert_has_users
from support.wiki_sync import interrupted, lists_of, sync

MARCH, WEEK, NOW = utc("2026-03-01"), utc("2026-03-13"), utc("2026-03-20T02:00")
ALL_DAYS = ("wait", "--day=2026-03-01", "--days=19", "--timeout=0")
ALL_STREAMS = "--streams=page_change,tags,visibility,user_change"


def as_dump(rows):
    layout = (recording.ROOT / "src/sources/baseline/dump_layout.h").read_text()
    columns = re.findall(r'\{"(\w+)"', layout)

    def field(value):
        if isinstance(value, datetime):
            return f"{value:%F %T}.0"
        if isinstance(value, bool):
            return str(value).lower()
        return ",".join(value) if isinstance(value, list) else "" if value is None else str(value)

    fields = ([field((row | {"wiki_db": NAME}).get(name)) for name in columns] for row in rows)
    return bz2.compress("".join("\t".join(line) + "\n" for line in fields).encode())


@contextmanager
def mid_month(folder, seed, steps, version="1.43"):
    """A wiki on 20 March, with February's dump. Half of March's steps are in the last week."""
    with mediawiki(folder / "wiki", version, clock=utc("2026-02-26")) as wiki:
        history, february = History(wiki, seed), Warehouse(folder / "february")
        history.step("account", "page", "edit", "move", "page")
        assert wiki.clock < MARCH
        wiki.set_clock(MARCH - timedelta(seconds=1))
        sync(february, wiki)
        pages = {p["page_id"]: bool(p["page_is_redirect"]) for p in wiki.sql("SELECT * FROM page")}
        rows = [row | {"page_is_redirect": pages.get(row["page_id"])} for row in february.rows()]
        for start in (MARCH, WEEK):
            assert wiki.clock < start
            wiki.set_clock(start + timedelta(hours=1))
            history.run(steps=steps)
        last = [history.edit("Last") for _ in range(3)]
        assert wiki.clock < NOW
        wiki.set_clock(NOW)
        site = wikimedia.DumpsSite()
        path = f"/other/mediawiki_history/2026-02/{NAME}/2026-02.{NAME}.all-time.tsv.bz2"
        site.files[path] = as_dump(rows)
        with wikimedia.serving(site) as url:
            yield SimpleNamespace(wiki=wiki, events=history.events, dumps_url=url, last=last)


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """Shared: do not change it."""
    steps = ["account", "rollback", "jobs", "move", "move_over_redirect", "protection", "deletion"]
    steps += ["restoration", "rights", "rename", "hiding"]
    with mid_month(tmp_path_factory.mktemp("month"), 1, steps) as month:
        yield month


@contextmanager
def streaming(events, since):
    """The options that name a service which has kept the events and canaries since then."""
    hours = range((NOW - since) // timedelta(hours=1) + 1)
    canaries = [e for n in hours for e in wikimedia.canaries(spell(since + timedelta(hours=n)))]
    kept = [e for e in events if e["meta"]["stream"] in wikimedia.PUBLIC and delivery(e) >= since]
    service = wikimedia.EventStreams()
    service.produce(sorted(kept + canaries, key=delivery))
    with wikimedia.serving(service) as url:
        yield (f"--wiki={NAME}", f"--url={url}", "--stall-timeout=0.3", "--listen=off")
        service.closed.set()


def delivery(event):
    return datetime.fromisoformat(event["meta"]["dt"])


@pytest.fixture(autouse=True)
def no_other_host(monkeypatch):
    """A request for Wikimedia's own addresses would come to this proxy, and go no further."""
    with proxy_to(None) as trap:
        seen = []
        trap.verify_request = lambda *request: seen.append(request)
        start, env = Warehouse.start, {"https_proxy": f"http://127.0.0.1:{trap.port}"}
        monkeypatch.setattr(Warehouse, "start", lambda *args, **_: start(*args, env=env))
        yield
    assert not seen


def sync_month(warehouse, month, since, *args, events=None):
    with streaming(events or month.events, since) as streams:
        return warehouse.json("sync", *streams, f"--dumps-url={month.dumps_url}", *args)


def assert_is_whole(warehouse, wiki):
    assert_equals_wiki(warehouse, wiki)
    rows = warehouse.rows()
    assert_has_log(rows, wiki)
    accounts = [
        r["user_id"] for r in rows if (r["event_entity"], r["event_type"]) == ("user", "create")
    ]
    assert sorted(accounts) == [
        user["user_id"] for user in wiki.sql("SELECT * FROM user ORDER BY 1")
    ]
    creations = [r["page_id"] for r in rows if r["event_type"] == "create-page"]
    assert len(creations) == len(set(creations))
    assert set(creations) >= {
        e["log_page"] for e in wiki_database.log(wiki) if e["log_type"] == "create"
    }
    warehouse.run(*ALL_DAYS, ALL_STREAMS)
    warehouse.run("check")


def test_a_start_in_mid_month_has_no_gap_and_no_double_row(warehouse, month):
    api = f"--api={month.wiki.api}"
    report = sync_month(warehouse, month, WEEK, api)
    assert_is_whole(warehouse, month.wiki)
    assert_has_users(warehouse, month.wiki, is_rebuilt=False)
    assert report["wikis"][NAME]["missing"] == []
    head = warehouse.head()
    sync_month(warehouse, month, WEEK, api)
    assert warehouse.head() == head


def test_the_api_and_the_streams_give_one_row_in_either_order(month, tmp_path):
    file = recording.write_events(tmp_path / "events.json", month.events)
    jobs = [
        lambda table: sync_month(table, month, NOW - timedelta(hours=2), f"--api={month.wiki.api}"),
        lambda table: table.run("ingest", file, "--no-gate"),
    ]
    tables = Warehouse(tmp_path / "api-first"), Warehouse(tmp_path / "events-first")
    for table, order in zip(tables, (jobs, jobs[::-1]), strict=True):
        for job in order:
            job(table)
            # Our imitation of the streams has no redirect flags.
            if table is tables[0] and job is jobs[0]:
                assert_has_pages(table, month.wiki)
        assert_is_whole(table, month.wiki)
    assert_same_rows(*(table.rows() for table in tables), ignore=RUN_COLUMNS)


@pytest.mark.parametrize("is_refused", [False, True])
def test_no_wiki_is_asked_unless_its_api_is_named(warehouse, month, is_refused):
    origin = {"domain": f"127.0.0.1:{month.wiki.port}", "uri": f"{month.wiki.url}index.php"}
    events = [event | {"meta": event["meta"] | origin} for event in month.events]
    month.wiki.forget_requests()
    sync_month(warehouse, month, WEEK, *["--no-api"] * is_refused, events=events)
    assert month.wiki.requests() == []
    warehouse.run(*ALL_DAYS, code=75)


@pytest.mark.parametrize("command", ["sync", "follow"])
def test_a_lost_event_is_counted_and_then_asked_for(warehouse, month, command):
    """No later event describes the revision, so only the gap that it leaves tells of it."""
    _, lost, child = month.last
    events = [
        without([event], ["prior_state"])[0] if id == child else event
        for event in month.events
        if (id := event.get("revision", {}).get("rev_id")) != lost
    ]

    def signs():
        return warehouse.json("status")["signs_of_loss"][NAME]

    def has_it():
        return warehouse.rows(row_filter=f"revision_id = {lost}")

    since, api = MARCH - timedelta(hours=2), f"--api={month.wiki.api}"
    sync_month(warehouse, month, since, events=events)
    assert not has_it()
    assert signs()["missing_parents"] > 0 < signs()["skipped_revision_ids"]
    if command == "sync":
        sync_month(warehouse, month, since, api, events=events)
    else:
        with streaming(events, since) as streams:
            process = warehouse.start("follow", *streams, "--interval=0.1", api)
            try:
                eventually(lambda: process.poll() is not None or has_it())
            finally:
                process.terminate()
            finish(process)
    assert has_it()
    assert signs()["missing_parents"] == signs()["skipped_revision_ids"] == 0


@pytest.mark.more
@pytest.mark.parametrize(("version", "seed"), [("1.43", 2), ("1.43", 3), ("1.39", 4)])
def test_other_months_of_plain_news_are_whole(warehouse, tmp_path, version, seed):
    with mid_month(tmp_path, seed, PLAIN, version) as month:
        sync_month(warehouse, month, WEEK, f"--api={month.wiki.api}")
        assert_is_whole(warehouse, month.wiki)


@pytest.mark.more
@pytest.mark.parametrize("seed", [5, 6])
def test_a_month_of_every_kind_of_step_has_each_revision_once(warehouse, tmp_path, seed):
    with mid_month(tmp_path, seed, STEPS) as month:
        sync_month(warehouse, month, WEEK, f"--api={month.wiki.api}")
        ids = [row["revision_id"] for row in warehouse.rows() if row["event_entity"] == "revision"]
        assert sorted(ids) == sorted(wiki_database.revisions(month.wiki))
        assert_has_log(warehouse.rows(), month.wiki)
        # The dump's page and user rows keep their names until the next dump.
        rows = [r for r in exported(warehouse) if r["source"] == "events" or r["revision_id"]]
        assert_hides(rows, month.wiki)


@pytest.mark.more
def test_a_hole_that_costs_too_much_is_left_with_its_price(warehouse, month, tmp_path):
    with mediawiki(tmp_path / "busy", copy_of=month.wiki, clock=NOW) as wiki:
        wiki.sql("UPDATE site_stats SET ss_total_edits = 1000000000")
        wiki.sql("UPDATE revision SET rev_timestamp = ?", f"{NOW:%Y%m%d%H%M%S}")
        with streaming(month.events, WEEK) as streams:
            sources = (*streams, f"--dumps-url={month.dumps_url}", f"--api={wiki.api}")
            done = warehouse.run("sync", *sources)
        assert re.search(r"would take about [\d,]+ requests and \d.*--yes", done.stderr)
        assert len(wiki.requests()) < 20
    warehouse.run(*ALL_DAYS, code=75)


@pytest.mark.more
def test_a_killed_fill_goes_on_where_it_was(warehouse, month, tmp_path):
    with mediawiki(tmp_path / "large", copy_of=month.wiki, clock=NOW, settings=lists_of(2)) as wiki:
        whole = sync_month(Warehouse(tmp_path / "whole"), month, WEEK, f"--api={wiki.api}")
        stop = whole["requests"] // 2
        with interrupted(wiki, {stop: lambda: process.kill()}) as api:
            with streaming(month.events, WEEK) as streams:
                sources = (*streams, f"--dumps-url={month.dumps_url}", f"--api={api}")
                process = warehouse.start("sync", *sources)
                finish(process, code=-signal.SIGKILL)
            rest = sync_month(warehouse, month, WEEK, f"--api={api}")
        assert rest["requests"] < whole["requests"]
        assert_is_whole(warehouse, wiki)


@pytest.mark.more
def test_an_account_that_is_suppressed_after_its_reading_loses_its_name(warehouse, month, tmp_path):
    with mediawiki(tmp_path / "later", copy_of=month.wiki, clock=NOW) as wiki:
        history = History(wiki, seed=7)
        history.register("Private address")
        for is_shown in (True, False):
            history.wait(hours=1)
            sync_month(warehouse, month, WEEK, f"--api={wiki.api}")
            names = {row["user_text_historical"] for row in exported(warehouse)}
            assert ("Private address" in names) == is_shown
            if is_shown:
                history.suppress_account("Private address")


@pytest.mark.more
def test_the_api_of_another_wiki_is_refused(warehouse, wiki):
    sources = ("--wiki=otherwiki", "--url=http://127.0.0.1:9", f"--api={wiki.api}", "--listen=off")
    assert f"is the API of {NAME}" in warehouse.run("follow", *sources, code=2).stderr
    assert warehouse.head() is None
