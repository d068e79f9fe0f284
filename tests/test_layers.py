"""Includes point down the layers of docs/architecture.md, and never sideways."""

import re

from support import ROOT, run_cornu


def documented_layers():
    """Each folder under src/, and its height."""
    page = (ROOT / "docs/architecture.md").read_text()
    rows = [
        re.findall(r"`src/(\w+)`", cell) for cell in re.findall(r"^\| (`src/.*?) \|", page, re.M)
    ]
    return {name: height for height, row in enumerate(reversed(rows)) for name in row}


def includes(folder):
    for path in sorted(folder.rglob("*")):
        if path.suffix in {".c", ".h", ".cl", ".clh", ".cu"}:
            for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M):
                yield path, name


def test_every_folder_has_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir()} <= set(documented_layers())


def test_the_library_includes_only_downwards():
    height = documented_layers()
    pairs = [
        (path, name, path.relative_to(ROOT / "src").parts[0], name.split("/")[0])
        for path, name in includes(ROOT / "src")
    ]
    crossing = [pair for pair in pairs if pair[3] in {*height, ".."} and pair[3] != pair[2]]
    assert crossing
    assert [
        f"{path} includes {name}"
        for path, name, own, other in crossing
        if other == ".." or height[other] >= height[own]
    ] == []


def test_programs_and_public_headers_use_public_headers_only():
    inner = {*documented_layers(), ".."}
    assert [
        f"{path} includes {name}"
        for folder in ("apps", "bindings", "examples", "include")
        for path, name in includes(ROOT / folder)
        if name.split("/")[0] in inner
    ] == []


def test_the_engine_names_no_family():
    height = documented_layers()
    families = {name for name in height if height["holo"] <= height[name] < height["catalog"]}
    listing = run_cornu("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = {re.split("  +", line.strip())[0].replace(" ", ".") for line in listing.splitlines()}
    operations = commands - {"devices", "info", "convert", "run", "edit"}
    assert {"holo.detect", "track"} <= operations
    engine = ROOT / "src/pipeline"
    assert [name for _, name in includes(engine) if name.split("/")[0] in families] == []
    texts = [re.findall(r'"([\w.]+)"', path.read_text()) for path in engine.rglob("*.c")]
    assert operations.isdisjoint(text for found in texts for text in found)
