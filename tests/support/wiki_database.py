"""What a test wiki's database says, and assertions that a table agrees with it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

import pyarrow.parquet as pq

from support.compare import assert_same_rows
from support.mediawiki import parse_stamp

BITS = {"text": 1, "comment": 2, "user": 4}
ACTOR = ("event_user_id", "event_user_text_historical", "event_user_registration_timestamp")
# The rows that stand for log entries alone.
LOGGED = {
    ("move", "move"): ("page", "move"),
    ("move", "move_redir"): ("page", "move"),
    ("delete", "delete"): ("page", "delete"),
    ("delete", "restore"): ("page", "restore"),
    ("rights", "rights"): ("user", "altergroups"),
    ("renameuser", "renameuser"): ("user", "rename"),
}


@dataclass(frozen=True)
class Revision:
    id: int
    parent_id: int
    time: datetime
    page_id: int  # Of an archived one, the page that it was on when deleted.
    namespace: int
    title: str  # Today's, with underscores.
    user_id: int | None
    user: str  # Today's name.
    is_minor: bool
    size: int
    sha1: str
    hidden: frozenset  # Of text, comment and user.
    was_suppressed: bool  # No public entry tells how those came to be.
    tags: tuple
    is_archived: bool


def revisions(wiki):
    """Every live and archived revision by id, hidden values included."""
    tags = defaultdict(list)
    for row in wiki.sql("""
        SELECT ct_rev_id, ctd_name FROM change_tag JOIN change_tag_def ON ctd_id = ct_tag_id"""):
        tags[row["ct_rev_id"]].append(row["ctd_name"])
    rows = wiki.sql("""
        SELECT rev_id AS id, rev_parent_id AS parent_id, rev_timestamp AS time, page_id,
               page_namespace AS namespace, page_title AS title, actor_user AS user_id,
               actor_name AS user, rev_minor_edit AS is_minor, rev_len AS size, rev_sha1 AS sha1,
               rev_deleted AS hidden, 0 AS is_archived
        FROM revision JOIN page ON page_id = rev_page JOIN actor ON actor_id = rev_actor
        UNION ALL
        SELECT ar_rev_id, ar_parent_id, ar_timestamp, ar_page_id, ar_namespace, ar_title,
               actor_user, actor_name, ar_minor_edit, ar_len, ar_sha1, ar_deleted, 1
        FROM archive JOIN actor ON actor_id = ar_actor ORDER BY 1""")
    private = str([e["log_params"] for e in log(wiki) if e["log_type"] == "suppress"])
    for row in rows:
        row["time"] = parse_stamp(row["time"])
        row["was_suppressed"] = bool(row["hidden"] & 8) or f";i:{row['id']};}}" in private
        row["hidden"] = frozenset(part for part, bit in BITS.items() if row["hidden"] & bit)
        row["tags"] = tuple(sorted(tags[row["id"]]))
        row |= {flag: bool(row[flag]) for flag in ("is_minor", "is_archived")}
    return {row["id"]: Revision(**row) for row in rows}


def log(wiki, after=0):
    """The entries with a greater id, suppressions included."""
    return wiki.sql(
        """SELECT logging.*, actor_name FROM logging JOIN actor ON actor_id = log_actor
           WHERE log_id > ? ORDER BY log_id""",
        after,
    )


def suppressed_pages(wiki):
    """The titles, without prefix, of the pages whose last deletion was a suppression, by id."""
    last = {
        entry["log_page"]: entry
        for entry in log(wiki)
        if entry["log_action"] in ("delete", "restore")
    }
    return {id: entry["log_title"] for id, entry in last.items() if entry["log_type"] == "suppress"}


def hidden_accounts(wiki):
    query = (
        "SELECT ipb_address AS name FROM ipblocks WHERE ipb_deleted"
        if wiki.version == "1.39"
        else "SELECT bt_user_text AS name FROM block JOIN block_target ON bt_id = bl_target "
        "WHERE bl_deleted"
    )
    return {row["name"] for row in wiki.sql(query)}


def hidden_strings(wiki):
    """The titles, names and hashes that the wiki hides, and shows on no other revision."""
    suppressed, known = suppressed_pages(wiki), revisions(wiki).values()
    titles = set(suppressed.values()) - {r.title for r in known if r.page_id not in suppressed}
    hashes = {r.sha1 for r in known} - {r.sha1 for r in known if "text" not in r.hidden}
    return titles | hashes | hidden_accounts(wiki)


def exported(warehouse, *args):
    warehouse.run("export", "exported.parquet", *args)
    rows = pq.read_table(warehouse.folder / "exported.parquet").to_pylist()
    (warehouse.folder / "exported.parquet").unlink()
    return rows


def assert_has_revisions(rows, wiki, archived=True, ignore=()):
    """The rows have each revision once, and no other. What is hidden may be known or NULL.

    A source without deleted revisions or tags sets `archived`, or names columns to `ignore`.
    """
    __tracebackhide__ = True
    found = [row for row in rows if row["event_entity"] == "revision"]
    by_id, suppressed = {row["revision_id"]: row for row in found}, suppressed_pages(wiki)
    expected = []
    for r in revisions(wiki).values():
        if r.is_archived and not archived:
            continue
        row = {
            "wiki_id": wiki.name,
            "event_entity": "revision",
            "revision_id": r.id,
            "event_timestamp": r.time,
            "page_id": r.page_id,
            "event_user_id": r.user_id,
            "revision_minor_edit": r.is_minor,
            "revision_text_bytes": r.size,
            "revision_text_sha1": r.sha1,
            "revision_tags": list(r.tags),
            "revision_deleted_parts": sorted(r.hidden),
            "revision_is_deleted_by_page_deletion": r.is_archived,
        }
        unknowable = [
            *(("revision_text_bytes", "revision_text_sha1") if "text" in r.hidden else ()),
            *(("event_user_id",) if "user" in r.hidden else ()),
            *(("page_id",) if r.page_id in suppressed else ()),
        ]
        shown = by_id.get(r.id, row)
        row |= {name: None for name in unknowable if shown[name] is None}
        # The public is not told whether a deleted revision's comment is hidden, but by the log.
        if r.is_archived and r.was_suppressed:
            guess = {"comment"} & set(shown["revision_deleted_parts"] or [])
            row["revision_deleted_parts"] = sorted(r.hidden - {"comment"} | guess)
        expected.append(row)
    lists = ("revision_tags", "revision_deleted_parts")
    actual = [
        {name: sorted(row[name] or []) if name in lists else row[name] for name in expected[0]}
        for row in found
    ]
    assert_same_rows(actual, expected, ignore, "The wiki's database is what is expected.")


def assert_hides(rows, wiki):
    """The rows, such as those of `export`, show nothing that the wiki hides."""
    __tracebackhide__ = True
    secrets, known, suppressed = hidden_strings(wiki), revisions(wiki), suppressed_pages(wiki)
    entries = defaultdict(list)
    for entry in log(wiki):
        if kind := LOGGED.get((entry["log_type"], entry["log_action"])):
            entries[*kind, parse_stamp(entry["log_timestamp"])].append(entry["log_deleted"])
    leaks = []
    for row in rows:
        blank = [name for name, value in row.items() if isinstance(value, str) and value in secrets]
        revision = known.get(row["revision_id"]) if row["event_entity"] == "revision" else None
        if revision and "user" in revision.hidden:
            blank += ACTOR
        if revision and "text" in revision.hidden:
            blank += ["revision_text_bytes", "revision_text_bytes_diff", "revision_text_sha1"]
        if (revision.page_id if revision else row["page_id"]) in suppressed:
            blank.append("page_title_historical")
        bits = entries.get((row["event_entity"], row["event_type"], row["event_timestamp"]))
        if bits and all(bit & BITS["user"] for bit in bits):
            blank += ACTOR
        shown = {name: row[name] for name in blank if row[name] is not None}
        if shown:
            subject = row[f"{row['event_entity']}_id"]
            leaks.append(f"{row['event_entity']} {row['event_type']} {subject}: {shown}")
    assert not leaks, f"{len(leaks)} rows show what the wiki hides:\n" + "\n".join(leaks[:10])


def assert_has_log(rows, wiki):
    """Each public move, deletion, restoration, rename and change of rights has one row.

    An event's time may be two seconds past the log's. Hidden entries may have a row or none.
    """
    __tracebackhide__ = True
    left = Counter(
        (r["event_entity"], r["event_type"], r["event_timestamp"].timestamp()) for r in rows
    )
    missing, entries = [], sorted(log(wiki), key=lambda entry: entry["log_deleted"] & 1)
    for entry in entries:
        key = entry["log_type"], entry["log_action"]
        is_optional = entry["log_deleted"] & 1 or key not in LOGGED
        deletions = (("suppress", "delete"), ("delete", "delete_redir"))
        if kind := ("page", "delete") if key in deletions else LOGGED.get(key):
            time = parse_stamp(entry["log_timestamp"]).timestamp()
            row = next((k for late in range(3) if left[k := (*kind, time + late)] > 0), None)
            left[row] -= 1
            if not row and not is_optional:
                missing.append((*key, entry["log_timestamp"], entry["log_title"]))
    # A membership that runs out has a row and no entry.
    once = set(LOGGED.values()) - {("user", "altergroups")}
    extra = [key for key in +left if key[:2] in once]
    assert not (missing or extra), f"entries with no row: {missing}; rows with no entry: {extra}"


def assert_equals_wiki(warehouse, wiki, **options):
    """Of the table as PyIceberg reads it, and of its export."""
    __tracebackhide__ = True
    assert_has_revisions(warehouse.rows(), wiki, **options)
    assert_hides(exported(warehouse), wiki)
