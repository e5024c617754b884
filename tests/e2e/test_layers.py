"""Includes point only down the layers, between the folders of src/ and within two of them."""

import re

from support.recording import ROOT

# Each layer may include base, those that it names, and what those may include.
NAMES = {
    "base": [],
    "io": [],
    "model": [],
    "columnar": ["model"],
    "iceberg/spec": ["io"],
    "iceberg/table": ["iceberg/spec"],
    "iceberg/catalog": ["iceberg/table"],
    "iceberg/parquet": ["iceberg/table"],
    "iceberg/actions": ["iceberg/parquet"],
    "sources": ["io", "columnar"],
    "store/table": ["columnar", "iceberg/parquet"],
    "store/index": ["store/table"],
    "store/state": ["store/index"],
    "store/run": ["store/state", "iceberg/catalog"],
    "query": ["store/table"],
    "analytics": ["query"],
    "load": ["store/run", "sources", "iceberg/actions", "query"],
    "admin": ["store/run", "iceberg/actions"],
    "migrate": ["admin", "sources"],
    "simulate": ["model"],
    "cli": ["analytics", "load", "migrate", "simulate"],
}
# The model is pure: no Arrow, no files, no clock.
IMPURE = re.compile(
    r"arrow/|parquet/|(filesystem|fstream|iostream|cstdio|unistd\.h)$"
    r"|base/(arrow_status|posix_io|runtime|scratch_file)\.h"
)
SOURCES = {
    str(file.relative_to(ROOT / "src")): file.read_text()
    for file in (ROOT / "src").rglob("*")
    if file.suffix in (".h", ".cc")
}


def layer_of(path):
    return next((layer for layer in NAMES if path.startswith(layer + "/")), None)


def reach(layer):
    return {"base", layer}.union(*map(reach, NAMES[layer]))


def includes(sources):
    for file, text in sources.items():
        for name in re.findall(r'^\s*#\s*include\s*["<](.+)[">]', text, re.M):
            yield file, name


def faults(sources):
    return [
        (file, name)
        for file, name in includes(sources)
        if name.startswith("..") or layer_of(name) not in {None, *reach(layer_of(file))}
    ]


def test_every_file_is_in_a_layer_and_every_layer_has_files():
    assert set(map(layer_of, SOURCES)) == set(NAMES)


def test_no_layer_includes_one_above_or_beside_it():
    assert faults(SOURCES) == []


def test_a_wrong_include_is_found_at_either_level():
    wrong = [
        ("analytics/a.cc", "load/sync.h"),
        ("iceberg/spec/a.cc", "iceberg/table/scan.h"),
        ("store/table/a.cc", "../run/writer.h"),
    ]
    assert faults({file: f'#include "{name}"' for file, name in wrong}) == wrong


def test_the_model_is_pure():
    model = {file: text for file, text in SOURCES.items() if layer_of(file) == "model"}
    assert [(file, name) for file, name in includes(model) if IMPURE.match(name)] == []


def test_the_manual_lists_the_same_layers():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `([\w/]+)/` \|.*\|(.*)\|$", page, re.M)
    assert {layer: re.findall(r"`([\w/]+)/`", uses) for layer, uses in rows} == NAMES
