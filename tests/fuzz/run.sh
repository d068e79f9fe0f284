#!/bin/sh
# Fuzzes parsers under ASan and UBSan, one at a time: run.sh [SECONDS_EACH [TARGET...]]
# Needs clang and libclang-rt-dev. An input that fails lands in build/fuzz/failures.
set -eu
cd "$(dirname "$0")/../.."
seconds=${1:-60}
[ $# -eq 0 ] || shift
build=build/fuzz

cmake -S . -B $build -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS_RELEASE=-O1 \
    -DCORNU_CUDA=OFF -DCORNU_SANITIZE=address,undefined,fuzzer-no-link >/dev/null
cmake --build $build --target fuzz
"${PYTHON:-/usr/bin/python3}" tests/fuzz/seeds.py $build/corpus
mkdir -p $build/failures

for target in ${*:-$(ls $build/corpus)}; do
    echo "== $target"
    CORNU_FUZZ_TARGET=$target $build/tests/fuzz/fuzz "$build/corpus/$target" \
        -max_total_time="$seconds" -max_len=16384 -timeout=20 -malloc_limit_mb=1200 -verbosity=0 \
        -print_funcs=0 -print_final_stats=1 -artifact_prefix="$build/failures/$target-"
done
