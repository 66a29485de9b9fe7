#!/usr/bin/env bash
# try_packages.sh FOLDER: unpacks the .deb and the tarball in FOLDER outside the checkout, and uses
# each as a user would: the commands, a drop-in, the manual and the library.
set -euo pipefail
packages=$(realpath "$1")
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

try_prefix() {
  local prefix=$1
  "$prefix/bin/fg-convert" -q "$root/samples/profiles/workload.perf.zst" -o flame.svg
  grep -q IndexBooks flame.svg
  "$prefix/bin/fg-record" --backend timer -o run.fgs -- "$root/build/samples/workload" 100 2 >/dev/null
  "$prefix/bin/fg-diff" run.fgs run.fgs -t json >diff.json
  grep -q IndexBooks diff.json
  echo 'main;work 3' | "$prefix/libexec/fgkit/compat/flamegraph.pl" >compat.svg
  grep -q work compat.svg
  test -s "$prefix/share/man/man1/fg-record.1"
  "$prefix/bin/fg-view" --version >/dev/null
  test -s "$prefix/share/man/man1/fg-view.1"
  "$prefix/bin/fg-spark" --help >/dev/null
  test -s "$prefix/share/doc/fgkit/samples/tutorial/shop.cc"
}

dpkg-deb -x "$packages"/fgkit_*.deb deb
try_prefix "$work/deb/usr"
mkdir tarball
tar -xzf "$packages"/fgkit-*.tar.gz -C tarball --strip-components=1
try_prefix "$work/tarball"

cmake -S "$root/samples/custom_parser" -B example -G Ninja -DCMAKE_PREFIX_PATH="$work/tarball" >/dev/null
cmake --build example
[[ $(printf '12\tsrc/a.cc\n' | example/du-convert -t folded) == 'src;a.cc 12' ]]

# The manual's examples build and run.
mkdir manual
awk '/^```cpp/ { file = "manual/example" ++n ".cc"; next } /^```/ { file = "" } file { print >file }' \
  "$root/docs/library.md"
cat >manual/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(manual CXX)
find_package(fgkit REQUIRED)
foreach(example example1 example2 example3)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE fgkit::fgkit)
endforeach()
END
cmake -S manual -B manual/build -G Ninja -DCMAKE_PREFIX_PATH="$work/tarball" >/dev/null
cmake --build manual/build
cp "$root/samples/profiles/workload.fgs" run.fgs
cp run.fgs old.fgs
manual/build/example1
grep -q IndexBooks index.dot
[[ $(manual/build/example2) == *' '[1-9]* ]]
manual/build/example3
grep -q IndexBooks diff.svg

# Each public header must compile with only the others beside it.
(cd tarball/include/fgkit && find . -name '*.h' -printf '#include "%P"\n') >headers.cc
c++ -std=c++20 -fsyntax-only -I tarball/include/fgkit headers.cc
echo "packages: the .deb and the tarball work"
