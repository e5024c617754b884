"""What people do on a wiki, done through the real one's API and scripts."""

import random
import re
from datetime import timedelta
from xml.sax.saxutils import escape

from support import wiki_database
from support.made_events import spell
from support.mediawiki import PASSWORD, Session
from support.wiki_events import Observer, title_of

TEMPORARY = "~"  # As a user: a new temporary account, or on 1.39 an address.


class Actions:
    """A user is an account's name, an IP address or TEMPORARY. Titles have their prefix.

    Before each action, a stopped clock is moved on by `pause()`. `events` has what the streams
    would say of the actions, and `at_the_time` some columns of the revisions that they saved.
    """

    def __init__(self, wiki, seed=0):
        self.wiki, self.random, self.sessions = wiki, random.Random(seed), {}
        self.pause = lambda: timedelta(minutes=1)
        lateness = random.Random(seed)
        self.observer = Observer(wiki, lambda: timedelta(seconds=lateness.randrange(3)))
        self.events, self.at_the_time = self.observer.events, self.observer.at_the_time

    def wait(self, **duration):
        self.wiki.set_clock(self.wiki.clock + timedelta(**duration))

    def tick(self):
        if self.wiki.clock:
            self.wiki.set_clock(self.wiki.clock + self.pause())

    def session(self, user):
        if user == TEMPORARY:
            return Session(self.wiki, temporary=True)
        if user not in self.sessions:
            is_address = user[0].isdigit()
            self.sessions[user] = Session(self.wiki, **{"address" if is_address else "user": user})
        return self.sessions[user]

    def post(self, action, by="Admin", **parameters):
        self.tick()
        answer = self.session(by).post(action, **parameters)
        self.observer.look(edited=action in ("edit", "rollback"), imported=action == "import")
        return answer

    def script(self, name, *args, **options):
        self.tick()
        self.wiki.maintenance(name, *args, **options)
        self.observer.look(imported=name == "importDump")

    def register(self, name, by=None):
        """By the account's owner, unless another user is named."""
        self.tick()
        session = self.session(by) if by else Session(self.wiki, temporary=True)
        answer = session.call(
            "createaccount",
            username=name,
            password=PASSWORD,
            retype=PASSWORD,
            createreturnurl=self.wiki.url,
            createtoken=session.token("createaccount"),
        )
        assert answer["createaccount"]["status"] == "PASS", answer
        self.observer.look()

    def edit(self, title, text=None, by="Admin", **options):
        """Returns the new revision's id. With no text, it has one that no other has."""
        if text is None and "undo" not in options:
            text = f"Text {len(self.observer.revisions)} " + "é" * self.random.randrange(40)
        return self.post("edit", by, title=title, text=text, **options).get("newrevid")

    def undo(self, title, revision, by="Admin"):
        return self.edit(title, by=by, undo=revision)

    def rollback(self, title, user):
        return self.post("rollback", title=title, user=user)["revid"]

    def patrol(self, revision):
        self.post("patrol", revid=revision)

    def run_jobs(self):
        """Those that tag reverted edits, of which the revert is an administrator's or patrolled."""
        self.script("runJobs", "--type=revertedTagUpdate")

    def move(self, title, to, redirect=True, by="Admin"):
        self.post("move", by, **{"from": title}, to=to, noredirect=not redirect)

    def delete(self, title):
        self.post("delete", title=title, reason="Not wanted")

    def restore(self, title, revisions=()):
        """All that was deleted under the title, or only the revisions with those ids."""
        times = [spell(self.observer.revisions[id].time) for id in revisions]
        self.post("undelete", title=title, timestamps=times or None)

    def merge(self, title, into, until=None):
        self.post("mergehistory", **{"from": title}, to=into, timestamp=until and spell(until))

    def protect(self, title):
        self.post("protect", title=title, protections="move=autoconfirmed")

    def import_page(self, title, times, logged=True):
        """Revisions by a user of another wiki: through the API, or by importDump with no trace."""
        revisions = "".join(
            f"<revision><timestamp>{spell(time)}</timestamp>"
            "<contributor><username>Visitor</username></contributor>"
            "<model>wikitext</model><format>text/x-wiki</format>"
            f"<text>Imported to {escape(title)} as of {time}</text></revision>"
            for time in times
        )
        xml = (
            '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/" version="0.10">'
            f"<page><title>{escape(title)}</title>{revisions}</page></mediawiki>"
        ).encode()
        if logged:
            self.post("import", xml=xml, interwikiprefix="other")
        else:
            self.script("importDump", "--username-prefix=other", stdin=xml)

    def set_visibility(self, id, hide=(), show=(), suppress=False, kind=None):
        """Of a revision, or with kind="logging" a log entry. Parts are text, comment and user."""
        target = None
        if not kind:
            revision = self.observer.revisions[id]
            kind, target = "revision", title_of(revision)
        hide, show = (
            [p.replace("text", "content") for p in parts] or None for parts in (hide, show)
        )
        level = "yes" if suppress else "no"
        answer = self.post(
            "revisiondelete", type=kind, target=target, ids=id, hide=hide, show=show, suppress=level
        )
        assert answer["status"] == "Success", answer

    def suppress_page(self, title):
        """The API cannot, so this sends the deletion form."""
        self.tick()
        admin, page = self.session("Admin"), {"action": "delete", "title": title}
        tags = re.findall("<input[^>]*>", admin.send("/index.php", **page).decode())
        fields = [dict(re.findall(r"""(\w+)=['"](.*?)['"]""", tag)) for tag in tags]
        form = {
            f["name"]: f["value"] for f in fields if re.match("wp(Edit|Conf)", f.get("name", ""))
        }
        admin.send("/index.php", **page, **form, wpSuppress=1)
        self.observer.look()
        assert wiki_database.log(self.wiki)[-1]["log_type"] == "suppress"

    def suppress_account(self, name):
        self.post("block", user=name, expiry="infinite", hidename=True, reblock=True)

    def tag(self, revision, add=(), remove=()):
        defined = self.wiki.sql("SELECT ctd_name FROM change_tag_def WHERE ctd_user_defined")
        for tag in sorted(set(add) - {row["ctd_name"] for row in defined}):
            self.post("managetags", operation="create", tag=tag)
        self.post("tag", revid=revision, add=list(add) or None, remove=list(remove) or None)

    def rename(self, name, to):
        is_old = self.wiki.version == "1.39"
        names = (f"--oldname={name}", f"--newname={to}") if is_old else (name, to)
        self.script("renameUser", "--performer=Admin", *names)
        self.sessions.pop(name, None)

    def set_groups(self, name, add=(), remove=(), lasting=None):
        expiry = lasting and spell(self.wiki.now() + lasting)
        self.post(
            "userrights",
            user=name,
            add=list(add) or None,
            remove=list(remove) or None,
            expiry=expiry,
        )

    def block(self, name, lasting=None):
        expiry = spell(self.wiki.now() + lasting) if lasting else "infinite"
        self.post("block", user=name, expiry=expiry, reblock=True)

    def unblock(self, name):
        self.post("unblock", user=name)
