#!/bin/bash
# Whether time follows the size of the job: each output, and each format that we also write, on a
# profile and on one ten times as large.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

folded_stacks 10000 >small.folded
folded_stacks 100000 >large.folded

compare() {
  local small large
  small=$(seconds "fg-convert -q ${2//SIZE/small} >/dev/null" 5)
  large=$(seconds "fg-convert -q ${2//SIZE/large} >/dev/null" 3)
  row "$1" "$small" "$large" "$(ratio "$large" "$small")"
}

table "Ten times the input" Job "10,000 stacks (s)" "100,000 stacks (s)" Ratio
for type in flame folded top json dot graph chrome html pprof callgrind native; do
  compare "write $type" "SIZE.folded -t $type"
done
for format in pprof callgrind native; do
  for size in small large; do fg-convert -q $size.folded -t $format -o $size.$format; done
  compare "read $format" "SIZE.$format -t top"
done
