#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "emitters/listing/assembly.h"
#include "emitters/listing/code_finder.h"
#include "emitters/listing/listing.h"
#include "emitters/listing/listing_text.h"
#include "emitters/listing/objdump.h"
#include "emitters/listing/source_files.h"

namespace fg {
namespace {

// A symbol's code, with whatever was inlined into it.
struct Routine {
  CodeSite site;
  FunctionId function{};  // One that is in it.
  ModuleId module = kNoModule;
  std::vector<Instruction> instructions;
  std::size_t first_place = 0;  // The number of its first instruction among all routines'.
  PlaceCost cost;
};

class AssemblyListing {
 public:
  AssemblyListing(const View& view, const ListingOptions& options)
      : view_(view),
        profile_(*view.profile),
        options_(options),
        finder_(options),
        sources_(options) {}

  Assembly Annotate(const Table<FunctionId, bool>& chosen) {
    FindRoutines(chosen);
    Disassemble();
    SumCosts();
    std::ranges::stable_sort(routines_, std::greater(), [](const Routine& routine) {
      return std::pair(routine.cost.self, routine.cost.total);
    });
    Assembly assembly{.problems = problems_};
    for (const Routine& routine : routines_) assembly.routines.push_back(Annotated(routine));
    return assembly;
  }

 private:
  std::optional<CodeSite> Find(const Frame& frame, bool calling, std::string& problem) {
    if (frame.address_kind == AddressKind::kNone) return std::nullopt;
    return finder_.Find(profile_, frame, calling, problem);
  }

  void FindRoutines(const Table<FunctionId, bool>& chosen) {
    // Only frames with a cost are offered.
    CostsByPlace(view_, [&](const Frame& frame, bool calling) -> std::optional<std::size_t> {
      if (!chosen[frame.function]) return std::nullopt;
      std::string problem;
      const std::optional<CodeSite> site = Find(frame, calling, problem);
      if (site && routine_at_.try_emplace({site->binary, site->start}, routines_.size()).second) {
        routines_.push_back({*site, frame.function, profile_.functions[frame.function].module});
        modules_.insert(routines_.back().module);
      }
      if (!problem.empty()) problems_.insert(problem);
      return std::nullopt;
    });
    if (!routines_.empty()) return;
    throw Error("cannot disassemble: " +
                (problems_.empty() ? "the profile has no addresses; read perf.data itself, or run "
                                     "callgrind with --dump-instr=yes"
                                   : *problems_.begin()));
  }

  void Disassemble() {
    ParallelFor(routines_.size(), 0, [&](std::size_t i) {
      routines_[i].instructions = fg::Disassemble(routines_[i].site, options_.intel_syntax);
    });
    for (Routine& routine : routines_) {
      routine.first_place = costs_.size();
      costs_.resize(costs_.size() + routine.instructions.size());
    }
  }

  // Which routine a frame is in, and at what address.
  std::optional<std::pair<std::size_t, std::uint64_t>> Locate(const Frame& frame, bool calling) {
    if (!modules_.contains(profile_.functions[frame.function].module)) return std::nullopt;
    std::string ignored;
    const std::optional<CodeSite> site = Find(frame, calling, ignored);
    if (!site) return std::nullopt;
    const auto found = routine_at_.find({site->binary, site->start});
    if (found == routine_at_.end()) return std::nullopt;
    return std::pair(found->second, site->address);
  }

  void SumCosts() {
    const std::size_t count = costs_.size();
    costs_ =
        CostsByPlace(view_, [&](const Frame& frame, bool calling) -> std::optional<std::size_t> {
          const auto at = Locate(frame, calling);
          if (!at) return std::nullopt;
          const Routine& routine = routines_[at->first];
          const auto after =
              std::ranges::upper_bound(routine.instructions, at->second, {}, &Instruction::address);
          if (after == routine.instructions.begin()) return std::nullopt;
          return routine.first_place +
                 static_cast<std::size_t>(after - routine.instructions.begin()) - 1;
        });
    costs_.resize(count);

    const std::vector<PlaceCost> by_routine =
        CostsByPlace(view_, [&](const Frame& frame, bool calling) -> std::optional<std::size_t> {
          const auto at = Locate(frame, calling);
          return at ? std::optional(at->first) : std::nullopt;
        });
    for (std::size_t i = 0; i < by_routine.size(); ++i) routines_[i].cost = by_routine[i];
    if (!profile_.has_stacks()) DiscountRecursion();
  }

  // Without stacks, only the call graph can tell how much of the calls' costs is counted twice.
  void DiscountRecursion() {
    Table<FunctionId, std::int64_t> totals(profile_.functions.size());
    for (const CallGraph::Node& node : WholeGraphOf(view_).nodes)
      totals[node.function] = node.inclusive;
    for (Routine& routine : routines_) {
      routine.cost.total =
          std::max(routine.cost.self, std::min(routine.cost.total, totals[routine.function]));
    }
  }

  AnnotatedRoutine Annotated(const Routine& routine) {
    AnnotatedRoutine annotated{routine.site.symbol, routine.module, routine.site.binary,
                               routine.cost};
    SourcePosition shown;
    const PlaceCost* cost = &costs_[routine.first_place];
    for (const Instruction& instruction : routine.instructions) {
      annotated.instructions.push_back({instruction.address, instruction.text, *cost++});
      const SourcePosition at = finder_.LineAt(routine.site.binary, instruction.address, {});
      if (at.line == 0 || at == shown) continue;
      annotated.instructions.back().source = fmt::format(
          "{}:{}  {}", Basename(at.file), at.line, TrimLeft(sources_.Get(at.file).Line(at.line)));
      shown = at;
    }
    return annotated;
  }

  const View& view_;
  const Profile& profile_;
  const ListingOptions& options_;
  CodeFinder finder_;
  SourceFiles sources_;
  std::vector<Routine> routines_;
  std::map<std::pair<std::string, std::uint64_t>, std::size_t> routine_at_;
  std::set<ModuleId> modules_;
  std::vector<PlaceCost> costs_;
  std::set<std::string> problems_;
};

}  // namespace

Assembly AnnotateAssembly(const View& view, const ListingOptions& options,
                          const Table<FunctionId, bool>& chosen) {
  return AssemblyListing(view, options).Annotate(chosen);
}

void EmitAssemblyListing(const View& view, const EmitOptions& options, Output& out) {
  const Assembly assembly =
      AnnotateAssembly(view, options.listing, ListedFunctions(view, options, "--disasm"));
  ListingWriter writer(view, options, out);
  for (const AnnotatedRoutine& routine : assembly.routines) {
    writer.Function(routine.symbol, view.profile->modules[routine.module].path, routine.cost);
    writer.Columns("address", routine.binary);
    for (const AnnotatedInstruction& instruction : routine.instructions) {
      if (!instruction.source.empty()) writer.Aside("", instruction.source);
      writer.Row(instruction.cost, fmt::format("{:x}", instruction.address),
                 "  " + instruction.text);
    }
  }
  for (const std::string& problem : assembly.problems) options.note("not shown: " + problem);
}

}  // namespace fg
