#include "sampler/perf/event_set.h"

#include <sys/ioctl.h>

#include <cerrno>
#include <utility>

namespace fg {

EventPlan PlanEvents(std::span<const PerfEventSpec> events, const RecordOptions& options,
                     std::size_t cpus, std::size_t threads) {
  constexpr std::size_t kMostCpusWithTurns = 32;
  constexpr std::size_t kMostCopiesWithTurns = 1024;
  EventPlan plan{.is_timed = events.size() == 1 && events.front().is_clock()};
  plan.takes_turns =
      plan.is_timed && cpus <= kMostCpusWithTurns && cpus * threads <= kMostCopiesWithTurns;
  // A sampler reports nothing while it is off, or on a kind of core that cannot count it.
  plan.has_tracker = plan.takes_turns || options.paused || options.toggle_signal != 0 ||
                     events.front().type != PERF_TYPE_SOFTWARE;
  plan.reports_switches = plan.is_timed || options.watches_waits();
  return plan;
}

EventSet::EventSet(const std::vector<PerfRing>& rings, const Settings& settings,
                   std::vector<Sampler> samplers)
    : rings_(rings), settings_(settings), samplers_(std::move(samplers)) {}

perf_event_attr EventSet::SharedAttributes(bool tracks) const {
  perf_event_attr attributes = DummyEventAttributes();
  attributes.inherit = 1;
  attributes.sample_id_all = 1;
  attributes.sample_type = kLayout.sample_type;
  attributes.sample_regs_user = PerfRegisterMask(kHostArch);
  attributes.sample_stack_user = static_cast<std::uint32_t>(settings_.stack_bytes);
  attributes.exclude_callchain_user = 1;
  // Newer kernels refuse the mere request.
  attributes.exclude_callchain_kernel = !settings_.with_kernel;
  if (tracks) {
    attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.context_switch = settings_.plan.reports_switches;
  }
  return attributes;
}

perf_event_attr EventSet::SamplingAttributes(std::size_t sampler, bool start_at_exec) const {
  const auto& [event, spec, period, copies] = samplers_[sampler];
  perf_event_attr attributes = SharedAttributes(sampler == 0 && !settings_.plan.has_tracker);
  attributes.type = spec.type;
  attributes.config = spec.config;
  attributes.exclude_kernel = !settings_.with_kernel || spec.user_only;
  attributes.exclude_user = spec.kernel_only;
  attributes.disabled = 1;
  attributes.enable_on_exec = start_at_exec && (sampler == 0 || !settings_.plan.takes_turns);
  if (spec.is_clock()) {
    attributes.sample_period = static_cast<std::uint64_t>(period.count());
  } else {
    attributes.freq = 1;
    attributes.sample_freq = static_cast<std::uint64_t>(settings_.frequency);
  }
  return attributes;
}

int EventSet::Follow(int tid, bool start_at_exec) {
  // Events that children inherit can only be mapped CPU by CPU.
  for (const PerfRing& ring : rings_) {
    if (settings_.plan.has_tracker) {
      Descriptor tracker = OpenPerfEvent(SharedAttributes(true), tid, ring.cpu());
      if (!tracker.valid() || !ring.Receive(tracker)) return errno;
      trackers_.push_back(std::move(tracker));
    }
    for (std::size_t sampler = 0; sampler < samplers_.size(); ++sampler) {
      Descriptor copy = OpenPerfEvent(SamplingAttributes(sampler, start_at_exec), tid, ring.cpu());
      if (!copy.valid() && errno == ENOENT) {
        partial_.insert(samplers_[sampler].spec.name);
        continue;
      }
      std::uint64_t id = 0;
      if (!copy.valid() || !ring.Receive(copy) || ioctl(copy.get(), PERF_EVENT_IOC_ID, &id) != 0) {
        return errno;
      }
      sampler_of_id_[id] = sampler;
      samplers_[sampler].copies.push_back(std::move(copy));
    }
  }
  Pin(tid);
  return 0;
}

void EventSet::Switch(std::optional<std::size_t> turn) {
  // CPU by CPU, so that a thread has two samplers or none for as short a time as can be.
  for (std::size_t copy = 0, left = 1; left > 0; ++copy) {
    left = 0;
    for (std::size_t sampler = 0; sampler < samplers_.size(); ++sampler) {
      const std::vector<Descriptor>& copies = samplers_[sampler].copies;
      if (copy >= copies.size()) continue;
      const bool on = turn && (!settings_.plan.takes_turns || sampler == *turn);
      ioctl(copies[copy].get(), on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
      ++left;
    }
  }
}

void EventSet::SetPeriod(std::size_t sampler, std::chrono::nanoseconds period) {
  if (std::exchange(samplers_[sampler].period, period) == period) return;
  auto value = static_cast<std::uint64_t>(period.count());
  for (const Descriptor& copy : samplers_[sampler].copies) {
    ioctl(copy.get(), PERF_EVENT_IOC_PERIOD, &value);
  }
}

void EventSet::Pin(int tid) {
  if (settings_.plan.is_timed && !pins_.contains(tid)) {
    pins_.emplace(tid, OpenPerfEvent(DummyEventAttributes(), tid, -1));
  }
}

std::vector<int> EventSet::descriptors() const {
  std::vector<int> all;
  for (const Sampler& sampler : samplers_) {
    for (const Descriptor& copy : sampler.copies) all.push_back(copy.get());
  }
  return all;
}

const EventSet::Sampler* EventSet::Find(std::uint64_t id) const {
  const auto found = sampler_of_id_.find(id);
  return found == sampler_of_id_.end() ? nullptr : &samplers_[found->second];
}

}  // namespace fg
