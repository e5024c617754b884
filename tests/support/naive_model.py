"""The table as a function of the baselines, events and readings, written for plainness alone.

It shares no code with the program, holds everything in memory and works nothing out incrementally.
It leaves out `row_update_dt` and `control_map`, which depend on the runs.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from support import naive_readings, recording
from support.naive_deletions import Deletions, Turn, title_of

IMPLICIT_GROUPS = {"*", "user", "autoconfirmed", "temp"}
# For each part of a revision, its flag in page_change. The visibility stream uses the part's name.
PARTS = {"text": "is_content_visible", "comment": "is_comment_visible", "user": "is_editor_visible"}
PAGE_ROW_TYPES = {
    "create": ["create", "create-page"],
    "move": ["move"],
    "delete": ["delete"],
    "undelete": ["restore"],
}
USER_ROW_TYPES = {"create": "create", "rename": "rename", "groups_change": "altergroups"}


@dataclass
class Baseline:
    month: str
    rows: list

    @property
    def end(self):
        return month_end(self.month)


def month_end(month):
    year, number = map(int, month.split("-"))
    return datetime(year + number // 12, number % 12 + 1, 1, tzinfo=UTC)


def instant(text):
    return text and datetime.fromisoformat(text)


def delivered(event):
    return instant(event["meta"].get("dt") or event["dt"])


def wiki_of(event):
    return event.get("user", {}).get("wiki_id") or event.get("wiki_id") or event["database"]


def expected_table(baselines, events, content_namespaces, readings=()):
    """`baselines` maps a wiki to its Baseline; `content_namespaces` (wiki, namespace) to a bool."""
    events_of = defaultdict(list)
    for event in events:
        if event["meta"].get("domain") != "canary":
            events_of[wiki_of(event)].append(event)
    readings_of = defaultdict(list)
    for reading in readings:
        readings_of[reading.row["wiki_id"]].append(reading)
    return [
        row
        for w in {*baselines, *events_of, *readings_of}
        for row in Wiki(
            w, baselines.get(w), events_of[w], content_namespaces, readings_of[w]
        ).rows()
    ]


class Wiki:
    def __init__(self, name, baseline, events, content_namespaces, readings=()):
        self.name = name
        self.baseline = baseline
        self.end = baseline.end if baseline else datetime.min.replace(tzinfo=UTC)
        self.events = [event for event in events if delivered(event) >= self.end]
        self.revision_readings, self.log_readings = defaultdict(list), []
        for reading in readings:
            if reading.row["revision_id"] and reading.read_at >= self.end:
                self.revision_readings[reading.row["revision_id"]].append(reading)
            elif min(reading.read_at, reading.row["event_timestamp"]) >= self.end:
                self.log_readings.append(reading)
        self.content_namespaces = self.namespaces_of_baseline() | content_namespaces

    def namespaces_of_baseline(self):
        rows = self.baseline.rows if self.baseline else []
        said = sorted(
            (row["event_timestamp"], is_content, row["page_namespace_historical"])
            for row in rows
            if (is_content := row["page_namespace_is_content_historical"]) is not None
        )
        return {(self.name, namespace): is_content for _, is_content, namespace in said}

    def page_changes(self, *kinds):
        return [event for event in self.events if event.get("page_change_kind") in kinds]

    def rows(self):
        snapshot = [dict(row) for row in self.baseline.rows] if self.baseline else []
        revisions = {r["revision_id"]: r for r in snapshot if r["event_entity"] == "revision"}
        recovered = self.recovered_revisions()
        live, deleted = self.read_revisions(False), self.read_revisions(True)
        revisions = deleted | recovered | live | self.own_revisions() | revisions
        for id, row in revisions.items():
            parent = revisions.get(row["revision_parent_id"])
            was_read = row is live.get(id) or row is deleted.get(id)
            if parent and (
                (row is recovered.get(id) and parent["page_id"] == row["page_id"])
                or (was_read and row["revision_text_bytes_diff"] is None)
            ):
                row["revision_text_bytes_diff"] = minus(
                    row["revision_text_bytes"], parent["revision_text_bytes"]
                )

        deletions = Deletions(self.deletions(), snapshot)
        joined = deletions.joined_pages() | self.pages_joined_by_readings(revisions)
        suppressions = {
            id: deletions.place(row, self.revision_readings.get(id, []))
            for id, row in revisions.items()
        }
        self.patch_tags(revisions)
        self.patch_visibility(revisions, suppressions)
        pages = defaultdict(list)
        for id, row in revisions.items():
            pages[row["page_id"] or -id].append(row)
        for page_id, history in pages.items():
            patch_reverts(history, is_joined=page_id in joined)

        others = [row for row in snapshot if row["event_entity"] != "revision"]
        told = [*self.page_rows(), *self.user_rows()]
        read = naive_readings.unmatched(self.log_readings, told)
        return [*revisions.values(), *others, *(row for row, _ in told), *read]

    def read_revisions(self, is_deleted):
        """The first reading gives the row, preferring one with an actor, or if deleted a page."""
        needed = "page_id" if is_deleted else "event_user_text_historical"
        return winners(
            (id, (not row[needed], r.read_at), row)
            for id, readings in self.revision_readings.items()
            for r in readings
            if r.is_deleted == is_deleted and (row := r.as_events_row())
        )

    def pages_joined_by_readings(self, revisions):
        moves = [
            {revisions[id]["page_id"], reading.row["page_id"]}
            for id, readings in self.revision_readings.items()
            for reading in readings
            if revisions[id]["source"] == "snapshot" and not reading.is_deleted
        ]
        return {page_id for pages in moves if len(pages) > 1 for page_id in pages}

    def deletions(self):
        turns = []
        for event in self.page_changes("delete", "undelete"):
            page, deletes = self.page_columns(event["page"]), event["page_change_kind"] == "delete"
            hides_all = not event.get("performer") and hidden_parts(event["revision"]) == [*PARTS]
            times, place = (
                (instant(event["dt"]), delivered(event)),
                (page["page_id"], title_of(page)),
            )
            turns.append(Turn(*times, False, 0, deletes, *place, deletes and hides_all))
        for reading in self.log_readings:
            row, deletes = reading.row, reading.row["event_type"] == "delete"
            if row["page_id"] and row["event_type"] in ("delete", "restore"):
                time, place = row["event_timestamp"], (row["page_id"], title_of(row))
                turns.append(Turn(time, time, False, reading.log_id, deletes, *place))
        return turns

    def new_row(self, entity, kind, time, actor):
        return {
            **dict.fromkeys(recording.projected("2026-01")[0]),
            "source": "events",
            "wiki_id": self.name,
            "event_entity": entity,
            "event_type": kind,
            "event_timestamp": instant(time),
            **actor_columns(actor),
        }

    def page_columns(self, page):
        namespace, title = page["namespace_id"], page["page_title"]
        mapped = self.content_namespaces.get((self.name, namespace))
        return {
            "page_id": page["page_id"],
            "page_title_historical": title.split(":", 1)[-1] if namespace else title,
            "page_namespace_historical": namespace,
            "page_namespace_is_content_historical": page.get("namespace_is_content", mapped),
        }

    def revision_row(self, revision, page):
        return {
            **self.new_row("revision", "create", revision["rev_dt"], revision.get("editor")),
            **self.page_columns(page),
            "page_is_deleted": False,
            "revision_id": revision["rev_id"],
            "revision_parent_id": revision.get("rev_parent_id") or None,
            "revision_minor_edit": revision.get("is_minor_edit"),
            "revision_text_bytes": revision.get("rev_size"),
            "revision_text_sha1": revision.get("rev_sha1"),
            "revision_deleted_parts": hidden_parts(revision) or None,
            "revision_is_deleted_by_page_deletion": False,
        }

    def own_revisions(self):
        candidates = []
        for event in self.page_changes("create", "edit", "move"):
            revision = event["revision"]
            row = self.revision_row(revision, event["page"])
            row["event_user_revision_count"] = revision.get("editor", {}).get("edit_count")
            if row["revision_parent_id"]:
                before = prior(event, "revision").get("rev_size")
                row["revision_text_bytes_diff"] = minus(revision.get("rev_size"), before)
            own_rank = (rank(event, revision.get("editor")), "rev_size" not in revision)
            candidates.append((revision["rev_id"], own_rank, row))
        return winners(candidates)

    def recovered_revisions(self):
        candidates = []
        for event in self.page_changes("edit", "move", "delete") if self.baseline else []:
            is_delete = event["page_change_kind"] == "delete"
            revision = event["revision"] if is_delete else prior(event, "revision")
            if "rev_sha1" not in revision or instant(revision["rev_dt"]) < self.end:
                continue
            page = dict(event["page"])
            if (
                prior(event, "page").get("namespace_id", page["namespace_id"])
                != page["namespace_id"]
            ):
                page.pop("namespace_is_content", None)
            row = self.revision_row(revision, page | prior(event, "page"))
            earliest = (delivered(event), rank(event, revision.get("editor")))
            candidates.append((revision["rev_id"], earliest, row))
        return winners(candidates)

    def page_rows(self):
        candidates = []
        for event in self.page_changes(*PAGE_ROW_TYPES):
            for kind in PAGE_ROW_TYPES[event["page_change_kind"]]:
                row = self.new_row("page", kind, event["dt"], event.get("performer"))
                row |= self.page_columns(event["page"])
                row["page_is_deleted"] = kind == "delete"
                candidates.append((event, event["page"]["page_id"], row))
        return self.keyed_by_event(candidates)

    def user_rows(self):
        candidates = []
        for event in self.events:
            if "user_change_kind" not in event:
                continue
            kind, user = USER_ROW_TYPES[event["user_change_kind"]], event["user"]
            actor = event.get("performer")
            if actor and actor.get("wiki_id", event["wiki_id"]) != self.name:
                actor = {
                    key: actor[key] for key in ("user_text", "user_central_id") if key in actor
                }
            is_self = bool(actor) and actor.get("user_id") == user["user_id"]
            if is_self and kind == "altergroups":
                actor = {**actor, "groups": prior(event, "user")["groups"]}
            row = self.new_row("user", kind, event["dt"], actor) | {
                "user_id": user["user_id"],
                "user_central_id": user.get("user_central_id"),
                "user_text_historical": user["user_text"],
                "user_is_anonymous": False,
                "user_is_temporary": user["is_temp"],
                "user_is_permanent": not user["is_temp"],
                "user_groups_historical": explicit_groups(user),
                "user_is_bot_by_historical": bot_reasons(user),
            }
            if kind == "create":
                by_system = event.get("is_autocreate", False)
                row["user_is_created_by_system"] = by_system
                row["user_is_created_by_self"] = not by_system and is_self
                row["user_is_created_by_peer"] = not by_system and bool(actor) and not is_self
            candidates.append((event, user["user_id"], row))
        return self.keyed_by_event(candidates)

    def keyed_by_event(self, candidates):
        """Each key's row, and the revision that its event shows."""
        return winners(
            (
                (row["event_type"], event["meta"].get("id") or (subject, row["event_timestamp"])),
                rank(event, event.get("performer")),
                (
                    row | {"event_meta_id": event["meta"].get("id")},
                    event.get("revision", {}).get("rev_id", 0),
                ),
            )
            for event, subject, row in candidates
            if row["event_timestamp"] >= self.end
        ).values()

    def patch_tags(self, revisions):
        facts = [(e["rev_id"], delivered(e), e["tags"]) for e in self.events if "tags" in e]
        for id, readings in self.revision_readings.items():
            facts += [(id, r.read_at, r.row["revision_tags"] or []) for r in readings]
        for id, (_, tags) in latest_lists(facts).items():
            if id in revisions:
                revisions[id]["revision_tags"] = tags or None

    def patch_visibility(self, revisions, suppressions):
        facts = [
            (event["rev_id"], delivered(event), [p for p in PARTS if not event["visibility"][p]])
            for event in self.events
            if "visibility" in event
        ]
        for event in self.page_changes("visibility_change"):
            revision = event["revision"]
            facts.append((revision["rev_id"], delivered(event), hidden_parts(revision)))
        facts += [(id, time, list(PARTS)) for id, times in suppressions.items() for time in times]
        shown, of_deleted = defaultdict(list), []
        for id, readings in self.revision_readings.items():
            for reading in readings:
                (of_deleted if reading.is_deleted else facts).append(
                    (id, reading.read_at, reading.hidden)
                )
                if reading.is_deleted and "comment" in reading.hidden:
                    shown[id].append((reading.read_at, ["comment"]))
        for event in self.page_changes("create", "edit", "move", "delete", "undelete"):
            for state in (event["revision"], prior(event, "revision")):
                shown[state.get("rev_id")].append((delivered(event), hidden_parts(state)))

        # A reading of a deleted revision cannot tell that its comment is visible.
        last = dict.fromkeys(PARTS, latest_lists(facts + of_deleted))
        last["comment"] = latest_lists(facts)
        for id, row in revisions.items():
            parts = []
            for part in PARTS:
                since, hidden = last[part].get(id, (self.end, row["revision_deleted_parts"] or []))
                if part in hidden or any(part in its and at >= since for at, its in shown[id]):
                    parts.append(part)
            if set(parts) != set(row["revision_deleted_parts"] or []) or id in last["text"]:
                is_empty = not parts and row["source"] == "events"
                row["revision_deleted_parts"] = None if is_empty else parts


