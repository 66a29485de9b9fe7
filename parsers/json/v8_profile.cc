#include "parsers/json/v8_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/checked.h"
#include "parsers/common/places.h"

namespace fg {
namespace {

/// Sorts `times`, and `nodes` along with them.
void SortByTime(std::vector<std::int64_t>& times, std::vector<std::int64_t>& nodes) {
  // V8 puts a sample late now and then, and only by a few places.
  std::size_t moves_left = 4 * times.size();
  for (std::size_t i = 1; i < times.size() && moves_left > 0; ++i) {
    for (std::size_t at = i; at > 0 && times[at] < times[at - 1] && moves_left > 0; --at) {
      std::swap(times[at], times[at - 1]);
      std::swap(nodes[at], nodes[at - 1]);
      --moves_left;
    }
  }
  if (moves_left > 0) return;
  std::vector<std::pair<std::int64_t, std::int64_t>> rows;
  rows.reserve(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) rows.emplace_back(times[i], nodes[i]);
  std::stable_sort(rows.begin(), rows.end(), [](auto a, auto b) { return a.first < b.first; });
  for (std::size_t i = 0; i < rows.size(); ++i) std::tie(times[i], nodes[i]) = rows[i];
}

/// Puts the samples in the order of time, and returns their times in the memory of the deltas.
std::vector<std::int64_t> TakeTimes(V8Profile& profile) {
  const std::size_t deltas = profile.deltas.size();
  std::vector<std::int64_t> times = std::move(profile.deltas);
  times.resize(profile.samples.size());
  std::int64_t time = profile.start;
  for (std::size_t i = 0; i < times.size(); ++i) {
    times[i] = time = i < deltas ? CheckedAdd(time, times[i]) : profile.timestamps[i];
  }
  SortByTime(times, profile.samples);
  return times;
}

/// When the last sample ends: with the profile if that is known, else after the mean interval.
std::int64_t EndOf(const V8Profile& profile, const std::vector<std::int64_t>& times) {
  const std::int64_t last = times.back();
  const bool extra_stamp = profile.timestamps.size() > times.size();
  const std::int64_t stated = extra_stamp ? profile.timestamps.back() : profile.end;
  if (stated >= last || times.size() == 1) return std::max(stated, last);
  const auto intervals = static_cast<std::int64_t>(times.size() - 1);
  return CheckedAdd(last, CheckedSubtract(last, times.front()) / intervals);
}

/// Scripts are often named by a URL, or as "node:fs", which does not tell their language. The
/// engine's own work, such as "(garbage collector)", has no file.
void MarkAsJavaScript(FunctionId id, ProfileBuilder& out) {
  const Function& known = out.profile().functions[id];
  const std::string_view file = out.profile().files[known.file];
  const bool is_wasm = file.starts_with("wasm:") || file.ends_with(".wasm");
  if (known.language == Language::kJavaScript || file.empty() || is_wasm) return;
  Function function = known;
  function.language = Language::kJavaScript;
  out.AddFunction(function);
}

class V8Costs {
 public:
  V8Costs(const V8Profile& profile, Definitions& definitions, ThreadId thread,
          const JsonStream& json, ProfileBuilder& out)
      : profile_(profile), thread_(thread), json_(json), out_(out) {
    for (const V8Profile::Node& node : profile.nodes) {
      std::optional<FrameId> frame;
      if (node.definition) frame = definitions.FrameOf(*node.definition, out);
      if (frame) MarkAsJavaScript(out.profile().frames[*frame].function, out);
      tree_.Define(node.id, frame);
    }
    for (const auto& [child, parent] : profile.links) tree_.SetParent(child, parent);
  }

