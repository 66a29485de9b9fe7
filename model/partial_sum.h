// A sum in stages, for several machines. A finished sum has decided which modules, metrics and
// functions are one, by the inputs that it saw. A part decides nothing, so however the inputs are
// cut into runs, the parts of those give the very profile that ProfileSum would.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/profile.h"
#include "model/running_sum.h"
#include "model/spellings.h"

namespace fg {

/// The sum of a run of inputs.
struct SumPart {
  Profile rows;  ///< Modules have their Spellings for paths, and metrics for names.
  Table<FunctionId, FunctionPast> pasts;
  /// The modules and metrics of each input that brought a new spelling, in their order.
  std::vector<Profile> newcomers;
  std::map<std::string, std::int64_t> inputs;  ///< How many had each spelling.
};

class PartialSum {
 public:
  /// Both throw Error as AddProfile does.
  void Add(Profile input);
  void Add(const SumPart& part);

  SumPart Finish() &&;

 private:
  /// Keeps the tables of `input` if it has a spelling that is new here.
  void Meet(const Profile& input, const Spellings& spellings);

  RunningSum sum_;
  SumPart part_;
};

/// What ProfileSum gives for the inputs of `part`.
Profile FinishSum(SumPart part, bool keep_builds_apart);

}  // namespace fg
