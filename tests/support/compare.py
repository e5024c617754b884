"""Comparing tables as multisets of rows, with a failure that shows the cells at fault."""

from collections import Counter
from datetime import datetime
from itertools import groupby
from operator import itemgetter

# The columns that depend on how events were split into runs.
RUN_COLUMNS = ("row_update_dt", "control_map")
PLAIN_TYPES = {type(None), int, str, datetime}


def row_key(row):
    """Tells rows apart in messages. Not unique among page and user rows."""
    subject = row.get(f"{row.get('event_entity')}_id", row.get("page_id", row.get("user_id")))
    return (*map(row.get, ("wiki_id", "event_entity", "event_type")), subject)


def frozen(value):
    """A hashable form that keeps NULL, false, 0 and [] apart."""
    if isinstance(value, dict):
        return frozenset(
            (name, item if type(item) in PLAIN_TYPES else frozen(item))
            for name, item in value.items()
        )
    if isinstance(value, (list, tuple)):
        return tuple(map(frozen, value))
    if isinstance(value, float):
        return float, repr(value)  # NaN equals itself, and the two zeros differ.
    return (bool, value) if isinstance(value, bool) else value


def without(rows, columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def frozen_column(values):
    types = set(map(type, values))
    if types <= PLAIN_TYPES:
        return values
    if types <= {type(None), bool}:
        return map({value: frozen(value) for value in (None, False, True)}.get, values)
    return [None if value is None else frozen(value) for value in values]


def frozen_rows(rows, ignore=()):
    """A hashable form of each row. Going by column is many times quicker than by row."""
    found = []
    for names, group in groupby(rows, dict.keys):
        names, alike = sorted(names - set(ignore)), list(group)
        columns = [frozen_column(list(map(itemgetter(name), alike))) for name in names]
        found += zip([repr(names)] * len(alike), *columns, strict=True)
    return found


def surplus(rows, others, ignore=()):
    """The rows that have no equal of their own among the others."""
    available = Counter(frozen_rows(others, ignore))
    left = []
    for row, key in zip(rows, frozen_rows(rows, ignore), strict=True):
        available[key] -= 1
        if available[key] < 0:
            left.append(row)
    return left


def assert_same_rows(actual, expected, ignore=(), context=""):
    __tracebackhide__ = True
    actual, expected = list(actual), list(expected)
    missing = without(surplus(expected, actual, ignore), ignore)
    if not missing and len(actual) == len(expected):
        return
    extra = without(surplus(actual, expected, ignore), ignore)
    lines = [f"{len(missing)} of {len(expected)} rows missing, {len(extra)} unexpected. {context}"]
    for wanted in missing[:8]:
        alike = [row for row in extra if row_key(row) == row_key(wanted)]
        if not alike:
            lines.append(f"missing: {describe(wanted)}")
            continue
        found = min(alike, key=lambda row: len(differences(row, wanted)))
        extra.remove(found)
        lines.append(f"{wanted.get('source')} {row_key(wanted)}: {differences(found, wanted)}")
    if len(missing) <= 8:
        lines += [f"unexpected: {describe(row)}" for row in extra[:8]]
    raise AssertionError("\n".join(lines))


def differences(found, wanted):
    return [
        f"{name} is {found.get(name)!r}, not {wanted.get(name)!r}"
        for name in {**found, **wanted}
        if frozen(found.get(name, ...)) != frozen(wanted.get(name, ...))
    ]


def describe(row):
    if "event_entity" not in row:
        return str(row)
    return f"{row.get('source')} {row_key(row)} at {row.get('event_timestamp')}"