  void AddTimes(std::string_view name, const std::vector<std::int64_t>& times, bool timeline) {
    const MetricId metric = out_.AddMetric({.name = std::string(name),
                                            .unit = "nanoseconds",
                                            .sampled = true,
                                            .kind = MetricKind::kCpu});
    const std::int64_t end = EndOf(profile_, times);
    // There are far more samples than nodes, so the builder gets their sums.
    struct Sums {
      std::int64_t time = 0;
      std::int64_t count = 0;
    };
    IdMap<Sums> sums;
    // In the file's order the ids count up, which keeps the map a plain vector.
    for (const V8Profile::Node& node : profile_.nodes) sums[node.id] = {};
    std::vector<std::int64_t> sampled;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const std::int64_t node = profile_.samples[i];
      const std::int64_t duration =
          CheckedSubtract(i + 1 < times.size() ? times[i + 1] : end, times[i]);
      Sums& sum = sums[node];
      if (sum.count++ == 0) sampled.push_back(node);
      Accumulate(sum.time, duration);
      const auto owner = timeline ? tree_.Resolve(node, out_) : std::nullopt;
      if (owner)
        out_.AddMoment({{owner->stack, thread_, metric, false, duration, 1}, times[i], duration});
    }
    std::ranges::sort(sampled);
    for (const std::int64_t node : sampled) Add(node, metric, sums[node].time, sums[node].count);
  }

  /// For profiles with no times: heap profiles, and those saved without their samples.
  void AddCounts() {
    const auto hits = [&] {
      return out_.AddMetric(
          {.name = "samples", .unit = "samples", .sampled = true, .kind = MetricKind::kCpu});
    };
    for (const std::int64_t node : profile_.samples) Add(node, hits(), 1, 1);
    for (const V8Profile::Node& node : profile_.nodes) {
      if (node.hits > 0 && profile_.samples.empty()) Add(node.id, hits(), node.hits, node.hits);
      if (node.bytes > 0) {
        Add(node.id, out_.AddMetric({.name = "heap", .unit = "bytes"}), node.bytes, 0);
      }
    }
  }

 private:
  void Add(std::int64_t node, MetricId metric, std::int64_t value, std::int64_t count) {
    if (const std::optional<LinkedTree::Owner> owner = tree_.Resolve(node, out_)) {
      out_.AddSample({owner->stack, thread_, metric, false, value, count});
    } else {
      out_.Skip(
          json_.ErrorHere(fmt::format("the node {}, which has samples, is not in the tree", node)));
    }
  }

