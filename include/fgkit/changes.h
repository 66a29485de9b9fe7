// What differs between two sets of profiles. <fgkit/diff.h> adds files and pictures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fgkit/filter.h"
#include "model/profile.h"

namespace fg {

/// Which way a cost moved. What noise could explain is kSame.
enum class Verdict : std::uint8_t { kSame, kMore, kLess, kNew, kGone };

/// How one cost moved. Values are means per run.
struct Change {
  double before = 0;
  double after = 0;
  double margin = 0;  ///< The true difference lies within this of delta().
  Verdict verdict = Verdict::kSame;

  [[nodiscard]] double delta() const { return after - before; }
};

/// A real change must also reach both of these to get a verdict. They are fractions.
struct LeastEffect {
  double of_itself = 0.01;
  double of_total = 0.0001;
};

/// How two sets of profiles are compared.
struct DiffOptions {
  Transforms transforms;     ///< For every run.
  bool normalize = false;    ///< Compare shares of each run's whole.
  bool exact = false;        ///< The costs hold no noise, whatever the format suggests.
  bool exact_names = false;  ///< Pair only functions of the very same name, and line nothing up.
  bool strip_hex = false;    ///< Mask addresses in names.
  LeastEffect least;
  /// In percent of the whole before: Diff::WorstRegression gives only what is larger. A low limit
  /// lowers the least effect with it.
  std::optional<double> fail_over;
  /// The units of work, such as requests, by which costs are divided: one number for each side, or
  /// one for each run. Empty to compare whole runs.
  std::vector<double> per;
  bool ignore_failure = false;  ///< Compare even if some commands failed and others did not.
  /// Says that stacks will be drawn, so that those of call graphs are estimated meanwhile.
  bool prepare_stacks = false;
  int jobs = 0;  ///< Zero for all cores.
};

/// Costs are in the metric's unit or, where shares are compared, fractions of the whole.
struct FunctionChange {
  std::string name;
  std::string module;
  std::string file;
  Verdict verdict = Verdict::kSame;  ///< Of the inclusive cost or, failing that, of the self cost.
  Change self;
  Change inclusive;
};

/// A real change for the worse.
struct Regression {
  std::string function;  ///< Empty for the total.
  double percent = 0;    ///< Of the whole before the change; infinite if that is zero.
  std::string origin;    ///< The function whose self cost really worsened most; empty if none did.
  std::string message;   ///< All that, ready to print.
};

struct Comparison;

/// The outcome of a comparison. Copies are cheap.
class Diff {
 public:
  explicit Diff(std::shared_ptr<const Comparison> comparison);

  [[nodiscard]] const Metric& metric() const;
  [[nodiscard]] Change total() const;  ///< Valued as in FunctionChange.

  /// In nanoseconds of real time, if every run recorded it.
  [[nodiscard]] std::optional<Change> elapsed() const;

  /// The functions that have a verdict, in the order of fg-diff's table.
  [[nodiscard]] std::vector<FunctionChange> Changes() const;

  /// The largest one, if any is past DiffOptions::fail_over.
  [[nodiscard]] std::optional<Regression> WorstRegression() const;

  /// A verdict in words that fit the metric: "slower" of time, "larger" of bytes.
  [[nodiscard]] std::string WordFor(Verdict verdict) const;

  /// What the user should hear about the runs.
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const;

  /// For fgkit's own emitters.
  [[nodiscard]] const Comparison& comparison() const { return *comparison_; }

 private:
  std::shared_ptr<const Comparison> comparison_;
};

/// One run that is yet to be read.
struct RunSource {
  std::string name;  ///< For messages.
  /// Called once a comparison, from any thread. `jobs` is how many threads it may use.
  std::function<Profile(int jobs)> read;
};

/// Reads a few runs at a time, and keeps what they share only once. Each side needs a run.
/// Throws Error if the runs cannot be compared.
Diff CompareSources(std::vector<RunSource> before, std::vector<RunSource> after,
                    const DiffOptions& options = {});

/// The same for runs that are in memory.
Diff CompareProfiles(std::vector<Profile> before, std::vector<Profile> after,
                     const DiffOptions& options = {});

/// The same for folded stacks with two counts. Throws UsageError for any other profile.
Diff CompareColumns(const Profile& columns, const DiffOptions& options = {});

/// When to give up on a clear answer. The time never allows fewer than three rounds.
struct Budget {
  std::size_t rounds = 30;
  double seconds = 60;
};

struct Rounds {
  Diff diff;
  std::size_t count = 0;
  /// The total or the elapsed time has surely changed, or the total is surely within
  /// DiffOptions::fail_over, else 3%, of what it was.
  bool is_clear = false;
};

/// Has `record` make a run of each side in turn, counting rounds from 1, until the answer is clear
/// or the budget is spent.
Rounds CompareInRounds(const std::function<RunSource(bool after, std::size_t round)>& record,
                       const Budget& budget, const DiffOptions& options = {});

/// What an emitter draws of a diff.
struct DiffView {
  Diff diff;
  Thresholds thresholds;                  ///< What is under them on both sides is pruned.
  std::optional<std::size_t> node_count;  ///< As in View.
};

}  // namespace fg
