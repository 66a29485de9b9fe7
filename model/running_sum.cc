#include "model/running_sum.h"

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/text.h"
#include "model/merge.h"
#include "model/names.h"
#include "model/names/namesakes.h"

namespace fg {
namespace {

/// Finds the functions of one name and module that differ only in how the inputs tell their file.
class FileMatcher {
 public:
  /// `functions` are the ids in `sum` of the functions of `input`. Each spelling of a module counts
  /// as an input of its own, since a part of a sum cannot know which of them will be joined.
  void Add(const Profile& input, const Table<ModuleId, std::string>& spellings,
           const Table<FunctionId, FunctionId>& functions, const Profile& sum) {
    if (!GroupNewFunctions(sum)) return;
    absl::flat_hash_map<std::string_view, std::vector<FunctionId>> modules;
    for (const FunctionId id : functions.ids())
      modules[spellings[input.functions[id].module]].push_back(functions[id]);
    for (const auto& [spelling, members] : modules) AddMembers(members);
  }

  /// The same for a sum of several, which has no say in what one input tells apart.
  void Add(const Table<FunctionId, FunctionId>& functions,
           const Table<FunctionId, FunctionPast>& pasts, const Profile& sum) {
    if (!GroupNewFunctions(sum)) return;
    for (const FunctionId id : functions.ids()) {
      const auto [by_name, by_file] = groups_of_[functions[id]];
      groups_[by_name].has_namesakes |= pasts[id].shared_name;
      groups_[by_file].has_namesakes |= pasts[id].shared_file;
    }
  }

  void TellNamesakes(Table<FunctionId, FunctionPast>& pasts) const {
    for (const FunctionId id : groups_of_.ids()) {
      pasts[id].shared_name = groups_[groups_of_[id].by_name].has_namesakes;
      pasts[id].shared_file = groups_[groups_of_[id].by_file].has_namesakes;
    }
  }

  /// Returns whether rows have become equal. Scripts have no module, and the same few file names
  /// in every package, so they stay as they are.
  bool Respell(Profile& sum) const {
    std::vector<FileId> first_file(groups_.size(), kNoFile);
    std::vector<bool> has_several(groups_.size());
    for (const FunctionId id : groups_of_.ids()) {
      const FileId file = sum.functions[id].file;
      const auto [by_name, by_file] = groups_of_[id];
      if (file == kNoFile || first_file[by_file] != kNoFile) continue;
      first_file[by_file] = file;
      has_several[by_name] = std::exchange(first_file[by_name], file) != kNoFile;
    }
    bool changed = false;
    for (const FunctionId id : groups_of_.ids()) {
      Function& function = sum.functions[id];
      const std::uint32_t group =
          function.file == kNoFile ? groups_of_[id].by_name : groups_of_[id].by_file;
      if (function.module == kNoModule || groups_[group].has_namesakes || has_several[group])
        continue;
      changed |= std::exchange(function.file, first_file[group]) != first_file[group];
    }
    return changed;
  }

 private:
  struct Group {
    std::size_t input = 0;  ///< The last that had a member.
    FunctionId member{};
    bool has_namesakes = false;  ///< Some input had two.
  };

  struct Groups {
    std::uint32_t by_name = 0;
    std::uint32_t by_file = 0;  ///< And by name.
  };

  void AddMembers(const std::vector<FunctionId>& members) {
    ++input_;
    for (const FunctionId id : members) {
      for (const std::uint32_t index : {groups_of_[id].by_name, groups_of_[id].by_file}) {
        Group& group = groups_[index];
        group.has_namesakes |= group.input == input_ && group.member != id;
        group.input = input_;
        group.member = id;
      }
    }
  }

  /// Does nothing, and says so, until there are files.
  bool GroupNewFunctions(const Profile& sum) {
    if (sum.files.size() == 1) return false;
    while (groups_of_.size() < sum.functions.size()) {
      const Function& function = sum.functions[static_cast<FunctionId>(groups_of_.size())];
      const std::string_view file = Basename(sum.files[function.file]);
      groups_of_.Add({GroupOf(function, "/"), GroupOf(function, file)});
    }
    return true;
  }

  std::uint32_t GroupOf(const Function& function, std::string_view file) {
    const auto [entry, added] =
        index_.try_emplace({function.name, function.module, std::string(file)}, groups_.size());
    if (added) groups_.emplace_back();
    return entry->second;
  }

