#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/explain/finders.h"
#include "model/units.h"

namespace fg::explain {
namespace {

/// The part of a process's time for which a thread must work alone to be a finding.
constexpr double kLeastOfRun = 0.25;

/// How a process used its cores, in nanoseconds of real time.
struct Occupancy {
  double span = 0;
  double alone = 0;     ///< With one busy thread.
  double together = 0;  ///< With more.
  int threads = 0;      ///< The most that were busy for a fair part of that.
};

Occupancy OccupancyOf(const std::vector<Schedule::Step>& steps) {
  std::map<int, double> times;
  for (std::size_t i = 0; i + 1 < steps.size(); ++i)
    times[steps[i].busy] += static_cast<double>(steps[i + 1].time - steps[i].time);
  Occupancy occupancy;
  for (const auto& [busy, time] : times) {
    occupancy.span += time;
    if (busy > 0) (busy == 1 ? occupancy.alone : occupancy.together) += time;
  }
  for (const auto& [busy, time] : times) {
    if (time > 0.1 * occupancy.together) occupancy.threads = busy;
  }
  return occupancy;
}

/// Tells two causes of a lone thread apart. If it goes on with what it did beside the others, it
/// has the largest part of shared work. If it does something else, that is a serial phase.
class LoneWork {
 public:
  LoneWork(const Narrator& narrator, const Scale& scale, const Schedule& schedule,
           const std::vector<const Moment*>& moments, const IsTaken& is_taken)
      : narrator_(narrator), claims_(narrator.claims()), scale_(scale) {
    absl::flat_hash_map<std::pair<std::int64_t, Path>, double> in_company;
    std::map<std::int64_t, double> per_thread;
    std::vector<std::pair<const Sample*, double>> lone;
    for (const Moment* moment : moments) {
      const Sample& sample = moment->sample;
      const double value = static_cast<double>(sample.value) *
                           schedule.CompanyOf(sample.thread, moment->time, moment->duration);
      const double rest = static_cast<double>(sample.value) - value;
      const StackId own = claims_.Own(sample.stack);
      alone_ += rest;
      // Python's lines hold its lock, so more threads would not run them sooner.
      const Profile& profile = narrator.profile();
      const bool holds_gil =
          profile.functions[profile.LeafFunction(sample.stack)].language == Language::kPython;
      if (rest > 0 && !holds_gil && !is_taken(sample)) lone.emplace_back(&sample, rest);
      if (value > 0 && own != kRootStack) {
        together_ += value;
        const std::int64_t thread = schedule.ThreadOf(sample.thread);
        in_company[{thread, PathOf(own)}] += value;
        per_thread[thread] += value;
        shared_functions_[claims_.Identity(own)] += value;
      }
    }
    workers_ = static_cast<double>(per_thread.size());
    std::map<std::int64_t, double> arrears = ArrearsOf(per_thread);
    for (const auto& [sample, value] : lone) {
      const StackId own = claims_.Own(sample->stack);
      const std::int64_t thread = schedule.ThreadOf(sample->thread);
      // The ends of phases are not exact, so a little of a serial one has company.
      const bool goes_on = per_thread[thread] * workers_ > kTrace * together_ &&
                           in_company[{thread, PathOf(own)}] > kTrace / 4 * per_thread[thread];
      if (goes_on && (arrears[thread] -= value) > 0) continue;
      (goes_on ? uneven_ : serial_).Add(goes_on ? own : OutsideSharedCode(own), own, value);
    }
  }

  void Report(const Occupancy& occupancy, int cores, std::vector<Finding>& out) const {
    // The helpers of a runtime, such as its compiler, do not make a program parallel.
    if (workers_ < 2 || together_ < kLeastShare * (alone_ + together_)) return;
    for (const bool is_serial : {true, false}) {
      const Bundle& bundle = is_serial ? serial_ : uneven_;
      const double time = alone_ > 0 ? occupancy.alone * bundle.cost / alone_ : 0;
      if (time < kLeastOfRun * occupancy.span || !scale_.SurelyReaches(bundle.cost, kLeastShare))
        continue;
      Finding finding =
          narrator_.Begin(is_serial ? "serial-phase" : "uneven-threads", bundle, scale_);
      // Threads that queue for a lock finish one by one.
      if (std::ranges::any_of(out, [&](const Finding& other) {
            return other.rule == "lock-contention" && other.share > finding.share &&
                   other.at.function == finding.at.function;
          })) {
        continue;
      }
      finding.saving = finding.share * (1 - 1.0 / cores);
      finding.summary = fmt::format(
          "For {} of the run ({}), one thread {}{}. With {} cores at work, the run could be up to "
          "{} shorter.",
          FormatPercent(time, occupancy.span), FormatNanoseconds(time),
          is_serial ? "works alone while the other cores are idle"
                    : "is still working after the others have finished",
          In(finding.at), cores, FormatPercent(time * (1 - 1.0 / cores), occupancy.span));
      finding.advice =
          is_serial ? "Split this step among the threads too, or overlap it with the parallel work."
                    : "Cut the work into smaller pieces that threads take from a queue, the "
                      "largest first.";
      out.push_back(std::move(finding));
    }
  }

