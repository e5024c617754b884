"""Seeded histories of a few small wikis, in which the rare cases are the common ones."""

import copy
import random
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq

from support import made_events as made
from support import naive_model, recording
from support.naive_model import PARTS, instant, month_end

# The namespace map knows the first two, and no snapshot ever holds the last.
WIKIS = ["alphawiki", "betawiki", "gammawiki"]
MONTHS = ["2026-01", "2026-02"]
# Few instants, so that ties abound, on both sides of each baseline's end.
DAYS = ["2025-11-30", "2026-01-31", "2026-02-01", "2026-02-28", "2026-03-01", "2026-03-02"]
INSTANTS = [made.utc(f"{d}T{t}") for d in DAYS for t in ("00:00:00", "12:00:00", "23:59:59")]
DELAYS = [timedelta(seconds=s) for s in (0, 0, 0, 0, 0, 0.25, 1, 1, -1, 86_400, 29 * 86_400)]

NAMES = ["Ann", "Abbot", "Botany", "BOT2x", "Roboté", 'O\'Neil, "J"', "東京", "a>b"]
GROUPS = ["sysop", "bot", "autoconfirmed", "bots", "editor"]
TAGS = ["visualeditor", "mw-undo", "prüfen", "a,b", "Zeta"]
TITLES = [(0, "Plain"), (0, "Has:colon"), (1, "Talk:A:b"), (2, "Benutzerin:Ü"), (9001, "New:X")]


