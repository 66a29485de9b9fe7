#include "model/spellings.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/errors.h"
#include "base/text.h"
#include "model/metrics.h"
#include "model/names/module_name.h"
#include "model/names/word_lists.h"
#include "model/units.h"

namespace fg {
namespace {

/// Finds which of the sum's modules each of an input's is.
class ModuleMatcher {
 public:
  using Match = std::optional<std::size_t>;

  explicit ModuleMatcher(bool keep_builds_apart) : keep_builds_apart_(keep_builds_apart) {}

  /// Fills in the `matches` that are missing, where the sum has the module.
  void Find(const Table<ModuleId, Module>& modules, Table<ModuleId, Match>& matches) {
    claimed_.clear();
    // Surer matches go first, so that a namesake cannot take their place.
    for (const auto match :
         {&ModuleMatcher::ByBuildId, &ModuleMatcher::ByPath, &ModuleMatcher::ByName}) {
      for (const ModuleId id : modules.ids()) {
        Match& found = matches[id];
        if (id != kNoModule && !found) found = (this->*match)(modules[id]);
        if (found) claimed_.insert(*found);
      }
    }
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

  Module& operator[](std::size_t known) { return known_[known]; }

  /// perf pads a build id of 16 bytes to 20.
  static bool AreOtherBuilds(const Module& a, const Module& b) {
    return a.kind != ModuleKind::kJit && !a.build_id.starts_with(b.build_id) &&
           !b.build_id.starts_with(a.build_id);
  }

 private:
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

/// Of the rows of one table, each with the family of its possible namesakes and its own text.
template <typename Id>
Table<Id, std::string> KeysAmongNamesakes(
    const std::vector<std::pair<std::string, std::string>>& rows) {
  absl::flat_hash_set<std::string_view> seen;
  absl::flat_hash_map<std::string_view, std::uint64_t> families;
  for (const auto& [family, own] : rows) {
    if (seen.insert(own).second) families[family] += XXH3_64bits(own.data(), own.size());
  }
  Table<Id, std::string> keys;
  for (const auto& [family, own] : rows) keys.Add(fmt::format("{} {:x}", own, families[family]));
  return keys;
}

/// What a spelling of a module stands for.
struct ModuleMeaning {
  std::size_t known = 0;
  ModuleKind kind = ModuleKind::kUnknown;
  bool is_other_build = false;
};

template <typename Meanings>
const auto& MeaningOf(const std::string& spelling, const Meanings& meanings) {
  const auto found = meanings.find(spelling);
  if (found == meanings.end()) throw Error("a part of the sum is damaged; make it again");
  return found->second;
}

}  // namespace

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

Spellings SpellingsOf(const Profile& profile) {
  std::vector<std::pair<std::string, std::string>> modules, metrics;
  for (const Module& module : profile.modules) {
    const std::string name(StableModuleName(module.path));
    modules.emplace_back(name, fmt::format("module\n{}\n{}\n{}", name, module.build_id,
                                           module.build_id.empty() ? module.path : ""));
  }
  for (const Metric& metric : profile.metrics) {
    metrics.emplace_back(EventOf(metric.name).first,
                         fmt::format("metric\n{}\n{}", metric.name, metric.unit));
  }
  return {KeysAmongNamesakes<ModuleId>(modules), KeysAmongNamesakes<MetricId>(metrics)};
}

struct SpellingMatcher::State {
  ModuleMatcher matcher;
  absl::flat_hash_map<std::string, ModuleMeaning> modules;
  std::vector<std::string> other_builds;  ///< Their spellings, in the order met.
  std::vector<Metric> known_metrics;
  absl::flat_hash_map<std::string, Metric> metrics;
  absl::flat_hash_map<std::string, std::int64_t> inputs;