 private:
  static constexpr double kTrace = 0.2;
  /// The last few of the user's functions on a stack.
  using Path = std::array<std::uint32_t, 4>;

  /// How much less than a typical worker each thread got done beside the others. On a busy machine,
  /// a thread that had to wait for its core finishes last with no more work than they.
  std::map<std::int64_t, double> ArrearsOf(std::map<std::int64_t, double> per_thread) const {
    std::vector<double> amounts;
    for (const auto& [thread, value] : per_thread) {
      if (value * workers_ > kTrace * together_) amounts.push_back(value);
    }
    if (amounts.empty()) return {};
    std::ranges::sort(amounts);
    for (auto& [thread, value] : per_thread) value = amounts[amounts.size() / 2] - value;
    return per_thread;
  }

  Path PathOf(StackId own) const {
    Path path{};
    for (std::size_t i = 0; i < path.size() && own != kRootStack; ++i, own = claims_.OwnCaller(own))
      path.at(i) = claims_.Identity(own);
    return path;
  }

  /// A helper that the parallel phase calls too does not name the serial one.
  StackId OutsideSharedCode(StackId own) {
    constexpr int kMostPassed = 8;
    StackId frame = own;
    for (int i = 0; i < kMostPassed && frame != kRootStack; ++i, frame = claims_.OwnCaller(frame)) {
      if (shared_functions_[claims_.Identity(frame)] < kTrace * together_) return frame;
    }
    return own;
  }

  const Narrator& narrator_;
  const Claims& claims_;
  const Scale& scale_;
  absl::flat_hash_map<std::uint32_t, double> shared_functions_;
  double workers_ = 0;
  double alone_ = 0;
  double together_ = 0;
  Bundle serial_;
  Bundle uneven_;
};

}  // namespace

void FindIdleCores(const Narrator& narrator, const Scale& scale, const Schedule& schedule,
                   const IsTaken& is_taken, std::vector<Finding>& out) {
  const Profile& profile = narrator.profile();
  const Table<ThreadId, Doing> doings = DoingsOf(profile, scale.metric());
  struct Candidate {
    Occupancy occupancy;
    int cores = 0;
    std::vector<const Moment*> moments;
  };
  std::map<std::int64_t, double> costs;
  Table<ThreadId, double> costs_of_rows(doings.size());
  const auto counts = [&](const Sample& sample) {
    return sample.metric == scale.metric() && sample.value > 0 && doings[sample.thread].runs();
  };
  for (const Moment& moment : profile.stacks().timeline) {
    if (counts(moment.sample))
      costs_of_rows[moment.sample.thread] += static_cast<double>(moment.sample.value);
  }
  for (const ThreadId row : doings.ids()) costs[schedule.ProcessOf(row)] += costs_of_rows[row];

  std::map<std::int64_t, Candidate> candidates;
  for (const auto& [process, steps] : schedule.steps()) {
    // A server that waits for requests has no need of more cores.
    constexpr double kLeastBusy = 0.8;
    const Occupancy occupancy = OccupancyOf(steps);
    const std::int64_t cpus = profile.info.cpus > 0 ? profile.info.cpus : occupancy.threads;
    const auto cores = static_cast<int>(std::min<std::int64_t>(cpus, occupancy.threads));
    if (cores >= 2 && occupancy.alone + occupancy.together >= kLeastBusy * occupancy.span &&
        occupancy.alone >= kLeastOfRun * occupancy.span &&
        scale.ShareOf(costs[process]) >= kLeastShare) {
      candidates[process] = {occupancy, cores};
    }
  }
  if (candidates.empty()) return;
  for (const Moment& moment : profile.stacks().timeline) {
    if (!counts(moment.sample)) continue;
    const auto candidate = candidates.find(schedule.ProcessOf(moment.sample.thread));
    if (candidate != candidates.end()) candidate->second.moments.push_back(&moment);
  }
  for (const auto& [process, candidate] : candidates) {
    LoneWork(narrator, scale, schedule, candidate.moments, is_taken)
        .Report(candidate.occupancy, candidate.cores, out);
  }
}

}  // namespace fg::explain
