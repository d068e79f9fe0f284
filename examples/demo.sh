#!/bin/sh
# Simulates a hologram, finds its particles, scores them against the truth and draws them.
# Then maps blood flow in simulated laser speckle.
# usage: examples/demo.sh [COMMAND [FOLDER]]
set -eu

command=${1:-cornu}
folder=${2:-demo}
mkdir -p "$folder"

cornu() {
    echo "\$ cornu $*" >&2
    command "$command" "$@"
}

set -- --wavelength 632.8nm --pixel 0.75um

echo "1. Simulate a noisy hologram of 200 particles."
cornu holo simulate "$@" --z 100um:600um --size 512x512 --count 200 --diameter 3um:5um \
    --noise 0.02 -o "$folder/hologram.png"

printf '\n2. Find them, from the picture and the optics alone.\n'
cornu holo detect "$folder/hologram.png" "$@" --z 50um:650um -o "$folder/particles.csv" \
    --report "$folder/report.html"

printf '\n3. Compare them with the truth.\n'
cornu holo score "$folder/particles.csv" --truth "$folder/hologram.truth.csv" "$@" \
    -o "$folder/score.csv"
awk -F, 'NR == 2 {
    printf "Found %d of %d particles, and %d false ones.\n", $2, $1, $3
    printf "Mean error: %.3f um across, %.3f um in depth, %.3f um in diameter.\n", $4, $5, $6
}' "$folder/score.csv"

printf '\n4. Mark them on the hologram.\n'
cornu mark "$folder/hologram.png" --particles "$folder/particles.csv" --pixel 0.75um \
    -o "$folder/marked.png"

printf '\n5. Simulate laser speckle on a vessel, and map its blood flow.\n'
cornu speckle simulate --tau 1ms --vessel-tau 100us -o "$folder/speckle.tif"
cornu speckle flow "$folder/speckle.tif" --average all --beta 1 --per-second -o "$folder/flow.png"

printf '\nLook at %s and %s, and open %s in a browser.\n' \
    "$folder/marked.png" "$folder/flow.png" "$folder/report.html"
