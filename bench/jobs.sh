#!/bin/bash
# The time and memory of everyday jobs, and how they grow; beside another build, if one is named.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# job NAME RUNS COMMAND...
job() {
  local times ours other cells
  times=$(in_turn "$2" "${*:3}" ${OTHER:+"$OTHER/${*:3}"})
  read -r ours other <<<"$times"
  cells=("$1" "$ours" "$(peak_mb "${@:3}")")
  if [[ -n $OTHER ]]; then
    cells+=("$other" "$(peak_mb "$OTHER/$3" "${@:4}")" "$(ratio "$other" "$ours")")
  fi
  row "${cells[@]}"
}

main_input big.perf
"${OTHER:-$BIN}/fg-convert" -q big.perf -o big.fgs
zstd -qdc "$ROOT/samples/profiles/workload.perf.zst" >sample.perf
awk -v RS= -v ORS='\n\n' 'NR <= 48' big.perf >small.perf
head -n 600 sample.perf >one.perf
copies one.perf 10000 many

table "Everyday jobs" Job Seconds "Peak MB" ${OTHER:+"Other build (s)" "Its MB" "Times faster"}
job "The main job" 11 fg-convert -q big.perf -o out.svg
job "The same with \`-j1\`" 7 fg-convert -q -j1 big.perf -o out.svg
job "The same profile from \`.fgs\`" 11 fg-convert -q big.fgs -o out.svg
job "48 samples of it to SVG" 101 fg-convert -q small.perf -o out.svg
if corpus_input pprof-large large.pprof && corpus_input clang-callgrind clang.callgrind; then
  job "pprof to dot" 21 fg-convert -q large.pprof -o out.dot
  job "callgrind to dot" 21 fg-convert -q clang.callgrind -o out.dot
  for side in gcc clang; do
    mkdir $side
    zstd -qd "$CORPUS/diff/$side"-?.perf.zst --output-dir-flat $side
  done
  job "\`fg-diff\` of five small runs a side" 5 fg-diff -q gcc clang -o diff.txt
fi
job "Summing 10,000 profiles into an \`.fgs\`" 5 fg-convert -q many -o sum.fgs

# cycle FUNCTIONS SEED: a callgrind file in which each function calls the next and three others.
cycle() {
  awk -v count="$1" -v seed="$2" 'BEGIN {
    srand(seed)
    print "events: Ir\nfn=main\n1 1\ncfn=f0\ncalls=1 1\n1", count * 100
    for (i = 0; i < count; i++) {
      print "fn=f" i "\n1", 50 + int(rand() * 100)
      for (call = 0; call < 4; call++) {
        callee = (call == 0 ? i + 1 : i * (6 * call + 1) + call) % count
        print "cfn=f" callee "\ncalls=" 1 + int(rand() * 9), "1\n1", 1 + int(rand() * count * 10)
      }
    }
  }'
}

# growth NAME RUNS SMALL_COMMAND LARGE_COMMAND; with RUNS 0, of memory.
growth() {
  local bin figures small large cells=("$1")
  for bin in "$BIN" ${OTHER:+"$OTHER"}; do
    if (($2 == 0)); then
      # shellcheck disable=SC2086
      figures="$(peak_mb "$bin"/$3) $(peak_mb "$bin"/$4)"
    else
      figures=$(in_turn "$2" "$bin/$3" "$bin/$4")
    fi
    read -r small large <<<"$figures"
    cells+=("$small" "$large" "$(ratio "$large" "$small")")
  done
  row "${cells[@]}"
}

folded_stacks 2000 >part.folded
copies part.folded 500 parts
cat parts/* >whole.folded
mkdir before after
for run in $(seq 50); do
  folded_stacks 20000 "$run" >"before/$run"
  folded_stacks 20000 "$((run + 50))" >"after/$run"
done
for count in 2000 20000; do
  for seed in 1 2; do cycle $count $seed >$count-$seed.callgrind; done
done

table "Growth" "From, to" From To Ratio ${OTHER:+"Other build: from" To Ratio}
growth "One folded file, its lines in 500 files (s)" 5 \
  "fg-convert -q whole.folded -o out.svg" "fg-convert -q parts -o out.svg"
growth "\`fg-diff\` of 20,000 stacks, 1 and 50 runs a side (MB)" 0 \
  "fg-diff -q before/1 after/1 -o diff.txt" "fg-diff -q before after -o diff.txt"
growth "A callgrind cycle of 2,000 and 20,000 functions (s)" 3 \
  "fg-convert -q 2000-1.callgrind -o out.svg" "fg-convert -q 20000-1.callgrind -o out.svg"
growth "\`fg-diff\` of such cycles (s)" 1 \
  "fg-diff -q 2000-1.callgrind 2000-2.callgrind -o diff.txt" \
  "fg-diff -q 20000-1.callgrind 20000-2.callgrind -o diff.txt"
