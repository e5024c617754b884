"""Small XML dumps, written by hand."""

import hashlib
from xml.sax.saxutils import escape

NAMESPACES = {0: "", 1: "Diskussion", 2: "Benutzer", 100: "Portal"}
ALICE = "<contributor><username>Alice</username><id>1</id></contributor>"


def sha1(text):
    number, digits = int(hashlib.sha1(text.encode()).hexdigest(), 16), ""
    for _ in range(31):
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits


def on(day):
    """Of January 2026, unless it is a whole time."""
    return day if isinstance(day, str) else f"2026-01-{day:02}T10:00:00Z"


def dump(*items, database="oldwiki", host="old.example"):
    names = "".join(f'<namespace key="{n}">{name}</namespace>' for n, name in NAMESPACES.items())
    site = f"<dbname>{database}</dbname>" if database else ""
    site += f"<base>https://{host}/wiki/A</base><namespaces>{names}</namespaces>"
    return "\n".join(["<mediawiki>", f"<siteinfo>{site}</siteinfo>", *items, "</mediawiki>\n"])


def page(id, title, *revisions, ns=None):
    number = "" if ns is None else f"<ns>{ns}</ns>"
    return "\n".join([f"<page><title>{title}</title>{number}<id>{id}</id>", *revisions, "</page>"])


def revision(id, day, text="", parent=None, by=ALICE):
    """A `text` that starts with a tag stands as it is."""
    text = text if text.startswith("<") else f"<text>{escape(text)}</text>"
    parent = f"<parentid>{parent}</parentid>" if parent else ""
    return f"<revision><id>{id}</id>{parent}<timestamp>{on(day)}</timestamp>{by}{text}</revision>"


def entry(id, day, kind, title, parameters="", by=ALICE):
    type, _, action = kind.partition("/")
    return (
        f"<logitem><id>{id}</id><timestamp>{on(day)}</timestamp>{by}<type>{type}</type>"
        f"<action>{action or type}</action><logtitle>{title}</logtitle>"
        f"<params>{escape(parameters)}</params></logitem>"
    )


def serialized(value):
    """As PHP does."""
    if isinstance(value, str):
        return f's:{len(value.encode())}:"{value}";'
    if isinstance(value, int):
        return f"i:{value};"
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return f"a:{len(value)}:{{{''.join(serialized(k) + serialized(v) for k, v in items)}}}"
