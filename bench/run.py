"""Runs every benchmark, or those named, each in a process of its own. Each takes --help too."""

import os
import subprocess
import sys
from pathlib import Path

BENCHMARKS = [
    "holography",
    "recordings",
    "fit_accuracy",
    "thesis_table",
    "stream",
    "linking",
    "following",
    "speckle",
    "cnn",
    "example_flows",
    "sobel",
    "cluster",
    "similarity",
    "stereo",
]


# trackpy and pylorenzmie are not in Debian, so `make bench` gives them an environment of their own.
PEERS_PYTHON = Path(
    os.environ.get("CORNU_BUILD", Path(__file__).parents[1] / "build"), "peers/bin/python"
)


def python_for(name: str) -> str:
    return str(PEERS_PYTHON) if name == "linking" and PEERS_PYTHON.exists() else sys.executable


def main() -> None:
    failed = []
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        if subprocess.run([python_for(name), script], check=False).returncode != 0:
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
