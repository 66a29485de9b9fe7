# shellcheck shell=bash
# Shared by the benchmarks. Each bench/NAME.sh sources this file and prints rows of a Markdown table.
#
#   BIN      our commands; also first on PATH
#   OTHER    the commands of another build to compare with (FGKIT_OTHER_BIN); else empty
#   WORK     an empty folder, which is the current one and is removed at the end
#   CORPUS   real profiles, if there are any (FGKIT_CORPUS); else empty
set -euo pipefail
export LC_ALL=C

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BIN=${FGKIT_BIN:-$ROOT/build/bin}
BIN=$(realpath "$BIN")
export OTHER=${FGKIT_OTHER_BIN:+$(realpath "$FGKIT_OTHER_BIN")}
PATH=$BIN:$PATH
CORPUS=${FGKIT_CORPUS:+$(realpath -m "$FGKIT_CORPUS")}
[[ -d $CORPUS/bench ]] || CORPUS=
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
cd "$WORK"

have() { command -v "$1" >/dev/null; }

# As have, but our own drop-in of that name does not count.
have_peer() { have "$1" && [[ $(realpath "$(command -v "$1")") != */fg-* ]]; }

# corpus_input NAME FILE: unpacks the corpus benchmark NAME to FILE; fails if there is no corpus.
corpus_input() {
  [[ -n $CORPUS ]] || return 1
  local source=("$CORPUS/bench/$1"/input.*)
  if [[ ${source[0]} == *.zst ]]; then zstd -qdc "${source[0]}"; else cat "${source[0]}"; fi >"$2"
}

# main_input FILE: perf script of the Go build; with no corpus, copies of the sample recording.
main_input() {
  corpus_input go-build "$1" && return
  echo "there is no corpus, so the main job is 150 copies of the sample recording" >&2
  for _ in $(seq 150); do zstd -qdc "$ROOT/samples/profiles/workload.perf.zst"; done >"$1"
}

# folded_stacks COUNT [SEED]: stacks of 5 to 24 frames through a tenth as many functions. The seed
# changes only their weights, a little, as another run of the same program would.
folded_stacks() {
  awk -v stacks="$1" -v seed="${2:-1}" 'BEGIN {
    srand(1)
    for (i = 0; i < stacks; i++) {
      line[i] = "main"; at = 0
      for (depth = 4 + int(rand() * 20); depth > 0; depth--) {
        at = (at * 3 + 1 + int(rand() * 3)) % (stacks / 10)
        line[i] = line[i] ";function" at
      }
      weight[i] = 1 + int(rand() * 100)
    }
    srand(seed)
    for (i = 0; i < stacks; i++) print line[i], weight[i] + int(rand() * 5)
  }'
}

# copies FILE COUNT FOLDER
copies() {
  mkdir "$3"
  # shellcheck disable=SC2016
  seq -f "$3/%.0f" "$2" | xargs -n 500 sh -c 'tee "$@" <"$0" >/dev/null' "$1"
}

# seconds COMMAND [RUNS]: the median wall time of a shell command. With 3 runs or more, one more
# comes first to warm the caches.
seconds() {
  local runs=${2:-10}
  hyperfine --style none --warmup $((runs >= 3)) --runs "$runs" --command-name timed \
    --export-csv "$WORK/times.csv" "$1" 2>"$WORK/times.log" || {
    cat "$WORK/times.log" >&2
    return 1
  }
  awk -F, 'NR == 2 { printf "%.4f", $4 }' "$WORK/times.csv"
}

# in_turn RUNS COMMAND...: each command's median time, on one line. They take turns, so that a drift
# in the machine's speed moves them all and not their ratios.
in_turn() {
  local runs=$1 round index arguments=()
  shift
  for ((round = 0; round < runs; round++)); do
    for ((index = 1; index <= $#; index++)); do arguments+=(--command-name "$index" "${!index}"); done
  done
  # Starting a shell takes as long as a small job, so there is none unless a command needs it.
  [[ $* == *[\|\;\>=]* ]] || arguments+=(--shell=none)
  hyperfine --style none --runs 1 --export-csv "$WORK/times.csv" "${arguments[@]}" 2>"$WORK/times.log" || {
    cat "$WORK/times.log" >&2
    return 1
  }
  tail -n +2 "$WORK/times.csv" | sort -t, -k1,1n -k2,2g |
    awk -F, -v middle=$(((runs + 1) / 2)) '++seen[$1] == middle { printf "%.4f ", $2 }'
}

# peak_mb COMMAND...: the peak resident memory of one run, which gets our standard input.
peak_mb() {
  command time -f %M -o "$WORK/peak" "$@" >/dev/null 2>&1
  awk '{ printf "%.0f", $1 / 1024 }' "$WORK/peak"
}

# ratio A B: A divided by B.
ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf (a / b < 10 ? "%.2f" : "%.0f"), a / b }'; }

# row CELL...: one row of the table.
row() {
  printf '| %s ' "${@//|/\\|}"
  echo '|'
}

# table TITLE HEADING...: starts a table.
table() {
  printf '\n### %s\n\n' "$1"
  shift
  row "$@"
  printf '|---%.0s' "$@"
  echo '|'
}
