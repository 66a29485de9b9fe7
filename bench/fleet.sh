#!/bin/bash
# How fg-spark's time grows with the number of profiles, beside one fg-convert on the same machine.
#
#   FGKIT_FLEET_PYTHON   an interpreter that has pyspark; by default python3
#   FGKIT_FLEET_STACKS   in each profile; by default 200
#   FGKIT_SPARK_MASTER   by default local[*]; a cluster must share the temporary folder
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

python=${FGKIT_FLEET_PYTHON:-python3}
stacks=${FGKIT_FLEET_STACKS:-200}
if ! "$python" -c 'import pyspark' 2>/dev/null; then
  echo "pyspark is not installed, so fg-spark is not measured" >&2
  exit 0
fi

folded_stacks "$stacks" | fg-convert -q --label service=shop --no-times -o one.fgs
mkdir profiles
table "Summing .fgs files of $stacks stacks (seconds)" Profiles fg-convert fg-spark \
  "Times fg-convert" "Times fg-spark on 1,000"
made=0
for count in 1000 10000 100000; do
  copies one.fgs $((count - made)) "profiles/$count"
  made=$count
  alone=$(seconds "fg-convert -q profiles -o alone.svg" 1)
  spark=$(seconds "'$python' '$BIN/fg-spark' -q profiles -o spark.svg --master '${FGKIT_SPARK_MASTER:-local[*]}'" 1)
  cmp alone.svg spark.svg
  row "$count" "$alone" "$spark" "$(ratio "$spark" "$alone")" "$(ratio "$spark" "${first:=$spark}")"
done
