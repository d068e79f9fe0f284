#!/bin/sh
# Runs small cases of the GPU kernels on Oclgrind, which finds the races, stray accesses and reads
# of unset memory that a real device lets pass. Takes names of unit tests; by default, all.
set -eu
cd "$(dirname "$0")/.."
build=${CORNU_BUILD:-build}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Oclgrind's own wrapper cannot stand in for a loader that is opened at run time.
OCL_ICD_VENDORS=$(find /usr/lib -name liboclgrind-rt-icd.so | head -n 1)
export OCL_ICD_VENDORS OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1 OCLGRIND_MAX_ERRORS=5
export CORNU_TEST_DEVICES=opencl CORNU_TEST_SMALL=1

if ! "$build/cornu" devices | grep -q '^opencl:0 .*Oclgrind'; then
    echo "Oclgrind is not installed" >&2
    exit 1
fi

passed=0
# A finding leaves the exit code at 0. Each one ends with the kernel's name and place.
check() {
    echo "oclgrind: running $*"
    if ! "$@" >"$work/log" 2>&1 || grep -qE 'Kernel: |OCLGRIND FATAL|Oclgrind: ' "$work/log"; then
        head -n 100 "$work/log" >&2
        exit 1
    fi
    passed=$((passed + 1))
}

names=${*:-$(grep -lE 'DEVICE_TEST|on_every_device' tests/unit/test_*.c | xargs basename -s .c)}
for name in $names; do
    check "$build/tests/$name"
done
echo "oclgrind: $passed programs passed"
