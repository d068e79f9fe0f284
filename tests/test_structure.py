"""One type name has one definition."""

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
