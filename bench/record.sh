#!/bin/bash
# fg-record beside perf record: slowdown, file size, accuracy, memory and the stress program.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
PATH=$BIN/../samples:$PATH

readonly RATE=499 PAIRS=${FGKIT_PAIRS:-15} STRESS_RUNS=${FGKIT_STRESS_RUNS:-200}
read -ra backends <<<"$(fg-record --doctor | awk '$1 == "ok" && $3 == "back" { printf "%s ", $2 }')"

median() { sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

# The target times itself, so that a recorder's start and end are left out.
cat >timed <<'SH'
#!/bin/bash
TIMEFORMAT=%R
{ time workload 1000 1 >/dev/null; } 2>elapsed
SH
chmod +x timed

# slowdown RECORDER...: the median over runs that alternate with plain ones, as the machine drifts.
slowdown() {
  local plain
  for ((i = 0; i < PAIRS; i++)); do
    ./timed
    plain=$(<elapsed)
    "$@" -- ./timed
    awk -v plain="$plain" '{ print 100 * ($1 / plain - 1) }' elapsed
  done | median | awk '{ printf "%+.1f%%", $1 }'
}

# share FOLDED PATTERN: the percentage of the cost in stacks that match.
share() {
  awk -v pattern="$2" '{ all += $NF } $0 ~ pattern { part += $NF }
    END { printf "%.1f", 100 * part / all }' "$1"
}

kilobytes() { awk -v bytes="$(stat -c %s "$1")" 'BEGIN { printf "%.0f kB", bytes / 1000 }'; }

table "Recording the workload at $RATE Hz" Recorder "Target slows by" File "Times smaller"
perf=(perf record -q -e cpu-clock -F "$RATE" --call-graph dwarf -o perf.data)
if have perf && "${perf[@]}" -- workload 1500 >/dev/null 2>&1; then
  mv perf.data long.data
  row "perf record --call-graph dwarf" "$(slowdown "${perf[@]}")" "$(kilobytes long.data)" 1
fi
for backend in "${backends[@]}"; do
  record=(fg-record -q --backend "$backend" -o out.fgs)
  "${record[@]}" -o "$backend.folded" -- workload 1500 >/dev/null
  mv out.fgs "$backend.fgs"
  smaller=-
  [[ -f long.data ]] && smaller=$(ratio "$(stat -c %s long.data)" "$(stat -c %s "$backend.fgs")")
  row "fg-record --backend $backend" "$(slowdown "${record[@]}")" "$(kilobytes "$backend.fgs")" "$smaller"
done

table "The known 60/30/10 split" "Back end" Samples "Split found" "Stacks that reach the entry"
for backend in "${backends[@]}"; do
  samples=$(fg-convert -q "$backend.fgs" -t json | grep -o -m1 '"samples": *[0-9]*' | tr -dc 0-9 || true)
  split=$(for part in Books Articles Letters; do share "$backend.folded" "Index$part" && echo; done)
  row "$backend" "$samples" "${split//$'\n'/ \/ }" "$(share "$backend.folded" ';(start_thread|_start);')%"
done

table "Programs that mislead samplers: the worst error of 5 runs, in points" Program "${backends[@]}"
for rhythm in "beat 10020" "beat 10000" "threads 300" "processes 500" "crowd 3000"; do
  errors=()
  for backend in "${backends[@]}"; do
    errors+=("$(for _ in 1 2 3 4 5; do
      # shellcheck disable=SC2086  # A rhythm is two arguments.
      truth=$(fg-record -q --backend "$backend" -o rhythm.folded -- rhythms $rhythm)
      awk -v truth="$truth" '/Work/ { all += $NF } /MinorWork/ { minor += $NF }
        END { error = 100 * minor / all - truth; printf "%.1f\n", error < 0 ? -error : error }' rhythm.folded
    done | sort -g | tail -1)")
  done
  row "$rhythm" "${errors[@]}"
done

table "The recorder's peak memory" Output "5 s" "60 s"
for output in out.fgs out.svg; do
  row "$output" "$(peak_mb fg-record --duration 5 -o $output -- workload 1000000) MB" \
    "$(peak_mb fg-record --duration 60 -o $output -- workload 1000000) MB"
done

table "The stress program" "Back end" Runs "Hung or changed"
expected=$(stress 20)
for backend in "${backends[@]}"; do
  bad=0
  for ((run = 0; run < STRESS_RUNS; run++)); do
    result=$(timeout -k 1 60 fg-record -q --backend "$backend" -F 2000 -o out.fgs -- stress 20) &&
      [[ $result == "$expected" ]] || bad=$((bad + 1))
  done
  row "$backend" "$STRESS_RUNS" "$bad"
done
