#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "model/activity.h"
#include "model/diagnostics.h"
#include "model/edges.h"
#include "model/ids.h"

namespace fg {

/// Whose code it is.
enum class ModuleKind : std::uint8_t { kUnknown, kOwn, kLibrary, kKernel, kJit };

/// A program, library or other mapped code, such as "[kernel.kallsyms]".
struct Module {
  std::string path;
  std::string build_id;  ///< In hex; empty if not recorded.
  /// Where a parser does not say, ProfileBuilder judges by the path.
  ModuleKind kind = ModuleKind::kUnknown;
  bool unreadable = false;  ///< Its file is missing or is another build, as a diagnostic says.
  bool operator==(const Module&) const = default;
};

enum class Language : std::uint8_t {
  kUnknown,
  kC,
  kCpp,
  kRust,
  kGo,
  kJava,
  kJavaScript,
  kPython,
  kRuby,
  kPhp,
  kDotNet,
};

/// Identified by name, module and file together.
struct Function {
  std::string name;  ///< As recorded: demangling is a transform.
  ModuleId module = kNoModule;
  FileId file = kNoFile;
  bool verbatim = false;  ///< The name is free text, so argument lists are not looked for in it.
  bool marked = false;    ///< The profiler singled it out, as toplev does a bottleneck.
  /// Where a parser does not say, ProfileBuilder judges by the name and the file.
  Language language = Language::kUnknown;
  ModuleKind origin = ModuleKind::kUnknown;  ///< Where the input tells it, but names no module.
  bool operator==(const Function&) const = default;
};

/// What Frame::address counts from.
enum class AddressKind : std::uint8_t {
  kNone,
  kLinked,          ///< The module's own addresses, as objdump prints them.
  kFileOffset,      ///< The start of the module's file.
  kFunctionOffset,  ///< The start of the function.
};

enum class FrameMark : std::uint8_t {
  kNone,
  // The suffix that the frame had in folded stacks: `_[k]`, `_[j]` or `_[i]`.
  kKernel,
  kJit,
  kInlined,
  kTailCaller,  ///< It had left the stack by a tail call, and debug information brought it back.
};

/// A place in a function. Parsers leave out the line and the address unless Detail asks for them,
/// so that stacks through the same functions are one stack.
struct Frame {
  FunctionId function{};
  bool inlined = false;  ///< Into its caller.
  AddressKind address_kind = AddressKind::kNone;
  FileId file = kNoFile;   ///< Of the line, which need not be the function's file.
  std::uint32_t line = 0;  ///< Zero if not recorded.
  std::uint64_t address = 0;
  FrameMark mark = FrameMark::kNone;
  bool operator==(const Frame&) const = default;
};

enum class MetricKind : std::uint8_t {
  kUnknown,
  kCpu,   ///< Time or cycles on a CPU.
  kWait,  ///< Time off it.
  kWall,  ///< Both together, summed over threads.
  kMemory,
  kCount,  ///< Any other events.
};

/// One kind of cost. Values of two metrics are never added together.
struct Metric {
  std::string name;
  /// "seconds", "milliseconds", "microseconds", "nanoseconds", "bytes", or what is counted, in the
  /// plural: "samples", "events", "calls". "count" says that the input does not tell.
  std::string unit;
  int decimals = 0;      ///< A stored value of 1 stands for 10^-decimals units; from 0 to 18.
  bool sampled = false;  ///< Sample::count is the true number of samples.
  /// Where a parser does not say, ProfileBuilder judges by the name and the unit.
  MetricKind kind = MetricKind::kUnknown;
  bool more_is_worse = true;
  std::int64_t period = 0;  ///< The stored value between two samples, as asked for; 0 if unknown.
  bool operator==(const Metric&) const = default;
};

/// Who a sample belongs to. Samples of one thread with other labels have another row.
struct Thread {
  std::string name;  ///< The command name; empty if not recorded.
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> tid;
  std::vector<std::pair<std::string, std::string>> labels;  ///< Sorted by key.
  bool operator==(const Thread&) const = default;
};

/// A stack is its caller's stack and one more frame. A parent's id is lower than its children's.
struct StackNode {
  StackId parent = kRootStack;
  FrameId frame{};  ///< Meaningless in kRootStack.
  bool operator==(const StackNode&) const = default;
};

/// The sum of all samples with one stack, thread and metric.
struct Sample {
  StackId stack{};  ///< Never kRootStack: every cost is some function's self cost.
  ThreadId thread = kNoThread;
  MetricId metric{};
  bool cut = false;  ///< The stack's outer frames are missing.
  std::int64_t value = 0;
  std::int64_t count = 0;
  bool operator==(const Sample&) const = default;
};

/// One sample, or one stretch of a trace, at its time.
struct Moment {
  Sample sample;
  std::int64_t time = 0;      ///< Nanoseconds; zero throughout if only the order is known.
  std::int64_t duration = 0;  ///< Nanoseconds from `time` on; zero for a sample.
  bool operator==(const Moment&) const = default;
};

/// The body of a profile that records whole stacks.
struct Stacks {
  Table<StackId, StackNode> nodes = Table<StackId, StackNode>(1);
  std::vector<Sample> samples;
  /// The same costs again, in the order of the input. Kept only with Detail::timeline.
  std::vector<Moment> timeline;
  bool operator==(const Stacks&) const = default;
};

/// What a parser keeps only on request, because it costs time and memory.
struct Detail {
  bool timeline = false;
  bool lines = false;
  bool addresses = false;

