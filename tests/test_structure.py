"""One type name has one definition, and no two modules need each other."""

import graphlib
import re
from collections import defaultdict

from support import ROOT

SOURCES = {
    path: path.read_text()
    for folder in ("src", "apps")
    for path in sorted((ROOT / folder).rglob("*"))
    if path.suffix in {".c", ".h", ".cl", ".clh"}
}


def test_no_type_is_defined_twice():
    places = defaultdict(set)
    for path, text in SOURCES.items():
        tagged = re.findall(r"\b(?:struct|enum|union) (cn_\w+) \{", text)
        named = re.findall(r"^(?:\}|typedef (?!struct \w+ \w+;)[^;\n]*) (cn_\w+);", text, re.M)
        # The build takes this file or the folder surf, never both.
        for name in tagged + named if path.name != "no_surf.c" else []:
            places[name].add(path.name)
    assert "cn_error" in places
    assert {name: files for name, files in places.items() if len(files) > 1} == {}


def included_by(path):
    for name in re.findall(r'^#include "(.+)"', SOURCES[path], re.M):
        yield from {path.parent / name, ROOT / "src" / name, ROOT / "apps" / name} & SOURCES.keys()


def modules_used_by(path):
    """A module is a .c file with the header of its name. Other headers count towards their user."""
    for header in included_by(path):
        if header.with_suffix(".c") in SOURCES:
            yield header.with_suffix("")
        else:
            yield from modules_used_by(header)


def test_modules_include_each_other_in_no_cycle():
    graphlib.TopologicalSorter({path: set(included_by(path)) for path in SOURCES}).prepare()
    needs = defaultdict(set)
    for path in SOURCES:
        if path.with_suffix(".c") in SOURCES:
            needs[path.with_suffix("")] |= set(modules_used_by(path)) - {path.with_suffix("")}
    assert ROOT / "src/core/text" in needs[ROOT / "src/core/error"]
    graphlib.TopologicalSorter(needs).prepare()
