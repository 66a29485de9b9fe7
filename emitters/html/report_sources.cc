#include "emitters/html/report_sources.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "emitters/html/short_paths.h"
#include "emitters/listing/annotate.h"
#include "emitters/listing/code_finder.h"
#include "emitters/listing/place_costs.h"
#include "emitters/listing/source_files.h"

namespace fg {
namespace {

constexpr std::size_t kFunctionsWithSource = 50;

std::vector<AnnotatedFunction> CostliestSources(const View& view, const ListingOptions& options) {
  std::vector<CallGraph::Node> nodes = WholeGraphOf(view).nodes;
  Table<FunctionId, char> wanted(view.profile->functions.size());
  for (const auto cost : {&CallGraph::Node::self, &CallGraph::Node::inclusive}) {
    std::ranges::stable_sort(nodes, std::greater{}, cost);
    for (std::size_t i = 0; i < std::min(nodes.size(), kFunctionsWithSource); ++i) {
      wanted[nodes[i].function] = 1;
    }
  }
  return AnnotateSource(view, options, [&](FunctionId id) { return wanted[id] != 0; });
}

/// The tree of the stacks, with only the frames of listed functions. A node is a function and the
/// number of a listed line, which is 0 for a frame at no known line.
class LineTree {
 public:
  LineTree(const Profile& profile, const ListingOptions& options)
      : profile_(profile), finder_(options), files_(options), listed_(profile.functions.size()) {}

  /// Lines are numbered from 1, as they are added.
  void AddLine(FunctionId function, const std::string& path, std::uint32_t line) {
    numbers_.try_emplace({function, path, line}, ++lines_);
    listed_[function] = 1;
  }

  Table<StackId, std::uint32_t> Grow(FunctionList& functions) {
    const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
    Table<StackId, std::uint32_t> callers(nodes.size());
    Table<StackId, std::uint32_t> places(nodes.size());
    for (const StackId id : nodes.ids()) {
      const auto [parent, frame] = nodes[id];
      if (parent == kRootStack) continue;
      const FrameId caller = nodes[parent].frame;
      callers[id] = Child(callers[parent], caller, IsCall(profile_, caller, frame), functions);
    }
    for (const Sample& sample : profile_.stacks().samples) {
      places[sample.stack] =
          Child(callers[sample.stack], nodes[sample.stack].frame, false, functions);
    }
    return places;
  }

  void Write(DataWriter& json) const {
    json.Open("places");
    json.Packed("parent", parents_);
    json.Packed("of", functions_);
    json.Packed("line", node_lines_);
    json.EndObject();
  }

 private:
  std::uint32_t LineOf(FrameId id, bool calling) {
    const auto [entry, added] = frame_lines_.try_emplace({id, calling});
    if (!added) return entry->second;
    const Frame& frame = profile_.frames[id];
    std::string problem;
    const SourcePosition at = PositionOf(profile_, frame, calling, finder_, problem);
    if (at.line == 0) return 0;
    const auto number = numbers_.find({frame.function, files_.Get(at.file).path, at.line});
    return entry->second = number == numbers_.end() ? 0 : number->second;
  }

  std::uint32_t Child(std::uint32_t parent, FrameId frame, bool calling, FunctionList& functions) {
    const FunctionId function = profile_.frames[frame].function;
    if (listed_[function] == 0) return parent;
    const std::uint32_t line = LineOf(frame, calling);
    const auto [entry, added] = children_.try_emplace({parent, function, line}, parents_.size());
    if (added) {
      parents_.push_back(parent);
      functions_.push_back(functions.NumberOf(function));
      node_lines_.push_back(line);
    }
    return entry->second;
  }

  const Profile& profile_;
  CodeFinder finder_;
  SourceFiles files_;
  Table<FunctionId, char> listed_;
  std::uint32_t lines_ = 0;
  std::map<std::tuple<FunctionId, std::string, std::uint32_t>, std::uint32_t> numbers_;
  absl::flat_hash_map<std::pair<FrameId, bool>, std::uint32_t> frame_lines_;
  absl::flat_hash_map<std::tuple<std::uint32_t, FunctionId, std::uint32_t>, std::uint32_t>
      children_;
  std::vector<std::int64_t> parents_{0};
  std::vector<std::int64_t> functions_{0};
  std::vector<std::int64_t> node_lines_{0};
};

void WriteLines(const AnnotatedFile& file, DataWriter& json) {
  json.OpenArray("lines");
  for (const AnnotatedLine& line : file.lines) {
    json.StartArray();
    json.Uint(line.number);
    json.Text(line.text);
    json.Int64(line.self);
    json.Int64(line.total);
    json.EndArray();
  }
  json.EndArray();
}

}  // namespace

WrittenSources WriteSources(const View& view, const ListingOptions& options,
                            FunctionList& functions, DataWriter& json) {
  WrittenSources written;
  LineTree tree(*view.profile, options);
  json.Open("sources");
  json.OpenArray("listings");
  for (const AnnotatedFunction& function : CostliestSources(view, options)) {
    for (const AnnotatedFile& file : function.files) {
      json.StartObject();
      json.Number("of", static_cast<double>(functions.NumberOf(function.function)));
      const std::string problem = WithShortModules(file.problem, *view.profile);
      json.Text("heading", ShortPath(file.path) + (problem.empty() ? "" : ": " + problem));
      WriteLines(file, json);
      json.EndObject();
      for (const AnnotatedLine& line : file.lines)
        tree.AddLine(function.function, file.path, line.number);
      ++written.listings;
    }
  }
  json.EndArray();
  if (view.profile->has_stacks()) {
    written.places = tree.Grow(functions);
    tree.Write(json);
  }
  json.EndObject();
  return written;
}

}  // namespace fg
