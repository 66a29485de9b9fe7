#!/bin/bash
# fg-record --heap beside heaptrack and jemalloc's profiler: slowdown, accuracy, memory and stress.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
SAMPLES=$BIN/../samples
PATH=$SAMPLES:$PATH

readonly PAIRS=${FGKIT_PAIRS:-7} STRESS_RUNS=${FGKIT_STRESS_RUNS:-200} COUNT=100000000
readonly JEMALLOC="env LD_PRELOAD=libjemalloc.so.2"
readonly RECORD="fg-record -q --heap -o out.fgs --"

# slowdowns NAME COMMAND SHORTER: whole commands are timed, with each recorder's start and end.
# heaptrack gets the shorter command.
slowdowns() {
  local plain ours with_jemalloc profiled short tracked=-
  read -r plain ours with_jemalloc profiled <<<"$(in_turn "$PAIRS" "$2" "$RECORD $2" "$JEMALLOC $2" \
    "$JEMALLOC MALLOC_CONF=prof:true,prof_final:true $2")"
  if have heaptrack; then
    read -r short tracked <<<"$(in_turn 1 "$3" "heaptrack -o tracked $3")"
    tracked=$(ratio "$tracked" "$short")
  fi
  row "$1" "$plain s" "$(ratio "$ours" "$plain")" "$(ratio "$profiled" "$with_jemalloc")" "$tracked"
}

table "Time against the plain run" Program Plain "fg-record --heap" "jemalloc's profiler" heaptrack
for loop in malloc-loop new-loop; do
  for threads in 1 "$(nproc)"; do
    slowdowns "$loop, $threads at once" "memory $loop $COUNT $threads" \
      "memory $loop $((COUNT / 50)) $threads"
  done
done
compile="g++ -std=c++20 -O2 -I$ROOT -c $ROOT/model/sum.cc -o sum.o"
slowdowns "g++ -O2" "$compile" "$compile"

table "Ten sampled runs of a 40 MiB peak amid 1 GB of churn" "Worst error of" Error
for _ in $(seq 10); do
  $RECORD memory large 4
  fg-convert -q out.fgs --event heap-unfreed -t folded | awk '{ all += $NF } END { printf "%d ", all }'
  fg-convert -q out.fgs -t folded | awk '{ all += $NF } /build_index/ { part += $NF } END { print all, part }'
done | awk 'function worst(old, error) { if (error < 0) error = -error; return error > old ? error : old }
  { leak = worst(leak, $1 / 2 ^ 22 - 1); peak = worst(peak, $2 / (40 * 2 ^ 20 + 72704) - 1)
    site = worst(site, $3 / $2 - 0.6) }
  END { printf "| the peak | %.1f%% |\n| a site with 60%% | %.1f points |\n| a leak of a tenth | %.1f%% |\n",
    100 * peak, 100 * site, 100 * leak }'

table "The recorder's peak memory on malloc-loop" Output "5 s" "30 s"
for output in out.fgs out.html; do
  row "$output" "$(peak_mb fg-record --heap --duration 5 -o $output -- memory malloc-loop ${COUNT}000) MB" \
    "$(peak_mb fg-record --heap --duration 30 -o $output -- memory malloc-loop ${COUNT}000) MB"
done

table "Threads, fork, dlopen and SIGKILL at once" Runs "Hung or changed"
allocators=("" libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2)
flags=("--backend auto" "--heap-interval 1" "--backend timer")
bad=0
for ((run = 0; run < STRESS_RUNS; run++)); do
  # shellcheck disable=SC2086  # A flag is two arguments.
  result=$(LD_PRELOAD=${allocators[run % 4]} timeout -k 1 60 fg-record -q --heap ${flags[run % 3]} \
    -o out.fgs -- memory stress "$SAMPLES/memory_plugin.so") && [[ $result == "done" ]] || bad=$((bad + 1))
done
row "$STRESS_RUNS" "$bad"