def patch_reverts(history, is_joined=False):
    """Fills the revert columns of one page's revision rows. On a joined page, even a snapshot's."""
    history = sorted(history, key=lambda row: (row["event_timestamp"], row["revision_id"]))
    hashes = [row["revision_text_sha1"] for row in history]
    base_of_revert = {}
    for at, row in enumerate(history):
        same = [before for before in range(at) if hashes[at] and hashes[before] == hashes[at]]
        if same and row["revision_parent_id"] != history[same[-1]]["revision_id"]:
            base_of_revert[at] = same[0]
    for at, row in enumerate(history):
        reverts = [
            history[revert]
            for revert, base in base_of_revert.items()
            if base < at < revert and not (at in base_of_revert and hashes[at] == hashes[revert])
        ]
        if row["source"] == "events":
            row["revision_is_identity_revert"] = at in base_of_revert if hashes[at] else None
            row["revision_is_identity_reverted"] = False if hashes[at] else None
        elif is_joined:
            row["revision_is_identity_revert"] = at in base_of_revert
            row["revision_is_identity_reverted"] = False
            row["revision_first_identity_reverting_revision_id"] = None
            row["revision_seconds_to_identity_revert"] = None
        elif row["revision_is_identity_reverted"]:
            continue
        else:
            reverts = [revert for revert in reverts if revert["source"] == "events"]
        if reverts:
            elapsed = reverts[0]["event_timestamp"] - row["event_timestamp"]
            row["revision_is_identity_reverted"] = True
            row["revision_first_identity_reverting_revision_id"] = reverts[0]["revision_id"]
            row["revision_seconds_to_identity_revert"] = int(elapsed.total_seconds())


