"""The report, as headless Chromium draws it."""

import csv
import io
import itertools
from urllib.parse import unquote

import pytest

from support import browser, made_events, made_xml, recording
from support.reports import report_data

MARKUP = "</script><img src=x onerror=document.title='broken'>@data@<!--<script>"


class Report:
    def __init__(self, warehouse, *args, then=""):
        self.data = report_data(warehouse, *args)
        self.page = browser.drawn(warehouse.folder / "page.html", then)
        assert self.page.find("body").get("data-drawn") == "yes"

    def part(self, id):
        return self.page.find(f".//*[@id='{id}']")

    def text(self, id, path="."):
        return " ".join(" ".join(self.part(id).find(path).itertext()).split())

    def csv(self, id):
        address = self.part(id).find(".//a[@download]").get("href")
        text = unquote(address.partition(",")[2], "utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    def links(self, id):
        return {"".join(a.itertext()): a.get("href") for a in self.part(id).iterfind("ol//a")}

    def marks(self, id, style):
        """How many periods of the chart have that style."""
        path = self.part(id).find(f".//path[@class='{style}']")
        return 0 if path is None else path.get("d").count("M")


@pytest.fixture
def old_wiki(warehouse):
    """From XML with no log: 20 edits in January 2025, 30 a year later, and 2 in a February that it
    does not finish."""
    ids = itertools.count(1)

    def page(id, title, edits):
        times = [f"{day}T10:{n:02}:00Z" for day, count in edits.items() for n in range(count)]
        return made_xml.page(id, title, *(made_xml.revision(next(ids), t, t) for t in times))

    dump = made_xml.dump(
        page(1, "Tea &amp; 100% ü/b?", {"2025-01-05": 20, "2026-01-05": 25}),
        page(2, "Diskussion:$&amp;", {"2026-01-06": 5, "2026-02-10": 2}),
    )
    (warehouse.folder / "old.xml").write_text(dump)
    warehouse.run("reconcile", "old.xml")
    return warehouse


def test_it_leads_with_the_last_whole_month_and_tells_zero_from_unknown(old_wiki):
    press_left = """for (const chart of document.querySelectorAll(".chart"))
        chart.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft"}))"""
    report = Report(old_wiki, then=press_left)

    assert report.text("summary") == (
        "In January 2026 the wiki had 1 active editor, 30 edits and 1 new page."
    )
    assert "30 in January 2026 0.0% by bots Up 50.0% from 20 a year earlier" in report.text("edits")
    assert "No change from 1 a year earlier" in report.text("active-editors")
    edits = report.csv("edits")
    assert [row["edits"] for row in edits] == ["20", *["0"] * 11, "30", "2"]
    assert [row["is_final"] for row in edits] == [*["true"] * 13, "false"]
    assert (report.marks("edits", "unfinished"), report.marks("edits", "striped")) == (1, 1)
    assert report.text("edits", ".//*[@role='status']").startswith("February 2026 2 Registered: 2")
    # A rate of nothing is no zero.
    assert report.marks("reverts", "part-0") == 2

    # Without the log, nothing tells when accounts were made.
    assert "No month has a whole figure" in report.text("newcomers")
    assert {row["new_editors"] for row in report.csv("newcomers")} == {""}
    assert report.marks("newcomers", "unknown") == 14
    assert "newcomers and retention" in report.text("warning")

    assert report.links("top-pages") == {
        "Tea & 100% ü/b?": "https://old.example/wiki/Tea_%26_100%25_%C3%BC/b%3F",
        "Diskussion:$&": "https://old.example/wiki/Diskussion:%24%26",
    }
    assert report.links("top-editors") == {"Alice": "https://old.example/wiki/User:Alice"}
    assert [part.get("open") for part in report.page.iter("details")] == [None, None]
    assert str(old_wiki.head()) in report.text("provenance")


def test_the_dates_bound_the_charts_but_not_the_comparison(old_wiki):
    choose_latest = """const menu = document.querySelector("select");
        menu.selectedIndex = 0; menu.dispatchEvent(new Event("change"))"""
    address = "--wiki-url=http://me:secret@new.example/w/api.php"
    dates = ["--by=week", "--from=2025-12-30", "--to=2026-01-06"]
    report = Report(old_wiki, *dates, address, then=choose_latest)
    assert [(row["period"], row["edits"], row["caveats"]) for row in report.csv("edits")] == [
        ("2025-12-29", "0", "cut by the dates"),
        ("2026-01-05", "30", "cut by the dates"),
    ]
    assert "unfinished: only part of the week" in report.text("rankings-note")
    assert report.links("top-editors") == {
        "Alice": "http://new.example/w/index.php?title=User:Alice"
    }
    assert "Up 50.0% from 20" in Report(old_wiki, "--from=2026").text("edits")


def test_users_text_stays_text_in_the_page_and_in_csv(february):
    february.ingest("--day=2026-03-01")
    february.ingest("--day=2026-03-03")
    events = [made_events.edit(9000 + n, "2026-03-04T10:00:00") for n in range(90)]
    for event in events:
        event["page"] = {"page_id": 9000, "page_title": f"={MARKUP}", "namespace_id": 0}
        event["revision"]["editor"] = made_events.ALICE | {
            "user_id": 900,
            "user_text": f"+{MARKUP}",
        }
    events[0]["page"] = {"page_id": 9001, "page_title": "Odd", "namespace_id": 9000}
    february.ingest(events=recording.write_events(february.folder / "events.json", events))

    report = Report(february, "--by=day", "--from=2026-03-04")
    assert report.page.find(".//img") is None
    pages, editors = report.links("top-pages"), report.links("top-editors")
    assert pages[f"={MARKUP}"].startswith("https://alpha.example.org/wiki/%3D%3C/script%3E")
    assert pages["Odd (namespace 9000)"].endswith("/wiki/Special:Redirect/page/9001")
    assert editors[f"+{MARKUP}"].startswith("https://alpha.example.org/wiki/User:%2B")
    assert report.csv("top-pages")[0]["page"] == f"'={MARKUP}"
    assert report.csv("top-editors")[0]["editor"] == f"'+{MARKUP}"
    days = list(report.data["calendar"].values())
    assert days[-5:] == ["reconciled", "complete", "gap", "complete", "fresh"]


def test_wiki_and_at_hold_throughout(warehouse):
    warehouse.reconcile("2026-01")
    january = warehouse.head()
    warehouse.ingest("--from=2026-02-01", "--to=2026-02-28")
    warehouse.reconcile("2026-02")
    warehouse.ingest("--day=2026-03-01", "--wiki=alphawiki")
    warehouse.ingest("--day=2026-03-03", "--wiki=alphawiki")

    both = Report(warehouse)
    assert "compared with the snapshot of 2026-02" in both.text("health")
    assert "examples" not in both.data["health"]["drift"]["entities"]["revision"]
    assert both.marks("edits", "doubtful") == 1

    beta = report_data(warehouse, "--wiki=betawiki")
    assert "alpha" not in str(beta).lower()
    [counted] = warehouse.sql("SELECT count(*) AS n FROM history WHERE wiki_id = 'betawiki'")
    assert (beta["health"]["rows"], beta["health"]["holes"]) == (counted["n"], [])
    assert beta["health"]["drift"] == {"snapshot": "2026-02"}
    edits = warehouse.json("metric", "edits", "--wiki=betawiki", "--to=2026-02")["rows"]
    shown = {row["period"]: row["edits"] for row in beta["metrics"]["edits"] if row["edits"]}
    assert shown == {row["period"]: row["edits"] for row in edits}

    then = report_data(warehouse, f"--at={january}")
    assert (then["to"], then["health"]["drift"]) == ("2026-01-31", None)
    assert then["provenance"]["snapshot"] == str(january)
    assert then["health"]["rows"] == len(warehouse.rows(snapshot_id=january))


def test_a_later_map_renames_and_one_without_names_does_not(february):
    def site_after(line):
        (february.folder / "map.csv").write_text(f"dbname,namespace,is_content,{line}\n")
        february.run("ingest", recording.EVENTS, "--day=2026-03-01", "--namespaces=map.csv")
        site = report_data(february, "--wiki=alphawiki")["sites"]["alphawiki"]
        return site["name"], site["page_url"], site["namespaces"]["1"]

    named = "sitename,home_page,namespace_name\nalphawiki,1,0,A,https://a.example/Start,Diskussion"
    assert site_after("home_page\nalphawiki,1,0,javascript:alert(1)") == ("", "", "Talk")
    assert site_after(named) == ("A", "https://a.example/$1", "Diskussion")
    assert site_after("sitename\nalphawiki,1,0,B") == ("B", "https://a.example/$1", "Diskussion")


def test_a_wikimedia_wiki_is_known_by_its_name(warehouse):
    event = made_events.edit(1, "2026-03-04T10:00:00") | {"wiki_id": "dewiktionary"}
    warehouse.run("ingest", recording.write_events(warehouse.folder / "events.json", [event]))
    site = report_data(warehouse)["sites"]["dewiktionary"]
    assert site["page_url"] == "https://de.wiktionary.org/w/index.php?title=$1"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["rows.csv"], "end its name in .html"),
        (["--wiki-url=https://a.example/"], "choose which with --wiki"),
        (["--wiki=alphawiki", "--wiki-url=javascript:alert(1)"], "starts with https://"),
    ],
)
def test_wrong_usage(march, args, words):
    assert words in march.run("report", *args, code=2).stderr