  std::size_t input_ = 0;
  std::vector<Group> groups_;
  Table<FunctionId, Groups> groups_of_;
  absl::flat_hash_map<std::tuple<std::string, ModuleId, std::string>, std::uint32_t> index_;
};

/// perf script prints C++ names without their arguments or files. This makes such a function the
/// one of its module that has its name and a signature, if there is just one and another input
/// brought it. Returns whether rows have become equal.
bool RestoreSignatures(const Table<FunctionId, std::int64_t>& first_inputs, Profile& sum) {
  absl::flat_hash_map<std::pair<std::string, ModuleId>, std::optional<FunctionId>> only;
  std::vector<FunctionId> bare;
  for (const FunctionId id : first_inputs.ids()) {
    const Function& function = sum.functions[id];
    if (function.module == kNoModule) continue;
    std::string plain = StyleName(Demangle(function.name), NameStyle::kNoArguments);
    if (plain == function.name) {
      if (function.file == kNoFile) bare.push_back(id);
      continue;
    }
    const auto [entry, added] = only.try_emplace({std::move(plain), function.module}, id);
    if (!added && entry->second && sum.functions[*entry->second] != function) entry->second.reset();
  }
  bool changed = false;
  for (const FunctionId id : bare) {
    const auto found = only.find(std::pair(sum.functions[id].name, sum.functions[id].module));
    if (found == only.end() || !found->second || first_inputs[*found->second] == first_inputs[id])
      continue;
    sum.functions[id] = sum.functions[*found->second];
    changed = true;
  }
  return changed;
}

}  // namespace

struct RunningSum::State {
  ProfileBuilder sum = ProfileBuilder();
  FileMatcher files;
  Table<FunctionId, std::int64_t> first_inputs;  ///< Which input brought each function.
  /// The first that any input told of each function. The builder keeps the last.
  Table<FunctionId, std::pair<Language, ModuleKind>> facts;

  TableMap Add(const Profile& profile) {
    TableMap map = AddProfile(profile, sum);
    facts.resize(sum.profile().functions.size());
    for (const FunctionId id : map.functions.ids()) {
      auto& [language, origin] = facts[map.functions[id]];
      if (language == Language::kUnknown) language = profile.functions[id].language;
      if (origin == ModuleKind::kUnknown) origin = profile.functions[id].origin;
    }
    return map;
  }

  Profile Take() {
    Profile profile = std::move(sum).Finish();
    for (const FunctionId id : facts.ids())
      std::tie(profile.functions[id].language, profile.functions[id].origin) = facts[id];
    return profile;
  }
};

RunningSum::RunningSum() : state_(std::make_unique<State>()) {}
RunningSum::~RunningSum() = default;

void RunningSum::Add(const Profile& input, const Table<ModuleId, std::string>& spellings) {
  ProfileBuilder& sum = state_->sum;
  const TableMap map = state_->Add(input);
  state_->first_inputs.resize(sum.profile().functions.size(), sum.info().inputs);
  state_->files.Add(input, spellings, map.functions, sum.profile());
}

void RunningSum::Add(const Profile& paused, const Table<FunctionId, FunctionPast>& pasts) {
  ProfileBuilder& sum = state_->sum;
  const std::int64_t before = sum.profile().metrics.empty() ? 0 : sum.info().inputs;
  const TableMap map = state_->Add(paused);
  for (const FunctionId id : pasts.ids()) {
    if (!state_->first_inputs.has(map.functions[id]))
      state_->first_inputs.Add(CheckedAdd(before, pasts[id].first_input));
  }
  state_->files.Add(map.functions, pasts, sum.profile());
}

ProfileBuilder& RunningSum::builder() { return state_->sum; }

Profile RunningSum::Pause(Table<FunctionId, FunctionPast>& pasts) && {
  pasts = {};
  for (const std::int64_t input : state_->first_inputs) pasts.Add({input});
  state_->files.TellNamesakes(pasts);
  return state_->Take();
}

Profile RunningSum::Finish() && {
  Profile sum = state_->Take();
  const bool files_changed = state_->files.Respell(sum);
  if (RestoreSignatures(state_->first_inputs, sum) || files_changed) Rebuild(sum);
  AgreeOnNamesakes({&sum, 1});
  return sum;
}

}  // namespace fg
