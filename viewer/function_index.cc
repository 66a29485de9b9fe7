#include "viewer/function_index.h"

#include <algorithm>
#include <utility>

#include "analysis/labels.h"
#include "base/text.h"
#include "viewer/search.h"

namespace fg::viewer {

FunctionIndex::FunctionIndex(View view) : view_(std::move(view)) {
  std::vector<FunctionId> all;
  all.reserve(view_.profile->functions.size());
  for (const FunctionId id : view_.profile->functions.ids()) all.push_back(id);
  labels_ = DistinctLabels(view_, all);
  for (const FunctionId id : all) {
    std::string label = StyleName(tables().functions[id].name, NameStyle::kShort);
    short_labels_.push_back(label == Label(id) ? "" : std::move(label));
  }
}

FunctionIndex::FunctionIndex(const FunctionIndex& first, View view)
    : view_(std::move(view)), labels_(first.labels_), short_labels_(first.short_labels_) {
  while (size() < tables().functions.size()) {
    labels_.push_back(FunctionLabel(view_, FunctionId{static_cast<std::uint32_t>(size())}));
    short_labels_.emplace_back();
  }
}

std::string FunctionIndex::Module(FunctionId function) const {
  const Profile& profile = *view_.profile;
  return std::string(Basename(profile.modules[profile.functions[function].module].path));
}

void FunctionIndex::KeepMatches(const std::string& search,
                                std::vector<FunctionId>& functions) const {
  if (search.empty()) return;
  const Profile& profile = *view_.profile;
  // Types among the arguments would match far more than the user means.
  const bool in_arguments = Contains(search, "(");
  const auto matches = [&](const Search& wanted, FunctionId id) {
    const Function& function = profile.functions[id];
    const std::string& short_label = short_labels_[Index(id)];
    return wanted.FoundIn(Label(id)) || (!short_label.empty() && wanted.FoundIn(short_label)) ||
           (in_arguments && wanted.FoundIn(function.name)) ||
           Basename(profile.modules[function.module].path) == search;
  };
  const Search best = Search::Best(search, [&](const Search& wanted) {
    return std::ranges::any_of(functions, [&](FunctionId id) { return matches(wanted, id); });
  });
  std::erase_if(functions, [&](FunctionId id) { return !matches(best, id); });
}

void FunctionIndex::SortByName(std::vector<FunctionId>& functions) const {
  std::ranges::sort(functions, [&](FunctionId a, FunctionId b) { return Label(a) < Label(b); });
}

int FunctionIndex::PlaceOf(const std::optional<FunctionName>& wanted,
                           const std::vector<FunctionId>& functions) const {
  const std::optional<FunctionId> id = wanted ? wanted->In(*view_.profile) : std::nullopt;
  const auto found = id ? std::ranges::find(functions, *id) : functions.end();
  return found == functions.end() ? 0 : static_cast<int>(found - functions.begin());
}

}  // namespace fg::viewer
