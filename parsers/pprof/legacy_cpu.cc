#include "parsers/pprof/legacy_cpu.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/checked.h"
#include "base/text.h"
#include "parsers/common/word_reader.h"
#include "parsers/pprof/legacy_message.h"

namespace fg::pprof {
namespace {

constexpr std::size_t kHeaderWords = 5;

/// The file starts with the words 0, 3, its version, the period, and 0.
struct Header {
  std::size_t word_size = 0;
  bool big_endian = false;
  bool is_java = false;
  std::int64_t period_microseconds = 0;
};

std::optional<Header> ReadHeader(std::string_view bytes) {
  for (const std::size_t size : {8, 4}) {
    for (const bool big_endian : {false, true}) {
      WordReader in(bytes, big_endian);
      std::array<std::uint64_t, kHeaderWords> words{};
      for (std::uint64_t& word : words) word = in.Word(size);
      if (!in.overran() && words[0] == 0 && words[1] == 3 && words[2] <= 1 && words[3] != 0 &&
          words[3] <= UINT32_MAX && words[4] == 0) {
        return Header{size, big_endian, words[2] == 1, static_cast<std::int64_t>(words[3])};
      }
    }
  }
  return std::nullopt;
}

/// The leaf comes from the signal, and its callers from an unwinder, which in some versions starts
/// in the signal handler and then passes through the leaf again.
std::span<const std::uint64_t> WithoutHandler(std::span<const std::uint64_t> callers,
                                              std::uint64_t leaf) {
  constexpr std::size_t kMostHandlerFrames = 3;
  const auto start = callers.first(std::min(callers.size(), kMostHandlerFrames));
  const auto again = std::ranges::find(start, leaf);
  return again == start.end() ? callers : callers.subspan(again - start.begin() + 1);
}

/// Reads the samples, up to the words 0, 1, 0 that end them. False if those are missing.
bool ReadSamples(WordReader& in, const Header& header, LegacyMessage& out) {
  const std::size_t size = header.word_size;
  std::vector<std::uint64_t> callers;
  while (true) {
    const std::uint64_t count = in.Word(size);
    const std::uint64_t depth = in.Word(size);
    if (in.overran() || depth > in.rest().size() / size ||
        count > std::numeric_limits<std::int64_t>::max()) {
      return false;
    }
    const std::uint64_t leaf = depth > 0 ? in.Word(size) : 0;
    if (count == 0 && depth == 1 && leaf == 0) return true;

    const auto samples = static_cast<std::int64_t>(count);
    out.AddSample(std::array{samples, CheckedMultiply(samples, header.period_microseconds * 1000)});
    if (depth == 0) continue;
    out.AddAddress(leaf);
    callers.resize(depth - 1);
    for (std::uint64_t& address : callers) address = in.Word(size);
    for (const std::uint64_t address : WithoutHandler(callers, leaf)) out.AddAddress(address - 1);
  }
}

}  // namespace

bool IsLegacyCpu(std::string_view head) { return ReadHeader(head).has_value(); }

Message ReadLegacyCpu(Input& input, ProfileBuilder& out) {
  const std::string bytes = input.ReadAll();
  const Header header = *ReadHeader(bytes);
  if (header.is_java) throw Error(std::string(kConvertWithPprof));

  LegacyMessage legacy;
  legacy.message().sample_types = {{"samples", "count"}, {"cpu", "nanoseconds"}};
  legacy.message().period_type = {"cpu", "nanoseconds"};
  legacy.message().period = header.period_microseconds * 1000;
  WordReader in(bytes, header.big_endian);
  in.Bytes(kHeaderWords * header.word_size);
  if (ReadSamples(in, header, legacy)) {
    for (std::string_view maps = in.rest(); !maps.empty();) legacy.AddMapLine(TakeLine(maps));
  } else {
    out.Skip(ParseError(input.name(), {.byte = bytes.size() - in.rest().size()},
                        "the profile breaks off before its memory map, which is written when the "
                        "program exits normally or calls ProfilerStop"));
  }
  return std::move(legacy).Finish();
}

}  // namespace fg::pprof
