#include "parsers/gmon/records.h"

#include <algorithm>
#include <limits>

#include "base/apportion.h"
#include "parsers/common/word_reader.h"

namespace fg::gmon {
namespace {

constexpr std::string_view kCookie = "gmon";
constexpr std::uint64_t kGnuVersion = 1;
constexpr std::uint64_t kBsdVersion = 0x00051879;
constexpr std::size_t kSpareBytes = 12;
constexpr std::size_t kBinBytes = 2;

enum Tag : std::uint8_t { kHistogram = 0, kArc = 1, kBlockCounts = 2 };

bool IsGnu(std::string_view bytes, bool big_endian) {
  WordReader in(bytes, big_endian);
  return in.Bytes(kCookie.size()) == kCookie && in.Word(4) == kGnuVersion;
}

bool IsBsd(std::string_view bytes, bool big_endian, unsigned address_size) {
  WordReader in(bytes, big_endian);
  in.Bytes(2 * address_size + 4);
  return in.Word(4) == kBsdVersion;
}

/// The offset of a bin's first address. The C library gives each bin four bytes, but rounds the
/// number of bins up; spreading them evenly, as is right for other writers, would shift them.
std::uint64_t BinOffset(std::uint64_t bin, std::uint64_t bins, std::uint64_t range) {
  constexpr std::uint64_t kScaleOfOne = 65536;
  constexpr std::uint64_t kMostRounding = 16;
  if (range > 2 * bins && range <= 4 * bins && 4 * bins - range < kMostRounding) {
    // profil() finds a bin as offset / 2 * scale / 65536, with a scale computed in this way.
    const auto scale = static_cast<std::uint64_t>(static_cast<float>(kBinBytes * bins) /
                                                  static_cast<float>(range) * kScaleOfOne);
    return 2 * ((bin * kScaleOfOne + scale - 1) / scale);
  }
  return static_cast<std::uint64_t>(WideCost{range} * bin / bins);
}

class Decoder {
 public:
  Decoder(std::string_view bytes, bool big_endian, unsigned address_size)
      : in_(bytes, big_endian), size_(bytes.size()), address_size_(address_size) {}

  std::optional<Records> Gnu() {
    in_.Bytes(kCookie.size() + 4 + kSpareBytes);
    while (!in_.rest().empty()) {
      const std::uint64_t start = Offset();
      if (!GnuRecord() && !in_.overran()) return std::nullopt;
      if (in_.overran()) out_.cut_at = start;
    }
    return std::move(out_);
  }

  std::optional<Records> Bsd() {
    const std::uint64_t low = Address();
    const std::uint64_t high = Address();
    const std::uint64_t end = in_.Word(4);
    in_.Word(4);
    out_.rate = static_cast<std::int64_t>(in_.Word(4));
    in_.Bytes(kSpareBytes);
    if (end < Offset() || !Bins(low, high, (end - Offset()) / kBinBytes)) return std::nullopt;
    if (in_.overran()) out_.cut_at = 0;
    while (!in_.rest().empty()) {
      const std::uint64_t start = Offset();
      if (!Arc(address_size_)) return std::nullopt;
      if (in_.overran()) out_.cut_at = start;
    }
    return std::move(out_);
  }

 private:
  std::uint64_t Offset() const { return size_ - in_.rest().size(); }
  std::uint64_t Address() { return in_.Word(address_size_); }

  bool GnuRecord() {
    switch (in_.Word(1)) {
      case kHistogram:
        return Histogram();
      case kArc:
        return Arc(4);
      case kBlockCounts:
        out_.has_block_counts = true;
        in_.Bytes(in_.Word(4) * 2 * address_size_);
        return true;
      default:
        return false;
    }
  }

  bool Histogram() {
    const std::uint64_t low = Address();
    const std::uint64_t high = Address();
    const std::uint64_t bins = in_.Word(4);
    const auto rate = static_cast<std::int64_t>(in_.Word(4));
    std::string_view dimension = in_.Bytes(15);
    dimension = dimension.substr(0, dimension.find('\0'));
    in_.Word(1);  // The dimension's initial.
    if (in_.overran() || dimension.empty()) return false;
    if (out_.rate == 0) {
      out_.rate = rate;
      out_.dimension = dimension;
    }
    return dimension == out_.dimension && Bins(low, high, bins);
  }

  bool Bins(std::uint64_t low, std::uint64_t high, std::uint64_t bins) {
    if (high < low || out_.rate == 0) return false;
    out_.text_end = std::max(out_.text_end, high);
    const auto address = [&](std::uint64_t bin) {
      return low + std::min(BinOffset(bin, bins, high - low), high - low);
    };
    for (std::uint64_t bin = 0; bin < bins && !in_.overran(); ++bin) {
      if (const auto hits = static_cast<std::int64_t>(in_.Word(kBinBytes)); hits != 0) {
        out_.bins.push_back({address(bin), address(bin + 1), hits});
      }
    }
    return true;
  }

  bool Arc(std::size_t count_size) {
    const std::uint64_t from = Address();
    const std::uint64_t to = Address();
    const std::uint64_t count = in_.Word(count_size);
    if (count > std::uint64_t{std::numeric_limits<std::int64_t>::max()}) return false;
    if (!in_.overran()) out_.arcs.push_back({from, to, static_cast<std::int64_t>(count)});
    return true;
  }

  WordReader in_;
  std::size_t size_;
  unsigned address_size_;
  Records out_;
};

}  // namespace

bool HasSignature(std::string_view head) {
  return std::ranges::any_of(std::initializer_list<bool>{false, true}, [head](bool big_endian) {
    return IsGnu(head, big_endian) || IsBsd(head, big_endian, 4) || IsBsd(head, big_endian, 8);
  });
}

std::optional<Records> Decode(std::string_view bytes, unsigned address_size) {
  for (const bool big_endian : {false, true}) {
    Decoder decoder(bytes, big_endian, address_size);
    if (IsGnu(bytes, big_endian)) return decoder.Gnu();
    if (IsBsd(bytes, big_endian, address_size)) return decoder.Bsd();
  }
  return std::nullopt;
}

}  // namespace fg::gmon
