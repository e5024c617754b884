"""Each metric's definition, worked out row by row with no SQL, from Wikimedia's wide table."""

import math
import re
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from functools import cache
from types import SimpleNamespace

import pyarrow.parquet as pq

from support import recording

DAY = 86_400


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def first_known(*values):
    return next((value for value in values if value is not None), None)


def period_start(time, by):
    day = date.fromisoformat(time[:10])
    if by in ("day", "week"):
        return str(day - timedelta(day.weekday() if by == "week" else 0))
    months = {"month": 1, "quarter": 3, "year": 12}[by]
    return str(day.replace(month=day.month - (day.month - 1) % months, day=1))


def described(row):
    """Adds to a revision what the definitions ask about it."""
    row.editor = first_known(row.event_user_text, row.event_user_text_historical)
    bot_by = first_known(row.event_user_is_bot_by, row.event_user_is_bot_by_historical)
    if row.editor is None:
        row.kind = "hidden"
    elif row.event_user_is_anonymous or row.event_user_is_temporary:
        row.kind = "anonymous"
    else:
        row.kind = next((f"{why} bot" for why in ("group", "name") if why in bot_by), "user")
    row.is_bots = bool(row.event_user_is_bot_by or row.event_user_is_bot_by_historical)
    row.is_live = not row.revision_is_deleted_by_page_deletion
    row.tags = set(row.revision_tags or [])
    return row


@cache
def wide_rows(month):
    """Shared: do not change them."""
    rows = (SimpleNamespace(**row) for row in pq.read_table(recording.history(month)).to_pylist())
    return [
        described(row) if row.event_entity == "revision" else row
        for row in rows
        if row.event_timestamp and row.event_timestamp[:7] <= month
    ]


