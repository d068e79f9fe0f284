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
    """Programs may also use src/os, which knows nothing of the library."""
    inner = {*documented_layers(), ".."}
    assert [
        f"{path} includes {name}"
        for folder in ("apps", "bindings", "examples", "include")
        for path, name in includes(ROOT / folder)
        if name.split("/")[0] in inner
        and not (name.startswith("os/") and folder in ("apps", "bindings"))
    ] == []


def code_outside_os():
    for folder in ("src", "apps", "bindings"):
        for path in sorted((ROOT / folder).rglob("*.[ch]")):
            if ROOT / "src/os" not in path.parents:
                yield path, re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def test_only_os_includes_the_headers_of_the_system():
    language = "assert complex ctype errno float inttypes limits math setjmp stdarg stdatomic"
    language += " stdbool stddef stdint stdio stdlib string strings time arm_neon immintrin"
    libraries = "expat jansson jerror jni jpeglib microhttpd png snappy-c tiff tiffio minizip/zip"
    found = {
        name
        for _, code in code_outside_os()
        for name in re.findall(r"#\s*include <(?!cornu/)(.+)\.h>", code)
    }
    assert "string" in found
    assert found - {*language.split(), *libraries.split()} == set()


def test_only_os_calls_the_system_or_tells_one_from_another():
    """The language's own headers declare these too."""
    calls = "aligned_alloc clock_gettime fdopen fileno fmemopen fopen freopen getenv json_dump_file"
    calls += " json_load_file mkdtemp mko?stemp nanosleep open_memstream popen posix_\\w+ putenv"
    calls += " realpath remove rename setenv system tmpfile TIFFOpen"
    marks = r"_WIN32|__APPLE__|__linux__|__MINGW|\.incbin|\"/(?:dev|proc|sys|tmp|etc)\b"
    pattern = re.compile(rf"(?<![\w.>])(?:{'|'.join(calls.split())})\(|{marks}")
    assert pattern.search((ROOT / "src/os/posix/file.c").read_text())
    assert [
        f"{path}: {found}" for path, code in code_outside_os() for found in pattern.findall(code)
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
