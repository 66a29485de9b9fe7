#include "model/builder.h"

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/checked.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/edges_builder.h"
#include "model/facts.h"
#include "model/names/unnamed_code.h"
#include "model/row_index.h"
#include "model/sample_tally.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

constexpr std::int64_t kQuotedSkips = 3;
constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
constexpr FrameId kNoPlainFrame{UINT32_MAX};

std::uint64_t HashText(std::string_view text, std::uint64_t seed = 0) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

template <typename... Parts>
std::uint64_t HashParts(const Parts&... parts) {
  return absl::Hash<std::tuple<const Parts&...>>{}(std::tie(parts...));
}

std::string UnknownSymbol(std::string_view module_path) {
  if (module_path.empty()) return "[unknown]";
  ConsumeSuffix(module_path, " (deleted)");
  if (module_path.starts_with('[') && module_path.ends_with(']')) return std::string(module_path);
  return fmt::format("[{}]", Basename(module_path));
}

/// The id of the row that `matches`, which `make` supplies if there is none yet.
template <typename Id, typename Row, typename Matches, typename Make>
Id Intern(Table<Id, Row>& table, RowIndex& index, std::uint64_t hash, Matches matches, Make make) {
  const Id id{index.FindOrAdd(hash, table.size(),
                              [&](std::uint32_t row) { return matches(table[Id{row}]); })};
  return table.has(id) ? id : table.Add(make());
}

Sample WithAFrame(Sample sample, ProfileBuilder& builder) {
  if (sample.stack == kRootStack) {
    sample.stack =
        builder.AddStack(kRootStack, builder.AddFrame({.function = builder.AddFunction("")}));
  }
  return sample;
}

void CheckSums(const Profile& profile) {
  Table<MetricId, std::int64_t> sums(profile.metrics.size());
  const auto add = [](std::int64_t& sum, std::int64_t value) {
    sum = value < 0 ? CheckedSubtract(sum, value) : CheckedAdd(sum, value);
  };
  if (profile.has_stacks()) {
    std::int64_t count = 0;
    for (const Sample& sample : profile.stacks().samples) {
      add(sums[sample.metric], sample.value);
      add(count, sample.count);
    }
    return;
  }
  for (const MetricId metric : sums.ids()) {
    for (const std::int64_t self : profile.edges().costs[metric].self) add(sums[metric], self);
  }
}

}  // namespace

struct ProfileBuilder::State {
  Profile profile;
  RowIndex modules, files, functions, frames, threads, metrics;
  Table<FunctionId, FrameId> plain_frames;
  StackTree tree;
  SampleTally tally;
  std::vector<Moment> timeline;
  std::optional<EdgesBuilder> edges;
  absl::flat_hash_map<std::string, std::size_t> diagnostics;  // By message.
  std::int64_t skipped = 0;
  bool strict = false;
  bool joins_threads = false;
  Table<ThreadId, ThreadId> namesakes;  // The first thread of its name, unless it has labels.
  absl::flat_hash_map<std::string, ThreadId> first_threads;

  /// The name is judged only if the function is new, and its language is not given.
  FunctionId AddFunction(std::string_view name, ModuleId module, FileId file, Language language) {
    std::string unknown;
    if (name.empty()) name = unknown = UnknownSymbol(profile.modules[module].path);
    return Intern(
        profile.functions, functions,
        HashText(name) + (Index(module) * kOddMultiplier + Index(file)) * kOddMultiplier,
        [&](const Function& row) {
          return row.module == module && row.file == file && row.name == name;
        },
        [&] {
          if (language == Language::kUnknown) language = JudgeLanguage(name, profile.files[file]);
          return Function{
              .name = std::string(name), .module = module, .file = file, .language = language};
        });
  }

  void JoinThread(Sample& sample) {
    if (!joins_threads || profile.metrics[sample.metric].kind != MetricKind::kCpu) return;
    if (!namesakes.has(sample.thread)) FindNamesakes();
    sample.thread = namesakes[sample.thread];
  }

  void FindNamesakes() {
    for (auto id = static_cast<ThreadId>(namesakes.size()); profile.threads.has(id);
         id = static_cast<ThreadId>(namesakes.size())) {
      const Thread& thread = profile.threads[id];
      const bool joins = id != kNoThread && thread.labels.empty();
      namesakes.Add(joins ? first_threads.try_emplace(thread.name, id).first->second : id);
    }
  }

