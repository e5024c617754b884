"""The naive model's rules for deletions and restorations, and so for each revision's page."""

from datetime import datetime
from typing import NamedTuple


class Turn(NamedTuple):
    """A deletion, a restoration or a revision's reading. They sort in the order that they count."""

    time: datetime
    delivered: datetime
    is_reading: bool
    log_id: int
    deletes: bool
    page_id: int
    title: tuple = ()
    suppresses: bool = False
    page_is_deleted: bool | None = None  # As a reading says.


def title_of(row):
    return row["page_namespace_historical"], row["page_title_historical"]


class Deletions:
    def __init__(self, turns, baseline_rows):
        self.turns = turns
        self.pages = {turn.page_id for turn in turns}
        self.baseline_titles = {
            row["page_id"]: title_of(row)
            for row in sorted(baseline_rows, key=lambda row: row["event_timestamp"])
            if row["event_type"] == "delete" and row["page_is_deleted"]
        }

    def joined_pages(self):
        """Those that share a restored title with another page."""
        titles = [*self.baseline_titles.items(), *((t.page_id, t.title) for t in self.turns)]
        restored = {turn.title for turn in self.turns if not turn.deletes}
        shared = [{page for page, its in titles if its == title} for title in restored]
        return {page for pages in shared if len(pages) > 1 for page in pages}

    def place(self, row, readings):
        """Sets a revision's page and deleted flags. Returns the deliveries of its suppressions."""
        title = self.baseline_titles.get(row["page_id"]) if row["source"] == "snapshot" else None
        if not readings and not title and row["page_id"] not in self.pages:
            return []
        turns = sorted([*self.turns, *map(turn_of, readings)], key=lambda turn: turn[:8])
        if live := [at for at, turn in enumerate(turns) if turn.is_reading and not turn.deletes]:
            turns, title, row["page_id"] = turns[live[-1] :], None, turns[live[-1]].page_id

        def reaches(turn):
            return turn.page_id == row["page_id"] and row["event_timestamp"] <= turn.time

        def mark(is_deleted):
            row["page_is_deleted"] = row["revision_is_deleted_by_page_deletion"] = is_deleted

        suppressions = [turn for turn in turns if turn.suppresses and reaches(turn)]
        for turn in turns:
            if turn.is_reading:
                row["revision_is_deleted_by_page_deletion"] = turn.deletes
                if turn.page_is_deleted is not None or row["page_is_deleted"] is not None:
                    row["page_is_deleted"] = turn.page_is_deleted is not False
            elif turn.deletes and reaches(turn):
                suppressions += [turn] * turn.suppresses
                title = turn.title
                mark(True)
                if merge := self.restoration_in_same_second(turn):
                    row["page_id"], title = merge.page_id, None
                    mark(False)
            elif not turn.deletes and (turn.title == title or reaches(turn)):
                row["page_id"], title = turn.page_id, None
                mark(False)
        return [turn.delivered for turn in suppressions]

    def restoration_in_same_second(self, deletion):
        """One that sorts before the deletion, but is taken to have come after it."""
        alike = [
            turn
            for turn in self.turns
            if not turn.deletes and (turn.time, turn.title) == (deletion.time, deletion.title)
            if turn.page_id != deletion.page_id and not (turn.log_id and deletion.log_id)
        ]
        return min((turn for turn in alike if turn < deletion), default=None)


def turn_of(reading):
    time, row = reading.read_at, reading.row
    page_is_deleted = reading.is_deleted and row["page_is_deleted"]
    page_id = 0 if reading.is_deleted else row["page_id"]
    return Turn(time, time, True, 0, reading.is_deleted, page_id, page_is_deleted=page_is_deleted)
