#include "parsers/heap/heaptrack.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/line_reader.h"
#include "base/text.h"
#include "model/units.h"
#include "parsers/heap/heap_stacks.h"
#include "parsers/heap/heap_tally.h"
#include "parsers/heap/heaptrack_traces.h"
#include "symbols/elf/file_age.h"

// Each line is a letter and its fields, with numbers in hex. The letters are in heaptrack's
// src/track/libheaptrack.cpp (raw) and src/interpret/heaptrack_interpret.cpp.
namespace fg {
namespace {

/// "v 10400 3" gives heaptrack's version and the file's.
bool IsHeaptrackHeader(std::string_view line) {
  if (TakeWord(line) != "v") return false;
  const std::string_view version = TakeWord(line);
  return version.size() == 5 && ParseHex(version) && Trim(line).size() <= 1;
}

class HeaptrackReader {
 public:
  HeaptrackReader(Input& input, const ParseOptions& options, ProfileBuilder& out)
      : lines_(input),
        keeps_timeline_(options.detail.timeline),
        out_(out),
        traces_(options, WrittenAt(input.seekable_descriptor(), input.path()), out) {}

  void Run() {
    std::string_view line;
    while (lines_.Next(line) && !IsHeaptrackHeader(line)) {
    }
    if (!IsHeaptrackHeader(line)) throw Error("this is no heaptrack file: it has no version line");
    const std::int64_t version = ParseInteger(TakeLastWord(line)).value_or(0);
    if (version > 3 && version < 10) {
      throw lines_.ErrorHere(fmt::format("versions up to 3 are known, not {}", version));
    }
    strings_have_sizes_ = version == 3;
    while (lines_.Next(line)) {
      const std::string_view text = Trim(line);
      if (text.empty() || text.front() == '#') continue;
      const bool is_record = text.size() == 1 || IsSpace(text[1]);
      if (!is_record || !ReadRecord(text.front(), TrimLeft(text.substr(1)))) {
        out_.Skip(lines_.ErrorHere(fmt::format("{} is no record of heaptrack's", Excerpt(text))));
      }
    }
    AddSamples();
  }

 private:
  /// Allocations of one size from one trace.
  struct Kind {
    std::int64_t size = 0;
    std::size_t trace = 0;
    std::int64_t live = 0;
  };

  /// Leaves `numbers_` empty if any is damaged.
  void ReadNumbers(std::string_view text) {
    numbers_.clear();
    for (std::string_view word; !(word = TakeWord(text)).empty();) {
      const std::optional<std::uint64_t> number = ParseHex(word);
      if (!number) return numbers_.clear();
      numbers_.push_back(*number);
    }
  }

  std::string_view TakeString(std::string_view& text, bool ends_line) const {
    if (!strings_have_sizes_) return ends_line ? text : TakeWord(text);
    const std::size_t size = ParseHex(TakeUntil(text, ' ')).value_or(0);
    const std::string_view string = ends_line ? text : text.substr(0, size);
    text.remove_prefix(string.size());
    return string;
  }

  bool ReadRecord(char letter, std::string_view text) {
    switch (letter) {
      case 's':
        traces_.AddString(TakeString(text, true));
        return true;
      case 'x':
        traces_.SetProgram(TakeString(text, true));
        return true;
      case 'm':
        return ReadModule(text);
      case 'X':
        out_.info().command = text;
        return true;
      case 'S':
        if (ConsumePrefix(text, "leak:") && !text.empty()) suppressions_.emplace_back(text);
        return true;
      case 'A':
        out_.Note("heaptrack joined a running process, so earlier allocations are not in the file");
        return true;
      default:
        ReadNumbers(text);
        return ReadNumericRecord(letter);
    }
  }

  bool ReadModule(std::string_view text) {
    const std::string_view path = TakeString(text, false);
    ReadNumbers(text);
    if (path != "-") return traces_.AddModule(path, numbers_);
    traces_.ForgetModules();
    return true;
  }

  bool ReadNumericRecord(char letter) {
    const std::size_t count = numbers_.size();
    if (letter == 'i') return traces_.AddInstruction(numbers_);
    if (letter == 't') return traces_.AddTrace(numbers_);
    if (letter == 'a') return AddKind(count == 2);
    if (letter == '+' && count == 3) return AllocateAtAddress();
    if (letter == '+' && count == 1) return Allocate(numbers_[0]);
    if (letter == '-' && count == 1) return by_address_ ? FreeAtAddress() : Free(numbers_[0]);
    if (count == 0 || numbers_[0] > INT32_MAX) return false;
    const auto number = static_cast<std::int64_t>(numbers_[0]);
    if (letter == 'I') page_size_ = number;
    if (letter == 'R') AddReading("resident", number * page_size_);
    if (letter == 'c') {
      out_.info().elapsed = number * 1'000'000;
      AddReading("heap", std::exchange(highest_of_late_, tally_.live()));
    }
    return letter == 'I' || letter == 'R' || letter == 'c';
  }

  void AddReading(const char* counter, std::int64_t bytes) {
    if (!keeps_timeline_) return;
    out_.activity().counters.push_back(
        {.counter = counter, .unit = "bytes", .time = out_.info().elapsed, .value = bytes});
  }

