"""Readings of an awkward history. They often disagree with its events and each other."""

from datetime import timedelta

from support import naive_model
from support.awkward_history import INSTANTS, TAGS, WIKIS
from support.naive_model import PARTS, instant
from support.naive_readings import Reading


def readings_of(history):
    readings = []
    for wiki in WIKIS:
        for page, revision in history.some(history.revisions[wiki], 0.35):
            readings += read_revision(history, wiki, page, revision)
        events = [event for event in history.events if naive_model.wiki_of(event) == wiki]
        told = naive_model.Wiki(wiki, None, events, {})
        for row, revision_id in history.some([*told.page_rows(), *told.user_rows()], 0.6):
            # The second is of another entry, which competes for the event.
            for _ in range(history.random.choice([1, 1, 2])):
                log_id = len(readings) + 1
                readings += read_log_entry(history, row, log_id, revision_id)
    return readings


def times_of_reading(history, since):
    """One to three, which tie with events but not with each other."""
    times = [time for time in INSTANTS if time >= since] or [since]
    return history.random.sample(times, min(len(times), history.random.randint(1, 3)))


def in_snapshot_spelling(history, row):
    row = row | {"source": "snapshot", "event_meta_id": None}
    if row["event_entity"] != "user":
        row["page_namespace_is_content_historical"] = row["page_namespace_historical"] == 0
    if row["event_user_is_anonymous"]:
        row["event_user_is_temporary"] = row["event_user_is_permanent"] = None
    if "user" in (row["revision_deleted_parts"] or []) or history.chance(0.1):
        row |= {name: None for name in row if name.startswith("event_user_")}
        row |= {"event_user_is_bot_by_historical": [], "event_user_is_cross_wiki": False}
    return row


def read_revision(history, wiki, page, revision):
    for read_at in times_of_reading(history, instant(revision["rev_dt"])):
        row = in_snapshot_spelling(history, history.snapshot_row(wiki, page, revision))
        row["revision_tags"] = row["revision_tags"] and [*history.some(TAGS[:1]), "read"]
        row["revision_deleted_parts"] = [p for p in PARTS if p in row["revision_deleted_parts"]]
        row["event_user_revision_count"] = 7
        if row["revision_text_bytes"] is not None and history.chance(0.5):
            row["revision_text_bytes_diff"] = history.random.randrange(99)
        row["page_id"] = row["page_id"] or page["page_id"]
        row["page_is_deleted"] = row["revision_is_deleted_by_page_deletion"] = False
        if history.chance(0.3):
            row["revision_is_deleted_by_page_deletion"] = True
            row["page_is_deleted"] = history.random.choice([True, True, False, None])
            row["page_id"] = history.random.choice([row["page_id"], row["page_id"], 2, None])
        yield Reading(read_at, row)


def read_log_entry(history, row, log_id, revision_id):
    time = row["event_timestamp"] + timedelta(seconds=history.random.choice([0, 0, 1, -1, 5, 6]))
    if row["event_type"] == "create" and history.chance(0.3):
        log_id, time = 0, time + timedelta(minutes=log_id)
    revision_id = history.random.choice([0, revision_id, revision_id, revision_id + 1])
    for read_at in times_of_reading(history, time):
        read = in_snapshot_spelling(history, row) | {"event_timestamp": time}
        if row["event_entity"] == "user":
            read["user_is_created_by_self"] = True
        else:
            read["page_is_deleted"] = history.chance(0.5)
            read["page_id"] = row["page_id"] if history.chance(0.9) or not log_id else None
        yield Reading(read_at, read, log_id, revision_id)