class PlainMetrics:
    """Each public method gives its metric's rows, as tuples."""

    def __init__(self, month, wikis=recording.WIKIS, by="month", namespaces=(), tags=(), kinds=()):
        self.period = lambda time: period_start(time, by)
        self.namespaces, self.tags, self.kinds = namespaces, tags, kinds
        self.rows = [row for row in wide_rows(month) if row.wiki_db in wikis]
        self.revisions = [row for row in self.rows if row.event_entity == "revision"]
        self.chosen_anywhere = [
            edit
            for edit in self.revisions
            if (not tags or edit.tags & set(tags)) and (not kinds or edit.kind in kinds)
        ]
        self.chosen = [
            edit
            for edit in self.chosen_anywhere
            if self._admits(
                edit.page_namespace_historical, edit.page_namespace_is_content_historical
            )
        ]
        self.live = [edit for edit in self.chosen if edit.is_live]

    def rows_of(self, name):
        return sorted(getattr(self, name.replace("-", "_"))())

    def _admits(self, namespace, is_content):
        wanted = self.namespaces
        return not wanted or namespace in wanted or (is_content and "content" in wanted)

    def _by_period(self, edits):
        return grouped(edits, lambda edit: self.period(edit.event_timestamp)).items()

    def edits(self):
        for period, edits in self._by_period(self.chosen):
            kinds = Counter(edit.kind.split()[-1] for edit in edits)
            content = sum(bool(edit.page_namespace_is_content_historical) for edit in edits)
            yield period, len(edits), kinds["user"], kinds["anonymous"], kinds["bot"], content

    def edits_by_platform(self):
        for period, edits in self._by_period(self.chosen):
            marks = ("mobile edit", "mobile web edit", "mobile app edit")
            mobile = sum(not edit.tags.isdisjoint(marks) for edit in edits)
            web, app = (sum(mark in edit.tags for edit in edits) for mark in marks[1:])
            yield period, len(edits), mobile, web, app, len(edits) - mobile

    def bytes_changed(self):
        known = [edit for edit in self.live if edit.revision_text_bytes_diff is not None]
        for period, edits in self._by_period(known):
            changes = [edit.revision_text_bytes_diff for edit in edits]
            yield period, sum(changes), sum(map(abs, changes))

    def editors_by_activity(self):
        for period, edits in self._by_period(edit for edit in self.live if edit.editor):
            for kind, some in grouped(edits, lambda edit: edit.kind).items():
                made = Counter(edit.editor for edit in some).values()
                levels = [(1, 4), (5, 24), (25, 99), (100, math.inf)]
                yield period, kind, len(made), *(sum(a <= n <= b for n in made) for a, b in levels)

    def active_editors_wikistats(self):
        for period, edits in self._by_period(self.live):
            made = Counter(
                edit.editor
                for edit in edits
                if edit.kind == "user"
                and first_known(
                    edit.page_namespace_is_content, edit.page_namespace_is_content_historical
                )
            )
            if active := sum(count >= 5 for count in made.values()):
                yield period, active

    def _foundation_editors(self):
        for period, edits in self._by_period(self.chosen):
            made = Counter()
            for (_, user), own in grouped(edits, lambda e: (e.wiki_db, e.event_user_id)).items():
                if user and not any(edit.is_bots or edit.event_user_is_temporary for edit in own):
                    made[own[0].editor] += sum(
                        bool(edit.page_namespace_is_content_historical) for edit in own
                    )
            names = [name for name, n in made.items() if n >= 5 and not re.search(r"bot\b", name)]
            if names:
                yield period, names

    def active_editors_foundation(self):
        return [(period, len(names)) for period, names in self._foundation_editors()]

    def new_and_returning_active_editors(self):
        dated = [edit for edit in self.revisions if edit.event_user_creation_timestamp]
        joined = {
            name: self.period(min(edit.event_user_creation_timestamp for edit in edits))
            for name, edits in grouped(dated, lambda edit: edit.editor).items()
        }
        for period, names in self._foundation_editors():
            new = sum(joined.get(name) == period for name in names)
            yield period, new, len(names) - new

    def new_registered_users(self):
        return Counter(
            self.period(row.event_timestamp)
            for row in self.rows
            if (row.event_entity, row.event_type) == ("user", "create")
            and row.user_is_created_by_self
            and not row.user_is_temporary
        ).items()

    def _newcomers(self):
        """For each account its period, one of its edits, and its age in seconds at each."""
        dated = [
            edit
            for edit in self.revisions
            if edit.event_user_creation_timestamp and not edit.event_user_is_temporary
        ]
        for edits in grouped(dated, lambda edit: (edit.wiki_db, edit.event_user_id)).values():
            created = edits[0].event_user_creation_timestamp
            ages = [
                datetime.fromisoformat(edit.event_timestamp) - datetime.fromisoformat(created)
                for edit in edits
            ]
            yield self.period(created), edits[0], [age.total_seconds() for age in ages]

    def new_editors(self):
        return Counter(
            period
            for period, edit, ages in self._newcomers()
            if edit.event_user_is_created_by_self and min(ages) <= DAY
        ).items()

    def retention(self):
        came_back = defaultdict(list)
        for period, edit, ages in self._newcomers():
            if not edit.event_user_is_created_by_system and min(ages) < 30 * DAY:
                came_back[period].append(any(30 * DAY <= age < 60 * DAY for age in ages))
        for period, cohort in came_back.items():
            yield period, len(cohort), sum(cohort), sum(cohort) / len(cohort)

    def revert_rate(self):
        for period, edits in self._by_period(edit for edit in self.chosen if not edit.is_bots):
            stood = [edit.revision_seconds_to_identity_revert for edit in edits]
            reverted = sum(seconds is not None and seconds <= 2 * DAY for seconds in stood)
            yield period, len(edits), reverted, reverted / len(edits)

    def time_to_revert(self):
        by_id = {(edit.wiki_db, edit.revision_id): edit for edit in self.revisions}
        times = defaultdict(list)
        for edit in self.chosen:
            revert = by_id.get((edit.wiki_db, edit.revision_first_identity_reverting_revision_id))
            if not revert or revert.revision_is_identity_reverted:
                continue
            if edit.editor is None or edit.editor != revert.editor:
                key = self.period(edit.event_timestamp), revert.kind
                times[key].append(edit.revision_seconds_to_identity_revert)
        for key, seconds in times.items():
            ranks = [math.ceil(len(seconds) * tenths / 10) - 1 for tenths in (5, 9)]
            yield *key, len(seconds), *(sorted(seconds)[rank] for rank in ranks)

    def new_pages(self):
        edits = {(e.wiki_db, e.page_id, e.event_timestamp) for e in self.chosen_anywhere}
        is_content = defaultdict(list)
        for row in self.rows:
            created = row.page_first_edit_timestamp or row.event_timestamp
            if (
                (row.event_entity, row.event_type, row.page_is_deleted) == ("page", "create", False)
                and not row.page_is_redirect
                and self._admits(row.page_namespace, row.page_namespace_is_content)
                and (not (self.tags or self.kinds) or (row.wiki_db, row.page_id, created) in edits)
            ):
                is_content[self.period(created)].append(bool(row.page_namespace_is_content))
        return [(period, len(pages), sum(pages)) for period, pages in is_content.items()]

    def pages_to_date(self):
        new = self.new_pages()
        first, last = (date.fromisoformat(end(new)[0]) for end in (min, max))
        days = (first + timedelta(n) for n in range((last - first).days + 1))
        for period in {self.period(str(day)) for day in days}:
            so_far = [row for row in new if row[0] <= period]
            yield period, sum(row[1] for row in so_far), sum(row[2] for row in so_far)

    def _ranking(self, edits, name):
        for period, some in self._by_period(edits):
            counts = sorted(Counter(map(name, some)).items(), key=lambda pair: (-pair[1], pair[0]))
            for rank, (key, count) in enumerate(counts[:10], 1):
                yield period, rank, key, count

    def top_pages(self):
        # Where the snapshot has a deleted and a live page under one id, the live one comes last.
        named = sorted((r for r in self.rows if r.page_title), key=lambda r: not r.page_is_deleted)
        pages = {(row.wiki_db, row.page_id): row for row in named}
        edits = [
            edit
            for edit in self.chosen_anywhere
            if edit.is_live
            and self._admits(
                getattr(page := pages.get((edit.wiki_db, edit.page_id)), "page_namespace", None),
                page and page.page_namespace_is_content,
            )
        ]
        for period, rank, key, count in self._ranking(edits, lambda e: (e.wiki_db, e.page_id)):
            name = (
                (pages[key].page_namespace, pages[key].page_title) if key in pages else (None,) * 2
            )
            yield period, rank, *key, *name, count

    def top_editors(self):
        edits = [edit for edit in self.live if self.kinds or edit.kind == "user"]
        return self._ranking(edits, lambda edit: edit.editor)