  void Scale(MetricId metric, std::int64_t factor) {
    const auto scale = [&](Sample& sample) {
      if (sample.metric == metric) sample.value = CheckedMultiply(sample.value, factor);
    };
    for (Sample& sample : tally.Sums()) scale(sample);
    for (Moment& moment : timeline) scale(moment.sample);
    if (edges) edges->Scale(metric, factor);
  }
};

ProfileBuilder::ProfileBuilder(bool strict) : state_(std::make_unique<State>()) {
  state_->strict = strict;
}
ProfileBuilder::ProfileBuilder(ProfileBuilder&&) noexcept = default;
ProfileBuilder& ProfileBuilder::operator=(ProfileBuilder&&) noexcept = default;
ProfileBuilder::~ProfileBuilder() = default;

ModuleId ProfileBuilder::AddModule(std::string_view path, std::string_view build_id) {
  if (path.empty()) return kNoModule;
  Table<ModuleId, Module>& modules = state_->profile.modules;
  const ModuleId id = Intern(
      modules, state_->modules, HashText(path), [&](const Module& row) { return row.path == path; },
      [&] { return Module{.path = std::string(path), .kind = JudgeModule(path)}; });
  if (modules[id].build_id.empty()) modules[id].build_id = build_id;
  return id;
}

ModuleId ProfileBuilder::AddModule(const Module& module) {
  const ModuleId id = AddModule(module.path, module.build_id);
  if (id == kNoModule) return id;
  Module& row = state_->profile.modules[id];
  if (module.kind != ModuleKind::kUnknown) row.kind = module.kind;
  row.unreadable |= module.unreadable;
  return id;
}

FileId ProfileBuilder::AddFile(std::string_view path) {
  if (path.empty()) return kNoFile;
  return Intern(
      state_->profile.files, state_->files, HashText(path),
      [&](const std::string& row) { return row == path; }, [&] { return std::string(path); });
}

FunctionId ProfileBuilder::AddFunction(std::string_view name, ModuleId module, FileId file) {
  return state_->AddFunction(name, module, file, Language::kUnknown);
}

FunctionId ProfileBuilder::AddFunction(const Function& function) {
  const FunctionId id =
      state_->AddFunction(function.name, function.module, function.file, function.language);
  Function& row = state_->profile.functions[id];
  row.verbatim |= function.verbatim;
  row.marked |= function.marked;
  if (function.language != Language::kUnknown) row.language = function.language;
  if (function.origin != ModuleKind::kUnknown) row.origin = function.origin;
  return id;
}

void ProfileBuilder::ReserveFunctions(std::size_t count) {
  state_->profile.functions.reserve(count);
  state_->profile.frames.reserve(count);
  state_->plain_frames.reserve(count);
  state_->functions.Reserve(count);
}

void ProfileBuilder::ReserveSamples(std::size_t stacks, std::size_t samples) {
  state_->tally.Reserve(stacks, samples);
}

FrameId ProfileBuilder::AddFrame(const Frame& frame) {
  Profile& profile = state_->profile;
  // Most frames are a function and no more, which needs no hashing.
  if (frame == Frame{.function = frame.function}) {
    Table<FunctionId, FrameId>& known = state_->plain_frames;
    while (!known.has(frame.function)) known.Add(kNoPlainFrame);
    if (known[frame.function] == kNoPlainFrame) known[frame.function] = profile.frames.Add(frame);
    return known[frame.function];
  }
  return Intern(
      profile.frames, state_->frames,
      HashParts(frame.function, frame.file, frame.line, frame.address),
      [&](const Frame& row) { return row == frame; }, [&] { return frame; });
}

ThreadId ProfileBuilder::AddThread(const Thread& thread) {
  if (thread == Thread{}) return kNoThread;
  return Intern(
      state_->profile.threads, state_->threads,
      HashParts(thread.name, thread.pid, thread.tid, thread.labels),
      [&](const Thread& row) { return row == thread; }, [&] { return thread; });
}

MetricId ProfileBuilder::AddMetric(const Metric& metric) {
  Table<MetricId, Metric>& metrics = state_->profile.metrics;
  const MetricId id = Intern(
      metrics, state_->metrics, HashText(metric.name, HashText(metric.unit)),
      [&](const Metric& row) { return row.name == metric.name && row.unit == metric.unit; },
      [&] { return metric; });
  if (metrics.size() > kMaxMetrics) {
    throw Error(
        fmt::format("the profile has more than {} events, which is the limit", kMaxMetrics));
  }
  Metric& row = metrics[id];
  row.sampled &= metric.sampled;
  if (row.kind == MetricKind::kUnknown) row.kind = JudgeMetric(metric);
  if (metric.period != row.period || metric.decimals != row.decimals) row.period = 0;
  if (metric.decimals > row.decimals) {
    state_->Scale(id, ScaleByPowerOfTen(1, metric.decimals - row.decimals));
    row.decimals = metric.decimals;
  }
  return id;
}

