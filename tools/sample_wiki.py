"""Prints the XML dump, with its log, of a made-up wiki's ten years, to try the report on.

`mwhist simulate` is for speed, and its wikis have no community to speak of. In this one people
join, stay or leave, take holidays and revert vandals. Every run gives the same bytes.
"""

import itertools
import math
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

DAY = 86400
START = datetime(2016, 3, 1, tzinfo=UTC).timestamp()
END = datetime(2026, 3, 19, tzinfo=UTC).timestamp()
NAMESPACES = {0: "", 1: "Talk", 2: "User", 4: "Fieldguide", 10: "Template", 14: "Category"}
KINDS = "Alpine|Marsh|Common|Lesser|Spotted|Northern|Golden|Dusky|Crested|Pale|Río Negro"
SPECIES = "warbler|orchid|newt|fritillary|sedge|owl|gentian|shrew|hawker|bolete|plover|fern"
GIVEN_NAMES = "Ada|Bao|Chidi|Dana|Emeka|Freya|Goran|Hana|Inés|Jun|Kiri|Lars|Mira|Noor|Zoë"
NICKNAMES = "Heron|Moss|Walker|Lens|Birch|Tern|Quill|Fox|Reed|Wren|Flint|Brook"

chance = random.Random(7)


@dataclass(order=True, frozen=True)
class Edit:
    time: float
    author: str  # As XML.
    is_vandalism: bool = False


@dataclass
class Page:
    namespace: int
    title: str
    revisions: list[str] = field(default_factory=list)
    content: int = 0  # The revision that last changed it for good.


def interest(time: float) -> float:
    """About 1: the wiki's growth, a burst of fame, and the seasons."""
    years = (time - START) / (365.25 * DAY)
    growth = 0.1 + 1 / (1 + math.exp(3.5 - 1.4 * years)) + 0.09 * math.pow(max(0, years - 7.5), 1.5)
    fame = 0.9 * math.exp(-(((years - 4.15) / 0.22) ** 2))
    return (growth + fame) * (1 + 0.1 * math.sin(2 * math.pi * years))


def moments(per_day: float) -> Iterator[float]:
    time = START
    while (time := time + chance.expovariate(per_day * interest(time) / DAY)) < END:
        yield time


def names(first: str, second: str) -> Iterator[str]:
    pairs = [" ".join(pair) for pair in itertools.product(first.split("|"), second.split("|"))]
    chance.shuffle(pairs)
    yield from pairs
    for number in itertools.count(2):
        yield from (f"{pair} {number}" for pair in pairs)


def career(joined: float, author: str) -> Iterator[Edit]:
    """Most accounts never edit, or for an hour. A few stay for years."""
    kind = chance.random()
    if kind < 0.45:
        return
    for _ in range(int(chance.paretovariate(1.3)) % 40):
        yield Edit(joined + chance.uniform(60, 7200), author, kind < 0.5)
    if kind < 0.92 - 0.025 * (joined - START) / (END - START):
        return
    leaves = min(END, joined + DAY * chance.lognormvariate(5, 1.5))
    per_day = min(8, chance.lognormvariate(-1.3, 1.1))
    time = joined
    while (time := time + chance.expovariate(per_day / DAY)) < leaves:
        yield Edit(time, author)


def account(number: int, name: str) -> str:
    return f"<contributor><username>{name}</username><id>{number}</id></contributor>"


def timestamp(time: float) -> str:
    return f"<timestamp>{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}</timestamp>"


def community() -> tuple[list[Edit], list[str]]:
    """All edits in order, and the log of registrations."""
    edits: list[Edit] = []
    log = []
    for number, (joined, name) in enumerate(
        zip(moments(9), names(GIVEN_NAMES, NICKNAMES), strict=False), 3
    ):
        author = account(number, name)
        log.append(
            f"<logitem><id>{number}</id>{timestamp(joined)}{author}<type>newusers</type>"
            f"<action>create</action><logtitle>User:{name}</logtitle></logitem>"
        )
        edits += career(joined, author)
    for time in moments(14):
        address = f"<contributor><ip>192.0.2.{chance.randrange(256)}</ip></contributor>"
        edits.append(Edit(time, address, chance.random() < 0.2))
    edits += (Edit(time, account(1, "TaxonBot")) for time in moments(9))
    for time in moments(0.005):
        edits += (Edit(time + 20 * n, account(1, "TaxonBot")) for n in range(900))
    return sorted(edit for edit in edits if edit.time < END), log


def write_pages(edits: list[Edit]) -> list[Page]:
    pages: list[Page] = []
    titles = names(KINDS, SPECIES)
    ids = itertools.count(1)

    def save(page: Page, time: float, author: str, content: int | None = None) -> int:
        number = next(ids)
        page.revisions.append(
            f"<revision><id>{number}</id>{timestamp(time)}{author}"
            f'<text bytes="{500 + len(page.revisions)}"/><sha1>{content or number:031}</sha1>'
            "</revision>"
        )
        return number

    for edit in edits:
        share_of_new = 30 / (250 + len(pages) ** 0.55)
        if not pages or (not edit.is_vandalism and chance.random() < share_of_new):
            namespace = chance.choices(list(NAMESPACES), [62, 14, 8, 5, 4, 7])[0]
            pages.append(page := Page(namespace, next(titles)))
        else:
            page = pages[int(len(pages) * chance.random() ** 3)]
        number = save(page, edit.time, edit.author)
        if edit.is_vandalism and page.content:
            save(page, edit.time + 1, account(2, "PatrolBot"), page.content)
        else:
            page.content = number
    return pages


def dump() -> Iterator[str]:
    edits, log = community()
    yield "<mediawiki><siteinfo><sitename>Fieldguide</sitename><dbname>fieldguide</dbname>"
    yield "<base>https://fieldguide.example.org/wiki/Main_Page</base><namespaces>"
    yield from (f'<namespace key="{n}">{name}</namespace>' for n, name in NAMESPACES.items())
    yield "</namespaces></siteinfo>"
    for number, page in enumerate(write_pages(edits), 1):
        title = f"{NAMESPACES[page.namespace]}:{page.title}".removeprefix(":")
        yield f"<page><title>{title}</title><ns>{page.namespace}</ns><id>{number}</id>"
        if len(page.revisions) == 1 and number % 8 == 0:
            yield '<redirect title="Main Page"/>'
        yield from page.revisions
        yield "</page>"
    yield from log
    yield "</mediawiki>"


if __name__ == "__main__":
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in dump())
