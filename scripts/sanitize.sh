#!/bin/sh
# Runs the unit tests, and the tests of commands and files, under ASan and UBSan on the CPU.
set -eu
cd "$(dirname "$0")/.."
build=$PWD/build-sanitize

scripts/setup.sh build test
cmake -S . -B "$build" -G Ninja -DCORNU_CUDA=OFF -DCORNU_SANITIZE=address,undefined \
    -DCMAKE_C_FLAGS_RELEASE=-O1
cmake --build "$build"

# An OpenCL driver's own leaks would count as ours, so none is to be found.
mkdir -p "$build/no-drivers"
export OCL_ICD_VENDORS="$build/no-drivers" CORNU_DEVICE=cpu CORNU_TEST_DEVICES=cpu
# A finding must not pass for the exit code 1 that a test of bad input expects.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
# Fontconfig, which letters the plots, never frees its configuration.
echo 'leak:libfontconfig' >"$build/leaks"
LSAN_OPTIONS="suppressions=$(realpath "$build/leaks"):print_suppressions=0"
export LSAN_OPTIONS
export CORNU_TEST_SMALL=1 CORNU_BUILD="$build"

ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(nproc)"
/usr/bin/python3 -m pytest tests/test_command_line.py tests/test_stream.py tests/test_resume.py \
    tests/test_cameras.py tests/test_axes.py tests/test_hdf5.py tests/test_damaged_files.py \
    tests/test_tables.py tests/test_crops.py tests/test_flow_nodes.py tests/test_flow_errors.py \
    tests/test_engine.py tests/test_editor_server.py tests/test_cache.py \
    tests/test_table_nodes.py tests/test_fit_masks.py
