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


def assert_same_state(warehouse, other, ignore=(), context="", unmapped=()):
    for kind in KEYS:
        found, expected = state(warehouse, kind), state(other, kind)
        assert expected
        for key, row in found.items():
            # Where a map no longer tells of a namespace, its pages keep what it said.
            if (key[0], row.get("page_namespace")) in unmapped and key in expected:
                row["page_namespace_is_content"] = expected[key]["page_namespace_is_content"]
        assert_same_rows(found.values(), expected.values(), ignore, context)
