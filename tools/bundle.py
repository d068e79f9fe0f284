"""Copies programs into a folder, with the shared libraries that they need and their licences.

Only libraries with a permissive licence are taken. Each gets a name of its own, so that it cannot
be mistaken for another package's copy in the same process.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

PERMISSIVE = {
    *("libjansson", "libjpeg", "libpng16", "libtiff", "libz"),
    *("libdeflate", "libLerc", "liblzma", "libsharpyuv", "libwebp", "libzstd"),  # for libtiff
    *("libexpat", "libminizip", "libsnappy"),
}
EVERY_SYSTEM_HAS = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)")


def printed_by(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True)


def licences_of(library: Path) -> list[Path]:
    """From the system's package manager; none if that does not know the library."""
    name = library.resolve().name
    try:
        if shutil.which("dpkg-query"):
            package = printed_by("dpkg-query", "--search", f"*/{name}").split(":")[0]
            found = [Path("/usr/share/doc", package, "copyright")]
        else:
            found = list(map(Path, printed_by("rpm", "-qfL", library.resolve()).splitlines()))
    except (OSError, subprocess.CalledProcessError):
        return []
    return [path for path in found if path.is_file()]


class Bundle:
    def __init__(self, folder: Path, patchelf: str, no_jbig: Path) -> None:
        self.folder, self.patchelf, self.no_jbig = folder, patchelf, no_jbig
        (folder / "licences").mkdir(parents=True, exist_ok=True)

    def add(self, source: Path, name: str) -> None:
        target = self.folder / name
        shutil.copyfile(source, target)
        target.chmod(0o755)
        places = dict(re.findall(r"(\S+) => (/.*) \(0x", printed_by("ldd", source)))
        for needed in printed_by(self.patchelf, "--print-needed", target).split():
            if bundled := self.add_library(needed, Path(places.get(needed, needed))):
                printed_by(self.patchelf, "--replace-needed", needed, bundled, target)
        printed_by(self.patchelf, "--force-rpath", "--set-rpath", "$ORIGIN", target)

    def add_library(self, soname: str, source: Path) -> str | None:
        """Its name in the bundle, unless it is left to the system."""
        stem = soname.split(".so")[0]
        name = soname.replace(".so", "-cornu.so", 1)
        if EVERY_SYSTEM_HAS.fullmatch(stem):
            return None
        if stem == "libjbig":
            source, name = self.no_jbig, self.no_jbig.name
        elif stem in PERMISSIVE and (licences := licences_of(source)):
            self.add_licence(stem, b"\n".join(path.read_bytes() for path in licences))
        else:
            print(f"Not bundled, so the system must have it: {soname}", file=sys.stderr)
            return None
        if not (self.folder / name).exists():
            self.add(source, name)
            printed_by(self.patchelf, "--set-soname", name, self.folder / name)
        return name

    def add_licence(self, stem: str, text: bytes) -> None:
        # Debian's notices only point to the Apache licence, which must come along in full.
        apache = Path("/usr/share/common-licenses/Apache-2.0")
        if bytes(apache) in text:
            text += b"\n" + apache.read_bytes()
        (self.folder / "licences" / f"{stem}.txt").write_bytes(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--patchelf", default="patchelf")
    parser.add_argument("--no-jbig", type=Path, required=True, help="what replaces libjbig")
    given = parser.parse_args()
    bundle = Bundle(given.folder, given.patchelf, given.no_jbig)
    for program in given.programs:
        bundle.add(program, program.name)


if __name__ == "__main__":
    main()
