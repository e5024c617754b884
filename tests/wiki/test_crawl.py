"""The first `sync` of a wiki."""

import json
import re
import signal
from datetime import timedelta
from types import SimpleNamespace

import pytest

from support import wiki_database
from support.compare import assert_same_rows
from support.mediawiki import PRIVATE, PRIVILEGED, mediawiki
from support.reports import report_data
from support.warehouse import Warehouse, finish
from support.wiki_actions import TEMPORARY
from support.wiki_database import assert_equals_wiki, assert_has_log, exported
from support.wiki_history import History
from support.wiki_state import assert_has_pages, assert_has_users
from support.wiki_sync import (
    assert_as_at_the_time,
    assert_equals_fresh_crawl,
    interrupted,
    lists_of,
    sync,
)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A wiki after a round of every kind of step, and its table. Shared: only read them."""
    folder = tmp_path_factory.mktemp("crawled")
    with mediawiki(folder / "wiki") as wiki:
        history, warehouse = History(wiki, seed=2).run(), Warehouse(folder)
        sync(warehouse, wiki)
        yield SimpleNamespace(wiki=wiki, history=history, warehouse=warehouse)


@pytest.fixture
def large(crawled, tmp_path):
    """A copy of that wiki, which takes many requests to read."""
    with mediawiki(tmp_path / "wiki", copy_of=crawled.wiki, settings=lists_of(3)) as wiki:
        yield wiki


def test_the_table_equals_the_database_and_its_export_hides_what_the_wiki_does(crawled):
    assert len(wiki_database.hidden_strings(crawled.wiki)) >= 3
    assert_equals_wiki(crawled.warehouse, crawled.wiki)
    assert_has_log(crawled.warehouse.rows(), crawled.wiki)


def test_the_state_of_pages_and_users_equals_the_database(crawled):
    assert_has_pages(crawled.warehouse, crawled.wiki)
    assert_has_users(crawled.warehouse, crawled.wiki)


def test_the_export_has_all_that_the_wiki_shows_of_live_revisions(crawled):
    rows = [
        row
        for row in exported(crawled.warehouse)
        if not row["revision_is_deleted_by_page_deletion"]
    ]
    wiki_database.assert_has_revisions(rows, crawled.wiki, archived=False)


def test_other_engines_read_the_same_rows_and_the_table_is_sound(crawled):
    assert_same_rows(crawled.warehouse.sql_rows(), crawled.warehouse.rows())
    crawled.warehouse.run("check")


def test_the_report_has_the_names_and_address_that_the_wiki_gives(crawled):
    [site] = report_data(crawled.warehouse)["sites"].values()
    assert site["namespaces"]["4"] == site["name"] != ""
    assert re.fullmatch(rf"{crawled.wiki.url}index\.php(/|\?title=)\$1", site["page_url"])


def test_an_idle_wiki_costs_three_requests_at_most_and_no_snapshot(crawled):
    head = crawled.warehouse.head()
    report = sync(crawled.warehouse, crawled.wiki)
    assert report["requests"] <= 3
    assert (report["rebuilt"], report["rows_added"], report["rows_patched"]) == (False, 0, 0)
    assert crawled.warehouse.head() == head


def test_a_privileged_login_to_a_private_wiki_gives_away_no_more(large, warehouse):
    login = large.bot_password(grants=PRIVILEGED)
    large.configure(PRIVATE)
    sync(warehouse, large, env=login)
    assert_equals_wiki(warehouse, large)


def test_a_killed_crawl_goes_on_where_it_was(large, warehouse, tmp_path):
    whole = sync(Warehouse(tmp_path / "whole"), large)["requests"]
    assert whole > 12
    with interrupted(large, {whole - 4: lambda: process.kill()}) as api:
        process = warehouse.start("sync", api)
        finish(process, code=-signal.SIGKILL)
        assert warehouse.head() is None
        assert warehouse.json("sync", api)["requests"] <= 5 + 3
    assert_equals_wiki(warehouse, large)
    assert_has_pages(warehouse, large)
    assert not any("pageids" in request["parameters"] for request in large.requests())


def test_what_changes_during_a_crawl_is_in_the_table(large, warehouse):
    """A restored page leaves the part of one list that is to come, for the part read of another."""
    history = History(large, seed=3)
    history.step("deletion")
    before = {
        5: lambda: history.step("restoration", "edit"),
        7: lambda: history.step("deletion", "move"),
        9: lambda: history.step("restoration", "hiding", "account"),
    }
    with interrupted(large, before) as api:
        warehouse.run("sync", api)
    assert not before
    assert_equals_wiki(warehouse, large)
    assert_has_pages(warehouse, large)
    assert_equals_fresh_crawl(warehouse, large)


def test_titles_names_and_groups_are_those_of_the_time(wiki, warehouse):
    history = History(wiki, seed=1)
    moves = ["move", "move_without_redirect", "move_over_redirect"]
    history.run(steps=[*moves, "account", "page", "rename", "rights", "rights", "edit", "deletion"])
    history.step("edit", "rename", "move", "restoration")
    sync(warehouse, wiki)
    assert_as_at_the_time(warehouse.rows(), history)


def test_new_editors_are_counted(wiki, warehouse):
    history = History(wiki)
    history.pause = lambda: timedelta(minutes=1)
    for name, by in [("Prompt", None), ("Late", None), ("Silent", None), ("Invited", "Admin")]:
        history.register(name, by)
    history.edit("Harbour", by="Prompt")
    history.edit("Harbour", by="Invited")
    history.edit("Harbour", by=TEMPORARY)
    history.wait(days=2)
    history.edit("Harbour", by="Late")
    sync(warehouse, wiki)
    day = ("--by=day", "--from=2026-03-02", "--to=2026-03-02", "--format=json")
    [row] = json.loads(warehouse.run("metric", "new-editors", *day).stdout)
    assert row["new_editors"] == 1


def test_it_says_first_how_long_it_will_take_and_a_long_crawl_needs_a_yes(wiki, warehouse):
    wiki.sql("REPLACE INTO site_stats VALUES (1, 30000000, 1, 1, 2, 0, 0)")
    wiki.configure(lists_of(1))
    refusal = warehouse.run("sync", wiki.url, code=2).stderr
    assert re.search(r"[\d,]{6} requests and \d.*--yes", refusal, re.DOTALL)
    assert len(wiki.requests()) <= 5
    assert warehouse.head() is None
    done = warehouse.run("sync", wiki.url, "--yes")
    assert re.search(r"requests? and \d", done.stdout + done.stderr)
    assert_equals_wiki(warehouse, wiki)
