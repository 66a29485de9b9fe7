#!/bin/bash
# fg-diff's time beside reading both sides one after the other.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

if ! corpus_input go-build go.perf; then
  echo "there is no corpus, so fg-diff's time is not measured" >&2
  exit 0
fi

# compare NAME BEFORE AFTER: each side is a file, or a folder of runs. A table of one row is the
# least that fg-convert can make of what it reads.
compare() {
  local times reading diffing cells
  times=$(in_turn 11 "fg-convert -q $2 --rows 1 -o a.txt; fg-convert -q $3 --rows 1 -o b.txt" \
    "fg-diff -q $2 $3 -o diff."{txt,json,svg})
  reading=${times%% *}
  cells=("$1" "$reading")
  for diffing in ${times#* }; do cells+=("$diffing ($(ratio "$diffing" "$reading")×)"); done
  row "${cells[@]}"
}

table "fg-diff beside reading both sides (seconds, and times the reading)" \
  Sides Reading "To a table" "To JSON" "To a flame graph"

for side in gcc clang; do
  mkdir "$side"
  for run in "$CORPUS/diff/$side"-?.perf.zst; do
    zstd -qdc "$run" >"$side/$(basename "$run" .zst)"
  done
done
compare "gcc and clang, five runs each" gcc clang

awk -v RS= -v ORS='\n\n' 'BEGIN { srand(1) } { print >(rand() < 0.5 ? "a.perf" : "b.perf") }' go.perf
compare "go-build, dealt into random halves" a.perf b.perf

corpus_input clang-callgrind clang.callgrind
compare "clang-callgrind and itself" clang.callgrind clang.callgrind
