#!/bin/sh
# Makes a Python environment with the benchmarks' peers trackpy and pylorenzmie in the named folder.
set -eu

"$1/bin/python" -c "import numba, pylorenzmie, trackpy" 2>/dev/null && exit 0
echo "Installing trackpy, pylorenzmie and numba into $1" >&2
if ! { "${PYTHON:-python3}" -m venv --clear "$1" &&
    "$1/bin/pip" install --quiet --disable-pip-version-check trackpy pylorenzmie numba; }; then
    echo "Could not install them; Cornu will be timed without these peers." >&2
    rm -f "$1/bin/python"
fi
