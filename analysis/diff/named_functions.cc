#include "analysis/diff/named_functions.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "analysis/diff/stable_name.h"
#include "base/parallel.h"
#include "base/text.h"

namespace fg {
namespace {

/// Gives equal strings equal numbers; the empty one is zero.
class Numbering {
 public:
  std::uint32_t Of(const std::string& text) {
    return numbers_.try_emplace(text, numbers_.size()).first->second;
  }
  std::size_t size() const { return numbers_.size(); }

 private:
  absl::flat_hash_map<std::string, std::uint32_t> numbers_{{"", 0}};
};

/// Numbers paths by their last part, since two builds rarely lie in one folder. The folder counts
/// only for a name that some run has in two.
class PathNumbering {
 public:
  explicit PathNumbering(std::string (*shorten)(std::string_view)) : shorten_(shorten) {}

  /// Call it for every run before the first Of.
  void Survey(const std::vector<std::string_view>& paths) {
    absl::flat_hash_map<std::string, std::string_view> folders;
    for (const std::string_view path : paths) {
      const auto [entry, added] = folders.try_emplace(shorten_(path), FolderOf(path));
      if (entry->second != FolderOf(path)) ambiguous_.insert(entry->first);
    }
  }

  std::uint32_t Of(std::string_view path) {
    std::string name = shorten_(path);
    if (ambiguous_.contains(name)) name.insert(0, FolderOf(path));
    return numbers_.Of(name);
  }

  std::size_t size() const { return numbers_.size(); }

 private:
  static std::string_view FolderOf(std::string_view path) {
    return path.substr(0, path.size() - Basename(path).size());
  }

  std::string (*shorten_)(std::string_view);
  absl::flat_hash_set<std::string> ambiguous_;
  Numbering numbers_;
};

/// What has a cost in a run.
struct InUse {
  Table<FunctionId, bool> functions;
  std::vector<ThreadId> threads;  ///< In the order of their first samples.
};

InUse FindInUseOfEdges(const Profile& profile) {
  InUse used{Table<FunctionId, bool>(profile.functions.size())};
  for (const Edges::Node& node : profile.edges().nodes) used.functions[node.function] = true;
  return used;
}

InUse FindInUse(const Run& run) {
  const Profile& profile = run.profile();
  if (!profile.has_stacks()) return FindInUseOfEdges(profile);
  InUse used{Table<FunctionId, bool>(profile.functions.size())};
  Table<ThreadId, bool> is_listed(profile.threads.size());
  const auto& nodes = profile.stacks().nodes;
  std::vector<std::uint8_t> has_cost(nodes.size());
  run.ForEachSample(profile.stacks(), [&](const Sample& sample, Cost) {
    has_cost[Index(sample.stack)] = 1;
    if (!is_listed[sample.thread]) used.threads.push_back(sample.thread);
    is_listed[sample.thread] = true;
  });
  for (auto i = static_cast<std::uint32_t>(nodes.size() - 1); i > 0; --i) {
    if (has_cost[i] == 0) continue;
    has_cost[Index(nodes[StackId{i}].parent)] = 1;
    used.functions[profile.LeafFunction(StackId{i})] = true;
  }
  return used;
}

enum class SpellingId : std::uint32_t {};
constexpr SpellingId kNoSpelling{UINT32_MAX};

/// A name with the numbers of its module and file.
using PlacedName = std::tuple<std::string_view, std::uint32_t, std::uint32_t>;

/// The functions of all runs as they were recorded. Most are in every run, so they are gathered
/// before any work is done on their names.
class Spellings {
 public:
  explicit Spellings(std::span<const Run> runs) {
    for (const Run& run : runs) {
      std::vector<std::string_view> modules;
      for (const Module& module : run.profile().modules) modules.emplace_back(module.path);
      modules_.Survey(modules);
      files_.Survey({run.profile().files.begin(), run.profile().files.end()});
    }
    ids_.reserve(runs.front().profile().functions.size());
  }

  /// Gives kNoSpelling for a function that is not `used`.
  Table<FunctionId, SpellingId> Add(const Run& run, const Table<FunctionId, bool>& used) {
    absl::flat_hash_map<ModuleId, std::uint32_t> modules;
    absl::flat_hash_map<FileId, std::uint32_t> files;
    Table<FunctionId, SpellingId> spellings(used.size(), kNoSpelling);
    for (const FunctionId id : used.ids()) {
      if (!used[id]) continue;
      const auto [tables, row] = run.Locate(id);
      const Function& function = tables.functions[row];
      const auto [module, is_new_module] = modules.try_emplace(function.module);
      if (is_new_module) module->second = modules_.Of(tables.modules[function.module].path);
      const auto [file, is_new_file] = files.try_emplace(function.file);
      if (is_new_file) file->second = files_.Of(tables.files[function.file]);
      // An inlined operator that was told from its namesakes by its host stays apart from them.
      const auto host = run.view.history->hosts.find(id);
      const std::uint32_t place =
          host == run.view.history->hosts.end()
              ? file->second
              : files_.Of(StableName(tables.functions[run.Locate(host->second).second].name));
      const auto [entry, added] = ids_.try_emplace({function.name, module->second, place});
      if (added) entry->second = all_.Add(entry->first);
      spellings[id] = entry->second;
    }
    return spellings;
  }

  const Table<SpellingId, PlacedName>& all() const { return all_; }
  std::size_t modules() const { return modules_.size(); }

