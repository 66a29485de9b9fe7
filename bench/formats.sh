#!/usr/bin/env bash
# How fast each format is read, and how the time grows from a tenth of the input to the whole, which
# also has ten times the functions and stacks. MEGABYTES sets the size of the whole, VARIETY
# multiplies the functions and stacks, and FORMATS chooses among the formats.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

TEXT_ADDRESS=$((0x401000))
GENERATED=(perf-data perf native callgrind folded gprof gmon pprof pprof-legacy gdb eu-stack proc-stack
  strace ftrace bpftrace dtrace chrome cpuprofile speedscope firefox otlp massif perf-report vtune
  vtune-gprof-cc sysprof xctrace toplev nsys nvprof dot gprof2dot-json pstats)

# generate SCRIPT FORMAT BYTES FUNCTIONS STACKS [PROGRAM]
generate() {
  awk -v format="$2" -v bytes="$3" -v function_count="$4" -v stack_count="$5" -v program="${6:-}" \
    -v text=$TEXT_ADDRESS -f "$ROOT/bench/$1.awk"
}

# make_input FORMAT BYTES FILE: formats that hold only addresses also get FILE.program.
make_input() {
  local format=$1 bytes=$2 file=$3
  local functions=$((bytes * ${VARIETY:-1} / 20000)) stacks=$((bytes * ${VARIETY:-1} / 8000))
  case $format in
    pprof | native | firefox | otlp) # These sum equal stacks, so only new ones make them larger.
      generate formats speedscope $((bytes / 4)) $((functions * 10)) $((stacks * 40)) |
        fg-convert -q -t "$format" -o "$file"
      ;;
    pstats) generate formats_binary pstats 0 $((bytes / 400)) 0 >"$file" ;;
    gmon | perf-data)
      [[ $format == perf-data ]] || functions=$((bytes / 400))
      generate formats_binary assembly 0 $functions 0 |
        cc -x assembler -nostdlib -static -Wl,-e,0,-Ttext="$(printf %x $TEXT_ADDRESS)" -o "$file.program" -
      generate formats_binary "$format" "$bytes" $functions $stacks "$WORK/$file.program" >"$file"
      ;;
    *) generate formats "$format" "$bytes" $functions $stacks >"$file" ;;
  esac
}

# reading FILE: the command that is timed. One row of a table is the output that costs least.
reading() {
  local binary=
  [[ ! -e $1.program ]] || binary="--binary $1.program"
  echo "fg-convert $1 $binary -q --strict -t top --rows 1 -o /dev/null"
}

# fastest RUNS FILE...: the shortest time to read each file. That run is the one which the machine
# disturbed least, and the files take turns so that they meet the same disturbances.
fastest() {
  local runs=$1 commands=() file
  shift
  for (( ; runs > 0; runs--)); do
    for file in "$@"; do commands+=(--command-name "$file" "$(reading "$file")"); done
  done
  hyperfine --shell none --style none --runs 1 --export-csv times.csv "${commands[@]}" || return
  for file in "$@"; do
    awk -F, -v file="$file" '$1 == file && (!best || $2 < best) { best = $2 } END { printf "%.4f ", best }' times.csv
  done
}

# growth BEFORE AFTER FIXED: the ratio of two times, without a part that is in both.
growth() { awk -v a="$1" -v b="$2" -v fixed="$3" 'BEGIN { printf "%.1f", (b - fixed) / (a - fixed) }'; }

echo "main 1" >tiny
start_up=$(fastest 20 tiny)
start_up=${start_up% }
bytes=$((${MEGABYTES:-40} * 1000000))

table "Readers" Format "Input (MB)" "Time (s)" "MB/s" "Peak memory (MB)" "A tenth (s)" Growth \
  "Growth without start-up ($start_up s)"
for format in ${FORMATS:-${GENERATED[*]}}; do
  make_input "$format" $((bytes / 10)) tenth &
  make_input "$format" $bytes whole
  wait $!
  times=$(fastest 7 tenth whole)
  read -r tenth whole <<<"$times"
  megabytes=$(ratio "$(wc -c <whole)" 1000000)
  read -ra command < <(reading whole)
  row "$format" "$megabytes" "$whole" "$(ratio "$megabytes" "$whole")" "$(peak_mb "${command[@]}")" \
    "$tenth" "$(growth "$tenth" "$whole" 0)" "$(growth "$tenth" "$whole" "$start_up")"
  rm -f tenth* whole*
done
