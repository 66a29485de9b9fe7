#!/usr/bin/env bash
# record.sh BUILD: records the tutorial's programs again, for the manual's pictures. The output
# that the pages quote is from these files too, so it must then be brought up to date.
set -euo pipefail

if [[ $1 != --inside ]]; then
  # An ordinary user in a sandbox, so that the files hold no name or path of this machine.
  here=$(realpath "$(dirname "$0")")
  exec bwrap --unshare-user --uid 1000 --unshare-uts --hostname demo --ro-bind / / --dev /dev \
    --tmpfs /tmp --tmpfs /opt --ro-bind "$1" /opt/fgkit --bind "$here" /opt/recordings \
    --ro-bind "$here/../tutorial" /opt/sources --dir /opt/tutorial --chdir /opt/tutorial \
    --clearenv --setenv PATH /opt/fgkit/bin:/usr/bin /opt/recordings/record.sh --inside
fi

out=/opt/recordings
cp /opt/sources/* .
for program in shop cache photos; do g++ -O2 -g -pthread "$program.cc" -o "$program"; done
sed 's/PriceOf(Catalog catalog/PriceOf(const Catalog\& catalog/' shop.cc >fixed.cc
g++ -O2 -g fixed.cc -o fixed
g++ -O2 -g filters.cc -o with-gcc
clang++ -O2 -g filters.cc -o with-clang
g++ -O2 -g -shared -fPIC distance.cc -o libdistance.so
strip -o stripped shop

for run in 1 2 3 4 5; do
  for program in shop fixed with-gcc with-clang; do
    fg-record -o "$out/$program-$run.fgs" -- "./$program"
  done
done
fg-record -o "$out/cache.fgs" --waits -- ./cache
fg-record -o "$out/photos.fgs" --heap -- ./photos
fg-record -o "$out/spell.fgs" -- python3 spell.py
fg-record -o "$out/stripped.fgs" -- ./stripped
