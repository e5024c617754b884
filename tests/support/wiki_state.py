"""Assertions that the state of pages and users agrees with a test wiki's database."""

from support import wiki_database
from support.mediawiki import parse_stamp

BLOCKS = """SELECT bt_user AS user, bl_expiry AS expiry, bl_create_account AS nocreate,
    NOT bl_enable_autoblock AS noautoblock, bl_block_email AS noemail,
    NOT bl_allow_usertalk AS nousertalk FROM block JOIN block_target ON bt_id = bl_target"""
OLD_BLOCKS = """SELECT ipb_user AS user, ipb_expiry AS expiry, ipb_create_account AS nocreate,
    NOT ipb_enable_autoblock AS noautoblock, ipb_block_email AS noemail,
    NOT ipb_allow_usertalk AS nousertalk FROM ipblocks"""


def assert_has_pages(warehouse, wiki, deleted=True):
    """The live pages are the wiki's. With `deleted`, so are those that it has publicly deleted."""
    __tracebackhide__ = True
    columns = ("page_namespace", "page_title", "page_is_redirect")
    rows = {row["page_id"]: row for row in warehouse.sql("FROM page_state")}
    live = {row["page_id"]: row for row in wiki.sql("SELECT * FROM page")}
    found = {
        id: [row[c] for c in columns] for id, row in rows.items() if not row["page_is_deleted"]
    }
    assert found == {id: [row[c] for c in columns] for id, row in live.items()}
    if not deleted:
        return
    suppressed = wiki_database.suppressed_pages(wiki)
    gone = {
        entry["log_page"]: entry
        for entry in wiki_database.log(wiki)
        if (entry["log_type"], entry["log_action"]) == ("delete", "delete")
    }
    for id in gone.keys() - live.keys() - suppressed.keys():
        last = gone[id]["log_namespace"], gone[id]["log_title"]
        assert (rows[id]["page_namespace"], rows[id]["page_title"]) == last


def assert_has_users(warehouse, wiki, is_rebuilt=True, is_dump=False):
    """Each public account has its name, its groups and its blocks.

    Only a rebuild knows of blocks, and that a membership has run out. A dump knows only the groups
    that the log tells of.
    """
    __tracebackhide__ = True

    def lasts(row, column):
        return row[column] in (None, "infinity") or parse_stamp(row[column]) > wiki.now()

    rows = {row["user_id"]: row for row in warehouse.sql("FROM user_state")}
    hidden, memberships = wiki_database.hidden_accounts(wiki), wiki.sql("SELECT * FROM user_groups")
    logged = {e["log_title"] for e in wiki_database.log(wiki) if e["log_type"] == "rights"}
    blocks = {
        block["user"]: [flag for flag in block if flag.startswith("no") and block[flag]]
        for block in wiki.sql(OLD_BLOCKS if wiki.version == "1.39" else BLOCKS)
        if lasts(block, "expiry")
    }
    shown = "SELECT * FROM revision JOIN actor ON actor_id = rev_actor WHERE rev_deleted & 4 = 0"
    editors = {row["actor_name"] for row in wiki.sql(shown)}
    found, expected = {}, {}
    for user in wiki.sql("SELECT user_id, user_name FROM user"):
        id, name = user["user_id"], user["user_name"]
        # Scripts make this account with no log entry, so only a recheck comes upon it.
        if name in hidden or (name == "Maintenance script" and id not in rows):
            continue
        # The installer's has none either, so a dump has it only while its one edit shows it.
        if is_dump and name == "MediaWiki default" and name not in editors:
            continue
        own = [member for member in memberships if member["ug_user"] == id]
        groups = sorted(member["ug_group"] for member in own if lasts(member, "ug_expiry"))
        if is_dump and name.replace(" ", "_") not in logged:
            groups = []
        expected[id] = {"user_text": name}
        if is_rebuilt or len(groups) == len(own):
            expected[id]["user_groups"] = groups
        if is_rebuilt:
            expected[id]["user_blocks"] = blocks.get(id, [])
        if id in rows:
            row = rows[id] | {"user_groups": sorted(rows[id]["user_groups"])}
            found[id] = {column: row[column] for column in expected[id]}
    assert found == expected
