#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "model/builder.h"
#include "model/profile.h"

namespace fg {

/// What the inputs of a sum showed of a function, and the sum itself does not.
struct FunctionPast {
  std::int64_t first_input = 0;  ///< How many had been added once it was there.
  bool shared_name = false;      ///< One input had two functions of its name and module.
  bool shared_file = false;      ///< Likewise, whose files had the base name of its own.
};

/// Adds up profiles whose modules and metrics are spelt alike already. Which of their functions
/// are one is left to the end, when all have been seen.
class RunningSum {
 public:
  RunningSum();
  ~RunningSum();

  /// `spellings` are the Spellings that its modules had. Throws Error as AddProfile does.
  void Add(const Profile& input, const Table<ModuleId, std::string>& spellings);
  /// Adds what another RunningSum's Pause gave, as if its inputs came one by one.
  void Add(const Profile& paused, const Table<FunctionId, FunctionPast>& pasts);

  ProfileBuilder& builder();

  /// The sum so far, with no function joined to another.
  Profile Pause(Table<FunctionId, FunctionPast>& pasts) &&;
  Profile Finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg
