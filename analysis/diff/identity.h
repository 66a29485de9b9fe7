#pragma once

#include <span>
#include <string>

#include "analysis/diff/run.h"

namespace fg {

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
