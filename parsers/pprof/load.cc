#include "parsers/pprof/load.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/text.h"
#include "model/row_index.h"
#include "model/schemas/pprof_fields.h"
#include "model/schemas/pprof_period.h"
#include "model/whole_units.h"
#include "parsers/common/code_frames.h"
#include "parsers/pprof/frame_filter.h"
#include "parsers/pprof/mapped_code.h"
#include "parsers/pprof/stack_list.h"

namespace fg::pprof {
namespace {

Metric MetricOf(const Message::ValueType& type) {
  Metric metric = MetricInUnit(type.type.empty() ? "samples" : type.type, type.unit);
  if (metric.unit != "count") return metric;
  if (metric.name == "samples" || metric.name == "sample") metric.unit = "samples";
  if (metric.name.ends_with("objects")) metric.unit = "objects";
  return metric;
}

/// Whether a program can have only one function of this name. Go and pprof may still list it under
/// several files, taken from the lines that were inlined into it.
bool HasUniqueName(const Message::Function& function) {
  return function.file.ends_with(".go") ||
         (Contains(function.name, "::") && !Contains(function.name, "(anonymous namespace)"));
}

template <typename Container>
void Free(Container& container) {
  container = Container();
}

class Loader {
 public:
  Loader(Message& message, std::string_view input_name, const ParseOptions& options,
         ProfileBuilder& out)
      : message_(message),
        input_name_(input_name),
        options_(options),
        out_(out),
        filter_(message, out),
        functions_(message.functions.size()) {}

  /// Frees each large part once it is used, so that the next can take its memory.
  void Run() {
    AddMetrics();
    const auto decode_samples = [this] {
      if (message_.decode_samples) std::exchange(message_.decode_samples, nullptr)();
    };
    // Only addresses that samples use are looked up.
    const auto is_unnamed = [](const Message::Location& row) { return row.lines.size == 0; };
    const bool looks_up = std::ranges::any_of(message_.locations, is_unnamed);
    constexpr std::size_t kLocationsWorthAThread = 2000;
    if (looks_up || message_.locations.size() < kLocationsWorthAThread) decode_samples();
    // The locations take longer, and the tables that they fill are used next on this thread.
    SideBySide(
        message_.decode_samples != nullptr, [this] { AddLocations(); }, decode_samples);
    Free(message_.locations);
    Free(message_.lines);
    Free(message_.functions);
    Free(by_unique_name_);
    Free(functions_);
    AddSamples();
    out_.info().estimated = std::ranges::count(message_.comments, kEstimatedComment) > 0;
    out_.info().elapsed = message_.duration;
    if (message_.end_time != 0) out_.info().start_time = message_.end_time - message_.duration;
  }

 private:
  static constexpr FrameId kNotOneFrame{Message::kNone};

  struct Place {
    Message::Range frames;     // Outermost first.
    bool has_dropped = false;  // One of its functions is to be dropped.
    std::uint32_t kept = 0;    // How many frames lie outside that one.
  };

  struct KnownFunction {
    std::optional<FunctionId> id;
    ModuleId module{};
    FileId file{};
  };

  void AddMetrics() {
    for (std::size_t i = 0; i < message_.sample_types.size() && !count_column_; ++i) {
      const Metric metric = MetricOf(message_.sample_types[i]);
      if (metric.unit == "samples" && metric.decimals == 0) count_column_ = i;
    }
    for (const Message::ValueType& type : message_.sample_types) {
      Metric metric = MetricOf(type);
      metric.sampled = count_column_.has_value();
      if (type.unit == message_.period_type.unit &&
          (type.type == message_.period_type.type ||
           PeriodTypeOf(type.type) == message_.period_type.type)) {
        metric.period = std::max<std::int64_t>(message_.period, 0);
      }
      // Two columns of one name must not be added together.
      while (Index(out_.AddMetric(metric)) < metrics_.size()) {
        metric.name += fmt::format("#{}", metrics_.size() + 1);
      }
      metrics_.push_back(out_.AddMetric(metric));
    }
    if (metrics_.empty()) return;
    const auto named = std::ranges::find(message_.sample_types, message_.default_sample_type,
                                         &Message::ValueType::type);
    out_.info().default_metric =
        named == message_.sample_types.end() || message_.default_sample_type.empty()
            ? metrics_.back()
            : metrics_[named - message_.sample_types.begin()];
  }

  ModuleId ModuleOf(const Message::Location& location) {
    if (location.mapping == Message::kNone) return kNoModule;
    modules_.resize(message_.mappings.size());
    std::optional<ModuleId>& module = modules_[location.mapping];
    const Message::Mapping& mapping = message_.mappings[location.mapping];
    if (!module) module = out_.AddModule(mapping.file, mapping.build_id);
    return *module;
  }

