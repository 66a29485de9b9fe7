#!/bin/bash
# update_benchmarks.sh [NAME...]: runs bench/NAME.sh on the Release build, and puts its tables into
# docs/benchmarks.md. By default main_job, whose plot is drawn too, and jobs.
set -euo pipefail
cd "$(dirname "$0")/.."
page=docs/benchmarks.md
(($# > 0)) || set -- main_job jobs

for name; do
  grep -qx "<!-- $name -->" $page || { echo "$page has no place for $name" >&2 && exit 1; }
  tables=$(FGKIT_OTHER_BIN='' bash "bench/$name.sh")
  echo "$tables"
  text=$(TABLES=$tables awk -v start="<!-- $name -->" '
    $0 == "<!-- end -->" { old = 0 }
    !old
    $0 == start { old = 1; print ENVIRON["TABLES"] "\n" }' $page)
  echo "$text" >$page
  if [[ $name == main_job ]]; then
    LC_ALL=C awk -f bench/plot.awk <<<"$tables" >docs/benchmarks.svg
  fi
done
