"""Reading a wiki itself: the requests that its API is sent, and the time and memory of its XML."""

import json
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

from bench import ROOT
from bench.lab import Lab
from bench.measure import BenchError, Figure, run, settle
from bench.warehouse import Warehouse, duckdb, local, remove, require_same
from support.mediawiki import mediawiki

MWXML = (ROOT / ".env/mwxml/bin/python", ROOT / "bench/peer/read_xml.py")


def made_wiki(lab: Lab, form: str, revisions: int) -> tuple[Path, dict[str, int]]:
    """A folder with the wiki as `xml` or as `tables`, and what the wiki holds."""
    if form == "xml":
        revisions += revisions // 10  # For the deleted ones, which XML lacks.

    def make(folder: Path) -> None:
        folder.mkdir(parents=True)
        parts = (ROOT / f"bench/made_wiki/{name}.sql" for name in ("history", form))
        script = Template("".join(map(Path.read_text, parts))).substitute(revisions=revisions)
        duckdb(script, folder)

    folder = lab.input(f"wiki-{form}-{revisions}", make)
    return folder, json.loads((folder / "counts.json").read_text())


def fill(wiki: Any, folder: Path) -> None:
    """Saving so many edits one by one would take hours."""
    with wiki.database() as database:
        for file in folder.glob("*.jsonl"):
            with file.open() as lines:
                for row in map(json.loads, lines):
                    columns, values = ", ".join(row), ", ".join(f":{name}" for name in row)
                    database.execute(f"INSERT INTO {file.stem} ({columns}) VALUES ({values})", row)
    wiki.maintenance("initSiteStats", "--update")


def require_rows(warehouse: Warehouse, **expected: int) -> None:
    """Counted by DuckDB, as what this process holds would show in later runs' peak memory."""
    paths = [local(task.file.file_path) for task in warehouse.table().scan().plan_files()]
    [found] = duckdb(f"""
        SELECT count(revision_id) AS revisions, sum(revision_text_bytes)::BIGINT AS bytes,
               count(*) FILTER (event_type = 'move') AS moves,
               count(*) FILTER (event_type = 'rename') AS renames
        FROM read_parquet({paths}, hive_partitioning = false);""")
    require_same("mwhist and the made-up wiki", {name: found[name] for name in expected}, expected)


def crawl(lab: Lab) -> dict[str, Figure]:
    folder, counts = made_wiki(lab, "tables", lab.scale.crawl_revisions)
    warehouse, figures = lab.warehouse("crawled"), {}
    warehouse.clear()
    remove(lab.scratch / "wiki")
    with mediawiki(lab.scratch / "wiki") as wiki:
        fill(wiki, folder)
        [whole] = wiki.sql("""
            SELECT count(*) AS revisions, sum(rev_len) AS bytes
            FROM (SELECT rev_len FROM revision UNION ALL SELECT ar_len FROM archive)""")
        for name in ("crawl", "idle-poll"):
            wiki.forget_requests()
            figures[name] = lab.mwhist(warehouse, "sync", wiki.api)
            figures[name].details |= {"served": len(wiki.requests()), "wiki": counts}
    require_rows(warehouse, **whole, moves=counts["moves"], renames=counts["renames"])
    return figures


def reconcile(lab: Lab, *files: Path) -> Figure:
    warehouse = lab.warehouse("from-xml")

    def afresh() -> Figure:
        warehouse.clear()
        return lab.mwhist(warehouse, "reconcile", *files)

    settle(files[0].parent)
    return lab.repeat(afresh)


def stub_xml(lab: Lab) -> dict[str, Figure]:
    folder, counts = made_wiki(lab, "xml", lab.scale.xml_small)
    ours = reconcile(lab, folder / "stub.xml")
    require_rows(lab.warehouse("from-xml"), revisions=counts["live"], bytes=counts["live_bytes"])
    theirs = lab.repeat(lambda: run(*MWXML, folder / "stub.xml"))
    if theirs.details["revisions"] != counts["live"]:
        raise BenchError(f"mwxml read {theirs.details['revisions']} of {counts['live']} revisions")
    return {"stub-xml": ours, "mwxml": theirs}


def rebuild(lab: Lab) -> dict[str, Figure]:
    figures = {}
    for name, size in {"small": lab.scale.xml_small, "large": lab.scale.xml_large}.items():
        folder, counts = made_wiki(lab, "xml", size)
        figures[f"rebuild-{name}"] = reconcile(lab, folder / "stub.xml", folder / "log.xml")
        figures[f"rebuild-{name}"].details["wiki"] = counts
        logged = {kind: counts[kind] for kind in ("moves", "renames")}
        live = {"revisions": counts["live"], "bytes": counts["live_bytes"]}
        require_rows(lab.warehouse("from-xml"), **live, **logged)
    return figures


WIKI_CASES: dict[str, Callable[[Lab], dict[str, Figure]]] = {
    "crawl": crawl,
    "stub-xml": stub_xml,
    "rebuild": rebuild,
}
