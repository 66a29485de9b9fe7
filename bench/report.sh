#!/usr/bin/env bash
# The sizes of the flame graph and the HTML report, and how quickly Chromium opens, zooms and narrows
# them. The report is to open a million samples in 1.5 s, to answer a range in 100 ms, and to hold an
# hour of 16 threads in 15 MB.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

if ! have chromium || [[ ! -d $ROOT/node_modules ]]; then
  echo "report: skipped; it needs chromium and npm ci" >&2
  exit 0
fi

# measure TITLE FILE
measure() {
  local times open slowest_zoom zoom slowest_range range
  times=$(node "$ROOT/bench/report.mjs" "$WORK/$2")
  read -r open slowest_zoom zoom slowest_range range <<<"$times"
  row "$1" "$(ratio "$(wc -c <"$2")" 1000000)" "$open" "$zoom ($slowest_zoom)" \
    "${range:+$range ($slowest_range)}"
}

table "Pages in Chromium: median (slowest) of 20" Page "Size (MB)" "Open (ms)" "Zoom (ms)" "Range (ms)"
node "$ROOT/bench/report_profile.mjs" 1000000 999 | fg-convert -q -o million.html
measure "Report: a million samples" million.html
node "$ROOT/bench/report_profile.mjs" $((16 * 3600 * 99)) 99 | fg-convert -q -o hour.html
measure "Report: an hour of 16 threads at 99 Hz" hour.html
if corpus_input go-build input; then
  fg-convert -q input -o report.html -o out.svg
  measure "Report: go-build" report.html
  measure "SVG: go-build" out.svg
fi
