"""What the tests share, apart from fixtures."""

import csv
import functools
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CORNU_BUILD", ROOT / "build")).resolve()
SHARED = Path(os.environ.get("CORNU_SHARED", ROOT.parent / "shared")).resolve()
COMMAND = BUILD / "cornu"


def run_cornu(*arguments, status=0, stdin=b"", env=None, cwd=None, timeout=300):
    """Runs the command and checks its exit status, unless that is None."""
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
        check=False,
    )
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
    assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
    return done


@functools.cache
def available_devices():
    """The first device of each back end that has one."""
    rows = json.loads(run_cornu("devices", "--json").stdout)
    names = [row["device"] for row in rows if row["available"]]
    return [name for name in names if name == "cpu" or name.endswith(":0")]


def read_table(source):
    """Columns by name, from a Path or from CSV text. Numbers become floats, and blanks NaN."""
    text = source.read_text() if isinstance(source, Path) else source
    header, *rows = csv.reader(io.StringIO(text))
    return {name: _column([row[index] for row in rows]) for index, name in enumerate(header)}


def _column(cells):
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells)
