#!/usr/bin/env bash
# check.sh BUILD_DIR: installs that build under a temporary prefix, then builds and runs against it
# the programs that were written for release 0.1.0: those in library/, and samples/custom_parser.
set -euo pipefail
build=$(realpath "${1:?usage: check.sh BUILD_DIR}")
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Users have copied the sample, so it proves something only while it is the one that they have.
(cd "$root" && sha256sum --check --quiet "$here/custom_parser.sha256")

cmake --install "$build" --prefix "$work/prefix" >/dev/null

# build_against_prefix SOURCE_DIR NAME
build_against_prefix() {
  cmake -S "$1" -B "$work/$2" -DCMAKE_PREFIX_PATH="$work/prefix" --log-level=WARNING >/dev/null
  cmake --build "$work/$2" --parallel 2
}

build_against_prefix "$here/library" library
ctest --test-dir "$work/library" --output-on-failure --no-tests=error

build_against_prefix "$root/samples/custom_parser" sample
folded=$(printf '12\tsrc/a.cc\n' | "$work/sample/du-convert" -t folded)
if [[ $folded != 'src;a.cc 12' ]]; then
  echo "du-convert wrote: $folded" >&2
  exit 1
fi
echo "released: programs for 0.1.0 still work"
