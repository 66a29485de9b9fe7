#pragma once

#include <optional>
#include <string>

#include "model/profile.h"

namespace fg::viewer {

/// A function, in terms that hold from one profile of a program to the next.
struct FunctionName {
  std::string name;
  std::string module;
  std::string file;

  static FunctionName Of(const Profile& profile, FunctionId id);
  std::optional<FunctionId> In(const Profile& profile) const;
  bool operator==(const FunctionName&) const = default;
};

/// The part of a profile that the user has chosen to see. The default is all of it.
struct Choice {
  std::string metric;  ///< Empty for the one on the command line.
  std::string thread;  ///< A name that the list of threads gives; empty for all.
  std::optional<FunctionName> focus;
  bool my_code = false;
  bool operator==(const Choice&) const = default;
};

}  // namespace fg::viewer
