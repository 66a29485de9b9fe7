#include "emitters/diff/diff_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/diff/graph_diff.h"
#include "emitters/diff/words.h"
#include "emitters/dot/call_graph_artist.h"
#include "emitters/dot/chains.h"
#include "emitters/dot/dot.h"
#include "emitters/dot/wrap.h"
#include "emitters/emit_options.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::size_t kLaidOutNodes = 60;
constexpr std::size_t kEmbeddedNodes = 20;

struct Paint {
  const char* fill;
  const char* line;
};

/// Orange against blue, which colour-blind readers can tell apart. Each box also has its verdict in
/// words.
Paint PaintOf(Verdict verdict, const VerdictWords& words) {
  if (verdict == Verdict::kSame) return {"#e4e7eb", "#7b8590"};
  const bool came_or_went = verdict == Verdict::kNew || verdict == Verdict::kGone;
  if (words.IsWorse(verdict)) {
    return came_or_went ? Paint{"#fb8b34", "#8a3b00"} : Paint{"#ffd0a0", "#c25400"};
  }
  return {came_or_went ? "#e3f0fd" : "#b5d7f8", "#1766c4"};
}

class DiffArtist {
 public:
  DiffArtist(const DiffView& view, const EmitOptions& options, Medium medium)
      : view_(view),
        comparison_(view.diff.comparison()),
        options_(options),
        medium_(medium),
        differ_(view.diff.comparison()) {}

  /// At most `node_count` functions; zero for no limit.
  Drawing Draw(std::size_t node_count) const {
    Table<FunctionId, bool> keep = ChooseFunctions(comparison_, view_.thresholds.node, node_count);
    std::vector<const FunctionDiff*> functions;
    Table<FunctionId, std::size_t> places(keep.size());
    for (const FunctionDiff& function : comparison_.functions) {
      if (function.inlined) keep[function.function] = false;
      if (!keep[function.function]) continue;
      places[function.function] = functions.size();
      functions.push_back(&function);
    }

    Drawing drawing{.theme = options_.dot.theme};
    const std::vector<std::string> labels =
        LabelsOf(comparison_, functions, medium_ == Medium::kColumn ? 40 : 64);
    for (std::size_t i = 0; i < functions.size(); ++i) {
      drawing.nodes.push_back(NodeOf(*functions[i], labels[i]));
    }
    for (const CallDiff& call : differ_.Calls(keep, view_.thresholds.edge, MostEdges(node_count))) {
      drawing.edges.push_back(EdgeOf(call, places[call.caller], places[call.callee]));
    }
    AddHeading(drawing);
    return drawing;
  }

 private:
  std::size_t MostEdges(std::size_t nodes) const {
    if (medium_ == Medium::kText) return 0;
    return medium_ == Medium::kColumn ? nodes + nodes / 4 : 2 * nodes;
  }

  std::string Described(std::string_view what, const Change& change) const {
    return fmt::format("{} {} ({})", what, FormatBeforeAfter(change, comparison_),
                       FormatDelta(change, comparison_));
  }

  Drawing::Node NodeOf(const FunctionDiff& function, const std::string& label) const {
    const std::string& name = comparison_.NameOf(function.function);
    const Paint paint = PaintOf(function.verdict, comparison_.words);
    Drawing::Node node{.lines = {label},
                       .name = medium_ == Medium::kPicture ? name : "",
                       .tooltip = FitLabel(name, 600),
                       .fill = paint.fill,
                       .border = paint.line,
                       .dashed = function.verdict == Verdict::kGone,
                       .function = Index(function.function)};
    if (medium_ != Medium::kText || options_.dot.wrap) {
      node.lines = WrapName(label, medium_ == Medium::kColumn ? 22 : 32);
    }
    const auto add = [&](std::string_view prefix, const std::string& text,
                         std::string_view suffix) {
      if (!text.empty()) node.lines.push_back(fmt::format("{}{}{}", prefix, text, suffix));
    };
    add(function.estimated ? "≈" : "", FormatBeforeAfter(function.inclusive, comparison_), "");
    const bool by_self = function.inclusive.verdict == Verdict::kSame;
    if (medium_ != Medium::kColumn) add("(", FormatBeforeAfter(function.self, comparison_), ")");
    if (function.verdict != Verdict::kSame) {
      add(fmt::format("{}{}: ", by_self ? "self " : "", comparison_.words.Word(function.verdict)),
          FormatDelta(by_self ? function.self : function.inclusive, comparison_), "");
    }
    add("", FormatCalls(function.calls(), comparison_), "×");
    node.tooltip += " — " + Described("total", function.inclusive);
    if (function.self.delta() != 0) node.tooltip += ", " + Described("self", function.self);
    const Change& total = function.inclusive;
    if (function.self.verdict == Verdict::kSame &&
        OnlyPassesOn(LargerShare(function.self, comparison_), LargerShare(total, comparison_))) {
      node.link = {ChainLine(FormatBeforeAfter(total, comparison_), label, ""),
                   LargerShare(total, comparison_) / 100, static_cast<int>(function.verdict)};
    }
    return node;
  }

