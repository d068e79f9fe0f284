#!/bin/sh
# Runs small cases of the GPU kernels on Mesa's Rusticl. Its compiler is that of many AMD and Intel
# cards, and unlike PoCL it has 32 KB of local memory, no doubles and no 64-bit atomics.
set -eu
cd "$(dirname "$0")/.."
build=${CORNU_BUILD:-build}
CORNU_CACHE=$(mktemp -d)
trap 'rm -rf "$CORNU_CACHE"' EXIT

export CORNU_CACHE OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd RUSTICL_ENABLE=llvmpipe
export CORNU_TEST_DEVICES=opencl CORNU_TEST_SMALL=1

if ! "$build/cornu" devices | grep -q '^opencl:0 .*llvmpipe'; then
    echo "Rusticl is not installed; scripts/setup.sh rusticl brings it" >&2
    exit 1
fi

tests=$(grep -lE 'DEVICE_TEST|on_every_device' tests/unit/test_*.c | xargs basename -s .c | paste -sd '|')
ctest --test-dir "$build" --output-on-failure --no-tests=error -R "^($tests)\$"
/usr/bin/python3 -m pytest tests/rusticl.py