  void LearnModules(const Table<ModuleId, Module>& rows, const Table<ModuleId, std::string>& keys) {
    Table<ModuleId, ModuleMatcher::Match> matches(rows.size());
    for (const ModuleId id : rows.ids()) {
      if (const auto old = modules.find(keys[id]); old != modules.end())
        matches[id] = old->second.known;
    }
    matcher.Find(rows, matches);
    for (const ModuleId id : rows.ids()) {
      if (id == kNoModule || modules.contains(keys[id])) continue;
      const Module& module = rows[id];
      const std::size_t known = matches[id] ? *matches[id] : matcher.Remember(module);
      Module& first = matcher[known];
      const bool is_other_build = ModuleMatcher::AreOtherBuilds(module, first);
      if (is_other_build) other_builds.push_back(keys[id]);
      if (first.build_id.empty()) first.build_id = module.build_id;
      if (first.kind == ModuleKind::kUnknown) first.kind = module.kind;
      modules[keys[id]] = {known, first.kind, is_other_build};
    }
  }

  void LearnMetrics(Table<MetricId, Metric> rows, const Table<MetricId, std::string>& keys) {
    const auto has = [](const auto& holder, const Metric& metric) {
      return std::ranges::count(holder, metric.name, &Metric::name) > 0;
    };
    for (const MetricId id : rows.ids()) {
      if (metrics.contains(keys[id]) || has(known_metrics, rows[id])) continue;
      const auto same = std::ranges::find_if(known_metrics, [&](const Metric& known) {
        return IsSameEvent(rows[id], known) && !has(rows, known);
      });
      if (same != known_metrics.end()) rows[id].name = same->name;
    }
    for (const MetricId id : rows.ids()) {
      if (metrics.try_emplace(keys[id], rows[id]).second) known_metrics.push_back(rows[id]);
    }
  }
};

SpellingMatcher::SpellingMatcher(bool keep_builds_apart)
    : state_(new State{ModuleMatcher(keep_builds_apart)}) {}

SpellingMatcher::~SpellingMatcher() = default;

void SpellingMatcher::Learn(const Profile& input, const Spellings& spellings) {
  state_->LearnModules(input.modules, spellings.modules);
  state_->LearnMetrics(input.metrics, spellings.metrics);
}

void SpellingMatcher::Respell(Profile& profile, const Spellings& spellings) const {
  for (const MetricId id : profile.metrics.ids()) {
    const Metric& meaning = MeaningOf(spellings.metrics[id], state_->metrics);
    profile.metrics[id].name = meaning.name;
    profile.metrics[id].kind = meaning.kind;
  }
  Table<ModuleId, char> is_other_build(profile.modules.size());
  for (const ModuleId id : profile.modules.ids()) {
    if (id == kNoModule) continue;
    const ModuleMeaning& meaning = MeaningOf(spellings.modules[id], state_->modules);
    profile.modules[id].path = state_->matcher[meaning.known].path;
    profile.modules[id].kind = meaning.kind;
    is_other_build[id] = meaning.is_other_build ? 1 : 0;
  }
  if (std::ranges::count(is_other_build, 1) == 0) return;
  // Their addresses would be looked up in the first build.
  for (Frame& frame : profile.frames) {
    if (is_other_build[profile.functions[frame.function].module] == 0) continue;
    frame.address_kind = AddressKind::kNone;
    frame.address = 0;
  }
}

void SpellingMatcher::Count(const std::string& spelling, std::int64_t inputs) {
  Accumulate(state_->inputs[spelling], inputs);
}

void SpellingMatcher::ReportMismatches(ProfileBuilder& sum) const {
  for (const std::string& spelling : state_->other_builds) {
    sum.Report(
        DiagnosticCode::kMixedBuilds,
        fmt::format("the inputs hold different builds of {}, whose functions are summed by name; "
                    "--keep-builds-apart gives each build its own",
                    StableModuleName(state_->matcher[state_->modules[spelling].known].path)),
        state_->inputs[spelling]);
  }
  if (sum.profile().metrics.empty()) return;
  const Metric& shown = sum.profile().metrics[sum.info().default_metric];
  std::int64_t without = sum.info().inputs;
  for (const auto& [spelling, metric] : state_->metrics) {
    if (metric.name == shown.name && metric.unit == shown.unit)
      without = CheckedSubtract(without, state_->inputs[spelling]);
  }
  if (without <= 0) return;
  sum.Report(DiagnosticCode::kPartNotShown,
             fmt::format("{} of {} did not record {} in {}, and so add nothing to its total",
                         without, Plural(sum.info().inputs, "input"), shown.name, shown.unit),
             without);
}

}  // namespace fg
