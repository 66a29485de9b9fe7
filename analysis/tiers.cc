#include "analysis/tiers.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/filters/rename.h"
#include "base/parallel_rows.h"
#include "model/names/familiar.h"

namespace fg {

View WithTiersJoined(View view, bool only_for_graph) {
  if (!view.familiar_names) return view;
  const Profile& profile = *view.profile;
  const std::vector<std::string> names = TextOfEachRow(profile.functions.size(), [&](auto row) {
    const Function& function = profile.functions[static_cast<FunctionId>(row)];
    return FamiliarName(profile, function, /*in_full=*/true).value_or("");
  });
  absl::flat_hash_map<std::tuple<absl::string_view, ModuleId, FileId>, FunctionId> first_with_name;
  std::vector<std::pair<FunctionId, FunctionId>> joins;
  for (const FunctionId id : profile.functions.ids()) {
    const Function& function = profile.functions[id];
    if (names[Index(id)].empty()) continue;
    const auto [first, added] =
        first_with_name.try_emplace({names[Index(id)], function.module, function.file}, id);
    if (!added) joins.emplace_back(id, first->second);
  }
  if (!first_with_name.empty()) {
    for (const FunctionId id : profile.functions.ids()) {
      const Function& plain = profile.functions[id];
      const auto alias = first_with_name.find({plain.name, plain.module, plain.file});
      if (alias != first_with_name.end() && alias->second != id)
        joins.emplace_back(id, alias->second);
    }
  }
  if (joins.empty()) return view;
  Profile joined = profile;
  JoinFunctions(joined, joins, only_for_graph);
  view.profile = std::make_shared<const Profile>(std::move(joined));
  return view;
}

View WithScriptLinesJoined(View view) {
  const auto is_line = [](const Function& function) {
    return SplitLocation(function.name).has_value();
  };
  if (std::ranges::none_of(view.profile->functions, is_line)) return view;
  Profile profile = *view.profile;
  absl::flat_hash_map<std::string, FileId> files;
  for (Frame& frame : profile.frames) {
    Function& function = profile.functions[frame.function];
    const std::optional<LocatedName> located = SplitLocation(function.name);
    if (!located) continue;
    if (function.file == kNoFile) {
      const auto [file, added] = files.try_emplace(std::string(located->file));
      if (added) file->second = profile.files.Add(file->first);
      function.file = file->second;
    }
    if (frame.line == 0) frame.line = located->line;
  }
  Regroup(profile, Grouping::kFunction);
  view.profile = std::make_shared<const Profile>(std::move(profile));
  auto history = std::make_shared<View::History>(*view.history);
  history->hosts.clear();  // Ids have changed.
  view.history = std::move(history);
  return view;
}

}  // namespace fg
