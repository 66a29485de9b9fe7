#!/bin/bash
# Python, Node and Java under fg-record: the error in planted shares, the slowdown, and how often a
# Python frame is wrong. FGKIT_RUNTIMES chooses among python, node, java and stale.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

readonly PAIRS=${FGKIT_PAIRS:-9} PARTS=${FGKIT_RUNTIMES:-python node java stale}
readonly PYTHON=${FGKIT_PYTHON:-/usr/bin/python3}
cp "$ROOT"/samples/programs/runtimes/* .
cc -O2 -g -shared -fPIC spin.c -o spin.so

median() { sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

# The target times itself, so that the recorder's start and end are left out.
cat >timed <<'SH'
#!/bin/bash
TIMEFORMAT=%R
{ time "$@" >truth 2>/dev/null; } 2>elapsed
SH
chmod +x timed

# shares NAME COMMAND...: recorded runs alternate with plain ones, as the machine drifts. The error
# is that of their sum, against the shares that the program measured itself.
shares() {
  local name=$1 plain slowdown
  shift
  : >all.folded
  : >all.truth
  slowdown=$(for ((i = 0; i < PAIRS; i++)); do
    ./timed "$@"
    plain=$(<elapsed)
    fg-record -q -o run.folded -- ./timed "$@"
    cat run.folded >>all.folded
    cat truth >>all.truth
    awk -v plain="$plain" '{ print 100 * ($1 / plain - 1) }' elapsed
  done | median | awk '{ printf "%+.1f%%", $1 }')
  IFS=, read -ra cells < <(awk -v runs="$PAIRS" '
    FILENAME == "all.truth" { for (i = 1; i <= 3; i++) truth[i] += $i / runs; next }
    /sixty[ (]/ { cost[1] += $NF } /thirty[ (]/ { cost[2] += $NF } /[;:.]ten[ (]/ { cost[3] += $NF }
    END {
      for (i = 1; i <= 3; i++) found[i] = 100 * cost[i] / (cost[1] + cost[2] + cost[3])
      printf "%.1f / %.1f / %.1f,%.1f / %.1f / %.1f\n", truth[1], truth[2], truth[3], found[1], found[2], found[3]
    }' all.truth all.folded)
  row "$name" "${cells[@]}" "$slowdown"
}

[[ $PARTS == stale ]] || table "Planted shares" Runtime True Found "Slower by"
if [[ $PARTS == *python* ]]; then shares Python "$PYTHON" planted.py 100 30000; fi
if [[ $PARTS == *node* ]] && have node; then shares Node node planted.js 100 1200000; fi
if [[ $PARTS == *java* ]] && have javac; then
  javac Planted.java
  shares Java java Planted 200 600000
fi

# Each call in planted.py has one line and one callee, so any other pairing is a wrong frame.
[[ $PARTS == *stale* ]] || exit 0
table "Python frames that moved on" "Turns of the shortest part" "Back end" Dropped "Wrong function" \
  "Wrong line in a caller"
for size in 30000 3000 300; do
  for backend in perf timer; do
    fg-record -q --backend "$backend" -o stale.folded -- "$PYTHON" planted.py $((4500000 / size)) "$size" >/dev/null
    IFS=, read -ra cells < <(awk '!/planted.py|dropped/ { next }
      { all += $NF }
      /dropped/ { dropped += $NF; next }
      /SpinInC/ && !/thirty [^;]*;Spin/ || /count \(/ && !/sixty [^;]*;count/ { wrong += $NF; next }
      /py:4[45]\).*sixty/ || /py:4[35]\).*thirty/ || /py:4[34]\).*;ten / { line += $NF }
      END { printf "%.1f%%,%.1f%%,%.1f%%\n", 100 * dropped / all, 100 * wrong / all, 100 * line / all }' stale.folded)
    row "$size" "$backend" "${cells[@]}"
  done
done