def actor_columns(actor):
    if not actor:
        return {}
    has_account = bool(actor.get("user_id"))
    return {
        "event_user_id": actor.get("user_id") or None,
        "event_user_central_id": actor.get("user_central_id"),
        "event_user_text_historical": actor["user_text"],
        "event_user_is_bot_by_historical": bot_reasons(actor),
        "event_user_is_anonymous": not has_account,
        "event_user_is_temporary": has_account and actor["is_temp"],
        "event_user_is_permanent": has_account and not actor["is_temp"],
        "event_user_registration_timestamp": instant(actor.get("registration_dt")),
        "event_user_groups_historical": explicit_groups(actor) if has_account else None,
        "event_user_is_cross_wiki": not has_account and ">" in actor["user_text"],
    }


def explicit_groups(user):
    return [group for group in user["groups"] if group not in IMPLICIT_GROUPS]


def bot_reasons(user):
    by_name = re.search("[Bb][Oo][Tt]([^A-Za-z]|$)", user["user_text"])
    return ["name"] * bool(by_name) + ["group"] * ("bot" in user.get("groups", []))


def hidden_parts(revision):
    return [part for part, flag in PARTS.items() if not revision.get(flag, True)]


def prior(event, what):
    return event.get("prior_state", {}).get(what, {})


def minus(left, right):
    return None if left is None or right is None else left - right


def rank(event, actor):
    name = event["meta"].get("id", "")
    is_uuid = re.fullmatch(r"[0-9a-f]{4}.{4}(-.{4}){3}-.{12}", name)
    return not actor, delivered(event), name[:4] if is_uuid else name


def winners(candidates):
    """Of (key, rank, row) triples, each key's row of least rank."""
    return {key: row for key, _, row in sorted(candidates, key=lambda c: c[1], reverse=True)}


def latest_lists(facts):
    """Of (revision id, delivery time, list) facts, each revision's last time and list."""
    facts = sorted(facts, key=lambda fact: (fact[1], len(fact[2]), sorted(fact[2])))
    return {id: (time, items) for id, time, items in facts}