  Detail& operator|=(const Detail& other) {
    timeline |= other.timeline;
    lines |= other.lines;
    addresses |= other.addresses;
    return *this;
  }
};

/// What is known of a profile as a whole.
struct ProfileInfo {
  std::string command;  ///< What was profiled; empty if not recorded.
  MetricId default_metric{};
  std::int64_t lost_samples = 0;  ///< By the profiler's own account.
  bool thread_roots = false;      ///< Stack outputs draw Thread::name as the root frame.
  bool estimated = false;         ///< The stacks were worked out from a call graph.
  bool prefers_icicle = false;    ///< The tree reads best with its root at the top.
  bool static_graph = false;      ///< Calls were read from code, so nothing is pruned by default.
  std::string finding;            ///< The profiler's own conclusion, which captions repeat.
  std::string host;               ///< Where it ran; empty if not recorded.
  std::int64_t start_time = 0;    ///< In nanoseconds since 1970; zero if not recorded.
  std::int64_t elapsed = 0;       ///< Nanoseconds of real time, without pauses; likewise.
  std::optional<std::int64_t> exit_code;  ///< The command's, if it was seen to exit.
  std::int64_t exit_signal = 0;           ///< The signal that ended it instead, or zero.
  std::int64_t inputs = 1;                ///< How many profiles were summed into this one.
  std::int64_t cpus = 0;  ///< How many it was allowed to run on; zero if not recorded.
  bool operator==(const ProfileInfo&) const = default;
};

/// What was recorded: shared tables, and one body. ProfileBuilder makes one.
struct Profile {
  Table<ModuleId, Module> modules = Table<ModuleId, Module>(1);
  Table<FileId, std::string> files = Table<FileId, std::string>(1);
  Table<FunctionId, Function> functions;
  Table<FrameId, Frame> frames;
  Table<MetricId, Metric> metrics;
  Table<ThreadId, Thread> threads = Table<ThreadId, Thread>(1);
  std::variant<Stacks, Edges> body;
  ProfileInfo info;
  /// What the user should hear about the input, such as records that were skipped.
  std::vector<std::string> notes;
  /// The codes of those notes. DiagnosticsOf joins the two, and Report adds to both.
  std::vector<Diagnostic> diagnostics;
  Activity activity;

  bool has_stacks() const { return std::holds_alternative<Stacks>(body); }
  const Stacks& stacks() const { return std::get<Stacks>(body); }
  Stacks& stacks() { return std::get<Stacks>(body); }
  const Edges& edges() const { return std::get<Edges>(body); }
  Edges& edges() { return std::get<Edges>(body); }

  /// The function of a stack's innermost frame.
  FunctionId LeafFunction(StackId stack) const {
    return frames[stacks().nodes[stack].frame].function;
  }

  bool operator==(const Profile&) const = default;
};

}  // namespace fg