  Frame FrameAt(const Message::Location& location, FunctionId function) const {
    Frame frame{.function = function};
    if (!options_.detail.addresses || location.address == 0) return frame;
    frame.address_kind = AddressKind::kLinked;
    frame.address = location.address;
    if (location.mapping != Message::kNone && !message_.mappings[location.mapping].is_identity()) {
      frame.address_kind = AddressKind::kFileOffset;
      frame.address = message_.mappings[location.mapping].FileOffset(location.address);
    }
    return frame;
  }

  KnownFunction AddFunction(const Message::Function& function, ModuleId module) {
    if (function.file != last_path_) last_file_ = out_.AddFile(last_path_ = function.file);
    const auto add = [&] { return out_.AddFunction(function.name, module, last_file_); };
    if (!HasUniqueName(function)) return {add(), module, last_file_};
    const Table<FunctionId, Function>& all = out_.profile().functions;
    const std::uint64_t hash =
        XXH3_64bits_withSeed(function.name.data(), function.name.size(), Index(module));
    const std::uint32_t row = by_unique_name_.FindOrAdd(hash, unique_.size(), [&](auto other) {
      const auto& [recorded, id] = unique_[other];  // The profile may call it something else.
      return all[id].module == module && recorded->name == function.name;
    });
    if (row == unique_.size()) unique_.emplace_back(&function, add());
    return {unique_[row].second, module, last_file_};
  }

  /// A function's first line is kept as the frame at its offset zero, which no stack uses.
  void AddEntry(const KnownFunction& function, std::int64_t line) {
    if (!options_.detail.lines || line <= 0 || line > UINT32_MAX) return;
    out_.AddFrame({.function = *function.id,
                   .address_kind = AddressKind::kFunctionOffset,
                   .file = function.file,
                   .line = static_cast<std::uint32_t>(line)});
  }

  void AddRecordedFrames(const Message::Location& location) {
    const ModuleId module = ModuleOf(location);
    const std::span<const Message::Line> lines = location.lines.In(message_.lines);
    if (lines.empty()) {
      frames_.push_back(out_.AddFrame(FrameAt(location, out_.AddFunction("", module))));
    }
    for (std::size_t i = lines.size(); i-- > 0;) {
      KnownFunction& known = functions_[lines[i].function];
      if (!known.id || known.module != module) {
        known = AddFunction(message_.functions[lines[i].function], module);
        AddEntry(known, message_.functions[lines[i].function].start_line);
      }
      Frame frame = FrameAt(location, *known.id);
      frame.inlined = i + 1 < lines.size();
      if (options_.detail.lines && lines[i].line > 0 && lines[i].line <= UINT32_MAX) {
        frame.file = known.file;
        frame.line = static_cast<std::uint32_t>(lines[i].line);
      }
      frames_.push_back(out_.AddFrame(frame));
    }
  }

  void AddLocations() {
    ModuleSet modules(SymbolPathsOf(options_));
    const auto code = LocateCode(message_, options_, modules, out_);
    CodeFrames native(options_, out_);
    out_.ReserveFunctions(message_.functions.size());
    by_unique_name_.Reserve(message_.functions.size());
    places_.reserve(message_.locations.size());
    only_frames_.reserve(message_.locations.size());
    for (std::size_t i = 0; i < message_.locations.size(); ++i) {
      const std::size_t first = frames_.size();
      if (code[i]) {
        const std::span<const FrameId> frames = native.At(*code[i]);
        frames_.insert(frames_.end(), frames.begin(), frames.end());
      } else {
        AddRecordedFrames(message_.locations[i]);
      }
      const Place& place = places_.emplace_back(Filtered(Message::Since(first, frames_)));
      const bool plain = place.frames.size == 1 && !place.has_dropped;
      only_frames_.push_back(plain ? frames_[first] : kNotOneFrame);
    }
  }

  Place Filtered(Message::Range frames) {
    Place place{frames};
    for (std::uint32_t i = 0; i < frames.size && filter_.active(); ++i) {
      if (!filter_.Drops(out_.profile().frames[frames_[frames.start + i]].function)) continue;
      place.has_dropped = true;
      place.kept = i;
      if (i > 0) place.frames.size = i;
      break;
    }
    return place;
  }

