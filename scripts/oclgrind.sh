#!/bin/sh
# Runs small cases of the GPU kernels on Oclgrind, which finds the races, stray accesses and reads
# of unset memory that a real device lets pass.
# It takes names of unit tests, and `commands`; by default, all.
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

# Whole commands reach the kernels that have no unit test of their own.
check_commands() {
    set -- --wavelength 632.8nm --pixel 2um --device opencl
    cornu=$build/cornu
    check "$cornu" holo simulate "$@" --z 90um:110um --size 30x26 --count 1 --diameter 9um \
        --noise 0.01 -o "$work/h.png"
    set -- "$work/h.png" "$@" --z 40um:160um:20um --pad none
    check "$cornu" holo reconstruct "$@" --kind all-in-focus --background "$work/h.png" \
        --depth "$work/depth.npy" -o "$work/sharp.npy"
    check "$cornu" holo focus "$@"
    check "$cornu" holo detect "$@" --method threshold --labelling 2d
    check "$cornu" holo detect "$@" --method threshold --labelling 3d
}

if [ $# = 0 ]; then
    # shellcheck disable=SC2046
    set -- $(grep -lE 'DEVICE_TEST|on_every_device' tests/unit/test_*.c | xargs basename -s .c) commands
fi
for name in "$@"; do
    if [ "$name" = commands ]; then check_commands; else check "$build/tests/$name"; fi
done
echo "oclgrind: $passed programs passed"
