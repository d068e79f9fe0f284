#!/bin/sh
# Builds for another platform in build-PLATFORM, and tests it in an emulator: cross.sh arm|windows
# It needs a finished build for this one, to compare with and for its CUDA kernels. Further
# arguments go to ctest.
set -eu
cd "$(dirname "$0")/.."
platform=$1
shift
native=$(realpath "${CORNU_BUILD:-build}")
build=${CORNU_CROSS_BUILD:-$PWD/build-$platform}
sysroot=$(realpath -m "$build/sysroot")

scripts/setup.sh "$platform"
scripts/sysroot.sh "$platform" "$sysroot"
cmake -S . -B "$build" -G Ninja --toolchain "cmake/$platform.cmake" -DCORNU_SYSROOT="$sysroot" \
    -DCORNU_WERROR=ON -DCORNU_CUDA_FROM="$native" \
    "-D$(grep '^CORNU_CUDA:' "$native/CMakeCache.txt")"
cmake --build "$build"

export CORNU_TEST_DEVICES=cpu CORNU_TEST_SMALL=1 CORNU_PLATFORM="$platform" CORNU_CROSS_BUILD="$build"
if [ "$platform" = windows ]; then
    export WINEPREFIX="$build/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
    # Its services would otherwise start for each program, and keep that program's pipes open.
    mkdir -p "$WINEPREFIX"
    trap 'wineserver --kill' EXIT
    wineserver --persistent
    wineboot >/dev/null 2>&1
fi
ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
/usr/bin/python3 -m pytest tests/emulated.py
if [ "$platform" = windows ] && [ -f "$native/Cornu_.jar" ]; then
    cmake --build "$build" --target cornu_jni
    /usr/bin/python3 -m pytest tests/released.py
fi
