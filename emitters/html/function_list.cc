#include "emitters/html/function_list.h"

#include <map>
#include <string>
#include <utility>

#include "analysis/labels.h"
#include "emitters/html/short_paths.h"
#include "model/names.h"
#include "model/names/code_kind.h"

namespace fg {

FunctionList::FunctionList(View view)
    : view_(std::move(view)), numbers_(view_.profile->functions.size()) {}

std::int64_t FunctionList::NumberOf(FunctionId function) {
  if (numbers_[function] == 0) {
    numbers_[function] = static_cast<std::uint32_t>(kFirst + functions_.size());
    functions_.push_back(function);
  }
  return numbers_[function];
}

void FunctionList::Write(DataWriter& json) const {
  constexpr std::size_t kRowCharacters = 56;
  const Profile& profile = *view_.profile;
  std::vector<std::string> labels = DistinctLabels(view_, functions_);
  labels.insert(labels.begin(), kReportPlaceholders.begin(), kReportPlaceholders.end());
  labels.insert(labels.begin(), "");
  std::vector<std::string> places{""};
  std::map<std::string_view, std::int64_t> place_numbers{{"", 0}};
  const auto number_of = [&](const std::string& place) {
    const auto [entry, added] = place_numbers.try_emplace(place, places.size());
    if (added) places.push_back(ShortPath(place));
    return entry->second;
  };

  std::vector<std::string> names(kFirst);
  std::vector<std::string> row_labels(kFirst);
  std::vector<std::int64_t> modules(kFirst);
  std::vector<std::int64_t> files(kFirst);
  std::vector<std::int64_t> kinds(kFirst, static_cast<std::int64_t>(CodeKind::kUnknown));
  std::vector<std::int64_t> own(kFirst);
  for (const FunctionId id : functions_) {
    const Function& function = profile.functions[id];
    const std::string& label = labels[numbers_[id]];
    names.push_back(function.name == label ? "" : function.name);
    const std::string row_label = FitLabel(label, kRowCharacters);
    row_labels.push_back(row_label == label ? "" : row_label);
    modules.push_back(number_of(profile.modules[function.module].path));
    files.push_back(number_of(profile.files[function.file]));
    const CodeKind kind = KindOfFunction(profile, id);
    kinds.push_back(static_cast<std::int64_t>(kind));
    own.push_back(IsOwnFunction(profile, id, kind) ? 1 : 0);
  }
  json.Open("functions");
  json.Texts("name", names);
  json.Texts("label", labels);
  json.Texts("rowLabel", row_labels);
  json.Packed("module", modules);
  json.Packed("file", files);
  json.Packed("kind", kinds);
  json.Packed("own", own);
  json.Texts("places", places);
  json.EndObject();
  json.Packed("functionOfId", std::vector<std::int64_t>(numbers_.begin(), numbers_.end()));
}

}  // namespace fg
