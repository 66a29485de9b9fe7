#include "parsers/perf_script/perf_script.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <thread>
#include <vector>

#include "base/checked.h"
#include "base/chunk_pipeline.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "model/shared_stack_tree.h"
#include "parsers/common/whole_tree.h"
#include "parsers/perf_script/scanner.h"
#include "parsers/waits/scheduling.h"

namespace fg {
namespace perf_script {
namespace {

using Descent = SharedStackTree::Descent;

/// Shared by the threads' line caches, so that memory does not grow with their number.
constexpr std::size_t kCacheBytes = std::size_t{32} << 20;

/// Adds scanned chunks to the profile, one at a time and in order.
class Collector {
 public:
  Collector(const Input& input, Detail detail, ProfileBuilder& out)
      : input_(input), detail_(detail), out_(out) {}

  const SharedStackTree& tree() const { return tree_; }

  /// `descents` has each record's stack, with translated frames.
  void Add(const ScannedChunk& chunk, std::span<const Descent> descents, Scanner& scanner,
           std::uint64_t first_line) {
    for (const ScannedChunk::Remark& remark : chunk.remarks) Tell(remark, first_line + remark.line);
    if (out_.info().command.empty()) out_.info().command = chunk.command;
    Accumulate(out_.info().lost_samples, chunk.lost);

    std::size_t most_nodes = 0;
    for (const Descent& descent : descents) most_nodes += descent.rest.size();
    tree_.Reserve(most_nodes, descents.size());

    const std::size_t waiting = samples_.size();
    samples_.resize(waiting + descents.size());
    // Ids are given in the order of the samples, wherever the chunks begin.
    for (std::size_t i = 0; i < descents.size(); ++i) {
      const ScannedChunk::Record& record = chunk.records[i];
      StackId stack = descents[i].stack;
      const std::span<const FrameId> rest = descents[i].rest;
      for (auto frame = rest.rbegin(); frame != rest.rend(); ++frame) {
        stack = tree_.Add(stack, scanner.frames().Export(*frame, out_));
      }
      Sample& sample = samples_[waiting + i];
      sample = {.stack = stack,
                .thread = scanner.headers().Export(record.thread, out_),
                .metric = scanner.headers().Export(record.metric, out_),
                .cut = record.cut,
                .value = record.weight,
                .count = 1};
      if (detail_.timeline) out_.AddMoment({.sample = sample, .time = TimeOf(record.time)});
      if (IsScheduling(sample.metric)) AddScheduling(chunk, record, sample);
      deepest_ = std::max(deepest_, record.depth);
      has_samples_ = true;
    }
    // Nearly always on one thread, in whose cache the sums stay.
    if (std::this_thread::get_id() == owner_ || samples_.size() > kMostWaiting) AddWaiting();
    for (const ScannedChunk::Record& record : chunk.switches_in) {
      const std::optional<std::int64_t> tid = scanner.headers().TidOf(record.thread);
      if (tid && !scheduling_.entries().empty()) scheduling_.AddSwitchIn(*tid, TimeOf(record.time));
    }
    tree_.Publish();
  }

  void Finish() {
    AddWaiting();
    out_.SetStacks(std::move(tree_).TakeNodes());
    scheduling_.AddWaits(detail_, out_);
    out_.info().thread_roots = true;
    if (has_samples_ && deepest_ <= 1) {
      out_.Report(
          DiagnosticCode::kMissingDetail,
          fmt::format("{}: no sample has more than one frame; record with -g to see callers",
                      input_.name()));
    }
    if (messages_ > kQuotedMessages) {
      out_.Report(
          DiagnosticCode::kProfilerMessage,
          fmt::format("{}: {} lines in all are perf's own messages", input_.name(), messages_),
          messages_ - kQuotedMessages);
    }
  }

 private:
  static constexpr std::int64_t kQuotedMessages = 4;
  static constexpr std::size_t kMostWaiting = 1 << 15;

  void AddWaiting() {
    out_.AddSamples(samples_);
    samples_.clear();
  }

  static std::int64_t TimeOf(std::string_view seconds) {
    constexpr int kNanosecondDecimals = 9;
    return ParseFixed(seconds, kNanosecondDecimals).value_or(0);
  }

  bool IsScheduling(MetricId metric) {
    while (!is_scheduling_.has(metric)) {
      const Metric& next = out_.profile().metrics[static_cast<MetricId>(is_scheduling_.size())];
      is_scheduling_.Add(SchedulingEventOf(next.name).empty() ? 0 : 1);
    }
    return is_scheduling_[metric] != 0;
  }

