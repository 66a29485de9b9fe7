#!/bin/bash
# perf script text to an SVG flame graph: beside the cost of only reading it, beside the peers, and
# how much of it more cores can share.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

main_input big.perf
convert="fg-convert -q -f perf -o out.svg"
times=$(in_turn 15 "$convert big.perf" "wc -l big.perf" "cat big.perf | $convert" \
  "cat big.perf | wc -l" "$convert -j1 big.perf" "$convert -j2 big.perf" \
  "FGKIT_PORTABLE=1 $convert big.perf")
read -r ours counting piped piped_counting one_thread two_threads portable <<<"$times"

table "$(($(stat -c %s big.perf) / 1000000)) MB of perf script to SVG, on $(nproc) cores" \
  Tool Seconds "Times as long" "SVG (MB)"
peer() { row "$1" "$2" "$(ratio "$2" "$ours")" "$(ratio "$(stat -c %s "$3")" 1000000)"; }
row "\`wc -l\`" "$counting" "$(ratio "$counting" "$ours")" none
peer fg-convert "$ours" out.svg
if have inferno-collapse-perf && have inferno-flamegraph; then
  peer inferno "$(seconds "inferno-collapse-perf big.perf | inferno-flamegraph >peer.svg" 3)" peer.svg
fi
if have_peer stackcollapse-perf.pl && have_peer flamegraph.pl; then
  peer FlameGraph "$(seconds "stackcollapse-perf.pl big.perf | flamegraph.pl >peer.svg" 1)" peer.svg
fi

table "Other ways to run it" "fg-convert" Seconds Beside Seconds Ratio
beside() { row "$1" "$2" "$3" "$4" "$(ratio "$2" "$4")"; }
beside "from a pipe" "$piped" "\`cat | wc -l\`" "$piped_counting"
beside "one thread" "$one_thread" "two threads" "$two_threads"
beside "portable code" "$portable" "vector code" "$ours"

# With one thread nothing waits, so each sample is work, and its stack tells if threads share it.
fg-record -q -F 2000 -o self.folded -- \
  sh -c "for run in 1 2 3 4 5 6 7 8; do $convert -j1 big.perf; done"
table "Where one thread's time goes" Part "With more threads" "Share (%)"
awk '{
    part = /ProcessChunks/ ? "shared" : /ParallelFor/ ? "parts" : "alone"
    if (/Worker::Commit|ChunkCutter::TakeTurn/) part = "turns"
    cost[part] += $NF; all += $NF
  }
  END {
    printf "| Reading, scanning, looking stacks up | on all of them | %.0f |\n", 100 * cost["shared"] / all
    printf "| Naming, laying out, drawing | in a few parts side by side | %.0f |\n", 100 * cost["parts"] / all
    printf "| Cutting chunks, adding new stacks | in turn, beside the reading | %.0f |\n", 100 * cost["turns"] / all
    printf "| Starting, writing, exiting | alone | %.0f |\n", 100 * cost["alone"] / all
    printf "| The serial share: the last two | | %.0f |\n", 100 * (cost["turns"] + cost["alone"]) / all
  }' self.folded

piped_peak() { for _ in $(seq "$1"); do cat big.perf; done | peak_mb fg-convert -o out.svg; }
table "Peak memory (MB)" "From a file" "From a pipe" "Ten copies from a pipe"
row "$(peak_mb fg-convert big.perf -o out.svg)" "$(piped_peak 1)" "$(piped_peak 10)"
