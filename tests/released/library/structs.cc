// The name, type and place of every field of the public structs, and every enumerator.
#include <algorithm>
#include <initializer_list>

#include "base/errors.h"
#include "emitters/color_scheme.h"
#include "emitters/dot/dot_options.h"
#include "emitters/emit_options.h"
#include "emitters/emitter.h"
#include "emitters/flame/flame_options.h"
#include "emitters/listing/listing_options.h"
#include "emitters/top_options.h"
#include "fields.h"
#include "model/call_graph.h"
#include "model/edges.h"
#include "model/labels.h"
#include "model/profile.h"
#include "model/transform.h"
#include "model/view.h"
#include "parsers/parser.h"
#include "parsers/read.h"

namespace released::structs {

using namespace fg;
using std::int64_t, std::optional, std::size_t, std::string, std::string_view, std::uint32_t,
    std::uint64_t, std::vector;
using Strings = vector<string>;

/// Enumerators may be added anywhere, but these keep their order.
template <typename Enum>
constexpr bool Rising(std::initializer_list<Enum> values) {
  return std::adjacent_find(values.begin(), values.end(), std::greater_equal<>()) == values.end();
}

static_assert(Rising({AddressKind::kNone, AddressKind::kLinked, AddressKind::kFileOffset,
                      AddressKind::kFunctionOffset}));
static_assert(Rising({NameStyle::kFull, NameStyle::kNoArguments, NameStyle::kShort}));
static_assert(Rising({Grouping::kAsRecorded, Grouping::kFunction, Grouping::kLine, Grouping::kFile,
                      Grouping::kModule}));
static_assert(Rising({ThreadSplit::kAsRecorded, ThreadSplit::kNone, ThreadSplit::kName,
                      ThreadSplit::kProcess, ThreadSplit::kNameAndPid, ThreadSplit::kThread}));
static_assert(Rising({TimeBound::Kind::kSinceStart, TimeBound::Kind::kClock,
                      TimeBound::Kind::kShare}));
static_assert(Rising({RecursionFolding::kNone, RecursionFolding::kDirect, RecursionFolding::kAll}));
static_assert(Rising({Confidence::kNo, Confidence::kPossible, Confidence::kLikely,
                      Confidence::kCertain}));
static_assert(Rising({ColorScheme::kAuto, ColorScheme::kLight, ColorScheme::kDark}));
static_assert(Rising({TableFormat::kText, TableFormat::kMarkdown, TableFormat::kCsv}));
static_assert(Rising({TopOrder::kSelf, TopOrder::kInclusive}));
static_assert(Rising({Colormap::kColor, Colormap::kPink, Colormap::kGray, Colormap::kBw,
                      Colormap::kPrint}));
static_assert(Rising({NodeMeasure::kTotalShare, NodeMeasure::kSelfShare, NodeMeasure::kTotal,
                      NodeMeasure::kSelf}));
static_assert(Rising({FlameOrder::kName, FlameOrder::kWeight, FlameOrder::kTime}));

// A macro's argument cannot hold a template's comma.
using Labels = vector<std::pair<string, string>>;
using StackNodes = Table<StackId, StackNode>;
using Modules = Table<ModuleId, Module>;
using Files = Table<FileId, string>;
using Functions = Table<FunctionId, Function>;
using Frames = Table<FrameId, Frame>;
using Metrics = Table<MetricId, Metric>;
using Threads = Table<ThreadId, Thread>;
using Body = std::variant<Stacks, Edges>;
using NodeValues = Table<NodeId, int64_t>;
using StatedNodeValues = Table<NodeId, optional<int64_t>>;
using CallValues = Table<CallId, optional<int64_t>>;
using Nodes = Table<NodeId, Edges::Node>;
using Calls = Table<CallId, Edges::Call>;
using Costs = Table<MetricId, Edges::Costs>;
using MetricValues = Table<MetricId, int64_t>;
using Hosts = std::map<FunctionId, FunctionId>;
using Listener = std::function<void(const string&)>;
using Sniff = Confidence (*)(string_view);
using Parse = void (*)(Input&, const ParseOptions&, ProfileBuilder&);
using Emit = void (*)(const View&, const EmitOptions&, Output&);
using DetailOf = Detail (*)(const EmitOptions&);
using MakeCodeFinder = std::unique_ptr<CodeFinder> (*)(const ListingOptions&);

static_assert(std::is_same_v<Transforms::Patterns, Strings>);
static_assert(std::is_same_v<ProgressHandler, std::function<void(uint64_t, uint64_t)>>);

template <typename... Types>
constexpr bool kComparable = (std::equality_comparable<Types> && ...);
static_assert(kComparable<Module, Function, Frame, Metric, Thread, StackNode, Sample, Moment,
                          Stacks, ProfileInfo, Profile, Edges, Edges::Node, Edges::Call,
                          Edges::Costs, Edges::FrameCost>);

// clang-format off
void CheckProfile() {
  CHECK_FIELDS(Position, (line, uint64_t, 1), (byte, uint64_t, 2));
  CHECK_FIELDS(Module, (path, string, "a"), (build_id, string, "b"));
  CHECK_FIELDS(Function,
      (name, string, "a"), (module, ModuleId, ModuleId{1}), (file, FileId, FileId{2}),
      (verbatim, bool, true), (marked, bool, true));
  CHECK_FIELDS(Frame,
      (function, FunctionId, FunctionId{1}), (inlined, bool, true),
      (address_kind, AddressKind, AddressKind::kLinked), (file, FileId, FileId{2}),
      (line, uint32_t, 3), (address, uint64_t, 4));
  CHECK_FIELDS(Metric,
      (name, string, "a"), (unit, string, "b"), (decimals, int, 1), (sampled, bool, true));
  CHECK_FIELDS(Thread,
      (name, string, "a"), (pid, optional<int64_t>, 1), (tid, optional<int64_t>, 2),
      (labels, Labels, {{"key", "value"}}));
  CHECK_FIELDS(StackNode, (parent, StackId, StackId{1}), (frame, FrameId, FrameId{2}));
  CHECK_FIELDS(Sample,
      (stack, StackId, StackId{1}), (thread, ThreadId, ThreadId{2}),
      (metric, MetricId, MetricId{3}), (cut, bool, true), (value, int64_t, 4), (count, int64_t, 5));
  CHECK_FIELDS(Moment, (sample, Sample, {.value = 1}), (time, int64_t, 2), (duration, int64_t, 3));
  CHECK_FIELDS(Stacks,
      (nodes, StackNodes, StackNodes(2)), (samples, vector<Sample>, vector<Sample>(3)),
      (timeline, vector<Moment>, vector<Moment>(4)));
  CHECK_FIELDS(Detail, (timeline, bool, true), (lines, bool, true), (addresses, bool, true));
  CHECK_FIELDS(ProfileInfo,
      (command, string, "a"), (default_metric, MetricId, MetricId{1}), (lost_samples, int64_t, 2),
      (thread_roots, bool, true), (estimated, bool, true), (prefers_icicle, bool, true),
      (static_graph, bool, true), (finding, string, "b"));
  CHECK_FIELDS(Profile,
      (modules, Modules, Modules(2)), (files, Files, Files(3)),
      (functions, Functions, Functions(4)), (frames, Frames, Frames(5)),
      (metrics, Metrics, Metrics(6)), (threads, Threads, Threads(7)), (body, Body, Edges{}),
      (info, ProfileInfo, {.command = "a"}), (notes, Strings, {"b"}));
}

void CheckGraphs() {
  CHECK_FIELDS(Edges::Node,
      (function, FunctionId, FunctionId{1}), (level, uint32_t, 2), (variant, uint32_t, 3),
      (outside_calls, int64_t, 4));
  CHECK_FIELDS(Edges::Call,
      (caller, NodeId, NodeId{1}), (callee, NodeId, NodeId{2}), (count, optional<int64_t>, 3));
  CHECK_FIELDS(Edges::Costs,
      (self, NodeValues, NodeValues(1)), (inclusive, StatedNodeValues, StatedNodeValues(2)),
      (calls, CallValues, CallValues(3)), (shared_by_calls, bool, true));
  CHECK_FIELDS(Edges::FrameCost,
      (frame, FrameId, FrameId{1}), (metric, MetricId, MetricId{2}), (value, int64_t, 3));
  CHECK_FIELDS(Edges,
      (nodes, Nodes, Nodes(1)), (calls, Calls, Calls(2)), (costs, Costs, Costs(3)),
      (frame_costs, vector<Edges::FrameCost>, vector<Edges::FrameCost>(4)),
      (call_site_costs, vector<Edges::FrameCost>, vector<Edges::FrameCost>(5)));
  CHECK_FIELDS(CallGraph::Node,
      (function, FunctionId, FunctionId{1}), (self, int64_t, 2), (inclusive, int64_t, 3),
      (self_samples, optional<int64_t>, 4), (calls, optional<int64_t>, 5), (estimated, bool, true));
  CHECK_FIELDS(CallGraph::Call,
      (caller, uint32_t, 1), (callee, uint32_t, 2), (count, optional<int64_t>, 3),
      (cost, optional<int64_t>, 4), (bridged, bool, true));
  CHECK_FIELDS(CallGraph,
      (nodes, vector<CallGraph::Node>, vector<CallGraph::Node>(1)),
      (calls, vector<CallGraph::Call>, vector<CallGraph::Call>(2)), (total, int64_t, 3),
      (samples, optional<int64_t>, 4), (estimated, bool, true));
}

void CheckView() {
  CHECK_FIELDS(LabelOptions, (usual, NameStyle, NameStyle::kShort), (longest, size_t, 1));
  CHECK_FIELDS(TimeBound,
      (kind, TimeBound::Kind, TimeBound::Kind::kClock), (nanoseconds, int64_t, 1),
      (percent, double, 2.5));
  CHECK_FIELDS(Transforms,
      (event, string, "a"), (demangle, bool, false), (processes, Strings, {"b"}),
      (threads, Strings, {"c"}), (tag_focus, Strings, {"d"}), (tag_ignore, Strings, {"e"}),
      (from, optional<TimeBound>, TimeBound{}), (to, optional<TimeBound>, TimeBound{}),
      (focus, Strings, {"f"}), (ignore, Strings, {"g"}), (show_from, Strings, {"h"}),
      (prune_from, Strings, {"i"}), (roots, Strings, {"j"}), (leaves, Strings, {"k"}),
      (depth, optional<uint32_t>, 1), (relative, bool, true), (allow_no_match, bool, true),
      (hide, Strings, {"l"}), (show, Strings, {"m"}), (paths, Strings, {"n"}),
      (my_code, bool, true), (inlined_frames, bool, false),
      (recursion, RecursionFolding, RecursionFolding::kAll), (grouping, Grouping, Grouping::kFile),
      (split, ThreadSplit, ThreadSplit::kThread), (tag_roots, Strings, {"o"}),
      (tag_leaves, Strings, {"p"}), (name_style, optional<NameStyle>, NameStyle::kShort),
      (node_threshold, optional<double>, 2.5), (edge_threshold, optional<double>, 3.5),
      (node_count, optional<size_t>, 4));
  CHECK_FIELDS(Thresholds, (node, double, 1.5), (edge, double, 2.5));
  CHECK_FIELDS(View::History,
      (phrases, Strings, {"a"}), (wholes, MetricValues, MetricValues(1)),
      (sample_gaps, MetricValues, MetricValues(2)),
      (hosts, Hosts, {{FunctionId{1}, FunctionId{2}}}),
      (recursion, RecursionFolding, RecursionFolding::kAll), (node_threshold_given, bool, true),
      (edge_threshold_given, bool, true));
  const auto profile = std::make_shared<const Profile>();
  const auto history = std::make_shared<const View::History>();
  CHECK_FIELDS(View,
      (profile, std::shared_ptr<const Profile>, profile), (metric, MetricId, MetricId{1}),
      (whole, int64_t, 2), (thresholds, Thresholds, {1, 2}), (node_count, optional<size_t>, 3),
      (name_style, optional<NameStyle>, NameStyle::kShort),
      (history, std::shared_ptr<const View::History>, history));
}

void CheckParsing() {
  CHECK_FIELDS(ParseOptions,
      (detail, Detail, {.lines = true}), (jobs, int, 1), (strict, bool, true),
      (binary, string, "a"), (symfs, string, "b"), (kallsyms, string, "c"), (inlines, bool, false),
      (always_inline, bool, true), (snapshot, string, "d"));
  const Sniff sniff = [](string_view) { return Confidence::kNo; };
  const Parse parse = [](Input&, const ParseOptions&, ProfileBuilder&) {};
  CHECK_FIELDS(Parser,
      (name, string_view, "a"), (aliases, string_view, "b"), (summary, string_view, "c"),
      (sniff, Sniff, sniff), (parse, Parse, parse), (if_empty, string_view, "d"));
  CHECK_FIELDS(ReadOptions,
      (format, string, "a"), (parse, ParseOptions, {.jobs = 1}),
      (parsers, ParserTable, BuiltInParsers()),
      (on_progress, ProgressHandler, [](uint64_t, uint64_t) {}));
}

void CheckEmitting() {
  const Emit emit = [](const View&, const EmitOptions&, Output&) {};
  const DetailOf detail = [](const EmitOptions&) { return Detail{}; };
  const Listener listener = [](const string&) {};
  CHECK_FIELDS(Emitter,
      (name, string_view, "a"), (extensions, string_view, "b"), (summary, string_view, "c"),
      (thresholds, Thresholds, {1, 2}), (emit, Emit, emit), (detail, DetailOf, detail));
  CHECK_FIELDS(FoldedOptions, (mark_kernel, bool, true), (mark_jit, bool, true));
  CHECK_FIELDS(TopOptions,
      (format, optional<TableFormat>, TableFormat::kCsv), (order, TopOrder, TopOrder::kInclusive),
      (rows, optional<size_t>, 1), (peek, optional<string>, "a"));
  CHECK_FIELDS(DotOptions,
      (colormap, Colormap, Colormap::kPink), (theme, ColorScheme, ColorScheme::kDark),
      (skew, double, 2.5), (color_by_self, bool, true), (wrap, bool, true),
      (show_samples, bool, true), (measures, vector<NodeMeasure>, {NodeMeasure::kSelf}),
      (time_format, string, "a"), (list_functions, optional<string>, "b"));
  CHECK_FIELDS(FlameOptions,
      (notes, string, "a"), (script, bool, false), (source, bool, true), (width, optional<int>, 1),
      (row_height, optional<int>, 2), (max_rows, optional<int>, 3),
      (min_width, optional<double>, 4.5), (min_width_is_percent, bool, true),
      (icicle, optional<bool>, true), (reverse, bool, true), (order, FlameOrder, FlameOrder::kTime),
      (total, optional<double>, 5.5), (factor, double, 6.5), (count_name, string, "b"),
      (name_type, string, "c"), (font_family, string, "d"), (font_size, double, 7.5),
      (font_width, optional<double>, 8.5), (theme, ColorScheme, ColorScheme::kDark),
      (palette, string, "e"), (background, string, "f"), (search_color, string, "g"),
      (hash_colors, bool, true), (negate, bool, true));
  // CodeFinder is only declared in public, so a user can make none.
  CHECK_FIELDS(ListingOptions,
      (pattern, string, "a"), (source_paths, Strings, {"b"}), (binary, string, "c"),
      (symfs, string, "d"), (intel_syntax, bool, true), (on_source, Listener, listener),
      (make_code_finder, MakeCodeFinder, nullptr));
  CHECK_FIELDS(EmitOptions,
      (extension, string, "a"), (title, string, "b"), (subtitle, string, "c"), (embed, bool, true),
      (terminal_width, int, 1), (color, bool, true), (flame, FlameOptions, {.notes = "d"}),
      (folded, FoldedOptions, {.mark_jit = true}), (dot, DotOptions, {.skew = 2}),
      (top, TopOptions, {.rows = 3}), (listing, ListingOptions, {.pattern = "e"}),
      (note, Listener, listener));
}
// clang-format on

/// The defaults that are not zero or empty, on which code that sets few fields relies.
void CheckDefaults() {
  const Profile profile;
  CHECK(profile.modules.has(kNoModule) && profile.files.has(kNoFile));
  CHECK(profile.threads.has(kNoThread) && profile.stacks().nodes.has(kRootStack));
  CHECK(Transforms{}.demangle && Transforms{}.inlined_frames && ParseOptions{}.inlines);
  CHECK(LabelOptions{}.usual == NameStyle::kNoArguments && View{}.history != nullptr);
  CHECK(ReadOptions{}.parsers.size() == BuiltInParsers().size() && Emitter{}.detail == nullptr);
  const EmitOptions options;
  CHECK(options.flame.script && options.flame.factor == 1 && options.dot.skew == 1);
  options.note("can be called");
  options.listing.on_source("can be called");
}

}  // namespace released::structs

namespace released {

void CheckStructs() {
  structs::CheckProfile();
  structs::CheckGraphs();
  structs::CheckView();
  structs::CheckParsing();
  structs::CheckEmitting();
  structs::CheckDefaults();
}

}  // namespace released
