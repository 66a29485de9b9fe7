#include "emitters/folded.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analysis/labels.h"
#include "base/escape.h"
#include "emitters/emit_options.h"
#include "model/builder.h"
#include "model/facts.h"
#include "model/names/code_kind.h"
#include "model/names/unnamed_code.h"
#include "model/stack_tree.h"
#include "model/units.h"

namespace fg {
namespace {

FrameMark MarkOf(const Profile& profile, const Frame& frame, const FoldedOptions& options) {
  const bool asked = options.mark_kernel || options.mark_jit;
  if (!SuffixOf(frame.mark).empty() || !asked || profile.functions[frame.function].verbatim) {
    return frame.mark;
  }
  const CodeKind kind = KindOfFunction(profile, frame.function);
  if (kind == CodeKind::kKernel && options.mark_kernel) return FrameMark::kKernel;
  if (kind != CodeKind::kJit || !options.mark_jit) return FrameMark::kNone;
  return frame.inlined ? FrameMark::kInlined : FrameMark::kJit;
}

/// Scripts expect all of a module's unnamed code to be "[module]", as other tools write it.
Table<FunctionId, std::string> FoldedLabels(const View& view) {
  Table<FunctionId, std::string> labels = FunctionLabels(view);
  for (const FunctionId id : labels.ids()) {
    const Function& function = view.profile->functions[id];
    if (function.module != kNoModule &&
        IsUnknownSymbol(function.name, view.profile->modules[function.module].path)) {
      labels[id] = WithoutFunctionStart(labels[id]);
    }
  }
  return labels;
}

/// The pieces that lines are made of: each name with a semicolon, and without one to end a line.
/// Pieces are numbered in byte order, so walking a tree of them gives sorted lines.
class Pieces {
 public:
  Pieces(const View& view, const FoldedOptions& options) {
    const Profile& profile = *view.profile;
    const Table<FunctionId, std::string> labels = FoldedLabels(view);
    std::vector<std::string> all;
    for (const Frame& frame : profile.frames) {
      all.push_back(
          FoldedName(labels[frame.function]).append(SuffixOf(MarkOf(profile, frame, options))));
      all.push_back(all.back() + ';');
    }
    first_thread_ = all.size();
    for (const Thread& thread : profile.threads) {
      all.push_back(FoldedName(thread.name) + ';');
      std::replace(all.back().begin(), all.back().end(), ' ', '_');
    }
    absl::flat_hash_map<absl::string_view, FrameId> distinct;
    for (const std::string& text : all) {
      if (distinct.try_emplace(text).second) texts_.push_back(text);
    }
    std::ranges::sort(texts_);
    for (std::uint32_t rank = 0; const std::string& text : texts_) distinct[text] = FrameId{rank++};
    for (const std::string& text : all) ranks_.push_back(distinct[text]);
  }

  FrameId Last(FrameId frame) const { return ranks_[2 * Index(frame)]; }
  FrameId Caller(FrameId frame) const { return ranks_[2 * Index(frame) + 1]; }
  FrameId Root(ThreadId thread) const { return ranks_[first_thread_ + Index(thread)]; }
  const std::string& Text(FrameId piece) const { return texts_[Index(piece)]; }

 private:
  std::vector<std::string> texts_;
  std::vector<FrameId> ranks_;
  std::size_t first_thread_ = 0;
};

using LineWeights = Table<StackId, std::optional<std::int64_t>>;

/// Stacks that read the same become one line.
LineWeights AddLines(const View& view, const Pieces& pieces, StackTree& lines) {
  const Profile& profile = *view.profile;
  LineWeights weights;
  std::vector<FrameId> frames;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != view.metric || sample.value == 0) continue;
    FramesOf(profile.stacks().nodes, sample.stack, frames);
    for (FrameId& frame : frames) {
      frame = &frame == &frames.back() ? pieces.Last(frame) : pieces.Caller(frame);
    }
    if (profile.info.thread_roots && !profile.threads[sample.thread].name.empty()) {
      frames.insert(frames.begin(), pieces.Root(sample.thread));
    }
    const StackId line = lines.Add(frames);
    if (!weights.has(line)) weights.resize(2 * lines.nodes().size());
    weights[line] = weights[line].value_or(0) + sample.value;
  }
  weights.resize(lines.nodes().size());
  return weights;
}

}  // namespace

std::string FoldedName(std::string_view name) {
  std::string text = Printable(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return text;
}

void EmitFolded(const View& given, const EmitOptions& options, Output& out) {
  const View view = StacksOf(given);
  if (view.profile->info.estimated) {
    options.note("these stacks are an estimate from a call graph; only the self costs are exact");
  }
  const Pieces pieces(view, options.folded);
  StackTree lines;
  const LineWeights weights = AddLines(view, pieces, lines);
  const Table<StackId, StackNode>& nodes = lines.nodes();

  StackChildren children(nodes);
  for (const StackId node : nodes.ids()) {
    const std::span<StackId> siblings = children.Of(node);
    std::sort(siblings.begin(), siblings.end(),
              [&](StackId a, StackId b) { return nodes[a].frame < nodes[b].frame; });
  }
  const Metric& metric = view.profile->metrics[view.metric];
  std::string line;
  children.Walk(
      [&](StackId node) {
        line += pieces.Text(nodes[node].frame);
        if (!weights[node]) return;
        out.Write(line);
        out.Print(" {}\n", FormatExact(*weights[node], metric));
      },
      [&](StackId node) { line.resize(line.size() - pieces.Text(nodes[node].frame).size()); });
}

}  // namespace fg
