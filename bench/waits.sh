#!/bin/bash
# fg-record --waits: slowdown, the cost of idle threads, and accuracy on planted waits.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
PATH=$BIN/../samples:$PATH

readonly PAIRS=${FGKIT_PAIRS:-15}
read -ra backends <<<"$(fg-record --doctor | awk '$1 == "ok" && $3 == "back" { printf "%s ", $2 }')"

median() { sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

# Each of these two runs its target under its arguments, and prints how long the work took.
computing() {
  "$@" bash -c 'TIMEFORMAT=%R; { time workload 500 1 >/dev/null; } 2>&1'
}

serving() {
  local port server
  port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  "$@" redis-server --bind 127.0.0.1 --port "$port" --save '' >redis.log &
  server=$!
  until grep -q 'Ready to accept' redis.log; do kill -0 $server && sleep 0.02; done
  redis-benchmark -h 127.0.0.1 -p "$port" -t set -n 100000 --csv | awk -F'"' 'NR == 2 { print 1e5 / $4 }'
  kill $server
  wait $server || true
  rm redis.log
}

# slowdown WORK BACKEND: the median over runs that alternate with plain ones, as the machine drifts.
slowdown() {
  for ((i = 0; i < PAIRS; i++)); do
    echo "$("$1") $("$1" fg-record -q --waits --backend "$2" -o out.fgs --)"
  done | awk '{ print 100 * ($2 / $1 - 1) }' | median | awk '{ printf "%+.1f%%", $1 }'
}

# own_cpu BACKEND MODE: the recorder's share of a core, from its third second to its eighth.
own_cpu() {
  fg-record -q --waits --backend "$1" -o out.fgs -- waits "$2" 1000 8 &
  sleep 2
  for pause in 5 0; do cat /proc/$!/task/*/schedstat | awk '{ ns += $1 } END { print ns }' && sleep $pause; done |
    awk 'NR == 1 { first = $1 } END { printf "%.1f%%", ($1 - first) / 5e7 }'
  wait $!
}

# accuracy BACKEND PROGRAM MICROSECONDS: the worst cause's error in points, and the share in whole stacks.
accuracy() {
  fg-record -q --waits --backend "$1" --thread "^$2\$" -o out.folded -- "$2" planted "$3" 3 >truth
  awk 'NR == FNR { truth[$1] = $2; next }
    { all += $NF; for (name in truth) if ($0 ~ ";" name "[; ]") found[name] += $NF }
    /;_start;/ { whole += $NF }
    END {
      for (name in truth) { error = 100 * found[name] / all - truth[name]; if (error ^ 2 > worst) worst = error ^ 2 }
      printf "%.1f, %.1f%%", sqrt(worst), 100 * whole / all
    }' truth out.folded
}

# each TITLE FUNCTION ARGUMENT...: a row with a cell for each back end.
each() {
  local cells=()
  for backend in "${backends[@]}"; do
    if [[ $2 == slowdown ]]; then cells+=("$(slowdown "$3" "$backend")"); else cells+=("$("$2" "$backend" "${@:3}")"); fi
  done
  row "$1" "${cells[@]}"
}

table "What --waits costs" "" "${backends[@]}"
each "A CPU-bound program slows by" slowdown computing
if have redis-server; then each "redis-server under redis-benchmark slows by" slowdown serving; fi
each "1,000 parked threads, of a core" own_cpu pool
each "1,000 threads that wake 10 times a second, of a core" own_cpu tick

table "Planted waits: the worst error in points, and whole stacks" Waits "${backends[@]}"
for length in 100 1000 20000 400000; do
  each "$length µs" accuracy waits $length
  each "$length µs, frame pointers" accuracy waits_fp $length
done
