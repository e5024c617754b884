"""`check --against-wiki`, on tables that are right, behind and wrong."""

import json

import pytest

from support.made_events import edit
from support.mediawiki import PRIVATE
from support.wiki_actions import Actions
from support.wiki_history import PLAIN, REWRITING, History


def check(warehouse, *args, **options):
    return warehouse.json("check", "--against-wiki", *args, **options)


def faults(warehouse, *args):
    report = check(warehouse, *args, code=1)
    return {(finding["revision_id"], finding["kind"]) for finding in report["findings"]}


def test_only_what_the_later_log_does_not_explain_is_a_fault(wiki, warehouse):
    people = Actions(wiki)
    people.register("Troll")
    ids = {title: people.edit(title, by="Troll") for title in "ABCDEFGHIJ"}
    people.edit("E")
    people.edit("F")
    people.delete("J")
    people.wait(hours=1)
    warehouse.run("sync", wiki.api)
    report = check(warehouse)["wikis"][wiki.name]
    assert (report["sampled"], report["changed_since"], report["not_shown"]) == (13, 0, 0)
    assert check(warehouse, "--sample", 4)["wikis"][wiki.name]["sampled"] == 4

    people.move("A", "Talk:Moved")
    people.delete("Talk:Moved")
    people.tag(ids["B"], add=["checked"])
    people.merge("C", "D")
    people.set_visibility(ids["E"], hide=["text"])
    people.restore("J")
    people.import_page("Imported", [wiki.now().replace(year=2020)])
    assert check(warehouse)["wikis"][wiki.name]["changed_since"] == 5

    people.set_visibility(ids["F"], hide=["text", "user"], suppress=True)
    people.suppress_page("G")
    wiki.sql("UPDATE revision SET rev_len = 999, rev_page = 1 WHERE rev_id = ?", ids["H"])
    wiki.sql("UPDATE revision SET rev_sha1 = ? WHERE rev_id = ?", "1" * 31, ids["I"])
    assert faults(warehouse) == {
        (ids["F"], "wrong-hidden-parts"),
        (ids["G"], "wrong-deletion"),
        (ids["G"], "wrong-hidden-parts"),
        (ids["H"], "wrong-page"),
        (ids["H"], "wrong-bytes"),
        (ids["I"], "wrong-hash"),
    }
    text = warehouse.run("check", "--against-wiki", code=1).stdout
    assert "Troll" not in text
    remedy = text.split("`")[1].split()
    warehouse.run(*remedy[1:])
    assert check(warehouse)["ok"]


def test_a_revision_that_the_table_lacks_is_found(wiki, warehouse):
    people = Actions(wiki)
    live, deleted, _, last = (people.edit(title) for title in ("A", "Gone", "B", "B"))
    people.delete("Gone")
    people.wait(hours=1)

    def conceal_or_reveal():
        """The API lists no revision whose actor is unknown."""
        wiki.sql("UPDATE revision SET rev_actor = -rev_actor WHERE rev_id IN (?, ?)", live, last)
        wiki.sql("UPDATE archive SET ar_actor = -ar_actor")

    conceal_or_reveal()
    warehouse.run("sync", wiki.api)
    conceal_or_reveal()
    assert faults(warehouse) == {(id, "missing-revision") for id in (live, deleted, last)}


def test_it_asks_only_a_wiki_that_was_named(wiki, warehouse):
    warehouse.run("ingest", "-", stdin=json.dumps(edit(1, "2026-03-01T12:00")))
    assert "--api" in warehouse.run("check", "--against-wiki", code=2).stderr
    done = warehouse.run("check", "--against-wiki", "--wiki", "alphawiki", code=2)
    assert "not one of Wikimedia's" in done.stderr
    done = warehouse.run("check", "--against-wiki", "--api", wiki.api, code=2)
    assert f'is the wiki "{wiki.name}", not alphawiki' in done.stderr

    wiki.configure(PRIVATE)
    login = wiki.bot_password()
    warehouse.run("sync", wiki.api, env=login)
    wiki.forget_requests()
    assert "--api" in warehouse.run("check", "--against-wiki", code=1, env=login).stderr
    assert [request["method"] for request in wiki.requests()] == ["GET"]
    assert check(warehouse, "--api", f"{wiki.name}={wiki.api}", env=login)["ok"]


@pytest.mark.more
@pytest.mark.parametrize("seed", [1, 2])
def test_no_public_change_is_a_fault(wiki, warehouse, seed):
    history = History(wiki, seed).run()
    warehouse.run("sync", wiki.api)
    assert check(warehouse, "--sample", 1000)["wikis"][wiki.name]["changed_since"] == 0
    history.run(steps=PLAIN + REWRITING)
    assert check(warehouse, "--sample", 1000)["wikis"][wiki.name]["changed_since"] > 0


@pytest.mark.more
def test_a_table_of_events_need_have_only_what_it_covers(wiki, warehouse):
    people = Actions(wiki)
    first, lost, _ = (people.edit(title) for title in "ABC")
    people.wait(days=1)
    people.edit("Later")
    people.delete("A")
    day = [e for e in people.events if e.get("revision", {}).get("rev_id") in (first, lost + 1)][:2]
    events = "\n".join(map(json.dumps, day))
    warehouse.run("ingest", "-", "--day", "2026-03-02", "--assume-complete", stdin=events)
    assert faults(warehouse, "--api", wiki.api) == {(lost, "missing-revision")}
