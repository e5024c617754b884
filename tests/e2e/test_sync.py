"""`sync`, against stand-ins for the dumps site and EventStreams."""

import bz2
import gzip

import pytest

from support import recording, wikimedia
from support.following import assert_equals_batch, await_day
from support.servers import free_port
from support.warehouse import finish
from support.wikimedia import canaries, recorded

HISTORY = "/other/mediawiki_history"
FEBRUARY = "2026-02.alphawiki.all-time.tsv.bz2"


@pytest.fixture
def site():
    site = wikimedia.DumpsSite()
    site.publish("2026-01")
    siteinfo = gzip.compress((recording.FOLDER / "siteinfo/alphawiki.json").read_bytes())
    site.files["/alphawiki/latest/alphawiki-latest-siteinfo-namespaces.json.gz"] = siteinfo
    with wikimedia.serving(site) as site.url:
        yield site


@pytest.fixture
def sync(site, streams):
    places = ("--dumps-url", site.url, "--url", streams.url)
    return ("sync", "--wiki=alphawiki", *places, "--stall-timeout=0.3", "--listen=off")


def dump_downloads(site):
    return [download for download in site.downloads if download[0].endswith(".bz2")]


def test_each_run_does_only_what_is_new(warehouse, site, streams, sync):
    streams.produce(recorded("2026-01-31", "2026-02-20"))
    assert warehouse.json(*sync)["reconciled"] == {"alphawiki": "2026-01"}
    events = recorded("2026-01-31", "2026-02-20")
    assert_equals_batch(warehouse, events, "--wiki=alphawiki", baseline="2026-01")

    head = warehouse.head()
    again = warehouse.json(*sync)
    assert (again["downloaded_bytes"], again["commits"], warehouse.head()) == (0, 0, head)

    site.publish("2026-02")
    site.cuts = [5_000, 7_000]
    site.downloads.clear()
    streams.produce(recorded("2026-02-20") + canaries("2026-03-11T01:15:00Z"))
    report = warehouse.json(*sync)
    assert report["reconciled"] == {"alphawiki": "2026-02"}
    assert dump_downloads(site) == [(FEBRUARY, 0), (FEBRUARY, 5_000), (FEBRUARY, 12_000)]
    assert [hole["streams"] for hole in report["wikis"]["alphawiki"]["missing"]] == [
        ["user_change"]
    ]
    assert list(warehouse.path.rglob("*.bz2")) == []
    warehouse.run("wait", "--day=2026-03-01", "--days=10", "--timeout=0")
    assert_equals_batch(warehouse, recorded(), "--wiki=alphawiki")


def test_a_start_in_mid_month_says_what_is_missing_until_the_next_dump(
    warehouse, site, streams, sync
):
    streams.produce(recorded("2026-02-20"))
    said = warehouse.run(*sync).stdout
    assert "Downloading 2026-01 of alphawiki" in said
    assert "from 2026-02-01T00:00:00Z until 2026-02-20T" in said
    assert "(not public)" in said
    warehouse.run("wait", "--day=2026-02-20", "--timeout=0", code=75)
    site.publish("2026-02")
    assert "from 2026-02-01" not in warehouse.run(*sync).stdout
    warehouse.run("wait", "--day=2026-02-01", "--days=35", "--timeout=0")


def test_a_dump_that_is_still_being_published_is_passed_over(warehouse, site, sync):
    """January's is split by year here. February's lacks its first year, and March's its last."""
    del site.files[f"{HISTORY}/2026-01/alphawiki/2026-01.alphawiki.all-time.tsv.bz2"]
    whole = next(recording.dumps("2026-01").rglob("*alphawiki*.bz2")).read_bytes()
    for month, year, content in [
        ("2026-01", 2025, bz2.compress(b"")),
        ("2026-01", 2026, whole),
        ("2026-02", 2026, whole),
        ("2026-03", 2025, whole),
    ]:
        site.files[f"{HISTORY}/{month}/alphawiki/{month}.alphawiki.{year}.tsv.bz2"] = content
    assert warehouse.json(*sync)["reconciled"] == {"alphawiki": "2026-01"}


def test_an_interrupted_download_resumes_in_the_next_run(warehouse, site, sync):
    site.publish("2026-02")
    site.cuts = [4_000] + [0] * 100
    warehouse.run(*sync, "--retry-timeout=0.2", code=1)
    site.cuts.clear()
    site.downloads.clear()
    warehouse.run(*sync)
    assert dump_downloads(site) == [(FEBRUARY, 4_000)]


def test_a_very_large_wiki_needs_a_yes(warehouse, site, sync):
    class Huge(bytes):
        def __getitem__(self, part):
            return self

        def __len__(self):
            return 150 << 30

    site.files[f"{HISTORY}/2026-02/alphawiki/{FEBRUARY}"] = Huge()
    assert "150.0 GB" in warehouse.run(*sync, code=2).stderr
    assert site.downloads == []
    assert warehouse.head() is None


@pytest.mark.parametrize("wiki", ["commonswiki", "simple.wikipedia.org", "../x"])
def test_a_wrong_wiki_is_told_what_names_look_like(warehouse, sync, wiki):
    assert "such as simplewiki" in warehouse.run(*sync, "--wiki", wiki, code=2).stderr


def test_a_misspelt_wiki_is_told_the_right_name(warehouse, sync):
    assert "did you mean alphawiki?" in warehouse.run(*sync, "--wiki=alfawiki", code=2).stderr


def test_a_dumps_site_that_is_down_holds_up_only_a_first_run(warehouse, streams, sync):
    down = (*sync, f"--dumps-url=http://127.0.0.1:{free_port()}", "--retry-timeout=0")
    assert "cannot reach" in warehouse.run(*down, code=1).stderr
    warehouse.reconcile("2026-02")
    streams.produce(recorded())
    assert warehouse.json(*down)["rows_added"] > 0


def test_it_goes_on_following_and_reconciles_the_next_dump(warehouse, site, streams, sync):
    process = warehouse.start(*sync, "--follow", "--interval=0.1", "--dump-interval=0.3")
    try:
        streams.produce(recorded("2026-01-31", "2026-03-04"))
        await_day(warehouse, "2026-03-02")
        site.publish("2026-02")
        streams.produce(recorded("2026-03-04"))
        warehouse.run("wait", "--snapshot=2026-02", "--timeout=60")
        streams.produce(canaries("2026-03-11T01:15:00Z"))
        await_day(warehouse, "2026-03-10")
    finally:
        process.terminate()
        finish(process)
    assert_equals_batch(warehouse, recorded(), "--wiki=alphawiki")


@pytest.mark.parametrize("answer", [403, 410, b"<html>Moved</html>"], ids=str)
def test_an_optional_file_that_is_refused_ends_nothing(warehouse, site, streams, sync, answer):
    site.publish("2026-02")
    site.files["/alphawiki/latest/alphawiki-latest-siteinfo-namespaces.json.gz"] = answer
    site.files[f"{HISTORY}/2026-01/alphawiki/"] = answer
    streams.produce(recorded())
    assert "going on with those that the baseline shows" in warehouse.run(*sync).stderr
    assert_equals_batch(warehouse, recorded(), "--wiki=alphawiki")
