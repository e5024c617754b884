"""The state tables, as PyIceberg reads them."""

from support.compare import assert_same_rows, without
from support.warehouse import TABLE

KEYS = {"pages": "page_id", "users": "user_id"}
INTERNAL = [f"{of}_{what}" for of in ("title", "deletion", "name") for what in ("as_of", "order")]


def state(warehouse, kind):
    """The rows by wiki and id, without the internal columns."""
    rows = without(warehouse.rows(name=f"{TABLE}_{kind}"), INTERNAL)
    by_key = {(row["wiki_id"], row[KEYS[kind]]): row for row in rows}
    assert len(by_key) == len(rows), f"a key of the {kind} is repeated"
    return by_key


def assert_same_state(warehouse, other, ignore=(), context="", is_moot=lambda row, column: False):
    """`is_moot` picks single values that are not compared."""
    for kind in KEYS:
        found, expected = (
            [
                {name: value for name, value in row.items() if not is_moot(row, name)}
                for row in state(each, kind).values()
            ]
            for each in (warehouse, other)
        )
        assert expected
        assert_same_rows(found, expected, ignore, context)
