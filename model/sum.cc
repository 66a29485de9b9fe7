#include "model/sum.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "model/merge.h"
#include "model/metrics.h"
#include "model/names.h"
#include "model/names/module_name.h"
#include "model/names/namesakes.h"
#include "model/names/word_lists.h"
#include "model/units.h"

namespace fg {
namespace {

/// Each process has a map or files of its own for generated code. This names them all after the
/// runtime, as in "/tmp/perf-node.map".
void NameGeneratedCode(Profile& profile) {
  const auto is_of_a_process = [](const Module& module) {
    return module.kind == ModuleKind::kJit &&
           IsAny(StableModuleName(module.path), {"perf.map", "jitted.so"});
  };
  if (std::ranges::none_of(profile.modules, is_of_a_process)) return;
  std::string_view runtime = "jit";
  for (const Module& module : profile.modules) {
    const std::string_view name = Basename(module.path);
    if (IsAny(name, {"node", "nodejs"}) || name.starts_with("libnode.")) runtime = "node";
    if (IsAny(name, {"java", "libjvm.so"})) runtime = "java";
    if (IsAny(name, {"dotnet", "libcoreclr.so"})) runtime = "dotnet";
  }
  for (Module& module : profile.modules) {
    if (is_of_a_process(module))
      module = {.path = fmt::format("/tmp/perf-{}.map", runtime), .kind = module.kind};
  }
}

/// Gives each input's modules the paths under which the sum has them.
class ModuleMatcher {
 public:
  explicit ModuleMatcher(bool keep_builds_apart) : keep_builds_apart_(keep_builds_apart) {}

  void Respell(Profile& profile, ProfileBuilder& sum) {
    NameGeneratedCode(profile);
    std::vector<std::optional<std::size_t>> matches(profile.modules.size());
    claimed_.clear();
    // Surer matches go first, so that a namesake cannot take their place.
    for (const auto match :
         {&ModuleMatcher::ByBuildId, &ModuleMatcher::ByPath, &ModuleMatcher::ByName}) {
      for (const ModuleId id : profile.modules.ids()) {
        std::optional<std::size_t>& found = matches[Index(id)];
        if (id != kNoModule && !found) found = (this->*match)(profile.modules[id]);
        if (found) claimed_.insert(*found);
      }
    }
    Table<ModuleId, char> is_other_build(profile.modules.size());
    for (const ModuleId id : profile.modules.ids()) {
      if (id == kNoModule) continue;
      Module& module = profile.modules[id];
      Module& first = known_[matches[Index(id)] ? *matches[Index(id)] : Remember(module)];
      if (AreOtherBuilds(module, first)) {
        is_other_build[id] = 1;
        sum.Report(
            DiagnosticCode::kMixedBuilds,
            fmt::format(
                "the inputs hold different builds of {}, whose functions are summed by name; "
                "--keep-builds-apart gives each build its own",
                StableModuleName(first.path)));
      }
      if (first.build_id.empty()) first.build_id = module.build_id;
      module.path = first.path;
    }
    if (std::ranges::count(is_other_build, 1) > 0) ForgetAddresses(is_other_build, profile);
  }

 private:
  using Match = std::optional<std::size_t>;

  /// perf pads a build id of 16 bytes to 20.
  static bool AreOtherBuilds(const Module& a, const Module& b) {
    return a.kind != ModuleKind::kJit && !a.build_id.starts_with(b.build_id) &&
           !b.build_id.starts_with(a.build_id);
  }

  /// They would be looked up in the first build.
  static void ForgetAddresses(const Table<ModuleId, char>& of, Profile& profile) {
    for (Frame& frame : profile.frames) {
      if (of[profile.functions[frame.function].module] == 0) continue;
      frame.address_kind = AddressKind::kNone;
      frame.address = 0;
    }
  }

  Match ByBuildId(const Module& module) {
    const auto found = by_build_id_.find(module.build_id);
    return found == by_build_id_.end() ? Match() : found->second;
  }

  Match ByPath(const Module& module) {
    const auto found = by_path_.find(module.path);
    if (found == by_path_.end()) return {};
    return keep_builds_apart_ && AreOtherBuilds(module, known_[found->second]) ? Match()
                                                                               : found->second;
  }

  Match ByName(const Module& module) {
    const auto found = by_name_.find(StableModuleName(module.path));
    if (found == by_name_.end() || keep_builds_apart_ || claimed_.contains(found->second))
      return {};
    return found->second;
  }

  std::size_t Remember(Module module) {
    if (module.kind == ModuleKind::kJit && by_path_.contains(module.path))
      return by_path_[module.path];
    by_name_.try_emplace(StableModuleName(module.path), known_.size());
    if (by_path_.contains(module.path)) module.path += fmt::format(" ({:.8})", module.build_id);
    by_path_.try_emplace(module.path, known_.size());
    if (!module.build_id.empty()) by_build_id_.try_emplace(module.build_id, known_.size());
    known_.push_back(std::move(module));
    return known_.size() - 1;
  }

