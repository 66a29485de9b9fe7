#!/usr/bin/env bash
# How quickly fg-view opens the corpus's large profiles, and answers keys in a pseudo-terminal.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

table "fg-view" Profile "Opens (s)" "Over fg-convert -t top" "Median key (ms)" "Slowest key (ms)" \
  "Slowest choice (ms)" "Slowest first answer (ms)"
for name in go-build clang-dwarf clang-callgrind pprof-large; do
  if ! corpus_input "$name" input; then
    [[ $name == go-build ]] || continue
    main_input input
  fi
  table_seconds=$(seconds "fg-convert -q input -t top" 1)
  times=$(python3 "$ROOT/bench/viewer.py" fg-view input)
  read -r opens median slowest choice first <<<"$times"
  row "$name" "$opens" "$(ratio "$opens" "$table_seconds")" "$median" "$slowest" "$choice" "$first"
done
