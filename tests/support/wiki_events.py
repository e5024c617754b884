"""The events that Wikimedia's EventBus extension would send for what is done on a test wiki."""

import re
from datetime import timedelta

from support import made_events, wiki_database
from support.made_events import spell
from support.mediawiki import parse_stamp, stamp
from support.wikimedia import PUBLIC

PAGE, TAGS, VISIBILITY = PUBLIC
USER = "mediawiki.user_change.v1"
PREFIXES = {0: "", 1: "Talk:", 2: "User:", 3: "User_talk:", 100: "Portal:"}


def title_of(revision):
    return PREFIXES[revision.namespace] + revision.title


def parameter(entry, name):
    """A text among a log entry's parameters."""
    return re.search(rf'::{name}";s:\d+:"(.*?)";', entry["log_params"])[1]


class Observer:
    """Works the events out from how the database changes. `lateness()` is added to each `dt`."""

    def __init__(self, wiki, lateness):
        self.wiki, self.lateness, self.events = wiki, lateness, []
        self.revisions, self.users = wiki_database.revisions(wiki), self.read_users()
        self.last_entry = max((entry["log_id"] for entry in wiki_database.log(wiki)), default=0)
        # The columns of each revision saved here, as they were at that time.
        self.at_the_time = {}

    def read_users(self):
        rows = self.wiki.sql(
            """SELECT user_id, user_name, user_registration, user_editcount, (
                 SELECT group_concat(ug_group) FROM user_groups
                 WHERE ug_user = user_id AND coalesce(ug_expiry > ?, 1)) AS groups FROM user""",
            stamp(self.wiki.now()),
        )
        return {row["user_name"]: row for row in rows}

    def groups(self, name):
        return sorted(filter(None, (self.users[name]["groups"] or "").split(",")))

    def user(self, name):
        if name not in self.users:
            return {"user_text": name, "groups": ["*"], "is_temp": False}
        row, is_temp = self.users[name], name.startswith("~")
        return {
            "user_text": name,
            "groups": [*self.groups(name), "*", "temp" if is_temp else "user"],
            "is_temp": is_temp,
            "user_id": row["user_id"],
            "registration_dt": spell(parse_stamp(row["user_registration"])),
            "edit_count": row["user_editcount"],
        }

    def describe(self, r):
        return {
            "rev_id": r.id,
            "rev_dt": spell(r.time),
            "is_minor_edit": r.is_minor,
            **({"rev_parent_id": r.parent_id} if r.parent_id else {}),
            **({} if "text" in r.hidden else {"rev_sha1": r.sha1, "rev_size": r.size}),
            **({} if "user" in r.hidden else {"editor": self.user(r.user)}),
            **made_events.visibility_flags(r.hidden),
        }

    def meta(self, stream):
        delivered = self.wiki.now() + timedelta(seconds=2, milliseconds=len(self.events) % 1000)
        return made_events.meta(delivered, f"event-{len(self.events)}") | {"stream": stream}

    def page_change(self, kind, time, revision, performer, prior=None, **fields):
        event = made_events.page_change(
            self.meta(PAGE),
            self.wiki.name,
            kind,
            time + self.lateness(),
            page(revision),
            self.describe(revision),
            performer and self.user(performer),
            prior,
        )
        self.events.append(event | fields)

    def user_change(self, kind, entry, name, **fields):
        time = parse_stamp(entry["log_timestamp"]) + self.lateness()
        fields["performer"] = self.user(entry["actor_name"])
        user = self.user(name)
        self.events.append(
            made_events.user_change(self.meta(USER), self.wiki.name, kind, time, user, **fields)
        )

    def look(self, edited=False, imported=False):
        """Call it after each action. Only edits and moves announce the revisions that they save."""
        before, users = self.revisions, self.users
        self.revisions, self.users = wiki_database.revisions(self.wiki), self.read_users()
        new = [r for id, r in self.revisions.items() if id not in before]
        for entry in wiki_database.log(self.wiki, self.last_entry):
            self.last_entry = entry["log_id"]
            self.announce(entry, before, users, new)
        for r in new:
            if edited:
                parent = self.revisions.get(r.parent_id)
                prior = parent and {"revision": self.describe(parent)}
                self.page_change("edit" if parent else "create", r.time, r, r.user, prior)
            if not imported:
                self.at_the_time[r.id] = {
                    "page_namespace_historical": r.namespace,
                    "page_title_historical": r.title,
                    "event_user_text_historical": r.user,
                    "event_user_groups_historical": r.user_id and self.groups(r.user),
                }
        for r in self.revisions.values():
            old = before.get(r.id)
            if r.tags != (old.tags if old else ()):
                subject = self.meta(TAGS), self.wiki.name, r.page_id, self.describe(r)
                self.events.append(made_events.tags_change(*subject, list(r.tags)))
            if old and r.hidden != old.hidden and not r.is_archived:
                subject = self.meta(VISIBILITY), self.wiki.name, r.page_id, self.describe(r)
                self.events.append(made_events.visibility_change(*subject, r.hidden))

    def announce(self, entry, before, users, new):
        time, actor = parse_stamp(entry["log_timestamp"]), entry["actor_name"]
        name = entry["log_title"].replace("_", " ")

        def latest(revisions):
            found = [r for r in revisions.values() if r.page_id == entry["log_page"]]
            return max(found, key=lambda r: (not r.is_archived, r.time, r.id))

        match entry["log_type"], entry["log_action"]:
            case "move", _:
                moved, old = latest(self.revisions), latest(before)
                prior = {"page": page(old), "revision": self.describe(old)}
                redirects = [r for r in new if r.page_id != moved.page_id]
                fields = {"created_redirect_page": page(redirects[0])} if redirects else {}
                self.page_change("move", time, moved, actor, prior, **fields)
                for redirect in redirects:
                    self.page_change("create", time, redirect, actor)
            case "delete", "delete" | "delete_redir":
                self.page_change("delete", time, self.revisions[latest(before).id], actor)
            case "suppress", "delete":
                self.page_change("delete", time, self.revisions[latest(before).id], None)
            case "delete", "restore":
                self.page_change("undelete", time, latest(self.revisions), actor)
            case "newusers", action if not name.startswith("~"):
                self.user_change("create", entry, name, is_autocreate=action == "autocreate")
            case "rights", _:
                groups = [*filter(None, (users[name]["groups"] or "").split(",")), "*", "user"]
                prior = {"user": {"groups": groups}}
                self.user_change("groups_change", entry, name, prior_state=prior)
            case "renameuser", _:
                prior = {"user": {"user_text": name}}
                self.user_change("rename", entry, parameter(entry, "newuser"), prior_state=prior)


def page(revision):
    return {
        "page_id": revision.page_id,
        "page_title": title_of(revision),
        "namespace_id": revision.namespace,
    }