  bool keep_builds_apart_;
  std::vector<Module> known_;
  absl::flat_hash_map<std::string, std::size_t> by_build_id_, by_path_, by_name_;
  absl::flat_hash_set<std::size_t> claimed_;  ///< By a module of the input at hand.
};

/// An event's name without modifiers, and whether it counts only in user space or only outside.
std::pair<std::string_view, char> EventOf(std::string_view name) {
  const std::string_view plain = WithoutModifiers(name);
  const std::string_view modifiers = name.substr(plain.size());
  const std::string_view letters = modifiers.substr(modifiers.find_last_of(":/") + 1);
  const bool user = Contains(letters, "u");
  return {plain == "task-clock" ? "cpu-clock" : plain, user == Contains(letters, "k") ? ' '
                                                       : user                         ? 'u'
                                                                                      : 'k'};
}

/// Without privileges perf counts only in user space, and says so by a modifier.
bool IsSameEvent(const Metric& a, const Metric& b) {
  const auto [event_a, space_a] = EventOf(a.name);
  const auto [event_b, space_b] = EventOf(b.name);
  return a.unit == b.unit && event_a == event_b && (space_a == 'k') == (space_b == 'k');
}

void RespellMetrics(Profile& profile, const Profile& sum) {
  const auto has = [](const Profile& holder, const Metric& metric) {
    return std::ranges::count(holder.metrics, metric.name, &Metric::name) > 0;
  };
  for (Metric& metric : profile.metrics) {
    if (has(sum, metric)) continue;
    const auto same = std::ranges::find_if(sum.metrics, [&](const Metric& known) {
      return IsSameEvent(metric, known) && !has(profile, known);
    });
    if (same != sum.metrics.end()) metric.name = same->name;
  }
}

/// Finds the functions of one name and module that differ only in how the inputs tell their file.
class FileMatcher {
 public:
  /// `functions` are the ids in `sum` of one input's functions.
  void Add(const Table<FunctionId, FunctionId>& functions, const Profile& sum) {
    ++input_;
    if (sum.files.size() == 1) return;  // Such functions join their groups once there are files.
    while (groups_of_.size() < sum.functions.size()) {
      const Function& function = sum.functions[static_cast<FunctionId>(groups_of_.size())];
      const std::string_view file = Basename(sum.files[function.file]);
      groups_of_.Add({GroupOf(function, "/"), GroupOf(function, file)});
    }
    for (const FunctionId id : functions) {
      for (const std::uint32_t index : {groups_of_[id].by_name, groups_of_[id].by_file}) {
        Group& group = groups_[index];
        group.has_namesakes |= group.input == input_ && group.member != id;
        group.input = input_;
        group.member = id;
      }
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

struct ProfileSum::State {
  ModuleMatcher modules;
  FileMatcher files;
  ProfileBuilder sum = ProfileBuilder();
  Table<FunctionId, std::int64_t> first_inputs;  ///< Which input brought each function.
  std::int64_t without_default = 0;  ///< Inputs that lack the first one's default metric.
};

ProfileSum::ProfileSum(bool keep_builds_apart)
    : state_(new State{ModuleMatcher(keep_builds_apart)}) {}

ProfileSum::~ProfileSum() = default;

void ProfileSum::Add(Profile& profile) {
  ProfileBuilder& sum = state_->sum;
  state_->modules.Respell(profile, sum);
  RespellMetrics(profile, sum.profile());
  const TableMap map = AddProfile(profile, sum);
  state_->first_inputs.resize(sum.profile().functions.size(), sum.info().inputs);
  state_->files.Add(map.functions, sum.profile());
  if (std::ranges::count(map.metrics, sum.info().default_metric) == 0)
    state_->without_default += profile.info.inputs;
}

Profile ProfileSum::Finish() && {
  Profile sum = std::move(state_->sum).Finish();
  if (state_->without_default > 0) {
    const Metric& metric = sum.metrics[sum.info.default_metric];
    Report(sum, {DiagnosticCode::kPartNotShown,
                 fmt::format("{} of {} did not record {} in {}, and so add nothing to its total",
                             state_->without_default, Plural(sum.info.inputs, "input"), metric.name,
                             metric.unit),
                 state_->without_default});
  }
  const bool files_changed = state_->files.Respell(sum);
  if (RestoreSignatures(state_->first_inputs, sum) || files_changed) Rebuild(sum);
  AgreeOnNamesakes({&sum, 1});
  return sum;
}

void ForgetTimesAndIds(Profile& profile) {
  profile.activity = {};
  if (!profile.has_stacks()) return;
  profile.stacks().timeline = {};
  for (Thread& thread : profile.threads) thread.pid = thread.tid = std::nullopt;
  Rebuild(profile);
}

}  // namespace fg
