#!/bin/bash
# How fg-spark's cost grows with the number of profiles, beside one fg-convert on the same machine.
#
#   FGKIT_FLEET_PYTHON   an interpreter that has pyspark; by default that of ./dev setup
#   FGKIT_FLEET_STACKS   in each profile; by default 200
#   FGKIT_SPARK_MASTER   by default local[*]; a cluster must share the temporary folder, and only
#                        its driver's CPU time and memory are counted
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

python=${FGKIT_FLEET_PYTHON:-$ROOT/build-conda/fleet/bin/python3}
stacks=${FGKIT_FLEET_STACKS:-200}
if ! "$python" -c 'import pyspark' 2>/dev/null || ! perf stat -e task-clock true 2>/dev/null; then
  echo "pyspark or perf stat does not work here, so fg-spark is not measured" >&2
  exit 0
fi

# cost COMMAND...: seconds, CPU seconds and peak megabytes, of all its processes together. Nobody
# waits for Spark's JVM and workers, so `time` alone would miss them.
cost() {
  setsid time -f '%e %M' -o wall perf stat -x, -e task-clock -o cpu "$@" 2>log &
  local session=$!
  while sleep 0.25 && kill -0 "$session" 2>/dev/null; do
    { ps -o rss= -s "$session" || true; } | awk '{ sum += $1 } END { print sum }'
  done >memory
  wait "$session" || { cat log >&2 && return 1; }
  awk -F'[ ,]' 'FILENAME == "wall" { seconds = $1; peak = $2 }
                FILENAME == "cpu" && /task-clock/ { cpu = $1 / 1000 }
                FILENAME == "memory" && $1 > peak { peak = $1 }
                END { printf "%.1f %.1f %.0f", seconds, cpu, peak / 1024 }' wall cpu memory
}

readonly HOSTS=100
for host in $(seq "$HOSTS"); do
  folded_stacks "$stacks" "$host" | fg-convert -q --label "host=web-$host" -o "$host.fgs"
  mkdir -p "profiles/$host"
done
table "Summing .fgs files of $stacks stacks from $HOSTS hosts" Profiles "fg-convert: seconds" "CPU seconds" MB \
  "fg-spark: seconds" "CPU seconds" MB
made=0
for count in 1000 10000 100000; do
  for host in $(seq "$HOSTS"); do
    copies "$host.fgs" $(((count - made) / HOSTS)) "profiles/$host/$count"
  done
  made=$count
  alone=$(cost fg-convert -q profiles -o alone.svg)
  spark=$(cost "$python" "$BIN/fg-spark" -q profiles -o spark.svg --master "${FGKIT_SPARK_MASTER:-local[*]}")
  cmp alone.svg spark.svg
  # shellcheck disable=SC2086
  row "$count" $alone $spark
done
