"""The naive model's rules for readings: rows worked out from what a wiki's API showed."""

from dataclasses import dataclass
from datetime import datetime, timedelta


@dataclass
class Reading:
    read_at: datetime
    row: dict  # In the snapshot's spelling.
    log_id: int = 0
    revision_id: int = 0  # Of a page row: the revision that was made with it.

    @property
    def is_deleted(self):
        return bool(self.row["revision_is_deleted_by_page_deletion"])

    @property
    def hidden(self):
        return self.row["revision_deleted_parts"] or []

    @property
    def meta_id(self):
        if self.log_id:
            return f"log:{self.log_id}"
        return f"log:0:{subject_of(self.row)[2] or 0}:{self.row['event_timestamp']:%FT%TZ}"

    def as_events_row(self):
        row = self.row | {"source": "events", "event_user_revision_count": None}
        if "user" in self.hidden or not row["event_user_text_historical"]:
            row |= {name: None for name in row if name.startswith("event_user_")}
        elif row["event_user_is_anonymous"]:
            row["event_user_is_temporary"] = row["event_user_is_permanent"] = False
        if row["event_type"] != "create":
            row |= {name: None for name in row if name.startswith("user_is_created_by")}
        if row["event_entity"] == "page":
            row["page_is_deleted"] = row["event_type"] == "delete"
        if row["event_entity"] != "revision":
            return row | {"event_meta_id": self.meta_id}
        if not row["revision_parent_id"]:
            row["revision_parent_id"] = row["revision_text_bytes_diff"] = None
        # The patches fill these.
        return row | {
            "page_is_deleted": False,
            "revision_deleted_parts": None,
            "revision_tags": None,
            "revision_first_identity_reverting_revision_id": None,
            "revision_seconds_to_identity_revert": None,
        }


def subject_of(row):
    return row["event_entity"], row["event_type"], row["page_id"] or row["user_id"]


def unmatched(readings, events):
    """Of page and user readings, the rows of those that no event stands for.

    `events` are pairs of an event's row and the revision that was made with it.
    """
    best = {}
    for reading in sorted(readings, key=rank_in_log, reverse=True):
        best[subject_of(reading.row)[:2], reading.meta_id] = reading
    pairs = [
        (apart, r.row["event_timestamp"], r.meta_id, row["event_timestamp"], revision_id, key, at)
        for key, r in best.items()
        for at, (row, revision_id) in enumerate(events)
        if subject_of(row) == subject_of(r.row)
        if (apart := distance(r, row, revision_id)) is not None
    ]
    taken = set()
    for *_, key, at in sorted(pairs):
        if key in best and at not in taken:
            del best[key]
            taken.add(at)
    return [reading.as_events_row() for reading in best.values()]


def rank_in_log(reading):
    row = reading.row
    return bool(row["event_user_text_historical"]), not subject_of(row)[2], reading.read_at


def distance(reading, row, revision_id):
    """None if the reading and the event's row cannot be the same thing."""
    if row["event_type"] == "move" and reading.revision_id:
        return timedelta.min if reading.revision_id == revision_id else None
    apart = abs(row["event_timestamp"] - reading.row["event_timestamp"])
    is_creation = row["event_type"].startswith("create")
    return apart if is_creation or apart <= timedelta(seconds=5) else None
