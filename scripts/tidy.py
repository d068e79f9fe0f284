"""Runs clang-tidy on C files, on every core: tidy.py BUILD FILE...

The build compiles a *.simd.c file once for each instruction set; here it is checked once.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

OPTION_PREFIXES = ("-D", "-I", "-std=", "-m", "-isystem")
FOR_WINDOWS = [
    *("--target=x86_64-w64-mingw32", "-std=gnu11", "-D_WIN32_WINNT=0x0A00"),
    *("-isystem/usr/x86_64-w64-mingw32/include", "-include", "src/os/windows/libc.h"),
]


def options_by_file(build: Path) -> dict[Path, list[str]]:
    options: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        kept = [word for word in words if word.startswith(OPTION_PREFIXES)]
        options.setdefault(Path(entry["file"]).resolve(), kept)
    return options


def main() -> int:
    build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    options = options_by_file(build)
    # Examples and fuzz targets are not part of the build.
    otherwise = ["-std=c11", "-D_GNU_SOURCE", "-Iinclude", "-Isrc"]

    def is_clean(file: Path) -> bool:
        command = ["clang-tidy", "--quiet", str(file), "--", *options.get(file, otherwise)]
        if file.parent.name == "windows":
            command += FOR_WINDOWS
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, files))) else 1


if __name__ == "__main__":
    sys.exit(main())
