#include "emitters/listing/annotate.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>

#include "emitters/listing/code_finder.h"
#include "emitters/listing/place_costs.h"
#include "emitters/listing/source_files.h"

namespace fg {
namespace {

constexpr std::uint32_t kContextLines = 4;

using CostByLine = std::map<std::uint32_t, PlaceCost>;
using CostByFile = std::map<std::string, CostByLine>;

// What each of `functions` costs, by file and line.
std::vector<CostByFile> SumLines(const View& view, const ListingOptions& options,
                                 std::vector<AnnotatedFunction>& functions) {
  const Profile& profile = *view.profile;
  Table<FunctionId, std::optional<std::size_t>> index_of(profile.functions.size());
  for (std::size_t i = 0; i < functions.size(); ++i) index_of[functions[i].function] = i;
  CodeFinder finder(options);

  std::map<std::tuple<std::size_t, std::string, std::uint32_t>, std::size_t> places;
  const std::vector<PlaceCost> costs =
      CostsByPlace(view, [&](const Frame& frame, bool calling) -> std::optional<std::size_t> {
        const std::optional<std::size_t> index = index_of[frame.function];
        if (!index) return std::nullopt;
        const SourcePosition at =
            PositionOf(profile, frame, calling, finder, functions[*index].problem);
        if (at.line == 0) return std::nullopt;
        return places.try_emplace({*index, at.file, at.line}, places.size()).first->second;
      });

  std::vector<CostByFile> sums(functions.size());
  for (const auto& [place, number] : places) {
    const auto& [index, file, line] = place;
    sums[index][file][line] = {costs[number].self,
                               std::min(costs[number].total, functions[index].total)};
  }
  return sums;
}

bool IsNewer(const std::string& path, const std::string& other) {
  std::error_code error;
  const auto other_time = std::filesystem::last_write_time(other, error);
  return !error && std::filesystem::last_write_time(path, error) > other_time;
}

std::string ProblemOf(const SourceFiles::File& source, const CostByLine& costs,
                      const std::string& binary) {
  if (!source.found) return "the source was not found; name its folder with --source-path";
  if (costs.rbegin()->first > source.lines.size()) {
    return "the source is shorter than the one that was compiled, so its lines do not fit";
  }
  if (IsNewer(source.path, binary)) return "the source is newer than the binary, and may not fit";
  return {};
}

AnnotatedFile Annotate(const SourceFiles::File& source, const CostByLine& costs,
                       const std::string& binary) {
  AnnotatedFile file = {.path = source.path, .problem = ProblemOf(source, costs, binary)};
  std::uint64_t next = 1;
  for (const auto& [line, cost] : costs) {
    const bool in_source = line <= source.lines.size();
    const std::uint64_t first = in_source ? line - std::min(line, kContextLines) : line;
    const std::uint64_t last =
        in_source ? std::min<std::uint64_t>(line + kContextLines, source.lines.size()) : line;
    for (next = std::max(next, first); next <= last; ++next) {
      const auto number = static_cast<std::uint32_t>(next);
      const auto found = costs.find(number);
      const PlaceCost here = found == costs.end() ? PlaceCost{} : found->second;
      file.lines.push_back({number, source.Line(number), here.self, here.total});
    }
  }
  return file;
}

std::int64_t SelfCost(const AnnotatedFile& file) {
  std::int64_t sum = 0;
  for (const AnnotatedLine& line : file.lines) sum += line.self;
  return sum;
}

}  // namespace

SourcePosition PositionOf(const Profile& profile, const Frame& frame, bool calling,
                          CodeFinder& finder, std::string& problem) {
  const Function& function = profile.functions[frame.function];
  if (frame.line != 0) {
    return {profile.files[frame.file != kNoFile ? frame.file : function.file], frame.line};
  }
  if (frame.address_kind == AddressKind::kNone) return {};
  const std::optional<CodeSite> site = finder.Find(profile, frame, calling, problem);
  if (!site) return {};
  return finder.LineAt(site->binary, site->address, frame.inlined ? function.name : "");
}

std::vector<AnnotatedFunction> AnnotateSource(const View& view, const ListingOptions& options,
                                              const std::function<bool(FunctionId)>& wanted) {
  const Profile& profile = *view.profile;
  std::vector<AnnotatedFunction> functions;
  for (const FunctionCost& cost : CostsByFunction(view, wanted)) {
    functions.push_back({cost.function, cost.self, cost.total, cost.self});
  }
  const std::vector<CostByFile> sums = SumLines(view, options, functions);
  SourceFiles sources(options);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    AnnotatedFunction& function = functions[i];
    const std::string& binary = profile.modules[profile.functions[function.function].module].path;
    for (const auto& [path, costs] : sums[i]) {
      function.files.push_back(Annotate(sources.Get(path), costs, binary));
      function.self_without_line -= SelfCost(function.files.back());
    }
    std::ranges::stable_sort(function.files, std::greater(),
                             [](const AnnotatedFile& file) { return SelfCost(file); });
  }
  return functions;
}

}  // namespace fg