  bool AddKind(bool is_whole) {
    const bool is_sound = is_whole && numbers_[0] <= INT64_MAX && numbers_[1] < traces_.size();
    kinds_.push_back(is_sound ? Kind{static_cast<std::int64_t>(numbers_[0]), numbers_[1]} : Kind());
    return is_sound;
  }

  bool Allocate(std::size_t kind) {
    if (kind >= kinds_.size()) return false;
    tally_.Allocate(kinds_[kind].trace, kinds_[kind].size);
    ++kinds_[kind].live;
    highest_of_late_ = std::max(highest_of_late_, tally_.live());
    last_kind_ = kind;
    return true;
  }

  bool Free(std::size_t kind) {
    if (kind >= kinds_.size() || kinds_[kind].live == 0) return false;
    --kinds_[kind].live;
    // As heaptrack_print counts them, for which kind 0 also stands for none.
    tally_.Free(kinds_[kind].trace, kinds_[kind].size, std::exchange(last_kind_, 0) == kind);
    return true;
  }

  bool AllocateAtAddress() {
    by_address_ = true;
    if (numbers_[0] > INT64_MAX || numbers_[1] >= traces_.size()) return false;
    const auto [kind, is_new] =
        kind_numbers_.try_emplace({numbers_[0], numbers_[1]}, kinds_.size());
    if (is_new) AddKind(true);
    blocks_[numbers_[2]] = kind->second;
    return Allocate(kind->second);
  }

  bool FreeAtAddress() {
    const auto block = blocks_.extract(numbers_[0]);
    return block.empty() || Free(block.mapped());  // It may be from before heaptrack came.
  }

  bool IsSuppressed(std::span<const FrameId> frames) {
    const Profile& profile = out_.profile();
    while (is_suppressed_.size() < profile.functions.size()) {
      const Function& next = profile.functions[static_cast<FunctionId>(is_suppressed_.size())];
      const auto matches = [&](const std::string& part) {
        return Contains(next.name, part) || Contains(profile.modules[next.module].path, part);
      };
      is_suppressed_.Add(std::ranges::any_of(suppressions_, matches) ? 1 : 0);
    }
    return std::ranges::any_of(
        frames, [&](FrameId frame) { return is_suppressed_[profile.frames[frame].function] != 0; });
  }

  void AddSamples() {
    using enum HeapMetric;
    HeapStacks heap(out_, std::array{kPeak, kUnfreed, kAllocated, kAllocations, kTemporary});
    std::vector<FrameId> frames;
    std::int64_t suppressed = 0;
    const std::vector<HeapUse> sites = std::move(tally_).Finish();
    for (std::size_t trace = 0; trace < sites.size(); ++trace) {
      const HeapUse& site = sites[trace];
      if (site.allocations == 0) continue;
      traces_.FramesOf(trace, frames);
      const StackId stack = heap.AddStack(frames);
      heap.Add(stack, kPeak, site.peak);
      heap.Add(stack, kAllocated, site.allocated);
      heap.Add(stack, kAllocations, site.allocations);
      heap.Add(stack, kTemporary, site.temporary);
      if (site.unfreed != 0 && IsSuppressed(frames)) {
        suppressed += site.unfreed;
      } else {
        heap.Add(stack, kUnfreed, site.unfreed);
      }
    }
    if (suppressed == 0) return;
    out_.Report(DiagnosticCode::kPartNotShown,
                fmt::format("heap-unfreed leaves out {} that heaptrack suppresses too",
                            FormatValue(suppressed, {.unit = "bytes"})));
  }

  LineReader lines_;
  bool keeps_timeline_;
  ProfileBuilder& out_;
  HeaptrackTraces traces_;
  bool strings_have_sizes_ = false;
  std::int64_t page_size_ = 0;
  std::vector<std::uint64_t> numbers_;

  std::vector<Kind> kinds_;
  HeapTally tally_;
  std::size_t last_kind_ = 0;
  std::int64_t highest_of_late_ = 0;

  bool by_address_ = false;  ///< As in a raw file.
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> kind_numbers_;
  absl::flat_hash_map<std::uint64_t, std::size_t> blocks_;

  /// What glibc and GLib keep for themselves, then what the program has asked for.
  std::vector<std::string> suppressions_{
      "__nss_module_allocate", "__gconv_read_conf",  "__new_exitfn", "tzset_internal",
      "dl_open_worker",        "g_main_context_new", "g_thread_self"};
  Table<FunctionId, std::uint8_t> is_suppressed_;
};

}  // namespace

Confidence SniffHeaptrack(std::string_view head) {
  constexpr int kMostLinesAbove = 20;
  for (int i = 0; i <= kMostLinesAbove && !head.empty(); ++i) {
    if (!IsHeaptrackHeader(TakeLine(head))) continue;
    const std::string_view letter = TakeWord(head);
    return letter.size() == 1 && Contains("xXIAms", letter) ? Confidence::kCertain
                                                            : Confidence::kNo;
  }
  return Confidence::kNo;
}

void ParseHeaptrack(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  HeaptrackReader(input, options, out).Run();
}

}  // namespace fg
