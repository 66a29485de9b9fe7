#include "symbols/process/address_space.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "symbols/ranges.h"

namespace fg {

// START-END PERMISSIONS OFFSET DEVICE INODE [PATH]
std::optional<MappedRegion> ParseMapsLine(std::string_view line) {
  line = TrimLeft(line);
  const auto start = ParseHex(TakeUntil(line, '-'));
  const auto end = ParseHex(TakeWord(line));
  const std::string_view permissions = TakeWord(line);
  const auto offset = ParseHex(TakeWord(line));
  if (!start || !end || !offset || *start >= *end ||
      permissions.find('x') == std::string_view::npos) {
    return std::nullopt;
  }
  MappedRegion region;
  region.start = *start;
  region.end = *end;
  region.offset = *offset;
  TakeWord(line);
  const std::string_view inode = TakeWord(line);
  std::from_chars(inode.data(), inode.data() + inode.size(), region.inode);
  region.path = Trim(line);
  return region;
}

void AddressSpace::Map(const Mapping& mapping) {
  if (mapping.start >= mapping.end) return;
  const auto first = std::ranges::partition_point(
      mappings_, [&](const Mapping& m) { return m.end <= mapping.start; });
  const auto last = std::ranges::partition_point(
      mappings_, [&](const Mapping& m) { return m.start < mapping.end; });

  std::vector<Mapping> pieces = {mapping};
  if (first != last && first->start < mapping.start) {
    pieces.insert(pieces.begin(), *first)->end = mapping.start;
  }
  if (first != last && (last - 1)->end > mapping.end) {
    Mapping& tail = pieces.emplace_back(*(last - 1));
    tail.offset += mapping.end - tail.start;
    tail.start = mapping.end;
  }
  mappings_.insert(mappings_.erase(first, last), pieces.begin(), pieces.end());
}

const AddressSpace::Mapping* AddressSpace::Find(std::uint64_t address) const {
  return FindRange(mappings_, address);
}

CodeLocation AddressSpace::Locate(std::uint64_t address) const {
  Mapping none;
  return Locate(address, none);
}

}  // namespace fg
