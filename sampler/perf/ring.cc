#include "sampler/perf/ring.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.h"
#include "sampler/perf/events.h"
#include "sampler/procfs.h"

namespace fg {
namespace {

constexpr std::size_t kLargestRing = std::size_t{4} << 20;
constexpr std::size_t kSmallestRing = std::size_t{128} << 10;
constexpr std::size_t kMostForAllRings = std::size_t{256} << 20;

std::size_t PageSize() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::vector<int> OnlineCpus() {
  std::string ranges(Trim(ReadProcFile("/sys/devices/system/cpu/online")));  // Such as "0-3,8".
  if (ranges.empty()) ranges = fmt::format("0-{}", sysconf(_SC_NPROCESSORS_CONF) - 1);
  std::vector<int> cpus;
  for (std::string_view range : Split(ranges, ',')) {
    const std::int64_t first = ParseInteger(TakeUntil(range, '-')).value_or(0);
    const std::int64_t last = ParseInteger(range).value_or(first);
    for (std::int64_t cpu = first; cpu <= last; ++cpu) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

}  // namespace

std::vector<PerfRing> PerfRing::OpenAll(const Restrictions& restrictions) {
  if (restrictions.seccomp_refuses_perf) throw Unavailable(ExplainPerfRefusal(EPERM, restrictions));
  const std::vector<int> cpus = OnlineCpus();
  for (std::size_t size = kLargestRing; size >= kSmallestRing; size /= 2) {
    if (size > kSmallestRing && size * cpus.size() > kMostForAllRings) continue;
    std::vector<PerfRing> rings;
    for (const int cpu : cpus) {
      PerfRing ring(cpu, OpenPerfEvent(DummyEventAttributes(), 0, cpu));
      if (!ring.owner_.valid()) throw Unavailable(ExplainPerfRefusal(errno, restrictions));
      if (!ring.Map(size)) break;
      rings.push_back(std::move(ring));
    }
    if (rings.size() == cpus.size()) return rings;
  }
  throw Unavailable(LockedMemoryObstacle());
}

bool PerfRing::Map(std::size_t size) {
  size_ = size;
  mapping_ = MapShared(owner_.get(), PageSize() + size);
  return mapping_ != nullptr;
}

bool PerfRing::Receive(const Descriptor& event) const {
  return ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, owner_.get()) == 0;
}

void PerfRing::Drain(const std::function<void(PerfRecord)>& visit) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(mapping_.get());
  const std::byte* data = mapping_.get() + PageSize();
  const std::uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
  for (std::uint64_t tail = control->data_tail; tail < head;) {
    // Records are aligned to the size of their header, so that never wraps.
    const std::size_t start = tail % size_;
    perf_event_header header{};
    std::memcpy(&header, data + start, sizeof header);
    if (header.size < sizeof header) break;
    if (start + header.size <= size_) {
      visit({data + start, header.size});
    } else {
      joined_.assign(data + start, data + size_);
      joined_.insert(joined_.end(), data, data + (start + header.size - size_));
      visit(joined_);
    }
    tail += header.size;
  }
  __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

Obstacle LockedMemoryObstacle() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return {fmt::format("too little memory may be locked (memlock is {} KiB)", limit.rlim_cur >> 10U),
          fmt::format("run `sudo sysctl kernel.perf_event_mlock_kb={}`, or start the container "
                      "with `docker run --ulimit memlock=-1`",
                      (kLargestRing + PageSize()) >> 10U)};
}

}  // namespace fg
