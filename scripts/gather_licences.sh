#!/usr/bin/env bash
# gather_licences.sh: prints the notices that must go with programs that hold their libraries.
set -euo pipefail
cd "$(dirname "$0")/.."
cat LICENSE
for package in libabsl-dev libarchive-dev libbz2-1.0 libc6-dev libcli11-dev libdeflate-dev libdw-dev \
  libfmt-dev libiberty-dev liblzma-dev libopen-trace-format2-dev libprotozero-dev libpugixml-dev \
  libre2-dev libstdc++6 libxxhash-dev libzstd-dev nettle-dev rapidjson-dev zlib1g-dev; do
  # shellcheck disable=SC2016
  dpkg-query -W -f '\n==== From the source package ${source:Package} ${source:Version}\n\n' "$package"
  cat "/usr/share/doc/$package/copyright"
done
for licence in Apache-2.0 GPL-2 GPL-3 LGPL-2.1 LGPL-3; do
  printf '\n==== %s\n\n' "$licence"
  cat "/usr/share/common-licenses/$licence"
done