StackId ProfileBuilder::AddStack(StackId parent, FrameId frame) {
  return state_->tree.Add(parent, frame);
}

StackId ProfileBuilder::AddStack(std::span<const FrameId> frames) {
  CheckStackDepth(frames.size());
  return state_->tree.Add(frames);
}

std::vector<StackId> ProfileBuilder::AddStacks(std::span<const std::span<const FrameId>> stacks) {
  for (const std::span<const FrameId> frames : stacks) CheckStackDepth(frames.size());
  return state_->tree.AddAll(stacks);
}

void ProfileBuilder::SetStacks(Table<StackId, StackNode> nodes) {
  assert(state_->tree.nodes().size() == 1);
  state_->tree = StackTree(std::move(nodes));
}

void ProfileBuilder::AddSample(const Sample& sample) {
  if (sample.stack != kRootStack && !state_->joins_threads) return state_->tally.Add(sample);
  Sample added = WithAFrame(sample, *this);
  state_->JoinThread(added);
  state_->tally.Add(added);
}

void ProfileBuilder::AddSamples(std::span<Sample> samples) {
  for (Sample& sample : samples) {
    if (sample.stack == kRootStack) sample = WithAFrame(sample, *this);
    state_->JoinThread(sample);
  }
  state_->tally.AddAll(samples);
}

void ProfileBuilder::JoinThreadsOfOneName() { state_->joins_threads = true; }

void ProfileBuilder::AddMoment(const Moment& moment) {
  state_->timeline.push_back({WithAFrame(moment.sample, *this), moment.time, moment.duration});
}

EdgesBuilder& ProfileBuilder::edges() {
  return state_->edges ? *state_->edges : state_->edges.emplace();
}

bool ProfileBuilder::has_edges() const { return state_->edges.has_value(); }

void ProfileBuilder::Skip(const ParseError& fault) {
  if (state_->strict) throw fault;
  if (++state_->skipped > kQuotedSkips) return;
  Report(DiagnosticCode::kDamagedRecord, fmt::format("{}; skipped", fault.what()), 1,
         fault.position());
}

void ProfileBuilder::Report(DiagnosticCode code, std::string message, std::int64_t count,
                            Position at) {
  Profile& profile = state_->profile;
  const auto [row, added] = state_->diagnostics.try_emplace(message, profile.diagnostics.size());
  if (!added) return Accumulate(profile.diagnostics[row->second].count, count);
  fg::Report(profile, {code, std::move(message), count, at});
}

void ProfileBuilder::Report(DiagnosticCode code, const ParseError& fault) {
  Report(code, fault.what(), 1, fault.position());
}

void ProfileBuilder::Note(std::string note) { Report(DiagnosticCode::kNote, std::move(note)); }

Activity& ProfileBuilder::activity() { return state_->profile.activity; }

ProfileInfo& ProfileBuilder::info() { return state_->profile.info; }

const Profile& ProfileBuilder::profile() const { return state_->profile; }

Profile ProfileBuilder::Finish() && {
  if (state_->skipped > kQuotedSkips) {
    Report(DiagnosticCode::kDamagedRecord,
           fmt::format("{} damaged records were skipped in all; --strict stops at the first",
                       state_->skipped),
           state_->skipped - kQuotedSkips);
  }
  const std::unique_ptr<State> state = std::move(state_);
  Profile profile = std::move(state->profile);
  if (state->edges) {
    assert(state->tally.Sums().empty());
    profile.body = state->edges->Finish(profile.metrics.size());
  } else {
    profile.body = Stacks{.nodes = std::move(state->tree).TakeNodes(),
                          .samples = std::move(state->tally.Sums()),
                          .timeline = std::move(state->timeline)};
  }
  CheckSums(profile);
  return profile;
}

void CheckStackDepth(std::size_t depth) {
  if (depth > kMaxStackDepth) {
    throw Error(fmt::format("a stack is deeper than the limit of {} frames", kMaxStackDepth));
  }
}

bool IsUnknownSymbol(std::string_view name, std::string_view module_path) {
  return name.starts_with('[') && (name == UnknownSymbol(module_path) ||
                                   WithoutFunctionStart(name) == UnknownSymbol(module_path));
}

}  // namespace fg
