#include "parsers/heap/jemalloc.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "model/units.h"
#include "parsers/common/code_frames.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/heap/heap_stacks.h"
#include "parsers/pprof/legacy_message.h"
#include "parsers/pprof/mapped_code.h"
#include "symbols/elf/file_age.h"

namespace fg {
namespace {

/// The mean bytes between samples, from "heap_v2/524288".
std::optional<std::int64_t> JemallocInterval(std::string_view line) {
  line = Trim(line);
  return ConsumePrefix(line, "heap_v2/") ? ParseInteger(line) : std::nullopt;
}

/// Sampled blocks and bytes that are live, then those ever allocated: "4: 4096 [16: 144480]".
std::optional<std::array<std::int64_t, 4>> ParseJemallocCounts(std::string_view text) {
  std::array<std::int64_t, 4> counts{};
  std::size_t i = 0;
  for (const char end : {':', '[', ':', ']'}) {
    if (text.find(end) == std::string_view::npos) return std::nullopt;
    counts[i] = ParseInteger(Trim(TakeUntil(text, end))).value_or(-1);
    if (counts[i++] < 0) return std::nullopt;
  }
  return counts;
}

class JemallocReader {
 public:
  JemallocReader(Input& input, ProfileBuilder& out) : lines_(input), out_(out) {}

  pprof::Message Read() {
    std::string_view line;
    while (lines_.Next(line) && !JemallocInterval(line)) {
    }
    if (!JemallocInterval(line)) throw Error("this is no jemalloc profile: it has no heap_v2 line");
    interval_ = *JemallocInterval(line);
    bool in_maps = false;
    while (lines_.Next(line)) {
      line = Trim(line);
      if (in_maps) {
        stacks_.AddMapLine(line);
      } else if (line == "MAPPED_LIBRARIES:") {
        in_maps = true;
      } else if (!line.empty() && !ReadLine(line)) {
        addresses_.reset();
        out_.Skip(lines_.ErrorHere(fmt::format("{} is no stack or count", Excerpt(line))));
      }
    }
    if (!in_maps) {
      out_.Report(DiagnosticCode::kTruncatedInput,
                  "the profile ends before its MAPPED_LIBRARIES, so stacks may be missing too");
    }
    return std::move(stacks_).Finish();
  }

  std::int64_t interval() const { return interval_; }

 private:
  bool ReadLine(std::string_view line) {
    if (ConsumePrefix(line, "@")) {
      addresses_.emplace();
      for (const std::string_view word : SplitWords(line)) {
        const std::optional<std::uint64_t> address = ParseHex(word);
        if (!address) return false;
        addresses_->push_back(*address);
      }
      return true;
    }
    // The lines of single threads, and of single blocks' ages, only divide up that of "t*".
    const std::string_view key = TakeUntil(line, ':');
    if (key == "f" || (key.starts_with('t') && IsDigits(key.substr(1)))) return true;
    const auto counts = ParseJemallocCounts(line);
    if (key != "t*" || !counts) return false;
    if (!addresses_) return true;  // The total.
    stacks_.AddSample(*counts);
    for (const std::uint64_t address : *addresses_) stacks_.AddAddress(address - 1);
    addresses_.reset();
    return true;
  }

  LineReader lines_;
  ProfileBuilder& out_;
  pprof::LegacyMessage stacks_;
  std::optional<std::vector<std::uint64_t>> addresses_;
  std::int64_t interval_ = 0;
};

/// What some sampled blocks stand for.
struct Unsampled {
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;
  std::int64_t samples = 0;  ///< See model/heap_metrics.h.
};

Unsampled Unsample(std::int64_t blocks, std::int64_t bytes, std::int64_t interval) {
  if (blocks == 0 || bytes == 0 || interval <= 1) return {blocks, bytes};
  const double missed = std::exp(-static_cast<double>(bytes) / blocks / interval);
  const double scale = 1 / (1 - missed);
  if (!(std::max(blocks, bytes) * scale < 9e18)) ThrowOverflow();
  return {std::llround(blocks * scale), std::llround(bytes * scale),
          missed < 1e-6 ? 0 : std::llround(std::min(blocks / missed, 1e6))};
}

}  // namespace

Confidence SniffJemalloc(std::string_view head) {
  const auto is_header = [](std::string_view line) { return JemallocInterval(line).has_value(); };
  return HasLine(head, "_v2/", is_header) ? Confidence::kCertain : Confidence::kNo;
}

void ParseJemalloc(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  using enum HeapMetric;
  JemallocReader reader(input, out);
  pprof::Message message = reader.Read();
  message.end_time = WrittenAt(input.seekable_descriptor(), input.path());
  // Without prof_accum, jemalloc counts only what is live.
  const bool accumulates = std::ranges::any_of(
      message.samples, [&](const auto& sample) { return sample.values.In(message.values)[2] > 0; });
  HeapStacks heap(
      out, accumulates ? std::vector{kUnfreed, kAllocated, kAllocations} : std::vector{kUnfreed});

  ModuleSet modules(SymbolPathsOf(options));
  const auto code = pprof::LocateCode(message, options, modules, out);
  CodeFrames named(options, out);
  std::vector<FrameId> frames;
  for (const pprof::Message::Sample& sample : message.samples) {
    frames.clear();
    const auto locations = sample.stack.In(message.stacks);
    for (auto location = locations.rbegin(); location != locations.rend(); ++location) {
      if (code[*location]) {
        for (const FrameId frame : named.At(*code[*location])) PushFrame(frames, frame);
        continue;
      }
      const std::uint32_t mapping = message.locations[*location].mapping;
      const bool is_mapped = mapping != pprof::Message::kNone;
      PushFrame(frames,
                AddPlace({.module = is_mapped ? message.mappings[mapping].file : ""}, {}, out));
    }
    const StackId stack = heap.AddStack(frames);
    const auto counts = sample.values.In(message.values);
    const Unsampled live = Unsample(counts[0], counts[1], reader.interval());
    heap.Add(stack, kUnfreed, live.bytes, live.samples);
    if (!accumulates) continue;
    const Unsampled all = Unsample(counts[2], counts[3], reader.interval());
    heap.Add(stack, kAllocated, all.bytes, all.samples);
    heap.Add(stack, kAllocations, all.blocks, all.samples);
  }
  if (reader.interval() <= 1) return;
  out.Report(
      DiagnosticCode::kSampledHeap,
      fmt::format("jemalloc took a sample every {}, so sizes are estimates; lg_prof_sample:0 "
                  "in MALLOC_CONF records every allocation",
                  FormatValue(reader.interval(), {.unit = "bytes"})));
}

}  // namespace fg
