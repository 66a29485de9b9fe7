#include "parsers/waits/scheduling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "base/checked.h"
#include "base/text.h"
#include "model/units.h"

namespace fg {
namespace {

using SwitchKind = SchedulingLog::Entry::Kind;

/// The word after the last `key`, since a command's name may hold anything.
std::string_view FieldAfter(std::string_view text, std::string_view key) {
  const std::size_t at = text.rfind(key);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + key.size());
  return TakeWord(text);
}

/// From "next_pid=12", or from "name:12 [120]" as libtraceevent's plug-in prints it.
std::optional<std::int64_t> FindTid(std::string_view text, std::string_view key) {
  if (Contains(text, key)) return ParseInteger(FieldAfter(text, key));
  text = text.substr(0, text.rfind(" ["));
  return ParseInteger(text.substr(text.rfind(':') + 1));
}

template <typename Field>
Field RawField(std::span<const std::byte> raw, std::size_t offset) {
  Field field{};
  if (offset + sizeof field <= raw.size()) std::memcpy(&field, &raw[offset], sizeof field);
  return field;
}

class WaitWriter {
 public:
  WaitWriter(Detail detail, ProfileBuilder& out) : detail_(detail), out_(out) {}

  void Add(const SchedulingLog::Entry& leaving, std::optional<std::int64_t> woken,
           std::int64_t end) {
    const std::int64_t runnable_from =
        leaving.kind == SwitchKind::kPreempted ? leaving.time : woken.value_or(end);
    AddPart(leaving.sample, leaving.time, runnable_from);
    if (runnable_from == end) return;
    Thread row = out_.profile().threads[leaving.sample.thread];
    row.labels = {{std::string(kStateLabel), std::string(StateName(ThreadState::kRunnable))}};
    Sample sample = leaving.sample;
    sample.thread = out_.AddThread(row);
    AddPart(sample, runnable_from, end);
  }

 private:
  void AddPart(Sample sample, std::int64_t start, std::int64_t end) {
    if (start == end) return;
    if (!metric_) {
      metric_ = out_.AddMetric({.name = "wait", .unit = "nanoseconds", .kind = MetricKind::kWait});
    }
    sample.metric = *metric_;
    sample.value = CheckedSubtract(end, start);
    sample.count = 0;
    out_.AddSample(sample);
    if (detail_.timeline) out_.AddMoment({sample, start, sample.value});
  }

  Detail detail_;
  ProfileBuilder& out_;
  std::optional<MetricId> metric_;
};

}  // namespace

void SchedulingLog::AddText(std::string_view text, const Sample& sample, std::int64_t time) {
  if (Contains(text, kWakeEvent)) {
    if (const auto tid = FindTid(text, " pid="))
      entries_.push_back({time, *tid, SwitchKind::kWoken});
    return;
  }
  const std::size_t arrow = text.find(" ==> ");
  if (!Contains(text, kSwitchEvent) || arrow == std::string_view::npos) return;
  std::string_view before = text.substr(0, arrow);
  const std::optional<std::int64_t> previous = FindTid(before, "prev_pid=");
  std::string_view state = TakeLastWord(before);
  ConsumePrefix(state, "prev_state=");
  const SwitchKind kind = state.starts_with('R')                         ? SwitchKind::kPreempted
                          : state == "X" || state == "Z" || state == "x" ? SwitchKind::kDead
                                                                         : SwitchKind::kBlocked;
  if (previous) entries_.push_back({time, *previous, kind, sample});
  if (const auto next = FindTid(text.substr(arrow), "next_pid=")) AddSwitchIn(*next, time);
}

void SchedulingLog::AddRaw(std::string_view event, std::span<const std::byte> raw,
                           const Sample& sample, std::int64_t time) {
  // After eight common bytes: a name, a thread, a priority, a state, then the next name and thread.
  constexpr std::size_t kTid = 24, kState = 32, kNextTid = 56;
  constexpr std::uint64_t kAsleep = 0xff, kDead = 0x30;
  const auto tid = RawField<std::int32_t>(raw, kTid);
  if (event == kWakeEvent) {
    // Where the name is stored apart, four bytes say how long it is and where.
    const auto place = RawField<std::uint32_t>(raw, 8);
    const bool has_name_apart = place >> 16U <= 16 && (place & 0xffffU) < 32 && place != 0;
    entries_.push_back(
        {time, has_name_apart ? RawField<std::int32_t>(raw, 12) : tid, SwitchKind::kWoken});
  } else if (raw.size() > kNextTid) {
    const auto state = RawField<std::uint64_t>(raw, kState);
    const SwitchKind kind = (state & kAsleep) == 0 ? SwitchKind::kPreempted
                            : (state & kDead) != 0 ? SwitchKind::kDead
                                                   : SwitchKind::kBlocked;
    entries_.push_back({time, tid, kind, sample});
    AddSwitchIn(RawField<std::int32_t>(raw, kNextTid), time);
  }
}

void SchedulingLog::AddWaits(Detail detail, ProfileBuilder& out) {
  struct Absence {
    const Entry* leaving = nullptr;
    std::optional<std::int64_t> woken;
  };
  std::erase_if(entries_, [](const Entry& entry) { return entry.tid == 0; });  // A CPU's idle task.
  std::ranges::stable_sort(entries_, {}, &Entry::time);
  WaitWriter writer(detail, out);
  std::map<std::int64_t, Absence> absent;
  std::int64_t waits = 0;
  std::int64_t unended = 0;
  for (const Entry& entry : entries_) {
    if (const auto found = absent.find(entry.tid); found != absent.end()) {
      Absence& absence = found->second;
      if (entry.kind == SwitchKind::kWoken) {
        absence.woken = absence.woken.value_or(entry.time);
        continue;
      }
      ++waits;
      const bool is_ended = entry.kind == SwitchKind::kIn;
      if (!is_ended && !absence.woken) ++unended;
      writer.Add(*absence.leaving, absence.woken,
                 is_ended ? entry.time : absence.woken.value_or(entry.time));
      absent.erase(found);
    }
    if (entry.kind == SwitchKind::kBlocked || entry.kind == SwitchKind::kPreempted) {
      absent[entry.tid] = {&entry};
    }
  }
  if (unended * 20 <= waits) {
    for (const auto& [tid, absence] : absent) {
      writer.Add(*absence.leaving, absence.woken, entries_.back().time);
    }
    return;
  }
  out.Report(
      DiagnosticCode::kUnexplainedWaits,
      fmt::format("the recording lacks the ends of {} of {}, so in the metric wait each lasts "
                  "until its thread next leaves the CPU; record with -a, or with "
                  "--switch-events (and perf script --show-switch-events)",
                  FormatCount(unended), Plural(waits, "wait")),
      unended);
}

}  // namespace fg
