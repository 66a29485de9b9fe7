#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sampler/cohort.h"
#include "sampler/departures.h"
#include "sampler/sample.h"
#include "sampler/thread_ledger.h"

namespace fg {

/// Gives a sink one recording as a series of whole ones, each with its own Start and Finish.
///
/// Samples come late, so those of later periods wait here while the present one is completed. A
/// stretch of time is divided at each border. A sample whose period is over goes to the present
/// one.
class PeriodCutter final : public SampleSink {
 public:
  explicit PeriodCutter(SampleSink& next) : next_(next) {}

  void Start(const RecordingStart& start) override;
  void Add(const UnwoundSample& sample) override;
  void AddActivity(const ActivityRow& row) override;
  void Checkpoint() override { next_.Checkpoint(); }
  /// Ends the present period.
  void Finish(const RecordingEnd& end) override { next_.Finish(end); }

  /// Another period begins at `time`, which is `date` on the calendar. Say so before its samples.
  void AddBorder(std::int64_t time, std::int64_t date) { later_.push_back({time, date}); }
  /// After Finish: starts the period at the first border.
  void StartNext();

  /// Of the present period.
  const SampleCounts& counts() const { return counts_; }

  /// Returns their ids.
  std::vector<std::int32_t> ForgetEndedProcesses(Departures& departures);
  /// Adds those of the samples that wait.
  void ListModules(ModulesInUse& modules) const;

 private:
  struct LaterPeriod {
    std::int64_t began = 0;
    std::int64_t date = 0;
    std::vector<Look> samples;
    std::vector<ActivityRow> rows;
  };
  struct Program {
    std::optional<Process> row;
    bool is_shown = false;  ///< In the present period.
  };

  /// Periods are numbered from the present one, which is zero.
  std::size_t PeriodAt(std::int64_t time) const;
  std::int64_t BeginningOf(std::size_t period) const;
  void Put(std::size_t period, const UnwoundSample& sample);
  void PutRow(std::size_t period, const ActivityRow& row);

  SampleSink& next_;
  RecordingStart start_;
  std::int64_t began_ = 0;
  SampleCounts counts_;
  std::deque<LaterPeriod> later_;
  std::unordered_map<std::int32_t, Program> programs_;
};

}  // namespace fg
