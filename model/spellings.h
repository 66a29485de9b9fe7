// Which modules, and which metrics, of different inputs are one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "model/builder.h"
#include "model/profile.h"

namespace fg {

/// Each process has a map or files of its own for generated code. This names them all after the
/// runtime, as in "/tmp/perf-node.map".
void NameGeneratedCode(Profile& profile);

/// A spelling is how an input tells a module or a metric, and what namesakes it has there. These
/// are the spellings of one input's rows, as keys that are the same on any machine.
struct Spellings {
  Table<ModuleId, std::string> modules;
  Table<MetricId, std::string> metrics;
};

Spellings SpellingsOf(const Profile& profile);

/// Decides what a spelling stands for when it is first met, and keeps to that. So the inputs that
/// bring no new spelling decide nothing, and can be added up elsewhere.
class SpellingMatcher {
 public:
  explicit SpellingMatcher(bool keep_builds_apart);
  ~SpellingMatcher();

  /// Looks only at the modules and metrics of `input`.
  void Learn(const Profile& input, const Spellings& spellings);

  /// Gives rows the names under which the sum has them. Throws Error for a spelling not learnt.
  void Respell(Profile& profile, const Spellings& spellings) const;

  /// Counts `inputs` more that had this spelling.
  void Count(const std::string& spelling, std::int64_t inputs);

  /// Tells of the inputs that had other builds, or lacked the default metric.
  void ReportMismatches(ProfileBuilder& sum) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg
