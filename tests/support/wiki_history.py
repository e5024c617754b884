"""Seeded histories on a real MediaWiki, dense in all that rewrites the past."""

import time
from collections import Counter, defaultdict
from datetime import timedelta

from support import wiki_database
from support.wiki_actions import TEMPORARY, Actions
from support.wiki_events import title_of

TITLES = ["Harbour", "Talk:Größe", "Portal:東京", "Saga: part", "User:Portal:A & B", 'Q "x"/y']
NAMES = ["Editor", "Zoë", "TidyBot", "編集者"]
ADDRESSES = ["192.0.2.7", "2001:DB8:0:0:0:0:0:1A"]
# Each is a method `some_...` of History. Plain steps leave a wiki's past as it was.
PLAIN = ["account", "page", "page", "edit", "edit", "edit", "undo", "rollback", "manual_revert"]
PLAIN += ["move", "move_without_redirect", "move_over_redirect", "deletion", "protection"]
PLAIN += ["tag", "rights", "block", "jobs"]
REWRITING = ["restoration", "recreation", "partial_restoration", "merge", "import", "silent_import"]
REWRITING += ["rename", "hiding", "showing", "archived_hiding", "log_hiding"]
SUPPRESSING = ["suppressed_text", "suppressed_page", "suppressed_account"]
STEPS = PLAIN + REWRITING + SUPPRESSING


