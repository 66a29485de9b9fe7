#include "analysis/diff/identity.h"

#include <map>
#include <utility>

#include "analysis/diff/pairing.h"
#include "base/parallel.h"
#include "model/builder.h"

namespace fg {
namespace {

class CatalogBuilder {
 public:
  /// Rows are not interned: two that ended up with one name are still two.
  FunctionId Add(const NamedFunction& symbol, Side side) {
    Function function{.name = std::string(symbol.name), .verbatim = true};
    if (!symbol.is_command) {
      const auto [origin, id] = symbol.run->Locate(symbol.function);
      const Function& recorded = origin.functions[id];
      function.module = paths_.AddModule(origin.modules[recorded.module]);
      function.file = paths_.AddFile(origin.files[recorded.file]);
      function.verbatim = recorded.verbatim;
      function.marked = recorded.marked;
      function.language = recorded.language;
      function.origin = recorded.origin;
    }
    const FunctionId id = catalog_.entries.Add({.is_command = symbol.is_command});
    catalog_.entries[id].is_on[side] = true;
    return tables_.functions.Add(std::move(function));
  }

  void AddFormer(FunctionId id, const NamedFunction& symbol) {
    Catalog::Entry& entry = catalog_.entries[id];
    entry.is_on.before = true;
    if (symbol.name != tables_.functions[id].name) entry.former_name = symbol.name;
  }

  /// For a function that holds several of the side after, which only its former name describes.
  void KeepFormerName(FunctionId id) {
    std::string& former = catalog_.entries[id].former_name;
    if (!former.empty()) tables_.functions[id].name = std::exchange(former, {});
  }

  /// Gives the commands of each pool one more row, and the runs their pooled commands. A run may
  /// have seen only one thread of a pool, so the pools of all runs count.
  void AddPools(std::span<Run> runs) {
    std::map<std::string_view, std::string_view> pools;
    for (const Run& run : runs)
      pools.insert(run.view.history->pools.begin(), run.view.history->pools.end());
    std::map<std::string_view, FunctionId> rows;
    for (Run& run : runs) {
      run.pooled_commands = run.shared_commands;
      for (FunctionId& command : run.pooled_commands) {
        if (command == kNoFunction) continue;
        auto pool = pools.find(tables_.functions[command].name);
        if (pool == pools.end()) pool = pools.find(catalog_.entries[command].former_name);
        if (pool == pools.end()) continue;
        const auto [row, added] = rows.try_emplace(pool->second);
        if (added) row->second = Add({.name = pool->second, .is_command = true}, run.side);
        command = row->second;
        catalog_.entries[command].is_on[run.side] = true;
      }
    }
  }

  /// The runs must have their shared ids.
  Catalog Finish(std::span<const Run> runs) && {
    View::History history{.phrases = runs.back().view.history->phrases};
    for (const Run& run : runs) {
      for (const auto& [function, host] : run.view.history->hosts) {
        if (run.shared_functions[host] == kNoFunction) continue;
        history.hosts[run.shared_functions[function]] = run.shared_functions[host];
      }
    }
    tables_.modules = paths_.profile().modules;
    tables_.files = paths_.profile().files;
    catalog_.view = {.profile = std::make_shared<const Profile>(std::move(tables_)),
                     .name_style = runs.back().view.name_style,
                     .history = std::make_shared<const View::History>(std::move(history)),
                     .familiar_names = runs.back().view.familiar_names};
    return std::move(catalog_);
  }

 private:
  ProfileBuilder paths_;
  Profile tables_;
  Catalog catalog_;
};

template <typename Id>
Table<Id, FunctionId> Translate(const Table<Id, SymbolId>& symbols,
                                const Table<SymbolId, FunctionId>& shared) {
  Table<Id, FunctionId> ids;
  for (const SymbolId symbol : symbols) ids.Add(symbol == kNoSymbol ? kNoFunction : shared[symbol]);
  return ids;
}

}  // namespace

Catalog Identify(std::span<Run> runs, const DiffOptions& options) {
  const Symbols symbols = CollectSymbols(runs, options);
  const auto [partners, joins] = PairSymbols(runs, symbols, options);

  CatalogBuilder catalog;
  Sides<Table<SymbolId, FunctionId>> shared;
  for (const SymbolId id : symbols.all.ids()) {
    const NamedFunction& symbol = symbols.all[id];
    const bool has_row = symbol.is_on.after && !joins.contains(id);
    shared.after.Add(has_row ? catalog.Add(symbol, Side::kAfter) : kNoFunction);
  }
  for (const SymbolId id : symbols.all.ids()) {
    const NamedFunction& symbol = symbols.all[id];
    if (partners[id] == kNoSymbol) {
      const bool has_row = symbol.is_on.before && !joins.contains(id);
      shared.before.Add(has_row ? catalog.Add(symbol, Side::kBefore) : kNoFunction);
    } else {
      shared.before.Add(shared.after[partners[id]]);
      catalog.AddFormer(shared.before[id], symbol);
    }
  }
  for (const auto& [id, sibling] : joins) {
    const Side side = symbols.all[id].is_on.after ? Side::kAfter : Side::kBefore;
    shared[side][id] = shared[side][sibling];
    if (side == Side::kAfter) catalog.KeepFormerName(shared.after[id]);
  }
  ParallelFor(runs.size(), options.jobs, [&](std::size_t i) {
    Run& run = runs[i];
    run.shared_functions = Translate(symbols.runs[i].functions, shared[run.side]);
    run.shared_commands = Translate(symbols.runs[i].commands, shared[run.side]);
    FindSharedLeaves(run);
  });
  catalog.AddPools(runs);
  return std::move(catalog).Finish(runs);
}

}  // namespace fg
