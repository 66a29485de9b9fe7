#include "sampler/region_listener.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <random>

namespace fg {
namespace {

Descriptor Listen(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size = 1 + name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const bool listening = bind(listener.get(), reinterpret_cast<const sockaddr*>(&address),
                              offsetof(sockaddr_un, sun_path) + size) == 0 &&
                         listen(listener.get(), SOMAXCONN) == 0;
  return listening ? std::move(listener) : Descriptor();
}

bool MayControl(const Descriptor& connection, int target_pid) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
  if (peer.uid == geteuid()) return true;
  const std::vector<int> tree = ListProcessTree(target_pid);
  return std::find(tree.begin(), tree.end(), peer.pid) != tree.end();
}

}  // namespace

RegionListener::RegionListener()
    : name_(fmt::format("fg-record-{}-{:08x}", getpid(), std::random_device()())),
      start_(Listen(name_ + '+')),
      stop_(Listen(name_ + '-')),
      snapshot_(Listen(name_ + '!')) {}

Environment RegionListener::environment() const {
  if (!start_.valid() || !stop_.valid()) return {};
  return {{"FGKIT_REGIONS", name_}};
}

void RegionListener::Serve(int target_pid, const std::function<void(bool)>& on_change) {
  for (const auto& [listener, change] : {std::pair(&start_, 1), std::pair(&stop_, -1)}) {
    const Descriptor caller(accept4(listener->get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!caller.valid() || !MayControl(caller, target_pid)) continue;
    open_regions_ = std::max(open_regions_ + change, 0);
    on_change(open_regions_ > 0);
  }
}

std::shared_ptr<const void> RegionListener::TakeSnapshotCall(int target_pid) {
  Descriptor caller(accept4(snapshot_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!caller.valid() || !MayControl(caller, target_pid)) return nullptr;
  return std::make_shared<Descriptor>(std::move(caller));
}

}  // namespace fg
