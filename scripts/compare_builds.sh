#!/usr/bin/env bash
# compare_builds.sh PRESET: checks that the commands in build-PRESET write the same bytes as those in
# build/, for every profile in samples/profiles.
set -euo pipefail
preset=$1
other=build-$preset/bin
emulator=()
[[ $preset != aarch64 ]] || emulator=(qemu-aarch64 -L build-aarch64/sysroot)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
passed=0
failed=0

check() {
  if "$@"; then
    passed=$((passed + 1))
  else
    echo "$preset: FAILED $*"
    failed=$((failed + 1))
  fi
}

# same COMMAND ARG...
same() {
  local command=$1
  shift
  "build/bin/$command" -q "$@" >"$work/expected" &&
    "${emulator[@]}" "$other/$command" -q "$@" >"$work/actual" &&
    cmp "$work/expected" "$work/actual"
}

# The layout depends on the version of Graphviz.
draws_graph() {
  "$other/fg-convert" -q -t graph "$1" >"$work/graph.svg" && grep -q IndexBooks "$work/graph.svg"
}

records() {
  "$other/fg-record" -q --backend timer -o "$work/run.fgs" -- build/samples/workload 100 2 >/dev/null &&
    build/bin/fg-convert -q -t folded "$work/run.fgs" >"$work/run.folded" &&
    grep -q IndexBooks "$work/run.folded"
}

for profile in samples/profiles/*; do
  for type in flame folded json dot; do check same fg-convert -t "$type" "$profile"; done
done
recording=samples/profiles/workload.fgs
build/bin/fg-convert -q "$recording" -o "$work/calls.dot" -o "$work/profile.pb.gz"
echo 'digraph { a -> {b} } digraph { b -> c }' >>"$work/calls.dot"
check same fg-convert -t json "$work/calls.dot"
check same fg-convert -t json "$work/profile.pb.gz"
check same fg-convert -t top --focus 'Index.*s' "$recording"
check same fg-diff -t json "$recording" "$recording"
if ((${#emulator[@]} == 0)); then
  check draws_graph "$recording"
  check records
fi
echo "$preset: $passed passed, $failed failed"
((failed == 0))
