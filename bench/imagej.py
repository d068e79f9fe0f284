"""Debian's ImageJ as a peer."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import tifffile
from numpy.typing import NDArray

JAR = Path("/usr/share/java/ij.jar")


def is_available() -> bool:
    return JAR.exists() and shutil.which("javac") is not None


def find_edges(paths: list[Path], rounds: int = 1) -> list[tuple[NDArray[Any], float]]:
    """For each TIFF file, the result and the least time in ms."""
    source = Path(__file__).with_name("FindEdges.java")
    command = ["java", "-Xmx2g", "-Djava.awt.headless=true", "-cp", JAR, source, rounds, *paths]
    printed = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    times = map(float, printed.split())
    return [
        (tifffile.imread(f"{path}.edges.tif"), ms) for path, ms in zip(paths, times, strict=True)
    ]
