// SQL engines guess a column's type from its first rows. So no value is ever null, and all of a
// column's numbers are spelt alike.
#include "emitters/tables/tables.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/labels.h"
#include "base/errors.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/json_writer.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

class TableWriter {
 public:
  explicit TableWriter(const View& view)
      : view_(view),
        profile_(*view.profile),
        used_stacks_(profile_.stacks().nodes.size()),
        used_frames_(profile_.frames.size()),
        used_threads_(profile_.threads.size()) {}

  /// Comes first, and finds the rows that the other tables need.
  void WriteSamples(Output& out) {
    const bool has_fractions = std::ranges::any_of(
        profile_.metrics, [](const Metric& metric) { return metric.decimals != 0; });
    for (const Sample& sample : profile_.stacks().samples) {
      const Metric& metric = profile_.metrics[sample.metric];
      used_stacks_[sample.stack] = used_threads_[sample.thread] = 1;
      std::string value = FormatExact(sample.value, metric);
      if (has_fractions && !Contains(value, ".")) value += ".0";
      StartRow();
      json_.Member("stack").Uint(Index(sample.stack));
      json_.Member("label_set").Uint(Index(sample.thread));
      json_.Member("metric").Text(metric.name);
      json_.Member("unit").Text(metric.unit);
      json_.Member("value").Number(value);
      json_.Member("count").Int64(metric.sampled ? sample.count : 0);
      json_.Member("cut").Bool(sample.cut);
      json_.Member("estimated").Bool(profile_.info.estimated);
      EndRow(out);
    }
  }

  void WriteStacks(Output& out) {
    std::vector<FrameId> frames;
    for (const StackId stack : used_stacks_.ids()) {
      if (used_stacks_[stack] == 0) continue;
      FramesOf(profile_.stacks().nodes, stack, frames);
      StartRow();
      json_.Member("stack").Uint(Index(stack));
      json_.Member("leaf").Uint(Index(frames.back()));
      json_.Member("frames").StartArray();
      for (const FrameId frame : frames) {
        used_frames_[frame] = 1;
        json_.Uint(Index(frame));
      }
      json_.EndArray();
      EndRow(out);
    }
  }

  void WriteFrames(Output& out) {
    const Table<FunctionId, std::string> names = FunctionLabels(view_, NameStyle::kFull);
    for (const FrameId id : used_frames_.ids()) {
      if (used_frames_[id] == 0) continue;
      const Frame& frame = profile_.frames[id];
      const Function& function = profile_.functions[frame.function];
      StartRow();
      json_.Member("frame").Uint(Index(id));
      json_.Member("name").Text(names[frame.function]);
      json_.Member("module").Text(profile_.modules[function.module].path);
      json_.Member("file").Text(profile_.files[frame.file != kNoFile ? frame.file : function.file]);
      json_.Member("line").Uint(frame.line);
      json_.Member("inlined").Bool(frame.inlined);
      EndRow(out);
    }
  }

  /// Every set has a "thread", since a table with no rows would have no columns either.
  void WriteLabels(Output& out) {
    for (const ThreadId id : used_threads_.ids()) {
      if (used_threads_[id] == 0) continue;
      const Thread& thread = profile_.threads[id];
      auto labels = thread.labels;
      const auto add_unless_there = [&](std::string_view key, const std::string& value) {
        if (std::ranges::none_of(labels, [&](const auto& label) { return label.first == key; }))
          labels.emplace_back(key, value);
      };
      add_unless_there("thread", thread.name);
      if (thread.pid) add_unless_there("pid", std::to_string(*thread.pid));
      if (thread.tid) add_unless_there("tid", std::to_string(*thread.tid));
      if (!profile_.info.host.empty()) add_unless_there("host", profile_.info.host);
      for (const auto& [key, value] : labels) {
        StartRow();
        json_.Member("label_set").Uint(Index(id));
        json_.Member("key").Text(key);
        json_.Member("value").Text(value);
        EndRow(out);
      }
    }
  }

 private:
  void StartRow() {
    json_.Reset(row_);
    json_.StartObject();
  }

  void EndRow(Output& out) {
    json_.EndObject();
    out.Write(row_.Take());
    out.Put('\n');
  }

  const View& view_;
  const Profile& profile_;
  Table<StackId, char> used_stacks_;
  Table<FrameId, char> used_frames_;
  Table<ThreadId, char> used_threads_;
  Output row_;  ///< RapidJSON flushes after each object, which would be a system call a row.
  JsonWriter json_{row_};
};

}  // namespace

void EmitTables(const View& view, const EmitOptions& options, Output& /*out*/) {
  if (!options.add_file) throw UsageError("-t tables writes a folder; name one with -o");
  const View stacks = StacksOf(view);
  if (stacks.profile->info.estimated) {
    options.note("these stacks are an estimate from a call graph; only the self costs are exact");
  }
  TableWriter tables(stacks);
  const auto& [samples_file, stacks_file, frames_file, labels_file] = kTableFiles;
  options.add_file(samples_file, [&](Output& out) { tables.WriteSamples(out); });
  options.add_file(stacks_file, [&](Output& out) { tables.WriteStacks(out); });
  options.add_file(frames_file, [&](Output& out) { tables.WriteFrames(out); });
  options.add_file(labels_file, [&](Output& out) { tables.WriteLabels(out); });
}

}  // namespace fg
