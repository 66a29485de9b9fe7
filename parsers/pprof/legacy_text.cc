#include "parsers/pprof/legacy_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "base/text.h"
#include "parsers/pprof/legacy_message.h"

namespace fg::pprof {
namespace {

/// What is called below these says nothing about who allocated.
constexpr std::string_view kAllocators =
    R"(_*(libc_|tc_)?(malloc|calloc|realloc|memalign|posix_memalign|aligned_alloc|p?valloc))"
    R"(|tc_new.*|operator new(\[\])?|(\(anonymous namespace\)::)?do_(malloc|memalign).*)"
    R"(|tcmalloc::.*|MallocHook::.*|runtime\..*)";
/// Parts of Go's runtime that call the program.
constexpr std::string_view kGoCallers = R"(runtime\.(panic|gopanic|reflectcall|call[0-9]*))";

enum class Kind : std::uint8_t { kHeap, kContention, kCount, kUnsupported };

std::optional<Kind> KindOf(std::string_view line) {
  line = Trim(line);
  if (ConsumePrefix(line, "heap profile:") && Contains(line, "[")) return Kind::kHeap;
  if (line.starts_with("--- contention") || line.starts_with("--- mutex:")) {
    return Kind::kContention;
  }
  if (line.starts_with("--- heapz ") || line.starts_with("--- threadz ") ||
      (line.starts_with("--- Thread ") && line.ends_with(" stack: ---"))) {
    return Kind::kUnsupported;
  }
  TakeWord(line);
  if (ConsumePrefix(line, " profile: total ") && IsDigits(line)) return Kind::kCount;
  return std::nullopt;
}

/// The numbers before a line's "@", as in "1: 4096 [3: 12288] @".
std::optional<std::vector<std::int64_t>> ParseNumbers(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(
      spaced, [](char c) { return c == ':' || c == '[' || c == ']'; }, ' ');
  std::vector<std::int64_t> numbers;
  for (const std::string_view word : SplitWords(spaced)) {
    const std::optional<std::int64_t> number = ParseInteger(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::int64_t Truncate(double value) {
  constexpr double kTooLarge = 9.2e18;
  if (!(std::abs(value) < kTooLarge)) ThrowOverflow();
  return static_cast<std::int64_t>(value);
}

/// Undoes heap sampling, in which an allocation is recorded with the chance 1 - exp(-size / rate).
class HeapScale {
 public:
  HeapScale() = default;

  /// Takes what follows the header's "@", such as "heap_v2/524288".
  explicit HeapScale(std::string_view type) {
    const std::string_view name = TakeUntil(type, '/');
    const auto stated = static_cast<double>(ParseInteger(type).value_or(0));
    if (name == "heap") rate_ = std::floor(stated / 2);
    if (name.ends_with("_v2")) rate_ = stated;
    // Go's pprof drops the fraction of each sample, and gperftools' only that of their sum.
    carries_fractions_ = name == "heap_v2";
  }

  /// The mean number of bytes between two samples.
  std::int64_t rate() const { return Truncate(std::clamp(rate_, 1.0, 1e18)); }

  /// Turns objects and bytes in use, then allocated, into the order of profile.proto.
  std::vector<std::int64_t> Apply(const std::vector<std::int64_t>& numbers) {
    std::vector<std::int64_t> values = {numbers[2], numbers[3], numbers[0], numbers[1]};
    for (std::size_t pair = 0; pair < values.size() && rate_ > 1; pair += 2) {
      if (values[pair] <= 0 || values[pair + 1] <= 0) continue;
      const double size = static_cast<double>(values[pair + 1]) / static_cast<double>(values[pair]);
      const double scale = 1 / (1 - std::exp(-size / rate_));
      for (const std::size_t i : {pair, pair + 1}) {
        const double exact = static_cast<double>(values[i]) * scale + fractions_[i];
        values[i] = Truncate(exact);
        if (carries_fractions_) fractions_[i] = exact - static_cast<double>(values[i]);
      }
    }
    return values;
  }

 private:
  double rate_ = 0;
  bool carries_fractions_ = false;
  std::array<double, 4> fractions_{};
};

class TextReader {
 public:
  TextReader(Input& input, ProfileBuilder& out) : lines_(input), out_(out) {}

  Message Run() && {
    ReadHeader();
    bool in_maps = false;
    for (std::string_view line; lines_.Next(line);) {
      line = Trim(line);
      if (line == "MAPPED_LIBRARIES:" || line.starts_with("--- Memory map:")) {
        in_maps = true;
      } else if (in_maps) {
        legacy_.AddMapLine(line);
      } else if (ConsumePrefix(line, "#")) {
        if (in_sample_) ReadComment(line);
      } else if (!line.empty() && !(kind_ == Kind::kContention && ReadSetting(line))) {
        in_sample_ = ReadSample(line);
        if (!in_sample_) out_.Skip(lines_.ErrorHere(fmt::format("{} is no sample", Excerpt(line))));
      }
    }
    if (kind_ != Kind::kHeap) legacy_.message().period = period_;
    return std::move(legacy_).Finish();
  }

 private:
  void ReadHeader() {
    std::string_view line;
    while (lines_.Next(line) && !KindOf(line)) {
    }
    const std::optional<Kind> kind = KindOf(line);
    if (!kind) throw Error("this is no gperftools or Go profile: it has none of their headers");
    kind_ = *kind;
    Message& message = legacy_.message();
    switch (kind_) {
      case Kind::kHeap:
        message.sample_types = {{"alloc_objects", "count"},
                                {"alloc_space", "bytes"},
                                {"inuse_objects", "count"},
                                {"inuse_space", "bytes"}};
        message.drop_frames = kAllocators;
        message.keep_frames = kGoCallers;
        TakeUntil(line, '@');
        heap_scale_ = HeapScale(Trim(line));
        message.period_type = {"space", "bytes"};
        message.period = heap_scale_.rate();
        break;
      case Kind::kContention:
        message.sample_types = {{"contentions", "count"}, {"delay", "nanoseconds"}};
        message.period_type = message.sample_types.front();
        break;
      case Kind::kCount:
        message.sample_types = {{message.strings.emplace_back(TakeWord(line)), "count"}};
        message.period_type = message.sample_types.front();
        break;
      case Kind::kUnsupported:
        throw Error(std::string(kConvertWithPprof));
    }
  }

  bool ReadSetting(std::string_view line) {
    if (!Contains(line, "=")) return false;
    const std::string_view key = Trim(TakeUntil(line, '='));
    const std::int64_t value = ParseInteger(Trim(line)).value_or(0);
    if (key == "format") throw Error(std::string(kConvertWithPprof));
    if (key == "cycles/second") cycles_per_second_ = value;
    if (key == "sampling period") period_ = std::max<std::int64_t>(value, 1);
    return true;
  }

  std::optional<std::vector<std::int64_t>> Values(const std::vector<std::int64_t>& numbers) {
    if (kind_ == Kind::kCount && numbers.size() == 1) return numbers;
    if (kind_ == Kind::kHeap && numbers.size() == 4) return heap_scale_.Apply(numbers);
    if (kind_ != Kind::kContention || numbers.size() != 2) return std::nullopt;
    const double gigahertz =
        cycles_per_second_ > 0 ? static_cast<double>(cycles_per_second_) / 1e9 : 1;
    const double cycles = static_cast<double>(numbers[0]) * static_cast<double>(period_);
    return std::vector{CheckedMultiply(numbers[1], period_), Truncate(cycles / gigahertz)};
  }

  bool ReadSample(std::string_view line) {
    if (!Contains(line, "@")) return false;
    const auto numbers = ParseNumbers(TakeUntil(line, '@'));
    std::vector<std::uint64_t> addresses;
    for (const std::string_view word : SplitWords(line)) {
      const std::optional<std::uint64_t> address = ParseHex(word);
      if (!address) return false;
      addresses.push_back(*address);
    }
    const auto values = numbers ? Values(*numbers) : std::nullopt;
    if (!values) return false;
    legacy_.AddSample(*values);
    // All are return addresses, which may belong to the line after the call.
    for (const std::uint64_t address : addresses) legacy_.AddAddress(address - 1);
    return true;
  }

  /// Go follows a sample with its labels, and with lines such as "# 0x4a2b main.f+0x1a f.go:12".
  void ReadComment(std::string_view line) {
    line = TrimLeft(line);
    if (ConsumePrefix(line, "labels: {")) return ReadLabels(line);
    const std::string_view word = TakeWord(line);
    const std::optional<std::uint64_t> address = ParseHex(word);
    if (!word.starts_with("0x") || !address) return;
    const std::size_t offset = line.find("+0x");
    if (offset == std::string_view::npos) return legacy_.AddNamedFrame(*address, "", "", 0);
    const std::string_view name = Trim(line.substr(0, offset));
    line.remove_prefix(offset);
    TakeWord(line);
    const std::size_t colon = line.rfind(':');
    legacy_.AddNamedFrame(*address, name, Trim(line.substr(0, colon)),
                          ParseInteger(line.substr(colon + 1)).value_or(0));
  }

  /// Reads `"key":"value", "key":"value"}`.
  void ReadLabels(std::string_view text) {
    const auto take_quoted = [&text] {
      TakeUntil(text, '"');
      std::string value;
      for (; !text.empty() && text.front() != '"'; text.remove_prefix(1)) {
        if (text.starts_with("\\\"") || text.starts_with("\\\\")) text.remove_prefix(1);
        value += text.front();
      }
      ConsumePrefix(text, "\"");
      return value;
    };
    while (Contains(text, "\"")) {
      const std::string key = take_quoted();
      legacy_.AddLabel(key, take_quoted());
    }
  }

  LineReader lines_;
  ProfileBuilder& out_;
  LegacyMessage legacy_;
  Kind kind_ = Kind::kCount;
  bool in_sample_ = false;
  HeapScale heap_scale_;
  std::int64_t cycles_per_second_ = 0;
  std::int64_t period_ = 1;
};

}  // namespace

bool IsLegacyText(std::string_view head) {
  constexpr int kMostLinesAbove = 20;
  for (int i = 0; i <= kMostLinesAbove && !head.empty(); ++i) {
    if (KindOf(TakeLine(head))) return true;
  }
  return false;
}

Message ReadLegacyText(Input& input, ProfileBuilder& out) { return TextReader(input, out).Run(); }

}  // namespace fg::pprof