  Drawing::Edge EdgeOf(const CallDiff& call, std::size_t from, std::size_t to) const {
    const double share = std::min(LargerShare(call.cost, comparison_) / 100, 1.0);
    const bool changed = call.cost.verdict != Verdict::kSame;
    Drawing::Edge edge{.from = from,
                       .to = to,
                       .color = PaintOf(call.cost.verdict, comparison_.words).line,
                       .pen_width = (changed ? 1.5 : 0.75) + 3 * share,
                       .weight = share,
                       .dotted = call.bridged};
    if (share > 0) edge.tooltip = Described("cost", call.cost);
    if (changed) {
      const bool is_estimate = call.bridged && !comparison_.runs.back().profile().has_stacks();
      edge.lines.push_back((is_estimate ? "≈" : "") + FormatBeforeAfter(call.cost, comparison_));
    }
    const bool count_tells = medium_ != Medium::kColumn || call.count.before != call.count.after;
    if (const std::string calls = FormatCalls(call.count, comparison_);
        !calls.empty() && count_tells) {
      edge.lines.push_back(calls + "×");
    }
    return edge;
  }

  void AddHeading(Drawing& drawing) const {
    drawing.title = options_.title.empty() ? "Call graph: before → after" : options_.title;
    const auto functions =
        std::ranges::count(comparison_.catalog.entries, false, &Catalog::Entry::is_command);
    std::string key =
        fmt::format("Showing {} of {}. Boxes give the total cost{}.",
                    FormatCount(std::ssize(drawing.nodes)), Plural(functions, "function"),
                    medium_ == Medium::kColumn ? "" : ", and in brackets the self cost");
    if (std::ranges::any_of(drawing.edges, &Drawing::Edge::dotted)) {
      key += " A broken line passes through pruned functions.";
    }
    drawing.caption = DiffCaption(view_);
    drawing.caption.push_back(key);
    if (!options_.subtitle.empty())
      drawing.caption.insert(drawing.caption.begin(), options_.subtitle);
    for (const Verdict verdict :
         {Verdict::kMore, Verdict::kLess, Verdict::kNew, Verdict::kGone, Verdict::kSame}) {
      drawing.legend.push_back({.color = PaintOf(verdict, comparison_.words).fill,
                                .text = std::string(comparison_.words.LegendLabel(verdict)),
                                .border = PaintOf(verdict, comparison_.words).line,
                                .dashed = verdict == Verdict::kGone});
    }
  }

  const DiffView& view_;
  const Comparison& comparison_;
  const EmitOptions& options_;
  const Medium medium_;
  const GraphDiffer differ_;
};

}  // namespace

std::string DiffGraphSvg(const DiffView& view, const EmitOptions& options) {
  if (!options.embed) {
    const DiffArtist artist(view, options, Medium::kPicture);
    const Drawing drawing = artist.Draw(view.node_count.value_or(kLaidOutNodes));
    return options.dot.join_chains == true ? PageGraphSvg(drawing) : GraphSvg(drawing);
  }
  const DiffArtist artist(view, options, Medium::kColumn);
  const std::size_t asked = view.node_count.value_or(kEmbeddedNodes);
  return EmbeddedGraphSvg([&](std::size_t nodes) { return artist.Draw(nodes); },
                          asked == 0 ? kLaidOutNodes : std::min(asked, kLaidOutNodes),
                          options.dot.join_chains == true);
}

void EmitDiffDot(const DiffView& view, const EmitOptions& options, Output& out) {
  const DiffArtist artist(view, options, options.embed ? Medium::kColumn : Medium::kText);
  out.Write(DotText(artist.Draw(view.node_count.value_or(options.embed ? kEmbeddedNodes : 0))));
}

void EmitDiffGraph(const DiffView& view, const EmitOptions& options, Output& out) {
  WriteGraphPicture(DiffGraphSvg(view, ForGraphPicture(options)), options, out);
}

}  // namespace fg