  /// As in pprof, nothing is dropped before a location that has nothing to drop, or else whole
  /// stacks would go. Frames run from the root to the leaf.
  void AppendFrames(std::span<const std::uint32_t> locations, std::vector<FrameId>& stack) const {
    const std::size_t start = stack.size();
    stack.resize(start + locations.size());
    FrameId* next = stack.data() + start;
    std::size_t left = locations.size();
    for (; left > 0 && (*next = only_frames_[locations[left - 1]]) != kNotOneFrame; --left) ++next;
    stack.resize(next - stack.data());
    bool in_program = left < locations.size();
    for (std::size_t i = left; i-- > 0;) {
      if (const FrameId frame = only_frames_[locations[i]]; frame != kNotOneFrame) {
        stack.push_back(frame);
        in_program = true;
        continue;
      }
      const Place& place = places_[locations[i]];
      const bool ends = place.has_dropped && in_program;
      const auto frames = place.frames.In(frames_).first(ends ? place.kept : place.frames.size);
      stack.insert(stack.end(), frames.begin(), frames.end());
      CheckStackDepth(stack.size() - start);
      if (ends) break;
      in_program |= !place.has_dropped;
    }
    CheckStackDepth(stack.size() - start);
  }

  ThreadId ThreadOf(std::span<const Message::Label> labels) {
    if (labels.empty()) return kNoThread;
    Thread thread;
    for (const Message::Label& label : labels) {
      const bool is_number = label.text.empty();
      if (is_number && label.key == kPidLabel) {
        thread.pid = label.number;
      } else if (is_number && label.key == kTidLabel) {
        thread.tid = label.number;
      } else if (!is_number && label.key == kCommandLabel) {
        thread.name = label.text;
      } else {
        thread.labels.emplace_back(
            label.key, is_number ? std::to_string(label.number) : std::string(label.text));
      }
    }
    std::ranges::sort(thread.labels);
    return out_.AddThread(thread);
  }

  /// Whether the sample is whole, and has any cost.
  bool Counts(const Message::Sample& sample) {
    const auto values = sample.values.In(message_.values);
    std::string problem;
    if (values.size() != metrics_.size()) {
      problem = fmt::format("this sample has {} values, but there are {} sample types",
                            values.size(), metrics_.size());
    } else if (message_.has_dangling &&
               std::ranges::count(sample.stack.In(message_.stacks), Message::kNone) > 0) {
      problem = "this sample uses a location that is not defined";
    } else {
      return std::ranges::any_of(values, [](std::int64_t value) { return value != 0; });
    }
    out_.Skip(ParseError(input_name_, {.byte = sample.byte}, problem));
    return false;
  }

  void AddSamples() {
    std::vector<const Message::Sample*> samples;
    std::optional<StackList> list(message_.stacks.size() *
                                  (frames_.size() == places_.size() ? 2 : 3) / 2);
    for (const Message::Sample& sample : message_.samples) {
      if (!Counts(sample)) continue;
      list->Add([&](auto& frames) { AppendFrames(sample.stack.In(message_.stacks), frames); });
      samples.push_back(&sample);
    }
    Free(message_.stacks);
    Free(places_);
    StackList::Tree tree = list->MakeTree();
    list.reset();
    out_.ReserveSamples(tree.nodes.size(), message_.values.size());
    out_.SetStacks(std::move(tree.nodes));
    std::vector<Sample> rows;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      AddRows(*samples[i], tree.stacks[i], rows);
      constexpr std::size_t kRowsInBatch = 512;
      if (rows.size() < kRowsInBatch && i + 1 < samples.size()) continue;
      out_.AddSamples(rows);
      rows.clear();
    }
  }

  void AddRows(const Message::Sample& sample, StackId stack, std::vector<Sample>& rows) {
    const auto values = sample.values.In(message_.values);
    const ThreadId thread = ThreadOf(sample.labels.In(message_.labels));
    const std::int64_t count = count_column_ ? values[*count_column_] : 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] == 0 && count == 0) continue;
      rows.emplace_back() = {stack, thread, metrics_[i], false, values[i], count};
    }
  }

  Message& message_;
  std::string_view input_name_;
  const ParseOptions& options_;
  ProfileBuilder& out_;
  FrameFilter filter_;
  std::vector<MetricId> metrics_;
  std::optional<std::size_t> count_column_;
  std::vector<std::optional<ModuleId>> modules_;  // By mapping.
  std::vector<KnownFunction> functions_;
  std::vector<std::pair<const Message::Function*, FunctionId>> unique_;
  RowIndex by_unique_name_;  // Over those.
  std::string_view last_path_;
  FileId last_file_ = kNoFile;
  std::vector<Place> places_;         // By location.
  std::vector<FrameId> only_frames_;  // Likewise: the usual case, in a table that fits the cache.
  std::vector<FrameId> frames_;
};

}  // namespace

void Load(Message& message, std::string_view input_name, const ParseOptions& options,
          ProfileBuilder& out) {
  Loader(message, input_name, options, out).Run();
}

}  // namespace fg::pprof
