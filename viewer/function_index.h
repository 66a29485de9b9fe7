#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/view.h"
#include "viewer/choice.h"

namespace fg::viewer {

/// The labels of a view's functions, and ways to find and order them.
class FunctionIndex {
 public:
  explicit FunctionIndex(View view);
  /// For a view that has the functions of `first` and perhaps a few more, such as "[other code]".
  FunctionIndex(const FunctionIndex& first, View view);

  const Profile& tables() const { return *view_.profile; }

  const std::string& Label(FunctionId function) const { return labels_[Index(function)]; }
  std::string Module(FunctionId function) const;

  /// Leaves the `functions` whose name has what was typed, or whose module is called that.
  void KeepMatches(const std::string& search, std::vector<FunctionId>& functions) const;

  void SortByName(std::vector<FunctionId>& functions) const;

  /// Where `wanted` is among `functions`; else 0.
  int PlaceOf(const std::optional<FunctionName>& wanted,
              const std::vector<FunctionId>& functions) const;

  std::size_t size() const { return labels_.size(); }

 private:
  View view_;
  std::vector<std::string> labels_;
  /// Without template arguments, as a narrow column shows them; empty if that is the label.
  std::vector<std::string> short_labels_;
};

}  // namespace fg::viewer