  void AddScheduling(const ScannedChunk& chunk, const ScannedChunk::Record& record,
                     const Sample& sample) {
    if (record.time.empty()) return;
    std::string_view rest = chunk.text.substr(record.time.data() - chunk.text.data());
    scheduling_.AddText(TakeLine(rest), sample, TimeOf(record.time));
  }

  void Tell(const ScannedChunk::Remark& remark, std::uint64_t line) {
    const auto at_line = [&](std::string_view problem) {
      return ParseError(input_.name(), {.line = line}, problem);
    };
    switch (remark.kind) {
      case ScannedChunk::Remark::Kind::kDamage:
        out_.Skip(at_line(fmt::format("{}: {}", remark.problem, Excerpt(Trim(remark.text)))));
        break;
      case ScannedChunk::Remark::Kind::kPerfMessage:
        if (++messages_ > kQuotedMessages) break;
        out_.Report(DiagnosticCode::kProfilerMessage,
                    at_line(fmt::format("perf said {}", Excerpt(Trim(remark.text)))));
        break;
      case ScannedChunk::Remark::Kind::kJoinedAcrossBlank:
        if (std::exchange(joined_, true)) break;
        out_.Report(DiagnosticCode::kAmbiguousInput,
                    at_line("frames after a blank line are read as part of the sample above"));
        break;
      case ScannedChunk::Remark::Kind::kTooDeep:
        throw at_line(
            fmt::format("the stack above is deeper than the limit of {} frames", kMaxStackDepth));
    }
  }

  SharedStackTree tree_;
  const Input& input_;
  Detail detail_;
  ProfileBuilder& out_;
  std::vector<Sample> samples_;  // Not yet in `out_`.
  std::thread::id owner_ = std::this_thread::get_id();
  SchedulingLog scheduling_;
  Table<MetricId, char> is_scheduling_;
  std::int64_t messages_ = 0;
  std::uint32_t deepest_ = 0;
  bool has_samples_ = false;
  bool joined_ = false;
};

class Worker final : public ChunkWorker {
 public:
  Worker(const SampleShape& shape, Detail detail, std::size_t cache_bytes, Collector& collector)
      : scanner_(shape, detail, cache_bytes), collector_(collector) {}

  void OnUnfinishedLine() override { unfinished_ = true; }

  void Scan(std::string_view text) override {
    chunk_ = &scanner_.Scan(text, unfinished_);
    descents_.resize(chunk_->records.size());
    for (std::size_t i = 0; i < descents_.size(); ++i) {
      const ScannedChunk::Record& record = chunk_->records[i];
      descents_[i] = {.rest = std::span(chunk_->frames).subspan(record.first_frame, record.depth)};
    }
    collector_.tree().Follow(descents_);
  }

  std::uint64_t Commit(std::uint64_t first_line) override {
    collector_.Add(*chunk_, descents_, scanner_, first_line);
    return chunk_->lines;
  }

 private:
  Scanner scanner_;
  Collector& collector_;
  ScannedChunk* chunk_ = nullptr;
  std::vector<Descent> descents_;
  bool unfinished_ = false;
};

}  // namespace
}  // namespace perf_script

Confidence SniffPerfScript(std::string_view head) {
  return perf_script::SampleShape(head).confidence();
}

void ParsePerfScript(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  if (MayHaveStacks(out)) return AddAlone(ParsePerfScript, input, options, out);
  // Further than detection looks: on a large machine, side records can fill more than that.
  constexpr std::size_t kHeadBytes = 4 * kSniffBytes;
  const std::string_view head = input.Peek(kHeadBytes);
  const perf_script::SampleShape shape(head);
  const int threads = std::clamp(ResolveJobs(options.jobs), 2, kMostChunkThreads);
  const std::size_t cache_bytes = perf_script::kCacheBytes / threads;

  if (!shape.ambiguity().empty()) {
    out.Report(DiagnosticCode::kAmbiguousInput,
               fmt::format("{}: {}", input.name(), shape.ambiguity()));
  }
  perf_script::Collector collector(input, options.detail, out);
  ProcessChunks(input, {.jobs = options.jobs,
                        .last_record_start =
                            [&](std::string_view text) { return shape.LastSampleStart(text); },
                        .make_worker =
                            [&] {
                              return std::make_unique<perf_script::Worker>(shape, options.detail,
                                                                           cache_bytes, collector);
                            }});
  collector.Finish();
}

}  // namespace fg
