#!/bin/sh
# Builds a release for Linux and Windows on x86-64, and packs it into dist/. Arguments go to CMake.
set -eu
cd "$(dirname "$0")/.."
work=$PWD/build-dist

set -- -G Ninja -DCORNU_TESTS=OFF -DCORNU_CUDA_ARCHITECTURES=all "$@"
cmake -S . -B "$work/linux" "$@"
if grep -q '^CORNU_NVCC:.*NOTFOUND' "$work/linux/CMakeCache.txt"; then
    echo "A release needs nvcc. For one without CUDA: make dist CMAKE_FLAGS=-DCORNU_CUDA=OFF" >&2
    exit 1
fi
cmake --build "$work/linux" --target all imagej

scripts/sysroot.sh windows "$work/windows/sysroot"
cmake -S . -B "$work/windows" --toolchain cmake/windows.cmake "$@" \
    -DCORNU_SYSROOT="$work/windows/sysroot" -DCORNU_CUDA_FROM="$work/linux"
cmake --build "$work/windows" --target all cornu_jni

scripts/pack.sh "$work/linux" "$work/windows" dist
