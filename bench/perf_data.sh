#!/bin/bash
# From perf.data to a flame graph, beside `perf script > /dev/null` alone, on fresh recordings.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

perf="perf --buildid-dir $WORK/cache"
export PERF_BUILDID_DIR=$WORK/cache
if ! $perf record -q -e cpu-clock -o probe.data true 2>/dev/null; then
  echo "perf cannot record here, so perf.data is not measured" >&2
  exit 0
fi

cat >regex.cc <<'END'
#include <map>
#include <regex>
#include <string>
int main(int, char** argv) {
  std::map<std::string, std::regex> patterns;
  patterns[argv[0]] = std::regex(argv[1]);
  return std::regex_match(argv[2], patterns[argv[0]]);
}
END
cat >records.py <<'END'
import json, re, sys
rows = [{"id": i, "name": str(i) * 5} for i in range(20000)]
for _ in range(int(sys.argv[1])):
    text = json.dumps(rows)
    json.loads(text)
    re.findall(r"\d+", text)
    sorted(rows, key=lambda row: row["name"])
END

# record KIND HERTZ COMMAND...
record() {
  rm -f run.data
  $perf record -q --no-bpf-event -e cpu-clock --call-graph "$1" -F "$2" -o run.data -- "${@:3}" \
    >/dev/null
  sync run.data
  samples=$(fg-convert -q run.data -t json -o run.json && grep -o '"samples":[0-9]*' run.json)
  samples=${samples#*:}
}

# compare PROGRAM KIND FLAG PERF_RUNS: a row for the last recording.
compare() {
  local ours theirs other times
  theirs=$(seconds "$perf script -i run.data $3 >/dev/null 2>&1" "$4")
  local job="fg-convert -q run.data $3 -o out.svg"
  times=$(in_turn 11 "$job" ${OTHER:+"$OTHER/$job"})
  read -r ours other <<<"$times"
  row "$1" "$2" "$samples" "${3:-none}" "$ours" "$theirs" "$(ratio "$theirs" "$ours")" \
    ${OTHER:+"$other ($(ratio "$other" "$ours")×)"}
}

# compare_all PROGRAM COMMAND...: every row but DWARF stacks with inlined frames.
compare_all() {
  record fp 4000 "${@:2}"
  compare "$1" fp --no-inline 5
  compare "$1" fp "" 5
  record dwarf 4000 "${@:2}"
  compare "$1" dwarf --no-inline 3
}

table "perf.data to SVG, beside perf script alone" \
  Program Stacks Samples Flag "fg-convert (s)" "perf script (s)" "Times faster" ${OTHER:+"Other build (s)"}
if have clang++; then
  clang=(clang++ -O2 -c regex.cc -o /dev/null)
  compare_all clang "${clang[@]}"
  # perf asks addr2line about each address, and takes minutes for every thousand of these samples.
  record dwarf 20 "${clang[@]}"
  compare clang dwarf "" 1
fi
have python3 || exit 0
python=$(python3 -c 'import sys; print(sys.executable)')
compare_all python3 "$python" records.py 150
compare python3 dwarf "" 1

table "Memory and cores on python3's DWARF stacks, with --no-inline" \
  Samples "File (MB)" "Peak memory (MB)" "Seconds on one core" "On all $(nproc)"
for rounds in 40 320; do
  record dwarf 4000 "$python" records.py "$rounds"
  convert="fg-convert -q run.data --no-inline -o out.svg"
  # shellcheck disable=SC2086
  row "$samples" "$(($(stat -c %s run.data) >> 20))" "$(peak_mb $convert)" \
    "$(seconds "$convert -j1" 5)" "$(seconds "$convert" 5)"
done
