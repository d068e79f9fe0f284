#!/bin/sh
# Makes a Python environment with trackpy, the peer of bench/linking.py, in the named folder.
set -eu

"$1/bin/python" -c "import numba, trackpy" 2>/dev/null && exit 0
echo "Installing trackpy and numba into $1" >&2
if ! { "${PYTHON:-python3}" -m venv --clear "$1" &&
    "$1/bin/pip" install --quiet --disable-pip-version-check trackpy numba; }; then
    echo "Could not install them; linking will be timed without its peer." >&2
    rm -f "$1/bin/python"
fi