class AwkwardHistory:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.events = []
        self.revisions = {wiki: [] for wiki in WIKIS}  # (page, revision) as they really were
        for wiki in WIKIS:
            # They share a few titles, so a restoration often finds another page's revisions.
            for page_id in range(1, 7):
                self.play_page(wiki, page_id)
            for _ in range(12):
                self.change_user(wiki)
        self.snapshots = {month: self.snapshot(month) for month in MONTHS}

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, items, probability=0.4):
        return [item for item in items if self.chance(probability)]

    def meta(self, time):
        return made.meta(time + self.random.choice(DELAYS), f"{self.random.getrandbits(64):016x}")

    def account(self):
        id = self.random.randint(1, 4)
        is_temp = self.chance(0.15)
        account = {
            "user_id": id,
            "user_text": self.random.choice(NAMES),
            "groups": ["*", *self.some(GROUPS), "temp" if is_temp else "user"],
            "is_temp": is_temp,
            "edit_count": self.random.randrange(1000),
        }
        if self.chance(0.8):
            account["user_central_id"] = 5 - id  # Always another account's local id.
        if self.chance(0.8):
            account["registration_dt"] = f"201{id}-01-01T00:00:00Z"
        return account

    def actor(self):
        if self.chance(0.7):
            return self.account()
        name = self.random.choice(["192.0.2.1", "en>Some bot", "de>Wer"])
        return {"user_text": name, "groups": ["*"], "is_temp": False} | self.random.choice(
            [{}, {"user_id": 0}]
        )

    def page(self, page_id):
        namespace, title = self.random.choice(TITLES)
        page = {"page_id": page_id, "page_title": title, "namespace_id": namespace}
        if self.chance(0.3):
            page["namespace_is_content"] = self.chance(0.5)
        return page

    def emit(self, event):
        """Delivers the event, and at times a copy that is redacted, late, or a canary."""
        if "dt" in event and self.chance(0.05):
            del event["meta"]["id"]
            if self.chance(0.5):
                del event["meta"]["dt"]
            # Its key is now its subject and time, which would leave two such events tied.
            if any("id" not in e["meta"] and e["dt"] == event["dt"] for e in self.events):
                return
        if "page_change_kind" in event and (step := event["revision"]["rev_id"] % 4):
            event["page"] = event["page"] | {"is_redirect": step == 1}
        self.events.append(event)
        if self.chance(0.75):
            return
        other = copy.deepcopy(event)
        if self.chance(0.5):
            other["meta"]["dt"] = self.meta(naive_model.delivered(event))["dt"]
        if "page_change_kind" in other and self.chance(0.6):
            other["performer"] = {}
            other["revision"].pop("editor", None)
            naive_model.prior(other, "revision").pop("editor", None)
        elif "page_change_kind" in other and self.chance(0.3):
            other["meta"] |= {"domain": "canary", "id": "canary"}
            other["revision"]["rev_id"] += 10**6
        elif other.get("page_change_kind") == "edit" and self.chance(0.5):
            del other["revision"]["rev_size"]  # It may tie in all else.
        self.events.append(other)

    def new_revision(self, wiki, page, time, parent, sha1):
        id = 2**31 + len(self.revisions[wiki]) + 1
        revision = {
            "rev_id": id,
            "rev_dt": made.spell(time),
            "is_minor_edit": self.chance(0.3),
            "rev_size": self.random.randrange(500),
            **made.visibility_flags(self.some(PARTS, 0.05)),
        }
        if parent or self.chance(0.5):
            revision["rev_parent_id"] = parent["rev_id"] if parent else 0
        if sha1:
            revision["rev_sha1"] = sha1
        if self.chance(0.95):
            revision["editor"] = self.actor()
        self.revisions[wiki].append((page, revision))
        if self.chance(0.3):
            self.tag(wiki, page, revision, time - timedelta(seconds=1))
        return revision

    def content(self):
        return self.random.choice("abcd") * 31 if self.chance(0.9) else None

    def tag(self, wiki, page, revision, time):
        page_id = page["page_id"] if self.chance(0.9) else 99  # A merge has moved the revision.
        self.emit(made.tags_change(self.meta(time), wiki, page_id, revision, self.some(TAGS)))

    def play_page(self, wiki, page_id):
        page = self.page(page_id)
        history = []
        for time in sorted(self.random.choices(INSTANTS, k=self.random.randint(3, 30))):
            actions = ["edit"] * 8 + ["lost", "lost", "import", "move", "delete", "undelete"]
            actions += ["suppress", "tag", "tag", "hide", "hide", "visibility_change"]
            action = self.random.choice(actions) if history else "create"
            if action in ("create", "edit", "lost", "import", "move"):
                page = self.revise(wiki, page, history, action, time)
            elif action == "tag":
                self.tag(wiki, page, self.random.choice(history), time)
            elif action == "hide":
                revision, hidden = self.random.choice(history), self.some(PARTS)
                self.emit(made.visibility_change(self.meta(time), wiki, page_id, revision, hidden))
            else:
                self.moderate(wiki, page, history[-1], action, time)

    def revise(self, wiki, page, history, action, time):
        """Adds a revision to the history, and returns the page as it then is."""
        parent = history[-1] if history else None
        prior = {"revision": copy.deepcopy(parent)} if parent and self.chance(0.95) else {}
        if prior and self.chance(0.3):  # Hidden with no event, or with flags that are stale.
            prior["revision"] |= made.visibility_flags(self.some(PARTS, 0.3))
        sha1, dated = self.content(), time
        if action == "move":
            old, page, sha1 = page, self.page(page["page_id"]), parent.get("rev_sha1")
            prior["page"] = {"page_title": old["page_title"]}
            if old["namespace_id"] != page["namespace_id"]:
                prior["page"]["namespace_id"] = old["namespace_id"]
        elif action == "import":
            dated = self.random.choice([earlier for earlier in INSTANTS if earlier <= time])
        revision = self.new_revision(wiki, page, dated, parent, sha1)
        history.append(revision)
        if action != "lost":
            kind = "edit" if action == "import" else action
            shown, actor = copy.deepcopy(revision), self.actor()
            self.emit(
                made.page_change(self.meta(time), wiki, kind, time, page, shown, actor, prior)
            )
        return page

    def moderate(self, wiki, page, revision, action, time):
        revision, actor = copy.deepcopy(revision), self.account()
        if action == "suppress":
            action, actor = "delete", None
            revision = {key: revision[key] for key in ("rev_id", "rev_dt", "is_minor_edit")}
            revision |= made.visibility_flags(PARTS)
        elif action != "delete":
            revision |= made.visibility_flags(self.some(PARTS))
        self.emit(made.page_change(self.meta(time), wiki, action, time, page, revision, actor))

    def change_user(self, wiki):
        time, user = self.random.choice(INSTANTS), self.account() | {"wiki_id": wiki}
        kind = self.random.choice(["create", "rename", "groups_change"])
        fields = {"performer": self.random.choice([user, self.account() | {"wiki_id": wiki}, {}])}
        if kind == "create":
            fields["is_autocreate"] = self.chance(0.3)
        elif kind == "groups_change":
            fields["prior_state"] = {"user": {"groups": ["*", *self.some(GROUPS), "user"]}}
            if self.chance(0.4):  # A steward, whose id on their own wiki may equal the user's.
                wiki = self.random.choice([other for other in WIKIS if other != wiki])
                fields["performer"] = self.account() | {"wiki_id": wiki}
        self.emit(made.user_change(self.meta(time), wiki, kind, time, user, **fields))

    def snapshot(self, month):
        """The monthly table's rows. As a real one does, it runs past its month."""
        rows = []
        for wiki in WIKIS[:-1]:
            pages = {}
            for page, revision in self.revisions[wiki]:
                if instant(revision["rev_dt"]) <= month_end(month) and self.chance(0.9):
                    row = self.snapshot_row(wiki, page, revision)
                    if row["page_is_deleted"] and self.chance(0.3):
                        row["page_id"] = row["page_is_deleted"] = None
                    pages.setdefault(row["page_id"] or -row["revision_id"], []).append(row)
            for history in pages.values():
                naive_model.patch_reverts(history)
                for row in history:
                    row["source"] = "snapshot"
                    row["revision_is_identity_revert"] = bool(row["revision_is_identity_revert"])
                    row["revision_is_identity_reverted"] = bool(
                        row["revision_is_identity_reverted"]
                    )
                rows += history
            rows += [self.deletion_row(wiki, page_id, month) for page_id in self.some(range(1, 7))]
        return rows

    def deletion_row(self, wiki, page_id, month):
        """By its title, a restoration of another page may take that page's revisions."""
        time = self.random.choice([time for time in INSTANTS if time < month_end(month)])
        model = naive_model.Wiki(wiki, None, [], {})
        row = model.new_row("page", "delete", made.spell(time), self.account())
        row |= model.page_columns(self.page(page_id))
        return row | {"source": "snapshot", "page_is_deleted": self.chance(0.8)}

    def snapshot_row(self, wiki, page, revision):
        is_deleted, hidden = self.chance(0.1), self.some(PARTS, 0.1)
        return naive_model.Wiki(wiki, None, [], {}).revision_row(revision, page) | {
            "page_id": page["page_id"] if self.chance(0.95) else 1,  # A history merge.
            "page_is_deleted": is_deleted,
            "revision_is_deleted_by_page_deletion": is_deleted,
            "revision_parent_id": revision.get("rev_parent_id", 0),
            "revision_deleted_parts": hidden,
            "revision_text_sha1": None if "text" in hidden else revision.get("rev_sha1"),
            "revision_text_bytes": None if "text" in hidden else revision["rev_size"],
            "revision_tags": self.some(TAGS, 0.2) or None,
        }


def write_wide_table(path, rows):
    """Writes rows of the history table in the form of the monthly table that they come from."""
    schema = pq.read_schema(next(recording.history("2026-01").iterdir()))

    def widened(row):
        times = ("event_timestamp", "event_user_registration_timestamp")
        spelled = {name: row[name] and f"{row[name]:%Y-%m-%d %H:%M:%S}.0" for name in times}
        return row | spelled | {"wiki_db": row["wiki_id"]}

    pq.write_table(pa.Table.from_pylist(list(map(widened, rows)), schema), path)
    return path
