# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs, and how ./dev installs them.

LIBRARY_PACKAGES=(libabsl-dev libarchive-dev libbz2-dev libcli11-dev libdeflate-dev libdw-dev
  libelf-dev libfmt-dev libgraphviz-dev libiberty-dev libncurses-dev libotf2-trace-dev
  libprotozero-dev libpugixml-dev libre2-dev libxxhash-dev libzstd-dev nettle-dev rapidjson-dev
  zlib1g-dev)
BUILD_PACKAGES=(cmake g++ ninja-build pkg-config graphviz libgmock-dev libgtest-dev
  librapidcheck-dev "${LIBRARY_PACKAGES[@]}")
CROSS_PACKAGES=(qemu-user)
[[ $(uname -m) == aarch64 ]] || CROSS_PACKAGES+=(g++-aarch64-linux-gnu)
TEST_PACKAGES=(binutils bubblewrap bzip2 clang default-jdk-headless dwz elfutils fonts-dejavu-core
  fonts-liberation gdb google-perftools groff-base heaptrack libc6-dbg libgoogle-perftools-dev
  libjemalloc-dev libmimalloc-dev librsvg2-bin mold nodejs otf2-tools parallel python3 redis-server
  ruby ruby-stackprof strace tmux uftrace valgrind xz-utils zip zsh zstd "${CROSS_PACKAGES[@]}")
PACKAGING_PACKAGES=(dpkg-dev file)
LINT_PACKAGES=(clang-format clang-tidy git shellcheck)
SANITIZER_PACKAGES=(clang llvm)

is_ubuntu() { grep -qx 'ID=ubuntu' /etc/os-release 2>/dev/null; }

# In Ubuntu 22.04 the sanitizers' runtimes come with clang.
grep -qx 'VERSION_CODENAME=jammy' /etc/os-release 2>/dev/null || SANITIZER_PACKAGES+=(libclang-rt-dev)
if is_ubuntu; then
  TEST_PACKAGES+=(linux-tools-generic)
else
  TEST_PACKAGES+=(linux-perf chromium firefox-esr libc++-dev libc++abi-dev)
fi

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need PACKAGE...: installs those that are missing.
need() {
  if ! command -v dpkg-query >/dev/null; then
    echo "dev: this is not Debian or Ubuntu; make sure that these are installed: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    echo "dev: installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
  if is_ubuntu && ! perf --version >/dev/null 2>&1; then
    # Ubuntu's perf is a wrapper that refuses any kernel but its own, as in a container.
    local tools=(/usr/lib/linux-tools/*/)
    PATH=${tools[-1]}:$PATH
  fi
}

# Installs what package.json lists: the browser driver and the JavaScript linters.
need_node_modules() {
  command -v npm >/dev/null || need nodejs npm
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund --silent
  if is_ubuntu && ! command -v chromium >/dev/null; then
    # Ubuntu has Chromium only as a snap, which does not run in containers.
    npx playwright-core install --with-deps chromium
    ln -sf "$(node -p "require('playwright-core').chromium.executablePath()")" node_modules/.bin/chromium
  fi
}
