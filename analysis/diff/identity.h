#pragma once

#include <span>
#include <string>

#include "analysis/diff/diff_options.h"
#include "analysis/diff/run.h"

namespace fg {

/// Stands for what has no place among the shared functions.
inline constexpr FunctionId kNoFunction{UINT32_MAX};

/// The functions that all runs share: one row for a function, whatever each build calls it.
struct Catalog {
  struct Entry {
    Sides<bool> is_on;
    bool is_command = false;  ///< The root frame of a process, not a function.
    std::string former_name;  ///< Its name before the change, if that was another.
  };

  /// Functions, modules and files, as they are after the change, for labels. It has no costs.
  View view;
  Table<FunctionId, Entry> entries;

  [[nodiscard]] const Profile& tables() const { return *view.profile; }
};

/// Works out which functions are the same, and sets each run's shared ids. The runs must have their
/// subtrees.
Catalog Identify(std::span<Run> runs, const DiffOptions& options);

}  // namespace fg
