"""XML dumps as a baseline. tests/wiki/test_xml.py has those that MediaWiki itself writes."""

import bz2
import gzip
import hashlib
import lzma
import subprocess

import pyarrow as pa
import pytest

from support import recording
from support.made_events import utc
from support.made_xml import dump, entry, page, revision, serialized, sha1
from support.warehouse import PROGRAM

PEAR = page(1, "Pear", revision(1, 1, "Größe"), revision(2, 2, "x", 1), revision(4, 4, "Größe", 2))
TALK = page(2, "Diskussion:A b", revision(3, 3, "a & b\n"))
WHOLE = dump(PEAR, TALK)
SIZES = [(1, 7, sha1("Größe")), (2, 1, sha1("x")), (3, 6, sha1("a & b\n")), (4, 7, sha1("Größe"))]


def reconcile(warehouse, *texts, args=(), code=0):
    files = [warehouse.folder / f"part{i}.xml" for i in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return warehouse.run("reconcile", *files, *args, code=code)


def values(warehouse, *columns, entity="revision", type="create"):
    """By time."""
    rows = sorted(warehouse.rows(), key=lambda row: row["event_timestamp"])
    rows = [row for row in rows if (row["event_entity"], row["event_type"]) == (entity, type)]
    return [tuple(row[column] for column in columns) for row in rows]


def sizes(warehouse):
    return values(warehouse, "revision_id", "revision_text_bytes", "revision_text_sha1")


def seven_zip(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return subprocess.check_output(["bsdtar", "--format=7zip", "-cf-", *files], cwd=folder)


def zstd_with_a_window_of_2_gib(data):
    return b"\x28\xb5\x2f\xfd\x00\xa8" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def test_the_oldest_schema_gives_all_that_follows_from_its_text(warehouse):
    old = dump(PEAR, TALK, database=None).replace("parentid>", "unknown>")
    assert "--wiki" in reconcile(warehouse, old, code=2).stderr
    done = reconcile(warehouse, old, args=["--wiki", "pears"])
    assert "pears has a baseline until 2026-01-04T10:00:01Z" in done.stdout
    assert "deleted revisions" in done.stdout and "without the log dump" in done.stdout
    assert sizes(warehouse) == SIZES
    columns = ("revision_parent_id", "revision_text_bytes_diff", "revision_is_identity_revert")
    columns += ("page_namespace_historical", "page_title_historical")
    assert values(warehouse, *columns, "page_namespace_is_content_historical") == [
        (0, 7, False, 0, "Pear", True),
        (1, -6, False, 0, "Pear", True),
        (0, 6, False, 1, "A_b", False),
        (2, 6, True, 0, "Pear", True),
    ]
    status = warehouse.json("status")
    assert status["baselines_until"] == {"pears": "2026-01-04T10:00:01Z"}
    warehouse.run("check")


def test_the_oddities_of_other_tools(warehouse):
    hexadecimal = hashlib.sha1(b"abc").hexdigest()
    address = "<contributor><username>192.0.2.1</username><id>0</id></contributor>"
    hidden = f'<text bytes="3" sha1="{sha1("abc")}" deleted="deleted"/><sha1/>'
    slots = "<text>a</text><content><role>x</role><text>bc</text></content>"
    first = page(1, "A", revision(2, 2, hidden, 1, by='<contributor deleted="deleted"/>'), ns=0)
    second = page(
        1,
        "A",
        revision(5, 5, '<text id="9"/>', 4),
        revision(1, 1, f'<text bytes="3" id="7"/><sha1>{hexadecimal}</sha1>', by=address),
        revision(3, 3, '<text bytes="-1" deleted="deleted"/><sha1/>', 2),
        revision(4, 4, slots, 3),
        ns=0,
    )
    reconcile(warehouse, dump(first, second, first))
    assert sizes(warehouse) == [
        (1, 3, sha1("abc")),
        (2, None, None),
        (3, None, None),
        (4, 3, sha1(sha1("a") + sha1("bc"))),
        (5, None, None),
    ]
    columns = ("event_user_text_historical", "event_user_is_anonymous", "revision_deleted_parts")
    by_address, by_hidden, *_ = values(warehouse, *columns)
    assert by_address == ("192.0.2.1", True, [])
    assert (by_hidden[0], sorted(by_hidden[2])) == (None, ["text", "user"])


@pytest.mark.parametrize("is_old", [True, False])
def test_log_parameters_in_both_forms(warehouse, is_old):
    def parameters(*named):
        lines = "\n".join("".join(value) for _, value in named)
        return lines if is_old else serialized(dict(named))

    def block(id, day, duration):
        return entry(id, day, "block", "Benutzer:Alice", parameters(("5::duration", duration)))

    log = dump(
        entry(1, 1, "newusers/create", "Benutzer:Alice", parameters(("4::userid", "1"))),
        entry(2, 3, "move", "Größe", parameters(("4::target", "Benutzerin:Alice/Größe"))),
        entry(
            3,
            4,
            "rights",
            "Benutzer:Alice",
            parameters(("4::oldgroups", []), ("5::newgroups", ["bot"])),
        ),
        block(4, 5, "1 day, 2 hours"),
        block(5, 7, "Thu, 08 Jan 2026 09:00:00 GMT"),
        block(6, 9, "until further notice"),
    )
    history = page(1, "Benutzer:Alice/Größe", revision(1, 2, "a"), revision(2, 6, "b", 1), ns=2)
    assert "details of 1 of the log's" in reconcile(warehouse, dump(history), log).stdout
    columns = ("page_namespace_historical", "page_title_historical", "event_user_groups_historical")
    assert values(warehouse, *columns, "event_user_registration_timestamp") == [
        (0, "Größe", [], utc("2026-01-01 10:00:00")),
        (2, "Alice/Größe", ["bot"], utc("2026-01-01 10:00:00")),
    ]
    blocks = values(warehouse, "event_timestamp", entity="user", type="alterblocks")
    times = ["05 10", "06 12", "07 10", "08 09", "09 10"]
    assert blocks == [(utc(f"2026-01-{time}:00:00"),) for time in times]


def test_files_in_every_packing_and_encoding_make_one_baseline(warehouse, tmp_path):
    forms = [
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
        lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
        lambda text: zstd_with_a_window_of_2_gib(text.encode()),
        lambda text: seven_zip(tmp_path, titles="A", index="<html>", history=text),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: ('<?xml version="1.0" encoding="ISO-8859-1"?>' + text).encode("latin-1"),
        lambda text: (dump() + '<?xml version="1.0"?>' + text).encode(),
    ]
    folder = tmp_path / "dump"
    folder.mkdir()
    for id, form in enumerate(forms, 1):
        (folder / f"p{id}").write_bytes(form(dump(page(id, f"P{id}", revision(id, id, "ö\n")))))
    (folder / "item_meta.xml").write_text("<metadata/>")
    assert "item_meta.xml" in warehouse.run("reconcile", folder).stderr
    assert sizes(warehouse) == [(id, 3, sha1("ö\n")) for id in range(1, len(forms) + 1)]
    for id in range(1, len(forms) + 1):
        file = folder / f"p{id}"
        cut = file.with_suffix(".xml")
        cut.write_bytes(file.read_bytes()[: 60 if id == 6 else -16])
        error = warehouse.run("reconcile", cut, code=65).stderr
        assert cut.name in error and "truncated" in error


def test_standard_input_with_a_text_larger_than_any_limit(warehouse):
    text = "0123456789" * 4_000_000
    packed = gzip.compress(dump(page(1, "A", revision(1, 1, text))).encode(), 1)
    command = [PROGRAM, *warehouse.arguments(), "reconcile", "-", "--snapshot", "2026-01"]
    subprocess.run(command, input=packed, check=True, capture_output=True, cwd=warehouse.folder)
    assert sizes(warehouse) == [(1, len(text), sha1(text))]


def test_threads_share_a_large_file(warehouse):
    def large(id, text):
        return page(id, f"P{id}", revision(id, 1, f"<text>{text}</text>"))

    padding = "x" * 50_000 + "\n"
    pages = [large(id, padding) for id in range(1, 121)]
    pages[60] = large(61, padding * 50)
    pages[110] = large(111, f"<![CDATA[{(padding + '</page>') * 50}]]>")
    text = dump(*pages)
    line = text.count("\n", 0, text.index("<title>P100<")) + 1
    done = reconcile(warehouse, text.replace("P100<", "&<"), args=["--threads", "4"], code=65)
    assert f"part0.xml:{line}: " in done.stderr
    reconcile(warehouse, text, args=["--threads", "4"])
    expected = dict.fromkeys(range(1, 121), len(padding)) | {61: 2_500_050, 111: 2_500_400}
    assert sorted(values(warehouse, "revision_id", "revision_text_bytes")) == [*expected.items()]


def test_a_month_cuts_it_and_an_option_names_content(warehouse):
    later = page(3, "Portal:B", revision(5, 5), revision(6, "2026-02-01T00:00:00Z", "b", 5))
    args = ["--snapshot", "2026-01", "--content-namespaces", "0,100"]
    reconcile(warehouse, dump(PEAR, TALK, later), args=args)
    content = values(warehouse, "revision_id", "page_namespace_is_content_historical")
    assert content == [(1, True), (2, True), (3, False), (4, True), (5, True)]
    assert warehouse.json("status")["baselines"] == {"oldwiki": "2026-01"}
    reconcile(warehouse, dump(PEAR, TALK, later))
    assert values(warehouse, "revision_id", "page_namespace_is_content_historical")[-1] == (6, True)


CURRENT = dump(page(1, "Pear", revision(4, 4, "a", 2)), TALK)
BOMB = '<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'
REFUSED = {
    "only the current revision": [CURRENT, CURRENT],
    "of each page": [CURRENT.replace("parentid>", "unknown>")],
    "log, but no revisions": [dump(entry(1, 1, "delete", "A"))],
    "another wiki": [dump(PEAR), dump(TALK, host="other.example")],
    "part0.xml:5: the XML is malformed": [WHOLE.replace(">x<", ">&<")],
    "part0.xml:4: <timestamp> is": [WHOLE.replace("2026-01-01", "2026-13-01")],
    "part0.xml:10: this <page> has no <id>": [WHOLE.replace("</title><id>2</id>", "</title>")],
    "cut and resumed": [dump(PEAR.removesuffix("</page>"), TALK)],
    "part0.xml:1: a DOCTYPE": [BOMB + WHOLE.replace(">x<", ">&b;<")],
    "longer than 1 MiB": [WHOLE.replace("Pear", "a" * 1_100_000)],
    "longer than 16 MiB": [dump(f"<!--{'a' * 17_000_000}-->")],
    "more than 64 deep": [dump("<a>" * 70)],
    "part1.xml: the file is empty": [WHOLE, ""],
    "starts with <html>": ["<html>Not found</html>"],
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_dumps_are_refused_and_create_no_table(warehouse, message):
    assert message in reconcile(warehouse, *REFUSED[message], code=65).stderr
    assert warehouse.head() is None


def test_xml_does_not_mix_with_other_forms(warehouse):
    done = reconcile(warehouse, WHOLE, args=[recording.history("2026-01")], code=65)
    assert "in one form" in done.stderr


def test_a_young_wiki_has_one_revision_of_each_page(warehouse):
    reconcile(warehouse, dump(page(1, "A", revision(1, 1)), page(3, "B", revision(3, 2))))
    assert sizes(warehouse) == [(1, 0, sha1("")), (3, 0, sha1(""))]


def test_a_dump_does_not_replace_a_fuller_or_newer_one(warehouse):
    log = dump(entry(1, 1, "newusers/create", "Benutzer:Alice"), entry(2, 2, "delete", "Spam"))
    reconcile(warehouse, WHOLE, log)
    head = warehouse.head()
    assert "the log dump" in reconcile(warehouse, WHOLE, code=65).stderr
    assert "older" in reconcile(warehouse, dump(page(1, "A", revision(1, 1))), code=65).stderr
    assert "lacks 1 of the 4" in reconcile(warehouse, dump(PEAR), log, code=65).stderr
    namesake = WHOLE.replace("T10:", "T11:")
    assert "another wiki" in reconcile(warehouse, namesake, log, code=65).stderr
    assert warehouse.head() == head
    reconcile(warehouse, dump(PEAR), args=["--assume-complete"])
    assert len(sizes(warehouse)) == 3


def test_a_missing_part_puts_its_period_in_doubt(warehouse):
    every_other = [revision(id, 1 + id // 10, str(id), id - 2) for id in range(3, 200, 2)]
    done = reconcile(warehouse, dump(page(1, "A", revision(1, 1), *every_other)))
    assert "many revision ids are skipped" in done.stderr
    assert warehouse.json("status")["doubts"]


def test_events_go_on_from_the_instant_and_changes_stay_exact(warehouse):
    def edit(id, time):
        return (
            f'{{"wiki_id": "oldwiki", "page_change_kind": "edit", "dt": "{time}", "page":'
            f' {{"page_id": 1}}, "revision": {{"rev_id": {id}, "rev_dt": "{time}"}}}}\n'
        )

    reconcile(warehouse, WHOLE)
    events = edit(9, "2026-01-04T10:00:00Z") + edit(5, "2026-01-04T10:00:01Z")
    warehouse.run("ingest", "-", stdin=events + edit(6, "2026-04-01T00:00:00Z"))
    ids = [(id,) for id in range(1, 7)]
    assert values(warehouse, "revision_id") == ids
    watermark = warehouse.json("status")["watermark"]
    for title in ("Apple", "Quince"):
        reconcile(warehouse, WHOLE.replace("Pear", title))
        feed = warehouse.json("changes", "--since", watermark)
        [reset] = feed["resets"]
        assert (reset["cause"], reset["snapshot"], reset["included"]) == ("reconcile", None, True)
        assert len(feed["rows"]) == len(warehouse.rows())
        assert title in {row["page_title_historical"] for row in feed["rows"]}
        watermark = feed["watermark"]
    assert values(warehouse, "revision_id") == ids


def test_wikimedias_exports(warehouse, production):
    """Each is a few pages of a large wiki, which puts all its time in doubt."""
    folder = production / "xml"
    done = warehouse.run("reconcile", folder / "article-pear-0.10.xml", code=65)
    assert "only the current revision" in done.stderr
    for name in ("article-pear", "article-pyrus-utf16"):
        warehouse.run("reconcile", folder / f"{name}.xml", "--wiki", name)
    for name in ("commonswiki", "simplewiki"):
        warehouse.run("reconcile", folder / f"content-export-{name}.xml")
    assert len(warehouse.json("status")["doubts"]) == 4
    stated = values(warehouse, "revision_id", "revision_text_sha1")
    assert (374872926, "erf3ve5d46kxgyh32fl7yfgg7hav3fn") in stated  # It has two slots.

    text = (folder / "content-export-commonswiki.xml").read_text()
    reconcile(warehouse, text.replace("sha1", "unknown"))
    assert sorted(values(warehouse, "revision_id", "revision_text_sha1")) == sorted(stated)


def test_without_the_log_new_editors_are_unknown_and_not_zero(warehouse):
    reconcile(warehouse, dump(PEAR, TALK), args=["--snapshot=2026-01", "--assume-complete"])

    def caveats(metric):
        [row] = warehouse.json("metric", metric, "--from=2026-01", "--to=2026-01")["rows"]
        return row["caveats"]

    assert "gap" in caveats("new-editors")
    assert not caveats("edits")
    assert "gap" in warehouse.json("metric", "new-editors")["rows"][0]["caveats"]
