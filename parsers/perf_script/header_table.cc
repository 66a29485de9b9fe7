#include "parsers/perf_script/header_table.h"

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>

#include "model/metrics.h"

namespace fg::perf_script {

struct HeaderTable::State {
  ProfileBuilder own;
  absl::flat_hash_map<std::string, ThreadId> threads;
  /// Neighbouring headers mostly differ in their time alone.
  std::optional<std::string_view> last_who;
  std::optional<std::string_view> last_what;
  ParsedHeader last;

  ThreadId ThreadOf(std::string_view text) {
    if (const auto known = threads.find(absl::string_view(text.data(), text.size()));
        known != threads.end()) {
      return known->second;
    }
    // With -F tod, no text comes twice.
    constexpr std::size_t kMostRemembered = 50'000;
    if (threads.size() == kMostRemembered) threads.clear();
    const Who who = ParseWho(text);
    return threads[std::string(text)] =
               own.AddThread({.name = std::string(who.comm), .pid = who.pid, .tid = who.tid});
  }
};

HeaderTable::HeaderTable() : state_(std::make_unique<State>()) {}

HeaderTable::~HeaderTable() = default;

const ParsedHeader& HeaderTable::Add(const HeaderParts& parts) {
  State& state = *state_;
  if (state.last_who != parts.who) state.last.thread = state.ThreadOf(parts.who);
  if (state.last_what != parts.what) {
    const What what = ParseWhat(parts.what);
    const What& previous = state.last.what;
    const bool same_metric = state.last_what && !previous.is_side_record &&
                             previous.event == what.event &&
                             previous.period.has_value() == what.period.has_value();
    if (!same_metric && !what.is_side_record) {
      state.last.metric = state.own.AddMetric(PerfEventMetric(what.event, what.period.has_value()));
    }
    state.last.what = what;
  }
  state.last_who = parts.who;
  state.last_what = parts.what;
  return state.last;
}

void HeaderTable::ForgetText() { state_->last_who = state_->last_what = std::nullopt; }

std::optional<std::int64_t> HeaderTable::TidOf(ThreadId thread) const {
  return state_->own.profile().threads[thread].tid;
}

ThreadId HeaderTable::CopyTo(ThreadId thread, ProfileBuilder& out) const {
  return out.AddThread(state_->own.profile().threads[thread]);
}

MetricId HeaderTable::CopyTo(MetricId metric, ProfileBuilder& out) const {
  return out.AddMetric(state_->own.profile().metrics[metric]);
}

}  // namespace fg::perf_script