  const V8Profile& profile_;
  ThreadId thread_;
  const JsonStream& json_;
  ProfileBuilder& out_;
  LinkedTree tree_;
};

/// A script has many functions with no name, and only their places tell them apart. Its top level
/// is the one in the first column.
std::string AnonymousName(const Definitions::Definition& function) {
  if (function.file.empty()) return "(anonymous)";
  const std::string column = function.column > 1 ? fmt::format(":{}", function.column) : "";
  return fmt::format("(anonymous {}:{}{})", Basename(function.file), function.line, column);
}

template <typename Row>
void AppendAll(const std::vector<Row>& from, std::vector<Row>& to) {
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

void V8Profile::Append(const V8Profile& piece) {
  AppendAll(piece.nodes, nodes);
  AppendAll(piece.links, links);
  AppendAll(piece.samples, samples);
  AppendAll(piece.deltas, deltas);
  if (piece.start != 0) start = piece.start;
  if (piece.end != 0) end = piece.end;
}

V8ProfileReader::V8ProfileReader(const JsonStream& json, const Detail& detail, ProfileBuilder& out)
    : json_(json), detail_(detail), out_(out) {
  profile_scope_.children = {{"nodes", &nodes_},           {"head", &node_},
                             {"samples", &samples_},       {"timeDeltas", &deltas_},
                             {"timestamps", &timestamps_}, {"profile", &profile_scope_}};
  profile_scope_.on_value = [this](std::string_view key, std::string_view text) {
    if (key == "startTime") profile_.start = ParseFixed(text, 3).value_or(0);
    if (key == "endTime") profile_.end = ParseFixed(text, 3).value_or(0);
  };
  piece_scope_.children = {{"cpuProfile", &profile_scope_}, {"timeDeltas", &deltas_}};
  piece_scope_.on_value = profile_scope_.on_value;
  nodes_.children = {{JsonScope::kAny, &node_}};
  node_.children = {{"callFrame", &call_frame_}, {"children", &children_}};
  node_.on_open = [this](auto) { open_.push_back({.node = {.id = next_unnamed_id_--}}); };
  node_.on_value = [this](auto key, auto text) { ReadNodeValue(key, text); };
  node_.on_close = [this] { CloseNode(); };
  call_frame_.on_value = node_.on_value;
  children_.children = nodes_.children;
  children_.on_value = [this](auto, std::string_view text) {
    open_.back().children.push_back(json_.Integer(text, "a child's id"));
  };
  samples_.on_value = [this](auto, std::string_view text) {
    profile_.samples.push_back(json_.Integer(text, "a sample's node"));
  };
  samples_.on_naturals = [this](std::span<const std::int64_t> nodes) {
    profile_.samples.insert(profile_.samples.end(), nodes.begin(), nodes.end());
  };
  deltas_.on_naturals = [this](std::span<const std::int64_t> deltas) {
    // The samples come first, as a rule, and there is a delta for each.
    if (profile_.deltas.size() <= 1) profile_.deltas.reserve(profile_.samples.size());
    for (const std::int64_t delta : deltas) profile_.deltas.push_back(CheckedMultiply(delta, 1000));
  };
  deltas_.on_value = [this](auto, auto text) { profile_.deltas.push_back(Nanoseconds(text)); };
  timestamps_.on_value = [this](auto, auto text) {
    profile_.timestamps.push_back(Nanoseconds(text));
  };
}

void V8ProfileReader::ReadNodeValue(std::string_view key, std::string_view text) {
  OpenNode& open = open_.back();
  if (key == "id") open.node.id = json_.Integer(text, "a node's id");
  if (key == "parent") open.parent = json_.Integer(text, "a node's parent");
  if (key == "hitCount") open.node.hits = json_.Integer(text, "hitCount");
  if (key == "selfSize") open.node.bytes = json_.Integer(text, "selfSize");
  if (key == "functionName") open.function.name = text;
  if (key == "url") {
    ConsumePrefix(text, "file://");
    open.function.file = text;
  }
  if (key == "lineNumber" && IsDigits(text)) open.function.line = ParseLineNumber(text) + 1;
  if (key == "columnNumber" && IsDigits(text)) open.function.column = ParseLineNumber(text) + 1;
}

void V8ProfileReader::CloseNode() {
  OpenNode open = std::move(open_.back());
  open_.pop_back();
  if (open.function.name.empty()) open.function.name = AnonymousName(open.function);
  if (open.function.name != "(root)") {
    open.node.definition = definitions_.Add(std::move(open.function));
  }
  profile_.nodes.push_back(open.node);
  for (const std::int64_t child : open.children) profile_.links.emplace_back(child, open.node.id);
  if (open.parent) profile_.links.emplace_back(open.node.id, *open.parent);
  if (!open_.empty()) open_.back().children.push_back(open.node.id);
}

std::int64_t V8ProfileReader::Nanoseconds(std::string_view microseconds) const {
  if (const auto whole = ParseInteger(microseconds)) return CheckedMultiply(*whole, 1000);
  if (const auto value = ParseFixed(microseconds, 3)) return *value;
  throw json_.ErrorHere(fmt::format("expected microseconds, not {}", Excerpt(microseconds)));
}

void V8ProfileReader::Add(V8Profile profile, std::string_view time_metric, ThreadId thread) {
  V8Costs costs(profile, definitions_, thread, json_, out_);
  const std::size_t times = std::max(profile.deltas.size(), profile.timestamps.size());
  if (!profile.samples.empty() && times >= profile.samples.size()) {
    return costs.AddTimes(time_metric, TakeTimes(profile), detail_.timeline);
  }
  if (times > 0 && !profile.samples.empty()) {
    out_.Skip(json_.ErrorHere(
        fmt::format("there are {} samples, but times for only {}", profile.samples.size(), times)));
  }
  costs.AddCounts();
}

}  // namespace fg
