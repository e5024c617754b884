"""A table whose files are large enough to have pages of several zstd frames, and dictionaries."""

WORLD = ("--rows", 40_000, "--wikis", 3, "--months", 1, "--days", 1, "--day-scale", 0.002)
# The columns that have such pages, with an aggregate that every engine works out alike.
TOTALS = (
    "SELECT source, substr(revision_text_sha1, 1, 1) AS hash, count(*) AS n,"
    " sum(revision_id * (page_id % 97)) AS ids, sum(revision_text_bytes * event_user_id) AS sizes,"
    " max(page_title_historical) AS title, count(DISTINCT event_user_text_historical) AS names,"
    " max(event_timestamp) AS last_timestamp FROM {} GROUP BY 1, 2"
)


def load(warehouse):
    warehouse.run("simulate", "sim", *WORLD)
    warehouse.reconcile("2025-12", "sim/history")
    assert warehouse.json("ingest", "sim/events")["rows_patched"] > 20
    return warehouse
