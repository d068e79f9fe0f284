#!/bin/sh
# Fuzzes the parsers under ASan and UBSan, one at a time: run.sh [SECONDS_EACH [TARGET...]]
# Needs `make`, clang and libclang-rt-dev. An input that fails lands in build/fuzz/failures.
set -eu
cd "$(dirname "$0")/../.."
seconds=${1:-60}
[ $# -eq 0 ] || shift
build=${CORNU_BUILD:-build}
fuzz=$build/fuzz
mkdir -p "$fuzz/failures"

# The parsers are compiled again with instruments; the rest comes from the library as it is.
# shellcheck disable=SC2046
clang -std=c11 -O1 -g -D_GNU_SOURCE -Iinclude -Isrc -o "$fuzz/fuzz" \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    tests/fuzz/libfuzzer.c tests/fuzz/targets.c src/io/*.c src/core/*.c src/pipeline/*.c \
    src/stereo/trace/*.c src/stereo/survey/*.c src/stereo/containers.c src/stereo/matrix.c \
    src/stereo/recording.c src/stereo/shearing.c src/stereo/candidates.c \
    src/stereo/rules_json.c "$build/libcornu.a" \
    $(pkg-config --cflags --libs libtiff-4 libpng libjpeg jansson expat snappy minizip) -lm
"${PYTHON:-/usr/bin/python3}" tests/fuzz/seeds.py "$fuzz/corpus"

# shellcheck disable=SC2046
[ $# -gt 0 ] || set -- $(ls "$fuzz/corpus")
for target; do
    echo "== $target"
    CORNU_FUZZ_TARGET=$target "$fuzz/fuzz" "$fuzz/corpus/$target" -max_total_time="$seconds" \
        -max_len=36864 -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
        -artifact_prefix="$fuzz/failures/$target-"
done
