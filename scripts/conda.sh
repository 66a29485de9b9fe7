# shellcheck shell=bash
# What Debian does not have comes from conda-forge, into one folder of build-conda/ for each job.

declare -A CONDA_PACKAGES=(
  # Ubuntu 22.04's versions. Its CLI11 and Graphviz are Debian 12's.
  [oldest]="abseil-cpp=20210324 cmake=3.22 elfutils=0.186 fmt=8.1 libdeflate=1.10 re2=2022.02"
  [newest]="cli11 cmake elfutils fmt graphviz gxx libabseil libarchive libdeflate ncurses pugixml
    rapidjson re2 xxhash zlib zstd"
  [glibc]="sysroot_linux-$(uname -m | sed s/x86_64/64/)=2.17"
  [tools]="go-nocgo py-spy"
  [node]="nodejs>=24"
  [fleet]="duckdb-cli=1 opentelemetry-proto=1 pyspark=4.1 python=3.11"
  [pylint]="mypy=2.3 python=3.11 ruff=0.16"
)
# The versions of Python that fg-record reads, besides Debian's. The bare interpreter is enough.
OTHER_PYTHONS=(3.9 3.10 3.12 3.13 3.14)
for version in "${OTHER_PYTHONS[@]}"; do CONDA_PACKAGES[python$version]="--no-deps python=$version"; done

# need_conda NAME CONSEQUENCE: fills build-conda/NAME. Without micromamba it prints CONSEQUENCE and
# returns 1, except in CI, which may leave nothing out.
need_conda() {
  local prefix=$PWD/build-conda/$1 packages=${CONDA_PACKAGES[$1]} log
  [[ $(cat "$prefix/packages" 2>/dev/null) != "$packages" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "dev: micromamba is not installed, so $2" >&2
    [[ -z ${CI:-} ]] || exit 1
    return 1
  fi
  echo "dev: installing from conda-forge into build-conda/$1"
  rm -rf "$prefix"
  # shellcheck disable=SC2086
  if ! log=$(micromamba create -y -p "$prefix" --override-channels -c conda-forge $packages 2>&1); then
    echo "$log" >&2
    exit 1
  fi
  echo "$packages" >"$prefix/packages"
}
