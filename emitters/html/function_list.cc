#include "emitters/html/function_list.h"

#include <map>
#include <utility>

#include "analysis/labels.h"
#include "emitters/flame/frame_names.h"
#include "model/names.h"

namespace fg {

FunctionList::FunctionList(View view)
    : view_(std::move(view)), numbers_(view_.profile->functions.size()) {}

std::int64_t FunctionList::NumberOf(FunctionId function) {
  if (numbers_[function] == 0) {
    functions_.push_back(function);
    numbers_[function] = static_cast<std::uint32_t>(functions_.size());
  }
  return numbers_[function];
}

void FunctionList::Write(DataWriter& json) const {
  constexpr std::size_t kRowCharacters = 56;
  const Profile& profile = *view_.profile;
  std::vector<std::string> labels = DistinctLabels(view_, functions_);
  labels.insert(labels.begin(), "");
  std::vector<std::string> places{""};
  std::map<std::string_view, std::int64_t> place_numbers{{"", 0}};
  const auto number_of = [&](const std::string& place) {
    const auto [entry, added] = place_numbers.try_emplace(place, places.size());
    if (added) places.push_back(place);
    return entry->second;
  };

  std::vector<std::string> names{""};
  std::vector<std::string> frame_labels{""};
  std::vector<std::string> row_labels{""};
  std::vector<std::int64_t> modules{0};
  std::vector<std::int64_t> files{0};
  for (const FunctionId id : functions_) {
    const Function& function = profile.functions[id];
    const std::string& label = labels[numbers_[id]];
    const std::string frame_label = FrameLabel(view_, id);
    names.push_back(function.name == label ? "" : function.name);
    frame_labels.push_back(frame_label == label ? "" : frame_label);
    const std::string row_label = FitLabel(label, kRowCharacters);
    row_labels.push_back(row_label == label ? "" : row_label);
    modules.push_back(number_of(profile.modules[function.module].path));
    files.push_back(number_of(profile.files[function.file]));
  }
  json.Open("functions");
  json.Texts("name", names);
  json.Texts("label", labels);
  json.Texts("frameLabel", frame_labels);
  json.Texts("rowLabel", row_labels);
  json.Packed("module", modules);
  json.Packed("file", files);
  json.Texts("places", places);
  json.EndObject();
}

}  // namespace fg