class History(Actions):
    """`run` takes steps, each of which is an action or a few on subjects chosen by the seed."""

    def __init__(self, wiki, seed=0):
        super().__init__(wiki, seed)
        self.pause = lambda: timedelta(seconds=self.random.choice([7, 60, 900, 3_600, 10_800]))
        self.accounts, self.deck, self.done = [], [], Counter()
        self.serial = len(wiki_database.log(wiki))

    def run(self, count=None, steps=STEPS):
        """So many steps, or else a round. A round has each of the steps once, shuffled."""
        self.deck = [step for step in self.deck if step in steps]
        for _ in range(count or len(steps)):
            self.deck = self.deck or self.random.sample(steps, len(steps))
            self.step(self.deck.pop())
        return self

    def step(self, *names):
        for name in names:
            getattr(self, f"some_{name}")()
            self.done[name] += 1

    def unused(self, stems):
        self.serial += 1
        return f"{self.random.choice(stems)} {self.serial}"

    def histories(self, archived=False):
        """The revisions under each title, oldest first. Suppressed pages are left alone."""
        found, suppressed = defaultdict(list), wiki_database.suppressed_pages(self.wiki)
        for r in sorted(self.observer.revisions.values(), key=lambda r: (r.time, r.id)):
            if r.is_archived == archived and r.page_id not in suppressed:
                found[title_of(r)].append(r)
        return found

    def a_user(self):
        return self.random.choice([*self.accounts * 2, "Admin", *ADDRESSES, TEMPORARY])

    def an_account(self):
        return self.random.choice(self.accounts) if self.accounts else self.some_account()

    def a_page(self, revisions=1):
        """A title, and the revisions of its page, which is no redirect and has at least so many."""
        redirects = {
            p["page_id"] for p in self.wiki.sql("SELECT * FROM page WHERE page_is_redirect")
        }
        pages = [title for title, rs in self.histories().items() if rs[0].page_id not in redirects]
        title = self.random.choice(pages) if pages else self.some_page()
        while len(self.histories()[title]) < revisions:
            self.edit(title, by=self.a_user())
        return title, self.histories()[title]

    def an_old_revision(self):
        return self.random.choice(self.a_page(2)[1][:-1]).id

    def a_deleted_title(self):
        titles = list(self.histories(archived=True))
        return self.random.choice(titles) if titles else self.some_deletion()

    def some_parts(self):
        return self.random.sample(list(wiki_database.BITS), self.random.randint(1, 3))

    def some_account(self):
        name = self.unused(NAMES)
        self.register(name, by=self.random.choice([None, None, "Admin"]))
        self.accounts.append(name)
        self.edit(self.a_page()[0], by=name)
        return name

    def some_page(self):
        title = self.unused(TITLES).replace(" ", "_")
        self.edit(title, by=self.a_user())
        return title

    def some_edit(self):
        self.edit(self.a_page()[0], by=self.a_user(), minor=self.random.random() < 0.3)

    def revertible(self):
        """A title, the text that it had, and a later edit by an address."""
        title, text = self.a_page()[0], self.unused(["Good text"])
        self.edit(title, text, by=self.an_account())
        return title, text, self.edit(title, by=ADDRESSES[0])

    def some_undo(self):
        title, _, revision = self.revertible()
        self.undo(title, revision, by=self.a_user())

    def some_rollback(self):
        self.rollback(self.revertible()[0], ADDRESSES[0])

    def some_manual_revert(self):
        title, text, _ = self.revertible()
        self.edit(title, by=self.a_user())
        self.edit(title, text, by=self.a_user())

    def some_jobs(self):
        for change in self.wiki.sql("""
            SELECT DISTINCT rev_id FROM recentchanges JOIN revision ON rev_id = rc_this_oldid
            JOIN change_tag ON ct_rev_id = rev_id JOIN change_tag_def ON ctd_id = ct_tag_id
            WHERE NOT rc_patrolled AND ctd_name IN ('mw-undo', 'mw-manual-revert') ORDER BY 1"""):
            self.patrol(change["rev_id"])
        self.run_jobs()

    def some_move(self):
        self.move(self.a_page()[0], self.unused(TITLES))

    def some_move_without_redirect(self):
        self.move(self.a_page()[0], self.unused(TITLES), redirect=False)

    def some_move_over_redirect(self):
        title, away = self.a_page()[0], self.unused(TITLES)
        self.move(title, away)
        self.move(away, title)

    def some_protection(self):
        self.protect(self.a_page()[0])

    def some_deletion(self, revisions=1):
        title = self.a_page(revisions)[0]
        self.delete(title)
        return title

    def some_restoration(self):
        self.restore(self.a_deleted_title())

    def some_recreation(self):
        """The same text on both pages, so that restoring the first makes a revert."""
        title, text = self.a_page()[0], self.unused(["Same text"])
        self.edit(title, text)
        self.edit(title, by=self.a_user())
        self.delete(title)
        self.edit(title, text, by=self.a_user())
        if self.random.random() < 0.5:
            self.delete(title)
        if self.random.random() < 0.7:
            self.restore(title)

    def some_partial_restoration(self):
        title = self.some_deletion(3)
        archived = self.histories(archived=True)[title]
        self.restore(title, [r.id for r in self.random.sample(archived, 2)])

    def some_merge(self):
        title, revisions = self.a_page(2)
        until = self.random.choice(revisions[-2:]).time
        if not self.wiki.clock:
            time.sleep(1)  # The other page must be younger.
        self.merge(title, self.some_page(), until)

    def some_import(self, logged=True):
        title = self.random.choice([self.a_page()[0], self.unused(TITLES)])
        ages = [timedelta(days=400, hours=self.random.randrange(20_000)) for _ in range(2)]
        self.import_page(title, sorted(self.wiki.now() - age for age in ages), logged)

    def some_silent_import(self):
        self.some_import(logged=False)

    def some_tag(self):
        revision = self.random.choice(self.a_page()[1])
        change = "remove" if "checked" in revision.tags else "add"
        self.tag(revision.id, **{change: ["checked"]})

    def some_rights(self):
        name, group = self.an_account(), self.random.choice(["bot", "sysop"])
        if group in self.observer.groups(name):
            self.set_groups(name, remove=[group])
        else:
            self.set_groups(name, [group], lasting=self.random.choice([None, timedelta(hours=9)]))
        self.edit(self.a_page()[0], by=name)

    def some_block(self):
        name = self.an_account()
        self.block(name, self.random.choice([None, timedelta(hours=4)]))
        if self.random.random() < 0.5:
            self.unblock(name)
        else:
            self.accounts.remove(name)

    def some_rename(self):
        name, to = self.an_account(), self.unused(["Renamed"])
        self.rename(name, to)
        self.accounts[self.accounts.index(name)] = to

    def some_hiding(self):
        id = self.an_old_revision()
        self.set_visibility(id, hide=self.some_parts())
        return id

    def some_showing(self):
        live = [r for rs in self.histories().values() for r in rs]
        ids = [
            r.id
            for r in live
            if r.hidden and r.user not in wiki_database.hidden_accounts(self.wiki)
        ]
        id = self.random.choice(ids) if ids else self.some_hiding()
        self.set_visibility(id, show=sorted(self.observer.revisions[id].hidden))

    def some_archived_hiding(self):
        """Not of the last one, which would keep the page from being restored."""
        titles = [title for title, rs in self.histories(archived=True).items() if len(rs) > 1]
        title = self.random.choice(titles) if titles else self.some_deletion(2)
        self.set_visibility(self.histories(archived=True)[title][0].id, hide=self.some_parts())

    def some_log_hiding(self):
        def moves():
            return [e for e in wiki_database.log(self.wiki) if e["log_type"] == "move"]

        if not moves():
            self.some_move()
        entry = self.random.choice(moves())
        self.set_visibility(entry["log_id"], hide=self.some_parts(), kind="logging")

    def some_suppressed_text(self):
        self.set_visibility(self.an_old_revision(), hide=["text", "user"], suppress=True)

    def some_suppressed_page(self):
        """An older one, if any has had only its title, and no other page has had that."""
        entries, pages = wiki_database.log(self.wiki), self.histories()
        busy = {e["log_page"] for e in entries if e["log_type"] != "create"}
        uses = Counter(e["log_title"] for e in entries)
        made = {e["log_page"] for e in entries if e["log_type"] == "create"} - busy
        titles = [t for t, rs in pages.items() if rs[0].page_id in made and uses[rs[0].title] == 1]
        self.suppress_page(self.random.choice(titles) if titles else self.some_page())

    def some_suppressed_account(self):
        """Not a renamed one, whose names would stay in the log."""
        names = [name for name in self.accounts if not name.startswith("Renamed")]
        name = self.random.choice(names) if names else self.some_account()
        self.suppress_account(name)
        self.accounts.remove(name)
