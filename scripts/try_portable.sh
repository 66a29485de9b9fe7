#!/usr/bin/env bash
# try_portable.sh BUILD SYSROOT: checks what the files in BUILD/portable need, then records with each
# back end in a root that holds only them, a program and SYSROOT's glibc 2.17.
set -euo pipefail
build=$(realpath "$1")
sysroot=$(realpath "$2")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

fail() {
  echo "portable: $*" >&2
  exit 1
}

needed_by() { readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

[[ -z $(needed_by "$build/portable/fg-record") ]] || fail "fg-record is not static"
for agent in "$build"/portable/libfgkit-{agent,heap}.so; do
  if needed_by "$agent" | grep -Ev '^(lib(c|dl|m|pthread|rt)\.so|ld-linux)'; then
    fail "$agent needs more than glibc"
  fi
  newest=$(readelf --version-info "$agent" | grep -o 'GLIBC_[A-Z0-9_.]*' | sort -V | tail -n 1)
  printf '%s\n' "$newest" GLIBC_2.17 | sort -V --check=quiet || fail "$agent needs $newest"
done

mkdir "$root"/{lib64,proc,tmp}
ln -s lib64 "$root/lib"
cp -L "$sysroot"/lib64/{ld-linux*,lib{c,dl,m,pthread,rt}.so.[0-9]} "$root/lib64"
cp -r "$build/portable" "$root/copied"
cp "$build/cli/portable/two_threads" "$root"

# The mount ends with the command's own namespace.
in_bare_root() {
  local unshare=(unshare --mount)
  ((EUID == 0)) || unshare+=(--map-root-user)
  # shellcheck disable=SC2016
  PATH=$PATH:/usr/sbin "${unshare[@]}" sh -c 'mount --rbind /proc "$1/proc" && exec chroot "$@"' sh "$root" "$@"
}

# record WHERE BACKEND FOLDER [RUNNER]: RUNNER sees as FOLDER what we see as $root.
record() {
  local where=$1 backend=$2 folder=$3 function
  shift 3
  rm -f "$root"/tmp/run.*
  "$@" "$folder/copied/fg-record" -q --backend "$backend" -o "$folder/tmp/run.fgs" \
    -o "$folder/tmp/run.svg" -- "$folder/two_threads" || fail "$backend cannot record $where"
  "$build/bin/fg-convert" -q "$root/tmp/run.fgs" -o "$root/tmp/run.folded"
  grep -q 'main;WorkInMain;Spin' "$root/tmp/run.folded" || fail "$backend cannot unwind $where"
  for function in WorkInMain WorkInThread; do
    grep -q "$function" "$root/tmp/run.svg" || fail "$backend misses $function $where"
  done
  echo "portable: $backend records $where"
}

for backend in timer ptrace perf; do
  if [[ -z ${CI:-} ]] && ! "$build/bin/fg-record" -q --backend "$backend" -o "$root/tmp/run.fgs" -- \
    "$root/two_threads"; then
    echo "portable: skipped $backend, which this machine does not allow"
    continue
  fi
  record "with glibc 2.17 alone" "$backend" "" in_bare_root
  record "on this system" "$backend" "$root"
done

in_bare_root /copied/fg-record -q --heap --event heap-unfreed -o /tmp/heap.folded -- /two_threads ||
  fail "the heap cannot be recorded with glibc 2.17 alone"
grep -q 'main;WorkInMain 1000$' "$root/tmp/heap.folded" || fail "the leak is missing"
echo "portable: --heap records with glibc 2.17 alone"

if refusal=$(in_bare_root /copied/fg-record -t graph -o /tmp/graph.svg -- /two_threads 2>&1) ||
  [[ $refusal != *"has no Graphviz"* ]]; then
  fail "a call graph was not refused: $refusal"
fi
echo "portable: the files in $1/portable work"
