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
export OCL_ICD_VENDORS OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1 OCLGRIND_MAX_ERRORS=1000000
export CORNU_TEST_DEVICES=opencl CORNU_TEST_SMALL=1

if ! "$build/cornu" devices | grep -q '^opencl:0 .*Oclgrind'; then
    echo "Oclgrind is not installed" >&2
    exit 1
fi

# Keeps the first findings and then ends the program, as one fault brings thousands. Oclgrind
# rewrites the store of a vector as the store of an unset one and then of each element, and reports
# its own first step; the elements' stores are still checked.
sift() {
    awk -v RS= -v ORS='\n\n' -v rest="$work/rest" '
        /Uninitialized value written/ && /store <[0-9]+ x [a-z0-9]+> (<[^>]*)?(undef|poison)/ { next }
        /Kernel: |OCLGRIND FATAL|Oclgrind: / { print; if (++found == 3) exit; next }
        { print > rest }'
}

# A finding leaves the exit code at 0.
is_clean() {
    : >"$work/rest"
    { timeout 3600 "$@" 2>&1 && touch "$work/ended"; } | sift >"$work/findings"
    rm "$work/ended" 2>/dev/null && [ ! -s "$work/findings" ]
}

# The check for unset memory cannot follow the instruction `freeze`, which the compiler makes of
# a / b beside a % b. Such a program is checked for races and bounds alone.
needs_second_try() {
    head -n 3 "$work/findings" | grep -q 'Unsupported instruction: freeze' || return 1
    echo "oclgrind: cannot check for unset memory in $(sed -n '3s/.*Kernel: //p' "$work/findings")"
    partly=$((partly + 1))
}

passed=0 failed=0 partly=0
check() {
    echo "oclgrind: running $*"
    if is_clean "$@" || { needs_second_try && is_clean env -u OCLGRIND_UNINITIALIZED "$@"; }; then
        passed=$((passed + 1))
    else
        cat "$work/findings" >&2
        tail -n 8 "$work/rest" >&2
        failed=$((failed + 1))
    fi
}

# Whole commands reach the kernels that have no unit test of their own.
check_commands() {
    set -- --wavelength 632.8nm --pixel 2um --device opencl
    cornu=$build/cornu
    "$cornu" speckle simulate --size 40x36 --count 3 --level 0.6 --tau 1ms --vessel-tau 100us \
        --device cpu -o "$work/speckle.npy"
    check "$cornu" speckle flow "$work/speckle.npy" --window 3 --beta 1 --static-share auto \
        --register --device opencl -o "$work/flow.npy"
    check "$cornu" holo simulate "$@" --z 100um --size 6x4 --count 1 --particle-index 1.4 \
        --na 0.1 -o "$work/sphere.png"
    check "$cornu" holo simulate "$@" --z 100um --size 12x10 --count 1 --source-distance 200um \
        -o "$work/cone.png"
    check "$cornu" holo reconstruct "$work/cone.png" "$@" --source-distance 200um \
        --z 0:150um:150um --pad none -o "$work/cone.npy"
    check "$cornu" holo reconstruct "$work/sphere.png" "$@" --z 100um --pad none --remove-twin \
        -o "$work/free.npy"
    check "$cornu" holo simulate "$@" --z 90um:110um --size 24x20 \
        --count 1 --diameter 9um --noise 0.01 -o "$work/h.png"
    set -- "$work/h.png" "$@"
    check "$cornu" holo detect "$@" --z 40um:160um --method quick --residual "$work/left.npy"
    set -- "$@" --z 40um:160um:30um
    check "$cornu" holo focus "$@"
    set -- "$@" --pad none
    check "$cornu" holo reconstruct "$@" --kind all-in-focus --background "$work/h.png" \
        --depth "$work/depth.npy" -o "$work/sharp.npy"
    check "$cornu" holo detect "$@" --method threshold --labelling 2d
    check "$cornu" holo detect "$@" --method threshold --labelling 3d --source-distance 1mm
    check "$cornu" cnn run Threshold "$work/h.png" --time 3 --device opencl -o "$work/mask.png"
}

# Oclgrind keeps to one thread, so the commands run beside the unit tests.
beside=
if [ $# = 0 ]; then
    scripts/oclgrind.sh commands &
    beside=$!
    # shellcheck disable=SC2046
    set -- $(grep -lE 'DEVICE_TEST|on_every_device' tests/unit/test_*.c | xargs basename -s .c)
fi
for name in "$@"; do
    case $name in
    commands) check_commands ;;
    # Oclgrind takes some of fft_pass's sums after fft_rows for unset, though they match the DFT.
    test_fft)
        partly=$((partly + 1))
        check env -u OCLGRIND_UNINITIALIZED "$build/tests/$name"
        ;;
    *) check "$build/tests/$name" ;;
    esac
done
echo "oclgrind: $passed programs passed ($partly of them only for races and bounds), $failed failed"
[ -z "$beside" ] || wait "$beside"
[ "$failed" = 0 ]
