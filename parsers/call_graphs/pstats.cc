#include "parsers/call_graphs/pstats.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/checked.h"
#include "model/edges_builder.h"
#include "model/names/namesakes.h"
#include "parsers/call_graphs/marshal.h"
#include "parsers/common/numbers.h"

namespace fg {
namespace {

using Id = Marshalled::Id;
using Type = Marshalled::Object::Type;

/// The file maps each (file, line, name) to (primitive calls, calls, self time, cumulative time,
/// callers). cProfile maps a caller to (calls, primitive calls, self time, cumulative time), and
/// profile to the calls alone.
class PstatsReader {
 public:
  PstatsReader(Input& input, ProfileBuilder& out)
      : bytes_(input.ReadAll()),
        data_(bytes_, input.name()),
        out_(out),
        metric_(out.AddMetric({.name = "time", .unit = "nanoseconds", .kind = MetricKind::kWall})) {
  }

  void Run() {
    const auto entries = data_.Dictionary(data_.root());
    namesakes_.reserve(entries.size() / 2);
    for (std::size_t i = 0; i < entries.size(); i += 2) ++namesakes_[NameOf(entries[i])].count;
    for (std::size_t i = 0; i < entries.size(); i += 2) AddEntry(entries[i], entries[i + 1]);
  }

 private:
  using FileAndName = std::pair<std::string_view, std::string_view>;

  struct Namesakes {
    int count = 0;
    std::optional<NodeId> only;  ///< Once it is added, unless there are several.
  };

  FileAndName NameOf(Id key) const {
    const auto parts = data_.Tuple(key, 3);
    return {data_.Text(parts[0]),
            data_.Is(parts[2], Type::kCode) ? "<program>" : data_.Text(parts[2])};
  }

  /// `profile` lists itself as the program's caller, with no cumulative time.
  bool IsProfiler(Id key) const { return NameOf(key) == FileAndName("profile", "profiler"); }

  NodeId NodeOf(Id key) {
    const auto [file, name] = NameOf(key);
    Namesakes& namesakes = namesakes_[{file, name}];
    if (namesakes.only) return *namesakes.only;
    const auto line = static_cast<std::uint32_t>(
        std::min<std::int64_t>(Count(data_.Tuple(key, 3)[1]), UINT32_MAX));
    std::string unique = namesakes.count > 1 ? NameWithLine(name, line) : std::string(name);
    // Built-in functions have the file "~".
    const FileId file_id = out_.AddFile(file == "~" ? "" : file);
    const FunctionId function = out_.AddFunction({.name = std::move(unique),
                                                  .file = file_id,
                                                  .verbatim = true,
                                                  .language = Language::kPython});
    out_.AddFrame({.function = function, .file = file_id, .line = line});
    const NodeId node = out_.edges().AddNode(function);
    if (namesakes.count <= 1) namesakes.only = node;
    return node;
  }

  std::int64_t Count(Id id) const {
    return std::max<std::int64_t>(RoundToFixed(data_.Get(id, Type::kNumber).number, 0), 0);
  }

  /// Calibration can take a time below zero.
  std::int64_t Nanoseconds(Id id) const {
    return std::max<std::int64_t>(RoundToFixed(data_.Get(id, Type::kNumber).number, 9), 0);
  }

  void AddEntry(Id key, Id value) {
    EdgesBuilder& edges = out_.edges();
    if (IsProfiler(key)) return;
    const NodeId callee = NodeOf(key);
    const auto fields = data_.Tuple(value, 5);
    edges.AddSelfCost(callee, metric_, Nanoseconds(fields[2]));
    edges.AddInclusiveCost(callee, metric_, Nanoseconds(fields[3]));

    const auto callers = data_.Dictionary(fields[4]);
    if (!callers.empty() && !caller_lists_.insert(fields[4]).second) {
      throw data_.ErrorAt(value, "two functions share one list of callers");
    }
    std::int64_t unexplained = Count(fields[1]);
    for (std::size_t i = 0; i < callers.size(); i += 2) {
      if (IsProfiler(callers[i])) continue;
      const Id stats = callers[i + 1];
      const bool timed = data_.Is(stats, Type::kTuple);
      const std::int64_t count = Count(timed ? data_.Tuple(stats, 4)[0] : stats);
      const CallId call = edges.AddCall(NodeOf(callers[i]), callee, count);
      if (timed) edges.AddCallCost(call, metric_, Nanoseconds(data_.Tuple(stats, 4)[3]));
      unexplained = CheckedSubtract(unexplained, count);
    }
    if (unexplained > 0) edges.AddOutsideCalls(callee, unexplained);
  }

  std::string bytes_;
  Marshalled data_;
  ProfileBuilder& out_;
  MetricId metric_;
  absl::flat_hash_map<FileAndName, Namesakes> namesakes_;
  absl::flat_hash_set<Id> caller_lists_;
};

}  // namespace

Confidence SniffPstats(std::string_view head) {
  // Each type's code may have its top bit set. The first key is a tuple of three.
  std::string start(head.substr(0, 6));
  for (char& c : start) c = static_cast<char>(c & 0x7f);
  const bool fits =
      start.starts_with("{)\x03") || start == std::string_view("{(\x03\0\0\0", 6) || start == "{0";
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParsePstats(Input& input, const ParseOptions&, ProfileBuilder& out) {
  PstatsReader(input, out).Run();
}

}  // namespace fg