 private:
  PathNumbering modules_{StableModuleName};
  PathNumbering files_{[](std::string_view path) { return std::string(Basename(path)); }};
  absl::flat_hash_map<PlacedName, SpellingId> ids_;
  Table<SpellingId, PlacedName> all_;
};

struct RewrittenName {
  std::optional<std::string> stable;  ///< If it is not as recorded.
  /// A family only narrows down a search, so its hash will do.
  std::uint64_t family = 0;
  bool is_numbered = false;
};

RewrittenName RewriteName(std::string_view recorded, const DiffOptions& options) {
  std::string name = options.exact_names ? std::string(recorded) : StableName(recorded);
  if (options.strip_hex) name = MaskAddresses(name);
  const std::string family = options.exact_names ? name : NameFamily(name);
  const bool is_numbered = IsNumberedFamily(family) || PositionInName(name);
  return {.stable = name == recorded ? std::nullopt : std::optional(std::move(name)),
          .family = XXH3_64bits(family.data(), family.size()),
          .is_numbered = !options.exact_names && is_numbered};
}

std::vector<RewrittenName> RewriteNames(const Table<SpellingId, PlacedName>& spellings,
                                        const DiffOptions& options) {
  constexpr std::size_t kNamesPerTask = 512;
  std::vector<RewrittenName> names(spellings.size());
  ParallelFor(names.size() / kNamesPerTask + 1, options.jobs, [&](std::size_t task) {
    const std::size_t end = std::min(names.size(), (task + 1) * kNamesPerTask);
    for (std::size_t i = task * kNamesPerTask; i < end; ++i) {
      names[i] = RewriteName(std::get<0>(spellings[static_cast<SpellingId>(i)]), options);
    }
  });
  return names;
}

/// Adds a symbol for each stable name, module and file, and returns each spelling's.
Table<SpellingId, SymbolId> AddFunctionSymbols(const Table<SpellingId, PlacedName>& spellings,
                                               const DiffOptions& options, Symbols& symbols) {
  std::vector<RewrittenName> names = RewriteNames(spellings, options);
  symbols.all.reserve(spellings.size());
  absl::flat_hash_map<PlacedName, SymbolId> by_name;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> families;
  by_name.reserve(spellings.size());
  families.reserve(spellings.size());
  Table<SpellingId, SymbolId> ids;
  for (const SpellingId id : spellings.ids()) {
    auto& [stable, family, is_numbered] = names[Index(id)];
    auto [name, module, file] = spellings[id];
    if (stable) name = symbols.names.emplace_back(std::move(*stable));
    const auto [entry, added] = by_name.try_emplace({name, module, file});
    if (added) {
      entry->second = symbols.all.Add(
          {.name = name,
           .family = families.try_emplace(family, families.size() + 1).first->second,
           .module = module,
           .file = file,
           .is_numbered = is_numbered});
    }
    ids.Add(entry->second);
  }
  return ids;
}

void AddRunOfSymbols(const Run& run, const Table<FunctionId, SpellingId>& spellings,
                     const Table<SpellingId, SymbolId>& symbol_of, Symbols& symbols) {
  auto& ids = symbols.runs.emplace_back().functions;
  ids.resize(spellings.size(), kNoSymbol);
  for (const FunctionId id : spellings.ids()) {
    if (spellings[id] == kNoSpelling) continue;
    ids[id] = symbol_of[spellings[id]];
    NamedFunction& symbol = symbols.all[ids[id]];
    symbol.is_on[run.side] = symbols.module_is_on[symbol.module][run.side] = true;
    symbol.run = &run;
    symbol.function = id;
  }
}

void AddCommandSymbols(std::span<const Run> runs, std::span<const InUse> used, Symbols& symbols) {
  absl::flat_hash_map<std::string_view, SymbolId> commands;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Run& run = runs[i];
    auto& ids = symbols.runs[i].commands;
    ids.resize(run.profile().threads.size(), kNoSymbol);
    for (const ThreadId thread : used[i].threads) {
      const std::string& name = run.profile().threads[thread].name;
      if (name.empty()) continue;
      const auto [entry, added] = commands.try_emplace(name);
      if (added) entry->second = symbols.all.Add({.name = name, .is_command = true});
      ids[thread] = entry->second;
      symbols.all[entry->second].is_on[run.side] = true;
    }
  }
}

}  // namespace

Symbols CollectSymbols(std::span<const Run> runs, const DiffOptions& options) {
  std::vector<InUse> used(runs.size());
  ParallelFor(runs.size(), options.jobs,
              [&](std::size_t i) { used[i] = FindInUse(*Open(runs[i])); });
  Spellings spellings(runs);
  std::vector<Table<FunctionId, SpellingId>> of_run;
  of_run.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i)
    of_run.push_back(spellings.Add(runs[i], used[i].functions));

  Symbols symbols;
  symbols.module_is_on.resize(spellings.modules());
  const auto symbol_of = AddFunctionSymbols(spellings.all(), options, symbols);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    AddRunOfSymbols(runs[i], of_run[i], symbol_of, symbols);
  }
  const bool has_commands = std::ranges::all_of(runs, [](const Run& run) {
    return run.profile().has_stacks() && run.profile().info.thread_roots;
  });
  if (has_commands) AddCommandSymbols(runs, used, symbols);
  return symbols;
}

}  // namespace fg
